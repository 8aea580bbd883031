"""Defines the commands that say where a run goes wrong, and why."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from commands.options import Commands, Device, Json, RunId
from commands.printing import print_json, print_table, remark, showing_progress, write_file
from db.data.datasets import Dataset
from db.models import runs
from db.models.runs import Run, chosen_run
from db.queries import counts, samples
from db.queries.filtering import Filter
from db.queries.freshness import lag_of
from gisnn.errors import InputError
from workflows import jobs
from workflows.diagnosis.analysis import analyse, is_complete, outdate, with_models
from workflows.models.scoring import score_missing
from workflows.models.training import train_run

app = Commands()
Again = Annotated[bool, Option("--again", help="Analyse afresh, from today's labels.")]

_SUSPECTS_SHOWN = 50


@app.command()
def errors(
    dataset: Dataset, json: Json = False, again: Again = False, run: RunId = None, device: Device = None
) -> None:
    """List each labelled sample that is wrong or has a kind, and rank the causes. Trains the models that this lacks."""
    chosen = _analysed(dataset, run, device, again=again, table_4=True)
    found = with_models(dataset, chosen, samples.wrong_or_of_a_kind(dataset, chosen))
    if json:
        print_json(
            {
                "id": error.sample.dialogue,
                "turn": error.sample.turn,
                "split": error.sample.split,
                "label": error.sample.label,
                "predicted": error.sample.predicted,
                "out_of_fold": error.sample.learned,
                "kinds": error.sample.kinds,
                "models": error.models,
                "text": error.sample.text,
                "without_history": error.sample.alone,
                "mended": error.sample.mended if "sound_alike" in error.sample.kinds else None,
            }
            for error in found
        )
        return
    print_table(
        ["dialogue", "turn", "split", "label", "predicted", "kinds", "text"],
        [
            [one.dialogue, one.turn, one.split, one.label, one.predicted, ", ".join(one.causes), one.text]
            for one in (error.sample for error in found)
        ],
    )
    whole, causes = counts.by_cause(dataset, chosen, Filter())
    print()
    print_table(
        ["cause, in all splits", "samples", "wrong", "accuracy lost"],
        [[name, one.samples, one.wrong, one.wrong / whole.samples] for name, one in causes.items()],
    )
    if unjudged := lag_of(dataset, chosen).unjudged:
        remark(f"Training samples outside the analysis, which count as neither right nor wrong: {unjudged:,}.")


@app.command()
def suspects(
    dataset: Dataset, json: Json = False, again: Again = False, run: RunId = None, device: Device = None
) -> None:
    """List the labelled samples, the likeliest wrong label first. Trains the models that this lacks."""
    chosen = _analysed(dataset, run, device, again=again, table_4=False)
    lines = [
        {"id": one.dialogue, "turn": one.turn, "label": one.label, "suggested": one.suggested, "score": one.doubt}
        | {"split": one.split, "text": one.text}
        for one in samples.by_doubt(dataset, chosen, None if json else _SUSPECTS_SHOWN)
    ]
    if json:
        print_json(lines)
    else:
        print_table(list(lines[0]), [list(line.values()) for line in lines])
        remark(f"These are the first {len(lines)}. --json lists them all.")


def _analysed(dataset: Dataset, run_id: int | None, device: str | None, *, again: bool, table_4: bool) -> Run:
    if run_id is None and not runs.all_runs(dataset):
        with showing_progress() as shown, jobs.in_this_process(dataset, "train", shown, model="default") as progress:
            train_run(dataset, device=device, progress=progress)
    run = score_missing(dataset, chosen_run(dataset, run_id), device=device)
    run = outdate(dataset, run) if again else run
    if is_complete(dataset, run) if table_4 else run.is_analysed:
        return run
    with showing_progress() as shown, jobs.in_this_process(dataset, "analyse", shown, run=run.id) as progress:
        run = chosen_run(dataset, run.id)  # an earlier job may have done the work meanwhile
        return analyse(dataset, run, table_4=table_4, device=device, progress=progress)


@app.command()
def report(
    dataset: Dataset,
    file: Path,
    language: Annotated[str | None, Option(help="en or zh. Default: the system's.")] = None,
    against: Annotated[int | None, Option(metavar="ID", help="The run to compare with. Default: the previous.")] = None,
    run: RunId = None,
) -> None:
    """Write one offline HTML page: scores, error kinds, what changed since the previous run, and the stories."""
    from drawing.language import LANGUAGES, for_locale
    from workflows.demo import report as reporting
    from workflows.demo.demo_run import DemoRun

    spoken = for_locale(language or os.environ.get("LC_ALL") or os.environ.get("LANG"))
    if language and not language.lower().startswith(spoken):
        raise InputError(f"There is no language {language!r}. Choose from: {', '.join(LANGUAGES)}.")
    chosen = chosen_run(dataset, run)
    other = None if against is None else chosen_run(dataset, against)
    write_file(file, reporting.report(DemoRun(dataset, chosen), spoken, against=other), dataset.store)
