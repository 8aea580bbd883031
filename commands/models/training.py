"""Defines the commands that train a model and follow the jobs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from commands.models.evaluation import remark_repeats, slot_summary
from commands.models.serving import print_standing
from commands.options import Commands, Device
from commands.printing import print_table, remark, showing_progress
from db.data.datasets import Dataset
from db.workspace.jobs import recent_jobs
from gisnn.errors import InputError
from gisnn.pretrained import Pin
from gisnn.recipes import RECIPES, recipe_named
from workflows import jobs
from workflows.data.name_lists import back_up_replaced
from workflows.data.transfer import read_lexicon
from workflows.encoders.choosing import Choice, bytes_to_download, choice_of, download_notice
from workflows.models.scoring import scores_of
from workflows.models.slot_scores import slot_scores_of
from workflows.tasks import train_and_retest

app = Commands()


@app.command()
def train(
    dataset: Dataset,
    model: Annotated[str, Option(metavar="NAME", help=f"One of: {', '.join(RECIPES)}.")] = "default",
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Default: 0.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: the model's own.")] = None,
    lexicon: Annotated[list[Path] | None, Option(help="A list with a name a line. The dataset keeps it.")] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME_OR_FOLDER",
            help="A pretrained encoder to put under the network, or `none`. Default: the active run's.",
        ),
    ] = None,
    fine_tune: Annotated[
        bool | None,
        Option(
            "--fine-tune/--frozen",
            help="Whether training changes the encoder. Default: as the active run did; with --encoder, only on a GPU.",
            show_default=False,
        ),
    ] = None,
    teacher: Annotated[
        str | None, Option(help="A transformer to distil, such as google-bert/bert-base-chinese.")
    ] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not continue from the active run.")] = False,
    device: Device = None,
) -> None:
    """Train one model, score the dataset with it, make it the active run, and serve it unless it is worse."""
    name = recipe_named(model).name
    lists = dict(read_lexicon(path.read_bytes(), str(path)) for path in lexicon or [])
    if len(lists) < len(set(lexicon or [])):
        raise InputError("A name list is known by its file's name, and two of these have the same. Rename one.")
    if name in ("default", "linear"):  # Training refuses an encoder for any other, before it downloads.
        _announce(choice_of(dataset, name, encoder, fine_tune, teacher))
    for title, file in back_up_replaced(dataset, lists).items():
        remark(f"The file replaces the name list {title!r}, and lacks some of its names. As it was, it is in {file}.")
    with showing_progress() as shown, jobs.in_this_process(dataset, "train", shown, model=name) as progress:
        run = train_and_retest(
            dataset,
            name,
            seed=seed,
            epochs=epochs,
            lexicons=lists,
            encoder=encoder,
            fine_tune=fine_tune,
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
    title = f"{run.title} over {run.encoder_title}" if run.about.encoder else run.title
    print(f"Run {run.id}: {title}, {run.about.seconds} s on {run.about.device}, {result}.")
    if slots := slot_scores_of(dataset, run):
        print(slot_summary(slots.as_json()))
    print_standing(dataset, run)
    remark_repeats(dataset, run)


def _announce(choice: Choice) -> None:
    if choice.kept_from and isinstance(choice.source, Pin):
        use = "fine-tuned" if choice.fine_tune else "frozen"
        remark(f"Using run {choice.kept_from.id}'s encoder, {choice.source.name}, {use}. --encoder none leaves it out.")
    elif isinstance(choice.source, str) and (size := bytes_to_download(choice.source)):
        remark(download_notice(choice.source, size))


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
