"""Proposes fixes that change labels: of a pattern, of suspects, of contradictions, and of a whole intent by a merge.

Only the training split is ever relabelled, and never a label that a person has corrected or confirmed. Each trial is
judged by today's labels, so a fix gains nothing by agreeing with itself.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from analysis.causes.contradictions import wordings
from analysis.fixes.candidates import LEAST, Candidate, Findings, commonest
from analysis.fixes.phrases import Pattern
from analysis.fixes.trials import ALL, Answers
from gisnn.data.corpus import NO_LABEL
from gisnn.text.keys import Bools, Ints

_PAIRS, _PAIR_SUSPECTS = 3, 10  # how many pairs of intents get a fix of their own, and from how many suspects
_PLAIN = 0.5  # the lead of the suggested label's score over the label's, from which that is tried as well
_TEXTS = 2  # how many contradicted texts do
_MERGES = 2
_SHARPNESS = 3  # the scores times this are about the logits of the intents' probabilities
_BY_PEOPLE = 0.2  # the share of a fix's samples that may be left out because people labelled them
_AGREED = 0.6  # the share of a pattern's samples whose other words must fit the new label


def mislabelled(found: Findings, pattern: Pattern) -> Candidate | None:
    """Proposes the label that validation gives a pattern, unless the other words bear today's labels out."""
    trials, label, old = found.trials, found.label, pattern.intent
    errors = found.wrong & trials.validation & pattern.has & (found.answer == old)
    new = int(np.bincount(label[errors]).argmax())
    group = trials.training & pattern.has & (label == old)

    def proposed(fold: int) -> Ints:
        """Asks a model that has learned the validation split, and none of the group's labels."""
        known = trials.labelled & trials.outside(fold) & ~group & np.isin(label, (old, new))
        fits = trials.scores(np.where(known, label == new, NO_LABEL), 2).argmax(1) == 1
        own = group & trials.outside(fold)
        agreed = pattern.shows(fold) and (own & fits).sum() >= _AGREED * own.sum()
        return np.where(own & fits & agreed, new, NO_LABEL)

    aimed = pattern.has & (label == new) & (found.answer == old)
    fix = _relabelling(found, "relabel", proposed, aimed, (old, new), pattern.phrase)
    return fix and replace(fix, of_training=True)


def suspects(found: Findings) -> Iterator[Candidate | None]:
    """Proposes the suggested labels of all the suspects, and of those between the commonest pairs of intents."""
    trials, label, suggested = found.trials, found.label, found.evidence.suggested
    listed = trials.training & found.evidence.kinds["suspect_label"] & (suggested != NO_LABEL)

    def candidate(chosen: Bools, pair: tuple[int, ...]) -> Candidate | None:
        def proposed(fold: int) -> Ints:
            """The analysis has seen every fold. So a trial takes as many of the labels that its own models doubt."""
            if fold == ALL:
                return np.where(chosen, suggested, NO_LABEL)
            scores, rows = trials.inner(fold), np.flatnonzero(trials.training & trials.outside(fold))
            rows = rows[label[rows] == pair[0]] if pair else rows
            likelier = np.full(len(rows), pair[1]) if pair else scores[rows].argmax(1)
            lead = scores[rows, likelier] - scores[rows, label[rows]]
            top = np.argsort(-lead, kind="stable")[: min((chosen & trials.outside(fold)).sum(), (lead > 0).sum())]
            given = np.full(len(label), NO_LABEL)
            given[rows[top]] = likelier[top]
            return given

        aimed = np.zeros(len(label), bool)
        for old, new in set(zip(label[chosen].tolist(), suggested[chosen].tolist(), strict=True)):
            misleading = np.flatnonzero(chosen & (label == old) & (suggested == new))
            aimed |= trials.resembling(misleading, found.wrong & (label == new) & (found.answer == old))
        return _relabelling(found, "relabel", proposed, aimed, pair)

    yield candidate(listed, ())
    # The doubts assume that few labels are wrong. Where many are, far more of them are plainly so.
    scores, rows = trials.out_of_fold, np.arange(len(label))
    plain_ones = trials.training & (suggested != NO_LABEL) & (scores[rows, suggested] - scores[rows, label] >= _PLAIN)
    if (listed | plain_ones).sum() >= 2 * listed.sum():
        yield candidate(listed | plain_ones, ())
    pairs = list(zip(label[listed].tolist(), suggested[listed].tolist(), strict=True))
    for old, new in commonest(pairs, _PAIRS, _PAIR_SUSPECTS):
        if (chosen := listed & (label == old) & (suggested == new)).sum() < listed.sum():
            yield candidate(chosen, (old, new))


