"""Decides whether a new run takes the served one's place. Nothing from the test split bears on that."""

from datetime import timedelta

import numpy as np

from db.data.datasets import Dataset
from db.models.predictions import note
from db.models.runs import Run, Serving, Verdict, all_runs, chosen_run, served_run, serving_of, verdicts_of
from db.queries.counts import label_counts
from db.serving.cases import all_cases
from db.serving.paired import paired_answers, taught_validation
from db.serving.servings import record_serving, record_verdict
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.messages import Message, sentences, shortened
from gisnn.progress import Progress, silent
from workflows.models.runs import model_of
from workflows.models.scoring import score_missing
from workflows.serving.cases import case_results
from workflows.serving.checking import Paired

ENOUGH_DIALOGUES = 50
"""With fewer validation dialogues than this, the paired test misses even a large fall."""

FAR_WORSE = 0.1
"""Samples that were learned flatter a model that overfits, so on those only a fall of this size counts."""


def guard_run(dataset: Dataset, run: Run, *, device: str | None = None, progress: Progress = silent) -> Run:
    """Serves a new run of ours or holds it back, and stores why.

    If another run is served during the judging, the new run is judged again, against that one.
    A job that is cancelled before the verdict stops at `progress`, and leaves the served run as it is.
    """
    step = Message("Checking whether the run may be served")
    while True:
        seen, run = serving_of(dataset), chosen_run(dataset, run.id)
        if run.served or run.about.outside:
            return run
        progress(1, step)
        try:
            verdict, best = _judge(dataset, run, seen, device)
        except InputError as error:
            verdict, best = Verdict("held", Message("It could not be checked. {cause}", cause=error.message)), run.id
        progress(1, step)
        if record_verdict(dataset, run.id, verdict, seen=seen, best_run=best):
            return chosen_run(dataset, run.id)


def serve(dataset: Dataset, run_id: int) -> Run:
    """Serves a run because a person asks for it, whatever the guard found. One with no model that loads is refused."""
    dataset.store.require("admin")
    run = chosen_run(dataset, run_id)
    model_of(dataset, run)
    record_serving(dataset, run)
    return chosen_run(dataset, run.id)


def standing_message(dataset: Dataset, run: Run) -> str:
    """Says which run the API answers with, and what the guard found if it served or held back this one."""
    if not (now := serving_of(dataset)):
        return Message("No run is served, so the API has nothing to answer with.")
    verdict, stopped = verdicts_of(dataset).get(run.id), why_unanswered(dataset)
    if run.id != now.run_id and verdict and verdict.outcome == "held":
        if stopped:
            return sentences([Message("Run {run} was held back.", run=run.id), verdict.reason, stopped])
        said = Message("Run {run} was held back, and the API answers with run {served}.", run=run.id, served=now.run_id)
        return sentences([said, verdict.reason])
    if stopped:
        return stopped
    parts: list[str] = [Message("The API answers with run {run}.", run=now.run_id)]
    if run.id == now.run_id and now.chosen:
        parts.append(Message("Somebody chose it, so automatic retraining leaves it in place."))
    elif run.id == now.run_id and verdict and verdict.reason:
        if verdict.outcome == "held":
            parts.append(Message("Somebody served it though it was held back."))
        parts.append(verdict.reason)
    elif run.id > now.run_id and not verdict and not run.about.outside:
        parts.append(Message("Run {run} has not been compared with it.", run=run.id))
    return sentences(parts)


def why_unanswered(dataset: Dataset) -> Message | None:
    """Says that the served run is an outside model which may not be called here, as after a restore, if that is so."""
    if not (served := served_run(dataset)) or served.capabilities.callable:
        return None
    return Message(
        "The API refuses every request: the served run {run} is an outside model that is not allowed on this machine. "
        "Allow it with `gisnn model allow {run}`, or serve another run.",
        run=served.id,
    )


def _judge(dataset: Dataset, run: Run, seen: Serving | None, device: str | None) -> tuple[Verdict, int]:
    """Gives the verdict, and the run that will be the best on validation if this one is served."""
    if not seen:
        return Verdict("passed", ""), run.id
    known = {one.id: one for one in all_runs(dataset)}
    served = chosen_run(dataset, seen.run_id)
    best = known.get(seen.best_run, served)
    if reason := _standing_objection(dataset, run, seen):
        return Verdict("held", reason), best.id
    _score(dataset, [run, served, best], "val", device)
    verdict, pair = _compared(dataset, run, served, device)
    to_best = pair if best.id == served.id else _on_validation(dataset, run, best)[1]
    if verdict.outcome != "held" and pair.difference.change < 0 and to_best.is_worse:
        reason = Message(
            "It is significantly worse than run {other}, the best that has been served: {own:.3f} against "
            "{theirs:.3f} on {samples:,} validation samples ({p}).",
            other=best.id,
            **to_best.figures,
        )
        verdict = Verdict("held", reason)
    verdict = _with_cases(dataset, run, served, verdict, device)
    if verdict.outcome != "held" and served.about.threshold and not run.about.threshold:
        note(dataset, run, threshold=served.about.threshold)  # The API's callers rely on being told of it.
        kept = Message("It takes over the threshold {threshold:g}.", threshold=served.about.threshold)
        verdict = Verdict(verdict.outcome, sentences([verdict.reason, kept]))
    return verdict, run.id if to_best.difference.change >= 0 else best.id


