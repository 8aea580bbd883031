"""Defines the filter that names a list of samples, and its SQL."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Literal

from sqlalchemy import ColumnElement, FromClause, Select, and_, case, exists, false, func, literal, select, true

from db.data.datasets import Dataset, intent_ids, intent_names, intent_topics, unknown_intent
from db.data.imports import brought_by
from db.discovery.samples import in_group
from db.fixes.samples import aimed_at, worked_on
from db.queries import kinds
from db.queries.expressions import among, holds_text, inlined, mentions, unindexed
from db.queries.patterns import matching_turns, sounding_turns
from db.queries.scans import FIRST, LAST
from db.queries.slot_errors import annotated, has_error, has_slot, slots_judged
from db.schema.data import dialogues, intents, turns
from db.schema.evidence import evidence
from db.schema.runs import failures, predictions, slices
from db.search.metadata import has_metadata
from gisnn.data.metadata import day_of, in_groups
from gisnn.dialogue import Split
from gisnn.formats.limits import DIALOGUE_TURNS
from gisnn.history import MARGIN, misled

OF_INTENTS = ("labels", "predicted", "before")
"""These are the fields of a filter that hold ids of intents."""

OF_METADATA = ("meta", "meta_range", "meta_missing")
"""These are the fields of a filter that go by metadata."""

_label, _p, _e = turns.c.intent_id, predictions.c, evidence.c
_other = predictions.alias("other_run")
_became = func.coalesce(intents.c.merged_intent_id, intents.c.id)

corrected = _label != turns.c.imported_intent_id
"""Is true of a sample whose label is no longer the imported one."""

predicted_shift = _p.shift >= 0.5
"""Is true where the run finds a shift likelier than not, and null where no user turn comes before."""


@dataclass(frozen=True, repr=False)
class Filter:
    """A Filter names a list of samples. Every field narrows it, but an empty one does not. Ranges include both ends.

    Intents, slices and imports are given by id, so a filter means the same after a rename. The id of an intent
    that was merged away means the intent that it became, and the id of something deleted matches no sample.
    """

    outcome: Literal["right", "wrong", "unlabelled"] | None = None
    slice: int | None = None  # a saved filter, which must hold as well
    labelled: bool = False
    scored: bool = False  # labelled, and with a prediction to judge the run by
    corrected: bool = False  # the label is no longer the imported one
    labels: tuple[int, ...] = ()
    topics: tuple[str, ...] = ()  # of the label
    predicted: tuple[int, ...] = ()
    splits: tuple[Split, ...] = ()
    imports: tuple[int, ...] = ()  # those that brought the turn
    ids: tuple[int, ...] = ()  # of turns that were chosen one by one
    kinds: tuple[str, ...] = ()  # see `db.queries.kinds.of_kinds`
    history: str | None = None  # what the run did with it, among `db.queries.kinds.HISTORY`
    confidence: tuple[float, float] = (0.0, 1.0)
    gated: bool = False  # it has a gate value, which takes a history and a model with a gate
    gate: tuple[float, float] = (0.0, 1.0)
    text: str = ""  # in the sample or its history, in any case and width
    regex: bool = False  # whether `text` is a regular expression
    pinyin: bool = False  # whether `text`, unless it is a regular expression, also finds what sounds the same
    current_turn: bool = False  # whether `text` must be in the sample itself
    phrase: str = ""  # in the sample itself, exactly
    length: tuple[int, ...] = ()  # a range of characters
    depth: tuple[int, ...] = ()  # a range of history turns
    before: tuple[int, ...] = ()  # the previous user turn's intent
    shift: Literal["yes", "no"] | None = None
    predicted_shift: Literal["yes", "no"] | None = None  # by the run's own probability, whatever the labels
    topic_shift: Literal["yes", "no"] | None = None  # "no" is a follow-up
    rare: bool = False
    unlike: bool = False  # no training text resembles it
    meta: tuple[str, ...] = ()  # key, value, key, value… on the turn or else its dialogue
    meta_range: tuple[str, ...] = ()  # key, low, high…; see `gisnn.data.metadata.is_range`
    meta_missing: tuple[str, ...] = ()  # keys without a value. Of all that these three say of one key, any may hold
    twins: str | None = None  # among `db.queries.kinds.TWINS`
    failed: str | None = None  # a behavioural test
    area: tuple[float, ...] = ()  # x, y, x, y… of a polygon on the map
    fixed_since: int | None = None  # a run that got it wrong, where this one is right
    broken_since: int | None = None
    by_history: bool = False  # with one of those two: the sample needs context, or its history moves either run
    fix: int | None = None  # a fix that aims at this error
    fix_work: int | None = None  # a fix whose work is to label or review this sample
    group: int | None = None  # a group that Discover found
    annotated: Literal["yes", "no"] | None = None  # whether its spans are known
    slots: tuple[str, ...] = ()  # of a labelled or a predicted span; with `slot_errors`, of the span that has the error
    slots_judged: bool = False  # the run's spans count as right or wrong here; the next two fields imply it
    slot_errors: tuple[str, ...] = ()  # see `db.queries.slot_errors`
    frame: Literal["right", "wrong"] | None = None  # "right" if the intent and all the spans are

    @property
    def narrowing(self) -> dict[str, Any]:
        """Gives the fields that are set."""
        return {field: value for field, value in vars(self).items() if value != getattr(Filter, field)}

    @property
    def judges_slots(self) -> bool:
        """Says whether it keeps to the samples in which a run's spans count as right or wrong."""
        return bool(self.slots_judged or self.slot_errors or self.frame)

    @property
    def meta_values(self) -> list[tuple[str, ...]]:
        """Gives each (key, value) of `meta`."""
        return in_groups(self.meta, 2)

    @property
    def meta_ranges(self) -> list[tuple[str, ...]]:
        """Gives each (key, low, high) of `meta_range`."""
        return in_groups(self.meta_range, 3)

    @property
    def meta_keys(self) -> list[str]:
        """Gives the metadata keys that it narrows by."""
        return list(dict.fromkeys([*self.meta[::2], *self.meta_range[::3], *self.meta_missing]))

    def with_meta(
        self, key: str, values: Iterable[str] = (), ranges: Iterable[Sequence[str]] = (), *, missing: bool = False
    ) -> "Filter":
        """Gives this filter with these values and ranges for the key, in place of all that it said of that key."""
        pairs = [*(one for one in self.meta_values if one[0] != key), *((key, value) for value in values)]
        triples = [*(one for one in self.meta_ranges if one[0] != key), *((key, *ends) for ends in ranges)]
        lacking = (*(one for one in self.meta_missing if one != key), *[key] * missing)
        return replace(self, meta=tuple(chain(*pairs)), meta_range=tuple(chain(*triples)), meta_missing=lacking)

    def __repr__(self) -> str:
        """A labelling queue keeps its progress under this text, so adding or moving a field must not change it."""
        return f"Filter({', '.join(f'{field}={value!r}' for field, value in sorted(self.narrowing.items()))})"


