"""Proposes fixes that bring new labels: on unlabelled samples that have what is lacking, or else on new samples.

The new labels are not there to be tried. A fix for one intent or phrase borrows as many validation samples of that
sort. A general one withholds labels that were chosen the same way, and measures what they bought.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from analysis.fixes.candidates import LEAST, Candidate, Findings, commonest
from analysis.fixes.gains import DIFFERENT, excess
from analysis.fixes.phrases import Pattern, Phrases
from analysis.fixes.trials import ALL, Answers, Trials, margins
from analysis.labelling.informative import CANDIDATES, informative
from gisnn.data.corpus import NO_LABEL
from gisnn.linear.folds import FOLDS
from gisnn.text.keys import Bools, Floats, Ints

_INTENTS, _WORDS = 4, 3  # how many of each get a fix
_BORROWED = (5, 100)  # the fewest and the most validation samples that a trial borrows
_UNTRIED = 20  # the examples that are asked for where there are too few to borrow
_BATCH = (20, 500)  # the fewest and the most samples in a general fix, which otherwise adds a fifth to the labels
_LABELS_TO_WITHHOLD = 20
_UNSURE = 1.0  # the lead of the best score under which an error may yield to more labels


def for_intents(found: Findings, phrases: Phrases) -> Iterator[Candidate]:
    """Proposes examples of the intents that are missed far more in validation than out of fold, or that have few."""
    trials, label = found.trials, found.label
    missed, splits = trials.out_of_fold.argmax(1) != label, (trials.validation, trials.training)
    shifted = [
        intent
        for intent in commonest(label[found.wrong & trials.validation].tolist(), len(trials.corpus.intents))
        if excess(missed & (label == intent), *(split & trials.judged for split in splits)) >= DIFFERENT
    ]
    scarce = commonest(label[found.errors("few_examples")].tolist(), _INTENTS)
    for intent in list(dict.fromkeys([*shifted, *scarce]))[:_INTENTS]:
        phrase = phrases.relied_on(intent)
        without = ~phrases.having(phrase) if phrase else np.ones(len(label), bool)
        about = {"phrase": phrase, "lacking": bool(phrase)}
        yield _examples(found, "add_examples", intent, lambda given, own=intent: given == own, without, about)  # type: ignore[misc]


def for_phrases(found: Findings, phrases: Phrases, patterns: list[Pattern]) -> Iterator[Candidate]:
    """Proposes counter-examples to the patterns, and to the strong words behind the most errors."""
    evidence, errors = found.evidence, found.errors("strong_word")
    words = [(word.lower(), int(own)) for word, own in zip(evidence.word[errors], evidence.word_intent[errors])]  # noqa: B905
    listed = [(one.phrase, one.intent) for one in patterns] + commonest(words, _WORDS)
    for phrase, intent in dict.fromkeys(listed):
        is_wanted: Callable[[Ints], Bools] = lambda given, own=intent: given != own  # type: ignore[misc]  # noqa: E731
        yield _examples(found, "add_counter_examples", intent, is_wanted, phrases.having(phrase), {"phrase": phrase})


def in_general(found: Findings) -> Candidate:
    """Proposes the most informative unlabelled samples or, where there are next to none, any new ones."""
    trials = found.trials
    labelled, pool = int(trials.training.sum()), np.flatnonzero(trials.unlabelled)
    count, at_hand = int(np.clip(round(labelled / 5, -1), *_BATCH)), len(pool) >= 2 * LEAST
    count = min(count, len(pool)) if at_hand else count
    # The trial is a smaller copy of the fix, with the same proportion of labels, unlabelled samples and new labels.
    hidden_share = min((len(pool) if at_hand else count) / (labelled + (len(pool) if at_hand else count)), 0.5)

    def trial(fold: int) -> Answers:
        full, dialogue, judges = trials.taught(fold), trials.corpus.dialogue, trials.judges(fold)
        hidden = (np.random.default_rng(fold).random(dialogue[-1] + 1) < hidden_share)[dialogue] & (full != NO_LABEL)
        label = np.where(hidden, NO_LABEL, full)
        before, after = trials.scores(label), trials.before(fold)
        if at_hand:
            asked = round(count * (label != NO_LABEL).sum() / labelled)
            chosen = _informative(trials, before, np.flatnonzero(hidden), asked)
            label[chosen] = full[chosen]
            after = trials.scores(label)
        return before[judges].argmax(1), after[judges].argmax(1)

    aimed, tried = margins(trials.out_of_fold) < _UNSURE, labelled >= _LABELS_TO_WITHHOLD
    work = _informative(trials, trials.before(ALL), pool, count) if at_hand else pool[:0]
    aimed = trials.resembling(work, aimed & found.wrong) if at_hand else aimed
    about = {"trial": "withheld"} if tried else {}
    return Candidate(
        "label" if at_hand else "add_examples", count, aimed, (), about, work, trial=trial if tried else None
    )


def _informative(trials: Trials, scores: Floats, pool: Ints, count: int) -> Ints:
    """Chooses as the Label page's default queue does, with the confidence of the n-gram model."""
    lead = margins(scores[pool])
    least = np.argsort(lead, kind="stable")[:CANDIDATES]
    if not len(least):
        return pool
    return pool[least[informative(expit(3 * lead[least]).tolist(), trials.corpus.texts_at(pool[least]), count)]]


def _examples(
    found: Findings, action: str, intent: int, is_wanted: Callable[[Ints], Bools], worded: Bools, about: dict
) -> Candidate:
    """Proposes samples that are so `worded`, and whose intent `is_wanted`."""
    trials, rng = found.trials, np.random.default_rng(0)
    wanted = worded & is_wanted(found.label) & trials.labelled
    stand_ins = rng.permutation(np.flatnonzero(wanted & trials.validation))
    count = min(len(stand_ins) * (FOLDS - 1) // FOLDS, _BORROWED[1])
    tried = count >= _BORROWED[0]
    count = count if tried else _UNTRIED
    work = np.flatnonzero(trials.unlabelled & worded)
    work = rng.permutation(work[is_wanted(trials.with_validation[work])])[:count] if len(work) else work
    if len(work) >= max(count / 2, _BORROWED[0]):
        action, count = "label", len(work)
    else:
        work = work[:0]

    def trial(fold: int) -> Answers:
        label, borrowed = trials.taught(fold), stand_ins[trials.outside(fold)[stand_ins]][:count]
        label[borrowed] = found.label[borrowed]
        return trials.with_labels(fold, label)

    aimed = wanted & (found.answer == intent) if about["phrase"] and not about.get("lacking") else wanted
    about = about | {"trial": "borrowed"} if tried else about
    return Candidate(action, count, aimed, (intent,), about, work, trial=trial if tried else None)