def contradictions(found: Findings) -> Iterator[Candidate | None]:
    """Proposes, for words that training labels in several ways whatever the history, the label that most have."""
    trials, label, kinds, corpus = found.trials, found.label, found.evidence.kinds, found.trials.corpus
    group, voters = wordings(corpus.texts)[corpus.text], trials.training & ~kinds["needs_context"]

    def majority(fold: int) -> Ints:
        rows, votes = voters & trials.outside(fold), np.zeros((group.max() + 1, len(corpus.intents)), np.int32)
        np.add.at(votes, (group[rows], label[rows]), 1)
        winner = np.where(2 * votes.max(1) > votes.sum(1), votes.argmax(1), NO_LABEL)[group]
        return np.where(rows & kinds["contradicted"] & (winner != label), winner, NO_LABEL)

    def candidate(among: Bools, phrase: str = "") -> Candidate | None:
        aimed = among & kinds["contradicted"] & np.isin(group, group[outvoted])
        return _relabelling(found, "settle", lambda fold: np.where(among, majority(fold), NO_LABEL), aimed, (), phrase)

    outvoted = majority(ALL) != NO_LABEL
    largest = commonest(group[outvoted].tolist(), _TEXTS, 2 * LEAST)
    for own in largest:
        yield candidate(group == own, commonest(corpus.texts_at(np.flatnonzero(group == own)), 1, 1)[0])
    yield candidate(~np.isin(group, largest))


def merges(found: Findings) -> Iterator[Candidate]:
    """Proposes to merge intents that overlap. The trial is judged by merged labels before as well as after."""
    trials, label, errors = found.trials, found.label, found.errors("overlap")
    sizes = np.bincount(label[trials.training], minlength=len(trials.corpus.intents))
    pairs = [tuple(sorted(pair)) for pair in zip(label[errors].tolist(), found.answer[errors].tolist(), strict=True)]

    def candidate(old: int, new: int) -> Candidate:
        def merged(intents: Ints) -> Ints:
            return np.where(intents == old, new, intents)

        def trial(fold: int) -> Answers:
            before = _SHARPNESS * trials.before(fold)[trials.judges(fold)]
            before[:, new] = np.logaddexp(before[:, old], before[:, new])  # as a run's outputs add up after a merge
            return merged(before.argmax(1)), merged(trials.with_labels(fold, merged(trials.taught(fold)))[1])

        aimed = (merged(label) == new) & (merged(found.answer) == new)
        return Candidate("merge", 1, aimed, (old, new), {"trial": "applied"}, trial=trial, judged_by=merged(label))

    if np.count_nonzero(sizes) > 2:
        for pair in commonest(pairs, _MERGES, 2 * LEAST):
            yield candidate(*sorted(pair, key=sizes.__getitem__))


def _relabelling(
    found: Findings,
    action: str,
    proposed: Callable[[int], Ints],
    aimed: Bools,
    intents: tuple[int, ...],
    phrase: str = "",
) -> Candidate | None:
    """`proposed` gives new labels for some rows outside a fold, and NO_LABEL for the others."""
    trials, evidence = found.trials, found.evidence

    def allowed(new: Ints, spared: Bools) -> Ints:
        return np.where(spared | np.isin(new, found.archived), NO_LABEL, new)

    # Only a person's label can replace a person's. A few such samples are left out, so that a click can do the rest.
    new = allowed(proposed(ALL), evidence.reviewed)
    applies = evidence.by_person[new != NO_LABEL].sum() <= _BY_PEOPLE * (new != NO_LABEL).sum()
    spared = evidence.by_person if applies else evidence.reviewed
    if len(work := np.flatnonzero(allowed(new, spared) != NO_LABEL)) < LEAST:
        return None

    def trial(fold: int) -> Answers:
        given = allowed(proposed(fold), spared)
        return trials.with_labels(fold, np.where(given == NO_LABEL, trials.taught(fold), given))

    about = {"trial": "applied", "phrase": phrase, "applies": bool(applies)}
    return Candidate(action, len(work), aimed, intents, about, work, new[work] if applies else None, trial)