def filter_from(fields: Mapping[str, Any], intent_ids: Sequence[int] = ()) -> Filter:
    """Builds a filter from its fields as they are stored in JSON, where an intent is a place in `intent_ids`."""
    frozen: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    frozen |= {name: tuple(dict.fromkeys(intent_ids[at] for at in fields.get(name, ()))) for name in OF_INTENTS}
    return Filter(**frozen)


def sharing(key: str, value: str) -> Filter:
    """Gives the samples that share a value of a metadata key, or for a time its day."""
    return Filter(meta_range=(key, *[day.isoformat()] * 2)) if (day := day_of(value)) else Filter(meta=(key, value))


def intents_named(dataset: Dataset, names: Iterable[str]) -> tuple[int, ...]:
    """Gives the ids of the intents with these names or former names. An unknown name is refused."""
    ids, wanted = intent_ids(dataset), list(names)
    if unknown := [name for name in wanted if name not in ids]:
        raise unknown_intent(dataset, unknown[0], intent_names(dataset).values())
    return tuple(dict.fromkeys(ids[name] for name in wanted))


def names_today(dataset: Dataset) -> dict[int, str]:
    """Gives today's name for every id that a filter may hold, which includes the ids of intents merged away."""
    today = intents.alias("today")
    query = select(intents.c.id, today.c.name).join_from(intents, today, today.c.id == _became)
    return dict(dataset.store.rows(query.where(intents.c.dataset_id == dataset.id)))


