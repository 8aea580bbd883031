"""The filter that names a list of samples, and its SQL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, Text, case, cast, exists, false, func, literal, select

from db import kinds
from db.datasets import Dataset
from db.expressions import holds_text, inlined, mentions, unindexed
from db.patterns import matching_turns
from db.scans import FIRST, LAST
from db.schema.data import dialogues, intents, turns
from db.schema.runs import failures, predictions
from gisnn.dialogue import Split
from gisnn.formats.limits import DIALOGUE_TURNS

_label, _p = turns.c.intent_id, predictions.c
_other = predictions.alias("other_run")


@dataclass(frozen=True)
class Filter:
    """Every field narrows the samples; an empty one does not. Ranges include both ends."""

    outcome: Literal["right", "wrong", "unlabelled"] | None = None
    labels: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    splits: tuple[Split, ...] = ()
    kinds: tuple[str, ...] = ()  # see `db.kinds.of_kinds`
    confidence: tuple[float, float] = (0.0, 1.0)
    gate: tuple[float, float] = (0.0, 1.0)
    text: str = ""  # in the sample or its history, in any case
    regex: bool = False  # whether `text` is a regular expression
    phrase: str = ""  # in the sample itself, exactly
    length: tuple[int, ...] = ()  # a range of characters
    depth: tuple[int, ...] = ()  # a range of history turns
    before: tuple[str, ...] = ()  # the previous user turn's intent
    shift: Literal["yes", "no"] | None = None
    rare: bool = False
    meta: tuple[str, ...] = ()  # a key and its value, on the turn or its dialogue
    twins: str | None = None  # among `db.kinds.TWINS`
    failed: str | None = None  # a behavioural test
    area: tuple[float, ...] = ()  # x, y, x, y… of a polygon on the map
    fixed_since: int | None = None  # a run that got it wrong, where this one is right
    broken_since: int | None = None


def answer_of(run_id: int) -> ColumnElement[int]:
    """Another run's prediction for the sample."""
    own = (_other.c.run_id == run_id) & (_other.c.turn_id == turns.c.id)
    return select(_other.c.intent_id).where(own).correlate(turns).scalar_subquery()


def conditions(dataset: Dataset, filter: Filter) -> list[ColumnElement[bool]]:
    """For a query of `db.scans`."""

    def named(names: Sequence[str]) -> Select:
        return select(intents.c.id).where(intents.c.dataset_id == dataset.id, intents.c.name.in_(names))

    outcomes = {"right": ~kinds.wrong, "wrong": kinds.wrong, "unlabelled": _label.is_(None)}
    failure = exists().where(failures.c.run_id == _p.run_id, failures.c.turn_id == turns.c.id)
    held_out = turns.c.split != "train"
    rules: dict[str, Callable[[Any], ColumnElement[bool]]] = {  # the cheap ones first
        "splits": turns.c.split.in_,
        "outcome": outcomes.__getitem__,
        "labels": lambda names: _label.in_(named(names)),
        "predicted": lambda names: kinds.judged.in_(named(names)),
        "kinds": kinds.of_kinds,
        "confidence": lambda span: kinds.confidence.between(*span),
        "gate": lambda span: _p.gate.between(*span),
        "phrase": lambda phrase: holds_text(turns.c.text, phrase),
        "length": lambda span: func.length(turns.c.text).between(*span),
        "depth": lambda span: turns.c.position.between(*span),
        "rare": lambda _: _p.rare.is_(True),
        "area": _inside,
        "before": lambda names: kinds.before.in_(named(names)),
        "shift": lambda shift: kinds.shifted if shift == "yes" else ~kinds.shifted,
        "meta": lambda pair: _has_meta(*pair),
        "twins": kinds.TWINS.__getitem__,
        "failed": lambda test: failure.where(failures.c.test == test),
        "fixed_since": lambda run: held_out & (_label == _p.intent_id) & (_label != answer_of(run)),
        "broken_since": lambda run: held_out & (_label != _p.intent_id) & (_label == answer_of(run)),
        "text": lambda text: _said(dataset, text, filter.regex),
    }
    return [rule(value) for name, rule in rules.items() if (value := getattr(filter, name)) != getattr(Filter, name)]


def _said(dataset: Dataset, text: str, regex: bool) -> ColumnElement[bool]:
    """Finds the turns that say it, and then those that follow each, which is quicker than searching each history."""
    said, later = turns.alias("said"), turns.alias("later")
    found = said.c.id.in_(inlined(matching_turns(dataset, text))) if regex else mentions(said.c.text, text)
    follows = (later.c.dialogue_id == unindexed(said.c.dialogue_id)) & (later.c.position >= said.c.position)
    following = select(later.c.id).join_from(said, later, follows).where(found)
    near = said.c.id.between(FIRST - DIALOGUE_TURNS, LAST) & (unindexed(said.c.dataset_id) == dataset.id)
    # Only in a dialogue that a later import extended can a sample's history lie further back than that.
    extended = select(dialogues.c.id).where(dialogues.c.dataset_id == dataset.id, dialogues.c.extended.is_not(None))
    far = said.c.dialogue_id.in_(extended)
    return unindexed(turns.c.id).in_(following.where(near).union_all(following.where(far)))


def _has_meta(key: str, value: str) -> ColumnElement[bool]:
    if '"' in key or "\\" in key:  # no JSON path can name it
        return false()
    spellings = [value, {"true": "1", "false": "0"}.get(value, value)]  # SQLite reads a JSON boolean as a number
    of_dialogue = select(dialogues.c.meta[key].as_string()).where(dialogues.c.id == turns.c.dialogue_id)
    found = func.coalesce(turns.c.meta[key].as_string(), of_dialogue.correlate(turns).scalar_subquery())
    return cast(found, Text).in_(spellings)


def _inside(area: tuple[float, ...]) -> ColumnElement[bool]:
    """A ray from a point inside a polygon crosses an odd number of its edges."""
    corners = list(zip(area[::2], area[1::2], strict=True))
    crossings: ColumnElement[int] = literal(0)
    for (x1, y1), (x2, y2) in pairwise([*corners, corners[0]]):
        if y1 != y2:
            level = (_p.map_y >= min(y1, y2)) & (_p.map_y < max(y1, y2))
            crossings += case((level & (_p.map_x < x1 + (_p.map_y - y1) * ((x2 - x1) / (y2 - y1))), 1), else_=0)
    return _p.map_x.between(min(area[::2]), max(area[::2])) & (crossings % 2 == 1)
