"""Defines the rules for a sample's outcome and kinds, as SQL over `turns`, `evidence` and one run's `predictions`.

The stored evidence does not depend on the label, and the rules read the current one. So all follows a correction.
"""

from functools import reduce
from operator import add

from sqlalchemy import ColumnElement, Select, case, func, or_, select

from db.backends.fixed_sql import fixed_sql
from db.labelling.labels import stands
from db.queries.expressions import unindexed
from db.queries.scans import FIRST, LAST
from db.schema.data import labels, turns
from db.schema.evidence import evidence, twins
from db.schema.runs import predictions
from gisnn.history import helped, misled

DOUBTFUL = 0.5
"""This is the doubt from which a label is suspect: it is then more likely wrong than right."""

SURELY_WRONG = 0.9
"""From this doubt, a suspect label is the cause, and no longer the words that contradict it."""

FAMILIAR, FAMILIAR_IF_SHORT, SHORT = 0.2, 0.35, 5
"""Below this likeness to every training text a sample is unfamiliar. One shared character gives a short turn more."""

UNEXPLAINED = "unexplained"

_label, _p, _e = turns.c.intent_id, predictions.c, evidence.c

fair, alone, gain, loss = (
    func.coalesce(_e[name], _p[name]) for name in ("fair_intent_id", "alone_intent_id", "gain", "loss")
)
"""These say what the history does to the answer: by cross-validation where there has been one, or else by the run."""

learned = (turns.c.split == "train") & _p.seen_intent_id.is_not(None)
"""Is true of a sample whose label the run was trained on, so that the run's own answer proves nothing."""

judged = case((learned, case((_p.fair_confidence.is_not(None), _p.fair_intent_id))), else_=_p.intent_id)
"""This is the prediction that a sample is judged by.

For a learned sample it is the out-of-fold answer from the run's own analysis. Without that it is null, and the sample
is neither right nor wrong.
"""

confidence = case((learned, _p.fair_confidence), else_=_p.confidence)
wrong = _label != judged

suggested = func.coalesce(_e.suggested_intent_id, judged, _p.intent_id)
_belief = func.coalesce(_e.suggested_belief, confidence, _p.confidence)
_later = case((_label == suggested, _belief), (_label.is_not(None), (1 - _belief) / 2))
doubt = case((_label == _e.judged_intent_id, _e.doubt), else_=(1 - _later) / (1 + 18 * _later))
"""This is the chance that the current label is wrong.

A label given since the analysis is taken to have half of the belief that the suggestion leaves, and odds of 19 to 1
of being right before that is heard.
"""

_given = select(func.count()).where(labels.c.turn_id == turns.c.id, labels.c.intent_id.is_not(None), stands)
_given = _given.correlate(turns)
reviewed = (_given.where(labels.c.source == "person").scalar_subquery() > 0) & (_given.scalar_subquery() > 1)
"""Is true where a person has corrected or confirmed a label that was already there."""

_earlier = turns.alias("earlier")
_said_earlier = (
    select(func.coalesce(_earlier.c.intent_id, 0))
    .where(unindexed(_earlier.c.dialogue_id) == turns.c.dialogue_id, _earlier.c.speaker == "user")
    .correlate(turns)
)
_by_position = _said_earlier.where(
    _earlier.c.dialogue_id == turns.c.dialogue_id, _earlier.c.position < turns.c.position
)
_previous_label = func.coalesce(
    _said_earlier.where(_earlier.c.id == turns.c.id - 1).scalar_subquery(),  # the usual case, and the quickest
    _by_position.order_by(_earlier.c.position.desc()).limit(1).scalar_subquery(),
)
before = func.coalesce(case((turns.c.position > 0, func.nullif(_previous_label, 0))), _p.before_intent_id)
"""This is the previous user turn's label, or failing that the run's reading of it."""

shifted = before != _label

_own, _other, _twin = twins.alias("own"), twins.alias("other"), turns.alias("twin")
_groups = select(_other.c.first_turn_id).join_from(_other, _twin, _twin.c.id == _other.c.turn_id)
_groups = _groups.group_by(_other.c.first_turn_id).correlate(None)


def _in_twins(groups: Select) -> ColumnElement[bool]:
    """Is true of the members of these groups. Each group is judged once, however many members it has."""
    members = select(_own.c.turn_id).where(_own.c.turn_id.between(FIRST, LAST))
    return turns.c.id.in_(members.where(unindexed(_own.c.first_turn_id).in_(groups)).correlate(None))


_mixed = _groups.having(func.min(_twin.c.intent_id) != func.max(_twin.c.intent_id))
_contradicted = _in_twins(_mixed) & _label.is_not(None)
TWINS = {
    "any": _in_twins(_groups.having(func.count() > 1)),
    "contradicting": _contradicted,
    "unreviewed": _contradicted & ~reviewed,
    "trained": (turns.c.split != "train")
    & _in_twins(_groups.where(_twin.c.split == "train", _twin.c.intent_id.is_not(None))),
}

unlike = _e.familiarity < case((func.length(turns.c.text) <= SHORT, FAMILIAR_IF_SHORT), else_=FAMILIAR)

