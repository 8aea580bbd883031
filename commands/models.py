"""Defines the commands that train, score and manage a dataset's runs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from commands.options import Commands, DatasetName, Db, Device, Json, Overwrite, RunId
from commands.printing import print_json, print_table, remark, require_free, showing_progress, write_file
from db.data.datasets import Dataset, dataset_named
from db.models import predictions, runs
from db.models.runs import Run, chosen_run
from db.queries.freshness import needs_scoring
from db.workspace.jobs import recent_jobs
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.recipes import RECIPES, recipe_named
from workflows import jobs
from workflows.data.name_lists import back_up_replaced
from workflows.data.transfer import read_lexicon
from workflows.models import runs as models
from workflows.models.repeats import repeats_of
from workflows.models.scoring import evaluation, is_measured, measure, score_missing, scores_of
from workflows.models.slot_scores import slot_scores_of
from workflows.models.standings import standing_of
from workflows.tasks import train_and_retest
from workflows.workspace import open_store

app = Commands()
model_app = Commands(help="List, switch, move and delete runs.", no_args_is_help=True)
app.add_typer(model_app, name="model")

_OTHER_FORMATS = (
    ".onnx .pt .pth .ckpt .bin .pkl .pickle .joblib .h5 .keras .pb .tflite .mlmodel .gguf .npz .json .zip .gz"
)


@app.command()
def train(
    dataset: Dataset,
    model: Annotated[str, Option(metavar="NAME", help=f"One of: {', '.join(RECIPES)}.")] = "default",
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Default: 0.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: the model's own.")] = None,
    lexicon: Annotated[list[Path] | None, Option(help="A list with a name a line. The dataset keeps it.")] = None,
    teacher: Annotated[
        str | None, Option(help="A transformer to distil, such as google-bert/bert-base-chinese.")
    ] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not continue from the active run.")] = False,
    device: Device = None,
) -> None:
    """Train one model, score the dataset with it, and make it the active run."""
    name = recipe_named(model).name
    lists = dict(read_lexicon(path.read_bytes(), str(path)) for path in lexicon or [])
    if len(lists) < len(set(lexicon or [])):
        raise InputError("A name list is known by its file's name, and two of these have the same. Rename one.")
    for title, file in back_up_replaced(dataset, lists).items():
        remark(f"The file replaces the name list {title!r}, and lacks some of its names. As it was, it is in {file}.")
    with showing_progress() as shown, jobs.in_this_process(dataset, "train", shown, model=name) as progress:
        run = train_and_retest(
            dataset,
            name,
            seed=seed,
            epochs=epochs,
            lexicons=lists,
            teacher=teacher,
            from_scratch=from_scratch,
            device=device,
            progress=progress,
        )
    if earlier := run.about.continued_from:
        remark(f"Continued from run {earlier}, since few labels had changed. --from-scratch starts afresh.")
    if run.about.lexicons:
        remark(f"Used the dataset's name lists: {', '.join(run.about.lexicons)}.")
    scores = scores_of(dataset, run)
    result = "no test labels"
    if scores:
        result = f"test accuracy {scores.accuracy:.3f} on {scores.n:,} {'sample' if scores.n == 1 else 'samples'}"
    print(f"Run {run.id}: {run.title}, {run.about.seconds} s on {run.about.device}, {result}.")
    if slots := slot_scores_of(dataset, run):
        print(_slot_summary(slots.as_json()))
    _remark_repeats(dataset, run)


@app.command()
def evaluate(
    dataset: Dataset,
    json: Json = False,
    split: Annotated[Split, Option(help="The split to score.")] = "test",
    run: RunId = None,
    device: Device = None,
) -> None:
    """Score a run against the current labels, and against the imported ones."""
    chosen = chosen_run(dataset, run)
    result = evaluation(dataset, _refreshed(dataset, chosen, device), split)
    if json:
        print_json([result])
        return
    keys = ["n", "accuracy", "macro_f1", "weighted_f1", "ece"]
    versions = {"current": result, "imported": result["against_imported"]}
    print_table(["labels", *keys], [(name, *map(scores.get, keys)) for name, scores in versions.items() if scores])
    if "by_slot" in result:
        by_slot = [(slot, *scores.values()) for slot, scores in result["by_slot"].items()]
        whole = [result[f"slot_{key}"] for key in ("n", "precision", "recall", "f1")]
        print()
        print_table(["slot", "spans", "precision", "recall", "f1"], [("(all)", *whole), *by_slot])
        print(f"\n{_slot_summary(result)}")
    elif chosen.capabilities.slots:
        remark("There are no slot scores. They take annotated samples outside the training split.")
    if split == "test":
        _remark_repeats(dataset, chosen)
    elif split == "train" and not chosen.about.imported:
        remark("The run learned these labels, so this flatters it. `gisnn errors` judges them out of fold.")


@app.command("jobs")
def list_jobs(
    dataset: Dataset, cancel: Annotated[int | None, Option(metavar="ID", help="Stop this job.")] = None
) -> None:
    """List the dataset's recent trainings and analyses, on any machine, and why those that failed did."""
    if cancel is not None and not jobs.cancel(dataset, cancel):
        raise InputError(f"The dataset {dataset.name!r} has no open job {cancel}.")
    rows = []
    for job in recent_jobs(dataset):
        started = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
        rows.append((job.id, job.task, started, job.status, job.step * (job.status != "done")))
    print_table(["job", "task", "started", "status", "step or cause"], rows)


