"""Defines the commands that manage a dataset's runs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from commands.models import outside, serving
from commands.models.evaluation import refreshed, remark_repeats
from commands.options import Commands, DatasetName, Db, Device, Overwrite, RunId
from commands.printing import print_table, remark, require_free, showing_progress, write_file
from db.data.datasets import Dataset, dataset_named
from db.models import predictions, runs
from db.models.runs import chosen_run
from gisnn.errors import InputError
from workflows.models import runs as models
from workflows.models.standings import standing_of
from workflows.serving.guard import guard_run
from workflows.workspace import open_store

app = Commands()
model_app = Commands(help="List, switch, serve, move and delete runs.", no_args_is_help=True)
app.add_typer(model_app, name="model")
model_app.add_typer(serving.app)
model_app.add_typer(outside.app)

_OTHER_FORMATS = (
    ".onnx .pt .pth .ckpt .bin .pkl .pickle .joblib .h5 .keras .pb .tflite .mlmodel .gguf .npz .json .zip .gz"
)


@model_app.command("list")
def list_runs(dataset: Dataset, device: Device = None) -> None:
    """List the runs, each scored on today's test split."""
    found = [standing_of(dataset, refreshed(dataset, run, device)) for run in runs.all_runs(dataset)]
    held = {id for id, verdict in runs.verdicts_of(dataset).items() if verdict.outcome == "held"}
    encoders = any(one.run.about.encoder for one in found)
    rows = [
        (
            one.run.id,
            one.run.model,
            *[one.run.encoder_title] * encoders,
            "yes" * one.run.active,
            "yes" if one.run.served else "held back" * (one.run.id in held),
            one.scores and one.scores.accuracy,
            one.repeats and one.repeats.dialogues,
            one.repeats and one.repeats.accuracy,
            one.run.about.gate_auroc,
            None if one.run.about.outside else "today's labels" if one.measured else "earlier labels",
            one.changed,
        )
        for one in found
    ]
    scores = ["test accuracy", "repeats", "without them", "gate AUROC", "measured on"]
    print_table(["run", "model", *["encoder"] * encoders, "active", "served", *scores, "labels changed since"], rows)
    for one in found:
        if one.unanswered:
            remark(
                f"Run {one.run.id}'s score leaves out the test samples that it has no answer for: {one.unanswered:,}."
            )


@model_app.command()
def activate(dataset: Dataset, run: int) -> None:
    """Make a run the one that the pages and the commands use. The API answers with the served one."""
    predictions.activate(dataset, run)
    serving.remark_other_served(dataset, chosen_run(dataset, run))


@model_app.command()
def delete(dataset: Dataset, run: int) -> None:
    """Delete a run that is neither active nor served."""
    predictions.delete_run(dataset, run)


@model_app.command("export")
def export_model(dataset: Dataset, file: Path, run: RunId = None, overwrite: Overwrite = False) -> None:
    """Write a run's model as a safetensors file, for `gisnn.load` or another workspace."""
    if file.suffix.lower() in _OTHER_FORMATS.split():
        better = file.with_suffix(".safetensors")
        raise InputError(f"A model is exported as safetensors, which {file} would misname. Call it {better}.")
    chosen = chosen_run(dataset, run)
    require_free(file, overwrite=overwrite)
    write_file(file, models.export_model(dataset, chosen), dataset.store)


@model_app.command("import")
def import_model(
    file: Path,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME_OR_FOLDER", help="Where to get the model's encoder, if this workspace lacks it."),
    ] = None,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Add a model file as a run, and score the dataset with it.

    It becomes active if it knows every label's intent, and is then served unless it is worse.
    """
    store = open_store(db)
    with showing_progress() as shown:
        run_id = models.import_model(store, dataset, file.read_bytes(), str(file), encoder=encoder, progress=shown)
    opened = dataset_named(store, dataset)
    run = refreshed(opened, chosen_run(opened, run_id), device)
    guard_run(opened, run, device=device)
    print(f"Run {run.id}: {run.title}, imported.")
    remark_repeats(opened, run)
    serving.print_standing(opened, run)
    if not run.active:
        remark(f"It is not active, since it lacks some of the dataset's intents. See `gisnn model activate {run.id}`.")