def _standing_objection(dataset: Dataset, run: Run, seen: Serving) -> str | None:
    """Gives a reason to hold the run back that no score could answer."""
    began = run.created_at - timedelta(seconds=run.about.seconds or 0)
    if seen.chosen and run.about.automatic:
        return Message("Somebody chose run {run}, so automatic retraining leaves it in place.", run=seen.run_id)
    if seen.chosen and seen.since > began:
        return Message("Somebody chose run {run} while this one was being made.", run=seen.run_id)
    if run.about.imported and not set(label_counts(dataset)) <= set(run.intent_ids):
        return Message("It lacks some of the dataset's intents.")
    return None


def _score(dataset: Dataset, runs: list[Run], split: Split, device: str | None) -> None:
    """Scores only the split that is compared, since an older run may be behind by a great many samples."""
    for run in {run.id: run for run in runs if not run.about.outside}.values():
        score_missing(dataset, run, split=split, device=device)


def _on_validation(dataset: Dataset, run: Run, other: Run) -> tuple[Paired, Paired]:
    """Pairs the runs on the validation dialogues that `other` was not trained on, and on those that neither was."""
    pair = Paired(*paired_answers(dataset, run, other, ["val"])).without(taught_validation(dataset, other))
    return pair, pair.without(taught_validation(dataset, run))


def _compared(dataset: Dataset, run: Run, served: Run, device: str | None) -> tuple[Verdict, Paired]:
    """Judges the run by accuracy, and also gives the comparison on the dialogues that neither run was trained on."""
    flattering, fair = _on_validation(dataset, run, served)
    if worse := next((pair for pair in (fair, flattering) if pair.is_worse), None):
        reason: str = Message(
            "It is significantly worse than run {other}: {own:.3f} against {theirs:.3f} on {samples:,} validation "
            "samples ({p}).",
            other=served.id,
            **worse.figures,
        )
        if served.about.outside:
            caveat = Message("If run {other} was trained on those samples, they flatter it.", other=served.id)
            reason = sentences([reason, caveat])
        return Verdict("held", reason), fair
    if fair.dialogues >= ENOUGH_DIALOGUES:
        reason = Message(
            "It scores {own:.3f} against run {other}'s {theirs:.3f} on {samples:,} validation samples ({p}).",
            other=served.id,
            **fair.figures,
        )
        return Verdict("passed", reason), fair
    few = _too_few(dataset, run, served, fair)
    _score(dataset, [run, served], "train", device)
    whole = Paired(*paired_answers(dataset, run, served, ["train", "val"]))
    if whole.is_worse and whole.difference.change <= -FAR_WORSE:
        reason = Message(
            "On all {samples:,} labelled samples outside the test split, it is far worse: {own:.3f} against "
            "{theirs:.3f} ({p}).",
            **whole.figures,
        )
        return Verdict("held", sentences([few, reason])), fair
    return Verdict("unproven", sentences([few, Message("So it may be somewhat worse.")])), fair


def _too_few(dataset: Dataset, run: Run, served: Run, fair: Paired) -> str:
    said = [
        Message(
            "Comparing it with run {other} takes {enough} labelled validation dialogues, and there are {count:,}.",
            other=served.id,
            enough=ENOUGH_DIALOGUES,
            count=fair.dialogues,
        )
    ]
    if len(taught := np.union1d(taught_validation(dataset, run), taught_validation(dataset, served))):
        said.append(Message("Those that an imported model was trained on do not count: {count:,}.", count=len(taught)))
    return sentences(said)


def _with_cases(dataset: Dataset, run: Run, served: Run, verdict: Verdict, device: str | None) -> Verdict:
    """Holds back a run that fails a must-pass case, unless the served run is known to fail that case too."""
    counted = {case.id for case in all_cases(dataset) if not case.from_test}
    results = case_results(dataset, run, device) if counted else {}
    if not (failed := {id: one for id, one in results.items() if id in counted and not one.passed}):
        return verdict
    before = {} if served.about.outside else case_results(dataset, served, device)
    if not (broken := [one for id, one in failed.items() if id not in before or before[id].passed]):
        still = Message("Must-pass cases that both runs fail: {count:,}.", count=len(failed))
        return Verdict(verdict.outcome, sentences([verdict.reason, still]))
    reason = Message(
        "It breaks {count:,} of the must-pass cases: “{text}” gets {answer}, not {expected}.",
        count=len(broken),
        text=shortened(broken[0].turns[-1].text),
        answer=broken[0].answer,
        expected=broken[0].expected,
    )
    return Verdict("held", sentences([verdict.reason, reason]) if verdict.outcome == "held" else reason)
