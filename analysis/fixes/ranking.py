"""Gathers the candidate fixes, tries each, and puts them in order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.fixes import examples, relabelling
from analysis.fixes.candidates import LEAST, Candidate, Findings
from analysis.fixes.gains import Forecast, forecast, judging
from analysis.fixes.names import unknown_names
from analysis.fixes.phrases import Phrases
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from gisnn.text.keys import Bools, Ints

_REPEATED = 0.7  # the share of its errors, or of its samples, from which a fix repeats a better one
_SCALE_PRIOR = 5  # errors that both models are taken to make, so that a scale from few errors stays near 1


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    forecast: Forecast | None
    judges: Bools  # the samples that judged it
    errors: Ints  # those of them that it aims at, and that the run has wrong
    ceiling: float  # the gain if all of those went


def ranked_fixes(found: Findings, progress: Progress = silent) -> tuple[list[Tried], int]:
    """Gives the fixes, and the number of trials behind them.

    Those with a gain come first, the largest first; then those without a trial, by their ceiling; then the others.
    A fault that is throughout training goes before the other gains, since any further labels would be added to it.
    """
    progress(0, Message("Looking for fixes"))
    listed = [one for one in _candidates(found) if one and (one.aimed & found.wrong).sum() >= _least_errors(one)]
    count, results = sum(one.trial is not None for one in listed), []
    for at, candidate in enumerate(listed):
        progress(
            0.2 + 0.8 * at / len(listed), Message("Trying fix {number} of {count}", number=at + 1, count=len(listed))
        )
        results.append(tried(found, candidate, count))
    kept: list[Tried] = []
    for one in sorted(results, key=rank):
        if len(one.errors) and not any(_repeats(one, better) for better in kept):
            kept.append(one)
    return kept, count


def _candidates(found: Findings) -> Iterator[Candidate | None]:
    phrases = Phrases(found)
    patterns = phrases.patterns()
    yield from (relabelling.mislabelled(found, pattern) for pattern in patterns)
    yield from relabelling.suspects(found)
    yield from relabelling.contradictions(found)
    yield from examples.for_intents(found, phrases, patterns)
    yield from examples.for_phrases(found, phrases, patterns)
    yield examples.in_general(found)
    yield from unknown_names(found)
    yield from relabelling.merges(found)


def _least_errors(candidate: Candidate) -> int:
    """With few labels there are few errors to aim at, and more labels are still the fix."""
    return 1 if candidate.is_general and candidate.action in ("label", "add_examples") else LEAST


def tried(found: Findings, candidate: Candidate, count: int) -> Tried:
    """Runs the trial of one of `count` candidates, and finds the errors that it aims at."""
    trials, errors = found.trials, candidate.aimed & found.wrong
    splits = trials.validation & trials.judged, trials.training & trials.judged & (not candidate.of_training)
    result, judges = None, judging(errors, *(split & found.counted for split in splits))
    if candidate.trial and trials.folds:
        changes, missed = trials.changes(candidate.trial, candidate.judged_by)
        judges = judging(changes, *splits)
        scale, dialogues = _scale(found, candidate, missed, judges), trials.corpus.dialogue[judges]
        draws = trials.fold[judges] if candidate.about["trial"] == "withheld" else None
        result = forecast(changes[judges], dialogues, trials=count, draws=draws, share=candidate.share, scale=scale)
    answered = judges & found.counted
    own = np.flatnonzero(errors & answered)
    return Tried(candidate, result, judges, own, len(own) / max(answered.sum(), 1))


def _scale(found: Findings, candidate: Candidate, missed: Bools, judges: Bools) -> float:
    """Gives the run's errors as a share of those that the trial began with, among the intents that it is aimed at.

    A run that already gets right what the n-gram model had to learn has that much less to gain.
    """
    among = judges & found.counted
    among &= np.isin(found.label, found.label[candidate.aimed & found.wrong & judges])
    return float(min(((found.wrong & among).sum() + _SCALE_PRIOR) / ((missed & among).sum() + _SCALE_PRIOR), 1))


def rank(one: Tried) -> tuple[int, float, float]:
    if not (measured := one.forecast):
        return 2, -one.ceiling, 0
    group = 3 if measured.gain <= 0 else 0 if one.candidate.of_training else 1
    return group, -measured.gain, -measured.low - measured.high


def _repeats(one: Tried, better: Tried) -> bool:
    """Says whether a better fix has most of this one's samples, is the same at another size, or has its errors."""
    work = one.candidate.work
    if len(work) and np.isin(work, better.candidate.work).mean() >= _REPEATED:
        return True
    if one.candidate.is_general and better.candidate.is_general:
        return one.candidate.action == better.candidate.action
    particular = not one.candidate.is_general and not better.candidate.is_general
    gains = better.forecast is not None and better.forecast.gain > 0
    return particular and gains and bool(np.isin(one.errors, better.errors).mean() >= _REPEATED)