_suspect = (_label != _e.suggested_intent_id) & (_label != fair) & (doubt >= DOUBTFUL)
_suspect &= ~unlike  # models that have seen nothing like it say nothing about its label
examined = _e.figures.is_not(None)
"""Is true of a sample whose causes have been sought. Release 0.4.0 stored evidence without them."""


def _label_of(turn_id: ColumnElement[int]) -> ColumnElement[int]:
    """Gives another turn's current label. The CASE spares the lookup where there is no such turn."""
    named = turns.alias()
    label = select(named.c.intent_id).where(named.c.id == turn_id).correlate_except(named).scalar_subquery()
    return case((turn_id.is_not(None), label))


def _pulls_to(intent_id: ColumnElement[int]) -> ColumnElement[bool]:
    """Is true where evidence points away from the label. It explains an error only if it points to the answer given."""
    return (intent_id != _label) & or_(judged.is_(None), ~wrong, judged == intent_id)


_earlier_stands = func.coalesce(_label_of(_e.earlier_turn_id), _e.earlier_intent_id) == _e.earlier_intent_id
_depends = case((_label == _e.context_intent_id, _earlier_stands), else_=False)
_needs_context = case((examined, _depends), else_=helped(_label, fair, alone, gain))

own_alone = case(
    (learned, case((_p.fair_intent_id == _e.fair_intent_id, _e.alone_intent_id))), else_=_p.alone_intent_id
)
"""This is `judged` without the history. It is null for a run that reads none, or that cannot be asked."""

_own_loss = case((learned, _e.loss), else_=_p.loss)
_drawn_away = _pulls_to(_e.misleading_intent_id) & (_label == _e.judged_intent_id)
_drawn_away &= case((wrong, own_alone != judged), else_=own_alone.is_not(None))  # the run must heed its history
_misled = misled(_label, judged, own_alone, _own_loss) | _drawn_away
_uncued = _label != func.coalesce(_e.cued_intent_id, 0)  # no familiar word gives the label away
_name_decides = _e.new_name.is_not(None) & _uncued
overlapping = case((_label == _e.overlap_intent_id, _e.second_overlap_intent_id))
"""This is the intent that overlaps with the label, where the sample lies between the two."""

_label_holds = case((_suspect & (doubt >= SURELY_WRONG), reviewed), else_=True)


def _if_label_holds(rule: ColumnElement[bool]) -> ColumnElement[bool]:
    """Narrows a rule that blames the words. Every word of a mislabelled sample points away from its label."""
    return case((rule, _label_holds), else_=False)


RULES: dict[str, ColumnElement[bool]] = {
    "needs_context": _needs_context,
    "misled_by_context": _misled,
    "sound_alike": _label == _e.mended_intent_id,
    "suspect_label": case((_suspect, ~reviewed), else_=False),  # the CASE spares the log a look for every sample
    "contradicted": _pulls_to(_label_of(_e.witness_turn_id)) | _pulls_to(_label_of(_e.second_witness_turn_id)),
    "misheard_name": _if_label_holds(_name_decides & _e.meant_name.is_not(None)),
    "unknown_name": _if_label_holds(_name_decides & _e.meant_name.is_(None)),
    "strong_word": _if_label_holds(_pulls_to(_e.word_intent_id)),
    "lookalike": _if_label_holds(_pulls_to(_e.phrase_intent_id)),
    "name_like": _if_label_holds(_uncued & _pulls_to(_e.name_part_intent_id)),
    "few_examples": _label == _e.scarce_intent_id,
    "overlap": _pulls_to(overlapping),
    "unfamiliar": _uncued & case((examined, _e.unseen.is_not(None)), else_=unlike),
}
KINDS = tuple(RULES)
CAUSES = (*KINDS, UNEXPLAINED)
FROM_SCORING = ("misled_by_context",)
"""These are the kinds that a run can tell by itself, outside the training split, before any analysis."""

HISTORY: dict[str, ColumnElement[bool]] = {
    "used": _needs_context & ~wrong & (own_alone != _label),
    "ignored": _needs_context & wrong & (own_alone == judged),
    "misled": wrong & (own_alone != judged) & (_misled | _needs_context),
    "not_needed": _needs_context & ~wrong & (own_alone == _label),
}
"""These say what one run did with the history of a sample that depends on it, or that the history led astray."""

_bits: ColumnElement[int] = reduce(add, (case((rule, 1 << at), else_=0) for at, rule in enumerate(RULES.values())))
_has_evidence = _e.turn_id.is_not(None) | (_p.fair_intent_id != _p.alone_intent_id)  # most of a large dataset has none
kind_bits = fixed_sql(case((_has_evidence, _bits), else_=0), turns, evidence, predictions)
has_kind = kind_bits > 0


def kinds_in(bits: int) -> tuple[str, ...]:
    return tuple(name for at, name in enumerate(KINDS) if bits >> at & 1)


def of_kinds(names: tuple[str, ...]) -> ColumnElement[bool]:
    """Is true of a sample of one of these CAUSES. The name "none" means any sample without a kind, right or wrong."""
    rules = RULES | {UNEXPLAINED: case((wrong, ~has_kind), else_=False), "none": ~has_kind}
    return or_(*(rules[name] for name in names))
