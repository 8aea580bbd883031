"""Analyses a run's errors in stages, and stores each as it ends.

The first stage needs only linear models, and is all that a correction repeats. The fold networks then refine it.
Pages import this module, so what does the work is imported only when it is needed.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from db.data.datasets import Dataset
from db.models import predictions, runs
from db.models.evidence import note_evidence
from db.models.runs import Run
from db.queries.freshness import needs_networks, needs_refresh, needs_scoring
from gisnn.messages import Message
from gisnn.progress import Progress, portion, silent
from workflows.models.runs import device_setting, model_of
from workflows.models.scoring import score_missing
from workflows.processes import side_by_side, training_workers

if TYPE_CHECKING:
    from workflows.diagnosis.cross_validation import Answers
    from workflows.diagnosis.evidence import Analysis
    from workflows.diagnosis.kept import Networks


def is_complete(dataset: Dataset, run: Run) -> bool:
    """Says whether `analyse` would find nothing to do."""
    unscored = not run.about.outside and needs_scoring(dataset, run)
    return run.is_analysed and not (unscored or needs_networks(run) or needs_refresh(dataset, run))


def outdate(dataset: Dataset, run: Run) -> Run:
    """Has the next analysis train its networks afresh, on today's labels. The old evidence shows until then."""
    predictions.note(dataset, run, analysed=None)
    note_evidence(dataset, trained_label_mark=None)
    return runs.chosen_run(dataset, run.id)


def analyse(
    dataset: Dataset, run: Run, *, networks: bool = True, device: str | None = None, progress: Progress = silent
) -> Run:
    """Does what is lacking. Without `networks` it trains none, and uses the last ones' answers where those still serve.

    It never calls an outside model, and never has a pretrained encoder read more than the samples it has yet to score.
    """
    from workflows.diagnosis.cross_validation import fold_tasks, joint_answers, network_scores
    from workflows.diagnosis.evidence import Analysis
    from workflows.diagnosis.kept import keep_networks, kept_networks
    from workflows.diagnosis.weak_slices import store_weak_slices

    device = device_setting(device)
    run = runs.chosen_run(dataset, run.id) if run.about.outside else score_missing(dataset, run, device=device)
    if is_complete(dataset, run):
        return run
    progress(0, Message("Cross-validating linear models"))
    analysis = Analysis.open(dataset)
    kept = kept_networks(analysis)
    due = needs_networks(run) or kept is None or kept.worn  # whether the fold networks should be trained
    other_texts = analysis.kept_near is None and not run.is_analysed
    if not due or needs_refresh(dataset, run):
        trained_at = None if due else run.evidence.trained_label_mark
        answers = _store_answers(analysis, kept, run, trained_at, portion(progress, 0, 0.1))
    else:
        answers = joint_answers(analysis.linear, kept.scores if kept else None)

    tasks = fold_tasks(analysis.corpus, run.about.seed, analysis.lexicons, device) if networks and due else []
    workers = training_workers(len(analysis.rows), device) if tasks else 1
    with side_by_side(tasks, workers, portion(progress, 0.1, 0.9)) as results:  # Meanwhile this process does the rest.
        untested = run.about.behaviour is None and (_is_quick(run) or run.about.judged_by is None)
        if tasks or untested or other_texts:
            progress(0.1, Message("Testing the run's behaviour"))
            _question(analysis, run, device, behaviour=bool(tasks) or untested)
        if tasks or other_texts or not run.evidence.mapped:
            progress(0.1, Message("Drawing the map"))
            analysis.store_map(answers)
        if tasks:
            keep_networks(analysis, network_scores(sum(results, next(results))))
    if tasks:
        progress(0.9, Message("Refining the doubts and causes"))
        _store_answers(analysis, kept_networks(analysis), run, analysis.label_mark, portion(progress, 0.9, 0.95))
    progress(0.95, Message("Looking for weak slices"))
    store_weak_slices(analysis, run)
    if tasks or not due:
        predictions.note(dataset, run, analysed=replace(run.marks, share=analysis.share))
    return runs.chosen_run(dataset, run.id)


def retest(dataset: Dataset, run: Run, device: str | None = None) -> None:
    """Gives a retrained run its own behavioural tests, beside the evidence about the samples that it has inherited."""
    if run.evidence.cross_validated and run.about.behaviour is None and _is_quick(run):
        from workflows.diagnosis.evidence import Analysis

        _question(Analysis.open(dataset), run, device)


def _is_quick(run: Run) -> bool:
    """Says whether the run's model answers thousands of samples a second here, and so may be asked unprompted."""
    return not (run.about.outside or run.about.encoder)


def _question(analysis: "Analysis", run: Run, device: str | None, *, behaviour: bool = True) -> None:
    """Stores how each previous turn reads and, if the model is quick to ask, how it stands the behavioural tests."""
    from workflows.diagnosis.behaviour import store_behaviour, store_readings

    model = model_of(analysis.dataset, run, device) if _is_quick(run) else None
    store_readings(analysis, run, model)
    if model and behaviour:
        store_behaviour(analysis, run, model)


def _store_answers(
    analysis: "Analysis", networks: "Networks | None", run: Run, trained_at: int | None, progress: Progress
) -> "Answers":
    answers = analysis.store_answers(networks, run, progress=progress, trained_label_mark=trained_at)
    predictions.note(analysis.dataset, run, judged_by="networks" if answers.refined else "linear")
    return answers