def topic_shifted(dataset: Dataset) -> ColumnElement[bool]:
    """Is true where the label's topic is not the previous user turn's, and null where either is unknown."""
    members = _members(dataset).values()
    topics = {inlined(id): inlined(at) for at, ids in enumerate(members) for id in ids}
    return case(topics, value=kinds.before) != case(topics, value=_label) if topics else kinds.shifted


def answer_of(run_id: int) -> ColumnElement[int]:
    """Gives another run's prediction for the sample."""
    own = (_other.c.run_id == run_id) & (_other.c.turn_id == turns.c.id)
    return select(_other.c.intent_id).where(own).correlate(turns).scalar_subquery()


def conditions(dataset: Dataset, filter: Filter) -> list[ColumnElement[bool]]:
    """Gives what a sample must meet to be in the filter's list, for a query of `db.queries.scans`."""

    def named(ids: Sequence[int]) -> Select:
        return select(_became).where(intents.c.dataset_id == dataset.id, intents.c.id.in_(ids))

    def of_topics(names: Sequence[str]) -> list[int]:
        return [id for topic, ids in _members(dataset).items() if topic in names for id in ids]

    def failed(test: str) -> ColumnElement[bool]:
        """Looks first in the short list of samples that fail under any run, which spares the others a look-up."""
        own = exists().where(failures.c.run_id == _p.run_id, failures.c.turn_id == turns.c.id, failures.c.test == test)
        failing = select(failures.c.turn_id).where(failures.c.test == test).correlate(None)
        return unindexed(turns.c.id).in_(failing) & own

    def frame(outcome: str) -> ColumnElement[bool]:
        wrong = kinds.wrong | has_error()
        return slots_judged(dataset) & _label.is_not(None) & (wrong if outcome == "wrong" else ~wrong)

    outcomes = {"right": ~kinds.wrong, "wrong": kinds.wrong, "unlabelled": _label.is_(None)}
    held_out = turns.c.split != "train"
    rules: dict[str, Callable[[Any], ColumnElement[bool]]] = {  # the cheap ones first
        "ids": lambda ids: turns.c.id.in_(inlined(list(ids))),
        "splits": turns.c.split.in_,
        "fix": aimed_at,
        "fix_work": worked_on,
        "group": in_group,
        "imports": lambda ids: brought_by(dataset, ids),
        "outcome": outcomes.__getitem__,
        "labelled": lambda _: _label.is_not(None),
        "scored": lambda _: _label.is_not(None) & kinds.judged.is_not(None),
        "corrected": lambda _: corrected,
        "labels": lambda ids: _label.in_(named(ids)),
        "topics": lambda names: _label.in_(of_topics(names)),
        "predicted": lambda ids: kinds.judged.in_(named(ids)),
        "kinds": kinds.of_kinds,
        "history": kinds.HISTORY.__getitem__,
        "confidence": lambda span: kinds.confidence.between(*span),
        "gated": lambda _: _p.gate.is_not(None),
        "gate": lambda span: _p.gate.between(*span),
        "phrase": lambda phrase: holds_text(turns.c.text, phrase),
        "length": lambda span: func.length(turns.c.text).between(*span),
        "depth": lambda span: turns.c.position.between(*span),
        "rare": lambda _: _e.rare.is_(True),
        "unlike": lambda _: kinds.unlike,
        "area": _inside,
        "before": lambda ids: kinds.before.in_(named(ids)),
        "shift": lambda shift: kinds.shifted if shift == "yes" else ~kinds.shifted,
        "predicted_shift": lambda shift: predicted_shift if shift == "yes" else ~predicted_shift,
        "topic_shift": lambda shift: topic_shifted(dataset) if shift == "yes" else ~topic_shifted(dataset),
        "annotated": lambda known: annotated if known == "yes" else ~annotated,
        "slots_judged": lambda _: slots_judged(dataset),
        "slots": lambda names: true() if filter.slot_errors else has_slot(names),
        "slot_errors": lambda names: slots_judged(dataset) & has_error(names, filter.slots),
        "frame": frame,
        "metadata": lambda _: has_metadata(dataset, filter.meta_values, filter.meta_ranges, filter.meta_missing),
        "twins": kinds.TWINS.__getitem__,
        "failed": failed,
        "fixed_since": lambda run: held_out & (_label == _p.intent_id) & (_label != answer_of(run)),
        "broken_since": lambda run: held_out & (_label != _p.intent_id) & (_label == answer_of(run)),
        "by_history": lambda _: _rests_on_history(filter.fixed_since or filter.broken_since or 0),
        "text": lambda _: _said(dataset, filter),
        "slice": lambda id: _in_slice(dataset, id),
    }
    given = filter.narrowing | ({"metadata": True} if filter.meta_keys else {})
    return [rule(given[name]) for name, rule in rules.items() if name in given]


