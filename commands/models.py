"""Training, scores, and the runs that a dataset has."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from commands.options import DatasetName, Db, Device, Json, RunId, open_dataset, open_run
from commands.printing import print_json, print_table, remark, showing_progress, write_file
from db import runs
from db.datasets import dataset_named, lexicon_sizes, save_lexicons
from db.jobs import recent_jobs
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.recipes import RECIPES, recipe_named
from workflows import jobs, models
from workflows.scoring import evaluation, score_missing, scores_of
from workflows.training import train_run
from workflows.transfer import read_lexicon
from workflows.workspace import open_store

app = Typer()
model_app = Typer(help="List, switch, move and delete runs.", no_args_is_help=True)
app.add_typer(model_app, name="model")


@app.command()
def train(
    model: Annotated[str, Option(metavar="NAME", help=f"One of: {', '.join(RECIPES)}.")] = "default",
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Default: 0.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: the model's own.")] = None,
    lexicon: Annotated[list[Path] | None, Option(help="A list with a name a line. The dataset keeps it.")] = None,
    teacher: Annotated[
        str | None, Option(help="A transformer to distil, such as google-bert/bert-base-chinese.")
    ] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not continue from the active run.")] = False,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Train one model, score the dataset with it, and make it the active run."""
    opened, name = open_dataset(db, dataset), recipe_named(model).name
    lists = dict(read_lexicon(path.read_bytes(), str(path)) for path in lexicon or [])
    if len(lists) < len(set(lexicon or [])):
        raise InputError("A name list is known by its file's name, and two of these have the same. Rename one.")
    with showing_progress() as shown, jobs.in_this_process(opened, "train", shown, model=name) as progress:
        run = train_run(
            opened,
            name,
            seed=seed,
            epochs=epochs,
            lexicons=lists,
            teacher=teacher,
            from_scratch=from_scratch,
            device=device,
            progress=progress,
        )
    if earlier := run.about.get("continued_from"):
        remark(f"Continued from run {earlier}, since few labels had changed. --from-scratch starts afresh.")
    if run.about["lexicons"]:
        remark(f"Used the dataset's name lists: {', '.join(run.about['lexicons'])}.")
    scores = scores_of(opened, run)
    result = f"test accuracy {scores.accuracy:.3f} on {scores.n:,} samples" if scores else "no test labels"
    print(f"Run {run.id}: {run.title}, {run.about['seconds']} s on {run.about['device']}, {result}.")


@app.command()
def evaluate(
    json: Json = False,
    split: Annotated[Split, Option(help="The split to score.")] = "test",
    run: RunId = None,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Score a run against the current labels, and against the imported ones."""
    opened, chosen = open_run(db, dataset, run)
    result = evaluation(opened, score_missing(opened, chosen, device=device), split)
    if json:
        print_json([result])
        return
    keys = ["n", "accuracy", "macro_f1", "weighted_f1", "ece"]
    versions = {"current": result, "imported": result["against_imported"]}
    print_table(["labels", *keys], [(name, *map(scores.get, keys)) for name, scores in versions.items() if scores])


@app.command()
def lexicons(
    remove: Annotated[str | None, Option(metavar="TITLE", help="Leave this list out of later trainings.")] = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """List the dataset's name lists."""
    opened = open_dataset(db, dataset)
    if remove:
        if remove not in lexicon_sizes(opened):
            raise InputError(f"The dataset {dataset!r} has no name list {remove!r}.")
        save_lexicons(opened, {remove: []})
    print_table(["title", "names"], lexicon_sizes(opened).items())


@app.command("jobs")
def list_jobs(
    cancel: Annotated[int | None, Option(metavar="ID", help="Stop this job.")] = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """List the dataset's recent trainings and analyses, on any machine, and why those that failed did."""
    opened = open_dataset(db, dataset)
    if cancel is not None and not jobs.cancel(opened, cancel):
        raise InputError(f"The dataset {dataset!r} has no open job {cancel}.")
    rows = [
        (
            job.id,
            job.task,
            f"{job.created_at.astimezone():%Y-%m-%d %H:%M}",
            job.status,
            job.step * (job.status != "done"),
        )
        for job in recent_jobs(opened)
    ]
    print_table(["job", "task", "started", "status", "step or cause"], rows)


@model_app.command("list")
def list_runs(db: Db = None, dataset: DatasetName = "default") -> None:
    """List the runs."""
    opened, rows = open_dataset(db, dataset), []
    for run in runs.all_runs(opened):
        scores = scores_of(opened, run)
        changed = None if run.about.get("imported") else len(runs.changed_since(opened, run))
        rows.append(
            (
                run.id,
                run.model,
                "yes" * run.active,
                scores and scores.accuracy,
                run.about.get("gate_auroc"),
                changed,
            )
        )
    print_table(["run", "model", "active", "test accuracy", "gate AUROC", "labels changed since"], rows)


@model_app.command()
def activate(run: int, db: Db = None, dataset: DatasetName = "default") -> None:
    """Make a run the active one."""
    runs.activate(open_dataset(db, dataset), run)


@model_app.command()
def delete(run: int, db: Db = None, dataset: DatasetName = "default") -> None:
    """Delete a run that is not the active one."""
    runs.delete_run(open_dataset(db, dataset), run)


@model_app.command("export")
def export_model(file: Path, run: RunId = None, db: Db = None, dataset: DatasetName = "default") -> None:
    """Write a run's model as a safetensors file, for `gisnn.load` or another workspace."""
    opened, chosen = open_run(db, dataset, run)
    write_file(file, models.export_model(opened, chosen), opened.store)


@model_app.command("import")
def import_model(file: Path, device: Device = None, db: Db = None, dataset: DatasetName = "default") -> None:
    """Add a model file as the active run, and score the dataset with it."""
    store = open_store(db)
    run_id = models.import_model(store, dataset, file.read_bytes(), str(file))
    opened = dataset_named(store, dataset)
    run = score_missing(opened, runs.chosen_run(opened, run_id), device=device)
    print(f"Run {run.id}: {run.title}, imported.")