@model_app.command("list")
def list_runs(dataset: Dataset, device: Device = None) -> None:
    """List the runs, each scored on today's test split."""
    found = [standing_of(dataset, _refreshed(dataset, run, device)) for run in runs.all_runs(dataset)]
    rows = [
        (
            one.run.id,
            one.run.model,
            "yes" * one.run.active,
            one.scores and one.scores.accuracy,
            one.repeats and one.repeats.dialogues,
            one.repeats and one.repeats.accuracy,
            one.run.about.gate_auroc,
            "today's labels" if one.measured else "earlier labels",
            one.changed,
        )
        for one in found
    ]
    scores = ["test accuracy", "repeats", "without them", "gate AUROC", "measured on"]
    print_table(["run", "model", "active", *scores, "labels changed since"], rows)


@model_app.command()
def activate(dataset: Dataset, run: int) -> None:
    """Make a run the active one."""
    predictions.activate(dataset, run)


@model_app.command()
def delete(dataset: Dataset, run: int) -> None:
    """Delete a run that is not the active one."""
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
def import_model(file: Path, device: Device = None, db: Db = None, dataset: DatasetName = "default") -> None:
    """Add a model file as a run, and score the dataset with it. It becomes active if it knows every label's intent."""
    store = open_store(db)
    run_id = models.import_model(store, dataset, file.read_bytes(), str(file))
    opened = dataset_named(store, dataset)
    run = _refreshed(opened, chosen_run(opened, run_id), device)
    print(f"Run {run.id}: {run.title}, imported.")
    _remark_repeats(opened, run)
    if not run.active:
        remark(f"It is not active, since it lacks some of the dataset's intents. See `gisnn model activate {run.id}`.")


def _slot_summary(scores: dict[str, Any]) -> str:
    f1, frames = ("none" if scores[key] is None else f"{scores[key]:.3f}" for key in ("slot_f1", "frame_accuracy"))
    size = scores["slot_samples"]
    return f"Slot F1 {f1} and frame accuracy {frames}, on {size:,} annotated {'sample' if size == 1 else 'samples'}."


def _remark_repeats(dataset: Dataset, run: Run) -> None:
    if repeats := repeats_of(dataset, run):
        remark(repeats.sentence())


def _refreshed(dataset: Dataset, run: Run, device: str | None) -> Run:
    """Gives the run with its answers brought up to date. If that takes its model, it is measured again too."""
    if needs_scoring(dataset, run) and not is_measured(dataset, run := score_missing(dataset, run, device=device)):
        measure(dataset, run, device)
    return chosen_run(dataset, run.id)
