"""Trains the four models of the paper's Table 4 when they are asked for, and gives their answers."""

from dataclasses import dataclass
from functools import partial

from db.data.datasets import Dataset
from db.models import runs
from db.models.runs import Run
from db.queries import samples
from db.queries.counts import dataset_size
from db.queries.freshness import needs_scoring
from db.queries.samples import Sample
from gisnn.progress import Progress, silent
from gisnn.recipes import RECIPES, TABLE_4
from workflows.models.runs import device_setting
from workflows.models.scoring import score_missing
from workflows.models.training import train_run
from workflows.processes import Task, side_by_side, training_workers

_BUDGET = 60_000  # labelled samples times epochs, for each model


@dataclass(frozen=True)
class Error:
    sample: Sample
    models: dict[str, str]  # the answer of each Table 4 model that has been trained


def table_4_runs(dataset: Dataset, run: Run) -> dict[str, Run]:
    """Gives a run for each of the four models that has one: `run` itself, or else the model's latest run."""
    latest = {other.model: other for other in [*reversed(runs.all_runs(dataset)), run] if not other.about.outside}
    return {name: latest[name] for name in TABLE_4 if name in latest}


def lacks_table_4(dataset: Dataset, run: Run) -> bool:
    """Says whether any of the four models has yet to be trained, or to score some samples."""
    compared = table_4_runs(dataset, run).values()
    return len(compared) < len(TABLE_4) or any(needs_scoring(dataset, one) for one in compared)


def train_table_4(dataset: Dataset, run: Run, *, device: str | None = None, progress: Progress = silent) -> None:
    """Trains whichever of the four models the dataset lacks, and has the others score any new samples."""
    labelled, compared, device = dataset_size(dataset).labelled, table_4_runs(dataset, run), device_setting(device)
    tasks, passes = [], _BUDGET / max(labelled, 1)
    for name in reversed(TABLE_4):  # The slowest go first, so the workers end together.
        if name in compared:
            score_missing(dataset, compared[name], device=device)
        else:
            epochs, share = min(max(round(passes), 2), RECIPES[name].epochs), min(passes / 2, 1)
            work = partial(train_run, dataset, name, epochs=epochs, share=share, activate=False, device=device)
            tasks.append(Task(RECIPES[name].title, work))
    with side_by_side(tasks, training_workers(labelled, device), progress) as results:
        list(results)


def with_models(dataset: Dataset, run: Run, found: list[Sample]) -> list[Error]:
    ids = [sample.turn_id for sample in found]
    answers = {name: samples.predicted_by(dataset, one, ids) for name, one in table_4_runs(dataset, run).items()}
    return [
        Error(sample, {name: said[sample.turn_id] for name, said in answers.items() if sample.turn_id in said})
        for sample in found
    ]
