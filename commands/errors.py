"""Where a run goes wrong, and why."""

from typer import Typer

from commands.options import DatasetName, Db, Device, Json, RunId, open_run
from commands.printing import print_json, print_table, showing_progress
from db.samples import wrong_or_of_a_kind
from workflows import jobs
from workflows.errors import analyse, is_analysed, with_models
from workflows.scoring import score_missing

app = Typer()


@app.command()
def errors(
    json: Json = False,
    run: RunId = None,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """List each labelled sample that is wrong or has a kind. Trains the models that this lacks."""
    opened, chosen = open_run(db, dataset, run)
    chosen = score_missing(opened, chosen, device=device)
    if not is_analysed(opened, chosen):
        with showing_progress() as shown, jobs.in_this_process(opened, "analyse", shown) as progress:
            chosen = analyse(opened, chosen, device=device, progress=progress)
    found = with_models(opened, chosen, wrong_or_of_a_kind(opened, chosen))
    if not json:
        header = ["dialogue", "turn", "split", "label", "predicted", "kind", "text"]
        print_table(header, [[getattr(error.sample, name) for name in header] for error in found])
        return
    print_json(
        {
            "id": error.sample.dialogue,
            "turn": error.sample.turn,
            "split": error.sample.split,
            "label": error.sample.label,
            "predicted": error.sample.predicted,
            "kinds": [error.sample.kind] if error.sample.kind else [],
            "models": error.models,
        }
        for error in found
    )
