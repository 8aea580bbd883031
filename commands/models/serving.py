"""Defines the commands that choose what the API answers with, and the remark on that which other commands print."""

from typing import Annotated

from typer import Argument, Option

from commands.options import Commands, Device, RunId
from commands.printing import remark
from db.data.datasets import Dataset, all_datasets
from db.models.runs import Run, chosen_run, require_served, served_run, serving_of, verdicts_of
from db.workspace.store import Store
from gisnn.errors import InputError
from workflows.models.scoring import score_if_answered
from workflows.serving import guard
from workflows.serving.threshold import advice, save_threshold

app = Commands()


@app.command()
def serve(
    dataset: Dataset,
    run: Annotated[int | None, Argument(metavar="[ID]", help="Leave it out to see which run is served.")] = None,
    back: Annotated[bool, Option("--back", help="Serve the run that was served before this one.")] = False,
) -> None:
    """Make a run the one that the API answers with, whatever the guard found."""
    if back:
        if run is not None:
            raise InputError("Give an ID or --back, not both.")
        if not (now := serving_of(dataset)) or not (run := now.way_back):
            raise InputError("No earlier run of this dataset has been served. Give an ID from `gisnn model list`.")
    before = served_run(dataset)
    served = require_served(dataset) if run is None else guard.serve(dataset, run)
    print(guard.standing_message(dataset, served))
    if before and before.id != served.id:
        remark(f"To go back: gisnn model serve {before.id}")
        if before.about.threshold and not served.about.threshold:
            remark(f"Run {before.id} had a rejection threshold, and this one has none. See `gisnn model threshold`.")


@app.command()
def threshold(
    dataset: Dataset,
    value: Annotated[float | None, Argument(metavar="[X]", help="Save this threshold.")] = None,
    save: Annotated[bool, Option("--save", help="Save the recommended one.")] = False,
    accuracy: Annotated[
        float | None, Option(min=0.01, max=1, help="Recommend one for this accuracy. Default: 0.95, or else 0.99.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the saved one.")] = False,
    run: RunId = None,
    device: Device = None,
) -> None:
    """Recommend a rejection threshold from the validation split, or save one with a run."""
    if (value is not None) + (save or accuracy is not None) + remove > 1:
        raise InputError("Give a threshold, or --remove, or --save and --accuracy, and not several of those.")
    chosen = chosen_run(dataset, run)
    if value is None and not remove:
        value, said = advice(dataset, score_if_answered(dataset, chosen, remark, device), accuracy)
        if save and not value:
            raise InputError(f"{said} Nothing was saved.")
        print(said)
        value = value if save else None
    if value is not None or remove:
        save_threshold(dataset, chosen, value)
    saved = chosen_run(dataset, chosen.id).about.threshold
    print(f"Run {chosen.id} has {f'the threshold {saved:g}' if saved else 'no threshold'}.")
    remark_other_served(dataset, chosen)


def print_standing(dataset: Dataset, run: Run) -> None:
    """Says whether a new run is served, and why. That it was held back is a result, and anything else a remark."""
    now, verdict = serving_of(dataset), verdicts_of(dataset).get(run.id)
    say = print if verdict and verdict.outcome == "held" else remark
    say(guard.standing_message(dataset, run))
    if (not now or now.run_id != run.id) and run.capabilities.callable:
        remark(f"To serve run {run.id}{' anyway' * (not run.about.outside)}: gisnn model serve {run.id}")


def remark_other_served(dataset: Dataset, run: Run) -> None:
    if (now := serving_of(dataset)) and now.run_id != run.id:
        remark(f"The API answers with run {now.run_id}, not with run {run.id}. `gisnn model serve` changes that.")


def remark_unanswered(store: Store) -> None:
    for dataset in all_datasets(store):
        if stopped := guard.why_unanswered(dataset):
            remark(f"Dataset {dataset.name!r}: {stopped}")
