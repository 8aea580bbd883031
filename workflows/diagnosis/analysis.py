"""Analyses a run's errors, and trains the other models that this takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from db.data.datasets import Dataset, intent_topics
from db.data.lexicons import read_lexicons
from db.models import predictions, runs
from db.models.runs import Run
from db.queries import samples
from db.queries.counts import dataset_size
from db.queries.freshness import needs_scoring
from db.queries.samples import Sample
from db.workspace.jobs import recent_jobs
from gisnn.progress import Progress, silent
from gisnn.recipes import RECIPES, TABLE_4
from workflows import jobs
from workflows.models.runs import device_setting
from workflows.models.scoring import score_missing
from workflows.models.training import train_run
from workflows.processes import Task, side_by_side, worker_count

if TYPE_CHECKING:
    from workflows.diagnosis.evidence import Analysis

ROUNDS = 2
"""This is how often the folds are drawn. One model a round judges a training sample, and all judge any other."""

_FEW_SAMPLES = 2000  # below this, starting processes costs more than it saves
_COMPANION_SAMPLES = 60_000  # labelled samples times epochs, for a Table 4 model that the analysis trains


@dataclass(frozen=True)
class Error:
    sample: Sample
    models: dict[str, str]  # the answer of each Table 4 model that has been trained


def table_4_runs(dataset: Dataset, run: Run) -> dict[str, Run]:
    """Gives a run for each of the four models that has one: `run` itself, or else the model's latest run."""
    latest = {other.model: other for other in [*reversed(runs.all_runs(dataset)), run]}
    return {name: latest[name] for name in TABLE_4 if name in latest}


def is_complete(dataset: Dataset, run: Run) -> bool:
    compared = table_4_runs(dataset, run).values()
    complete = len(compared) == len(TABLE_4) and not any(needs_scoring(dataset, one) for one in (run, *compared))
    return complete and run.is_analysed


def outdate(dataset: Dataset, run: Run) -> Run:
    """Has the next analysis start afresh, from today's labels. The old evidence shows until then."""
    predictions.note(dataset, run, analysed=None)
    return runs.chosen_run(dataset, run.id)


def begin_first_analysis(dataset: Dataset, run: Run) -> bool:
    """Starts an analysis in the background, unless the run has some evidence or one was tried before."""
    tried = any(job.task == "analyse" and job.options.get("run", run.id) == run.id for job in recent_jobs(dataset))
    if due := not run.evidence.cross_validated and not tried and dataset.store.may("admin"):
        jobs.start(dataset, "analyse", run=run.id)
    return due


def analyse(
    dataset: Dataset, run: Run, *, table_4: bool = True, device: str | None = None, progress: Progress = silent
) -> Run:
    """Does what is lacking: the evidence about each sample, then the four models. Each part is stored as it ends."""
    from gisnn.inference.devices import choose_device
    from workflows.diagnosis.cross_validation import fold_tasks
    from workflows.diagnosis.evidence import Analysis

    run, device = score_missing(dataset, run, device=device), device_setting(device)
    labelled, compared = dataset_size(dataset).labelled, table_4_runs(dataset, run)
    analysis = None if run.is_analysed else Analysis.open(dataset)
    options = {"lexicons": read_lexicons(dataset), "topics": intent_topics(dataset), "device": device}
    tasks = fold_tasks(analysis.asked, ROUNDS, run.about.seed, **options) if analysis else []
    for name in reversed(TABLE_4 if table_4 else ()):  # The slowest go first, so the workers end together.
        if name in compared:
            score_missing(dataset, compared[name], device=device)
        else:
            passes = _COMPANION_SAMPLES / max(labelled, 1)
            epochs, share = min(max(round(passes), 2), RECIPES[name].epochs), min(passes / 2, 1)
            work = partial(train_run, dataset, name, epochs=epochs, share=share, activate=False, device=device)
            tasks.append(Task(RECIPES[name].title, work, 3))
    alone = labelled < _FEW_SAMPLES or choose_device(device).type == "cuda"
    with side_by_side(tasks, 1 if alone else worker_count(), progress) as results:
        if analysis:
            store_parts(analysis, run, results, device)
        list(results)
    return runs.chosen_run(dataset, run.id)


def retest(dataset: Dataset, run: Run, device: str | None = None) -> None:
    """Gives a retrained run its own behavioural tests, beside the evidence about the samples that it has inherited."""
    if run.evidence.cross_validated and run.about.behaviour is None:
        from workflows.diagnosis.behaviour import store_behaviour
        from workflows.diagnosis.evidence import Analysis

        store_behaviour(Analysis.open(dataset), run, device)


def with_models(dataset: Dataset, run: Run, found: list[Sample]) -> list[Error]:
    ids = [sample.turn_id for sample in found]
    answers = {name: samples.predicted_by(dataset, one, ids) for name, one in table_4_runs(dataset, run).items()}
    return [
        Error(sample, {name: said[sample.turn_id] for name, said in answers.items() if sample.turn_id in said})
        for sample in found
    ]


def store_parts(analysis: "Analysis", run: Run | None, folds: Iterator[Any], device: str | None = None) -> None:
    """Stores each part of an analysis as soon as it can be had. `folds` gives the answers of `fold_tasks`."""
    from workflows.diagnosis.behaviour import store_behaviour
    from workflows.diagnosis.cross_validation import FOLDS
    from workflows.diagnosis.weak_slices import store_weak_slices

    analysis.store_likeness()
    if run:
        store_behaviour(analysis, run, device)
    summed = next(folds)
    for at in range(ROUNDS):
        summed = sum(islice(folds, FOLDS - (at == 0)), summed)
        analysis.store_answers(summed, run)
        if at == 0:
            analysis.store_map(summed)
    if run:
        store_weak_slices(analysis, run)
