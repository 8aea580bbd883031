"""Proposes fixes that bring new labels: on unlabelled samples that have what is lacking, or else on new samples.

The new labels are not there to be tried. A fix for one intent or phrase borrows as many validation samples of that
sort. A general one withholds labels that were chosen the same way, and measures what they bought.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import log2

import numpy as np

from analysis.fixes.candidates import LEAST, Candidate, Findings, commonest
from analysis.fixes.gains import DIFFERENT, excess
from analysis.fixes.phrases import Pattern, Phrases
from analysis.fixes.trials import ALL, Answers, Trials, margins
from gisnn.data.corpus import NO_LABEL
from gisnn.linear.folds import FOLDS
from gisnn.text.keys import Bools, Floats, Ints

_INTENTS, _WORDS = 4, 3  # how many of each get a fix
_BORROWED = (5, 100)  # the fewest and the most validation samples that a trial borrows
_UNTRIED = 20  # the examples that are asked for where there are too few to borrow
_BATCH = (20, 1000)  # the fewest and the most samples in a general fix, which otherwise adds a fifth to the labels
_LABELS_TO_WITHHOLD = 20
_UNSURE = 1.0  # the lead of the best score under which an error may yield to more labels


def for_intents(found: Findings, phrases: Phrases, patterns: list[Pattern]) -> Iterator[Candidate]:
    """Proposes examples of the intents that are missed far more in validation than out of fold, or that have few."""
    trials, label, answer = found.trials, found.label, found.trials.out_of_fold.argmax(1)
    missed, splits = answer != label, (trials.validation, trials.training)
    for pattern in patterns:
        missed &= ~(pattern.has & (answer == pattern.intent))
    shifted = [
        intent
        for intent in commonest(label[found.wrong & trials.validation].tolist(), len(trials.corpus.intents))
        if excess(missed & (label == intent), *(split & trials.judged for split in splits)) >= DIFFERENT
    ]
    scarce = commonest(label[found.errors("few_examples")].tolist(), _INTENTS)
    for intent in [one for one in dict.fromkeys([*shifted, *scarce]) if one not in found.archived][:_INTENTS]:
        phrase = phrases.relied_on(intent)
        without = ~phrases.having(phrase) if phrase else np.ones(len(label), bool)
        fix = _examples(found, intent, without, {"phrase": phrase, "lacking": bool(phrase)}, counter=False)
        yield replace(fix, of_training=intent in shifted)


def for_phrases(found: Findings, phrases: Phrases, patterns: list[Pattern]) -> Iterator[Candidate]:
    """Proposes counter-examples to the patterns, and to the strong words behind the most errors."""
    evidence, rows = found.evidence, np.flatnonzero(found.errors("strong_word"))
    words = [(evidence.word[row].lower(), int(evidence.word_intent[row])) for row in rows]
    shifted = [(one.phrase, one.intent) for one in patterns]
    for phrase, intent in dict.fromkeys([*shifted, *commonest(words, _WORDS)]):
        fix = _examples(found, intent, phrases.having(phrase), {"phrase": phrase}, counter=True)
        yield replace(fix, of_training=(phrase, intent) in shifted)


def in_general(found: Findings) -> Candidate:
    """Proposes the unlabelled samples that are least sure or, where there are next to none, any new ones."""
    trials = found.trials
    labelled, pool = int(trials.training.sum()), np.flatnonzero(trials.unlabelled)
    count, unsure = int(np.clip(round(labelled / 5, -1), *_BATCH)), margins(trials.out_of_fold) < _UNSURE
    if len(pool) < 2 * LEAST:
        # What so few labels buy is lost in the noise. Each doubling buys about as much, so half are withheld.
        trial, share = partial(_without_half, trials), log2(1 + count / labelled)
        fix = Candidate("add_examples", count, unsure, about={"trial": "halved"}, trial=trial, share=share)
    else:
        work = _least_sure(trials, trials.before(ALL), pool, count)
        trial = partial(_with_least_sure, trials, min(len(pool) / (labelled + len(pool)), 0.5), len(work) / labelled)
        aimed = trials.resembling(work, unsure & found.wrong)
        fix = Candidate("label", len(work), aimed, about={"trial": "withheld"}, work=work, trial=trial)
    return fix if labelled >= _LABELS_TO_WITHHOLD else replace(fix, trial=None)


def _without_half(trials: Trials, fold: int) -> Answers:
    before = trials.scores(np.where(_withheld(trials, fold, 0.5), NO_LABEL, trials.taught(fold)))
    return before[trials.judges(fold)].argmax(1), trials.before(fold)[trials.judges(fold)].argmax(1)


def _with_least_sure(trials: Trials, share: float, growth: float, fold: int) -> Answers:
    """Tries a smaller copy of the fix: it withholds that `share` of the labels, and lets the others grow as much."""
    hidden = _withheld(trials, fold, share)
    label = np.where(hidden, NO_LABEL, trials.taught(fold))
    before = trials.scores(label)
    chosen = _least_sure(trials, before, np.flatnonzero(hidden), round(growth * (label != NO_LABEL).sum()))
    label[chosen] = trials.corpus.label[chosen]
    return before[trials.judges(fold)].argmax(1), trials.scores(label)[trials.judges(fold)].argmax(1)


def _withheld(trials: Trials, fold: int, share: float) -> Bools:
    """Marks the training labels of that share of the dialogues outside the fold."""
    dialogue = trials.corpus.dialogue
    drawn = np.random.default_rng([1, fold]).random(dialogue[-1] + 1) < share
    return drawn[dialogue] & trials.training & trials.outside(fold)


def _least_sure(trials: Trials, scores: Floats, pool: Ints, count: int) -> Ints:
    """Gives the rows whose best two scores are closest, each text once, and then their repeats if there is room."""
    order = pool[np.argsort(margins(scores[pool]), kind="stable")]
    repeats = np.ones(len(order), bool)
    repeats[np.unique(trials.corpus.text[order], return_index=True)[1]] = False
    return order[np.argsort(repeats, kind="stable")[:count]]


def _examples(found: Findings, intent: int, worded: Bools, about: dict, *, counter: bool) -> Candidate:
    """Proposes samples that are so `worded`, and are of the intent or, as `counter`-examples, of any other."""
    trials, rng, action = found.trials, np.random.default_rng(0), "add_counter_examples" if counter else "add_examples"
    wanted = worded & ((found.label == intent) != counter) & trials.labelled
    stand_ins = rng.permutation(np.flatnonzero(wanted & trials.validation))
    count = min(len(stand_ins) * (FOLDS - 1) // FOLDS, _BORROWED[1])
    tried = count >= _BORROWED[0]
    count = count if tried else _UNTRIED
    work = np.flatnonzero(trials.unlabelled & worded)
    work = rng.permutation(work[(trials.with_validation[work] == intent) != counter])[:count] if len(work) else work
    if len(work) >= max(count / 2, _BORROWED[0]):
        action, count = "label", len(work)
    else:
        work = work[:0]

    def trial(fold: int) -> Answers:
        label, borrowed = trials.taught(fold), stand_ins[trials.outside(fold)[stand_ins]][:count]
        label[borrowed] = found.label[borrowed]
        return trials.with_labels(fold, label)

    aimed = wanted & (found.answer == intent) if counter else wanted
    about = about | {"trial": "borrowed"}
    return Candidate(action, count, aimed, (intent,), about, work, trial=trial if tried else None)