def _rests_on_history(other_run_id: int) -> ColumnElement[bool]:
    """Is true where the sample needs context, or its history makes either run far surer of the label or misleads it.

    A run need not be wrong without the history, since its guess from the turn alone may be right by luck.
    """

    def moved(own: Any) -> ColumnElement[bool]:
        surer = (_label == own.intent_id) & (own.gain >= MARGIN)
        return surer | misled(_label, own.intent_id, own.alone_intent_id, own.loss)

    other = exists().where(_other.c.run_id == other_run_id, _other.c.turn_id == turns.c.id, moved(_other.c))
    return kinds.RULES["needs_context"] | moved(_p) | other.correlate(turns)


def _members(dataset: Dataset) -> dict[str, list[int]]:
    """Gives the ids of each topic's intents."""
    topics, members = intent_topics(dataset), defaultdict(list)
    for id, name in intent_names(dataset).items():
        members[topics.get(name, name)].append(id)
    return members


def _in_slice(dataset: Dataset, id: int) -> ColumnElement[bool]:
    query = select(slices.c.filter, slices.c.intent_ids).filter_by(dataset_id=dataset.id, id=id)
    stored = dataset.store.rows(query)
    return and_(true(), *conditions(dataset, filter_from(*stored[0]))) if stored else false()


def _says(dataset: Dataset, turn: FromClause, filter: Filter) -> ColumnElement[bool]:
    if filter.regex or filter.pinyin:
        return among(turn.c.id, (matching_turns if filter.regex else sounding_turns)(dataset, filter.text))
    return mentions(turn.c.text, filter.text)


def _said(dataset: Dataset, filter: Filter) -> ColumnElement[bool]:
    """Finds the turns that say it, and then those that follow each, which is quicker than searching each history."""
    if filter.current_turn:
        return _says(dataset, turns, filter)
    said, later = turns.alias("said"), turns.alias("later")
    follows = (later.c.dialogue_id == unindexed(said.c.dialogue_id)) & (later.c.position >= said.c.position)
    following = select(later.c.id).join_from(said, later, follows).where(_says(dataset, said, filter))
    near = said.c.id.between(FIRST - DIALOGUE_TURNS, LAST) & (unindexed(said.c.dataset_id) == dataset.id)
    # Only in a dialogue that a later import extended can a sample's history lie further back than that.
    extended = select(dialogues.c.id).where(dialogues.c.dataset_id == dataset.id, dialogues.c.extended.is_not(None))
    far = said.c.dialogue_id.in_(extended)
    return unindexed(turns.c.id).in_(following.where(near).union_all(following.where(far)))


def _inside(area: tuple[float, ...]) -> ColumnElement[bool]:
    """Is true inside the polygon, where a ray from the point crosses an odd number of its edges."""
    corners = list(zip(area[::2], area[1::2], strict=True))
    crossings: ColumnElement[int] = literal(0)
    for (x1, y1), (x2, y2) in pairwise([*corners, corners[0]]):
        if y1 != y2:
            level = (_e.map_y >= min(y1, y2)) & (_e.map_y < max(y1, y2))
            crossings += case((level & (_e.map_x < x1 + (_e.map_y - y1) * ((x2 - x1) / (y2 - y1))), 1), else_=0)
    return _e.map_x.between(min(area[::2]), max(area[::2])) & (crossings % 2 == 1)
