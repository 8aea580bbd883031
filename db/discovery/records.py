"""Reads the groups that Discover found, as they stand by today's labels.

A group's sample waits until somebody labels it. Sizes and lists hold only the samples that wait, so a colleague's label
takes a sample out of its group at once, and an undo puts it back.
"""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, exists, func, select

from db.data.datasets import Dataset, is_sample, names_in, previous_text
from db.data.imports import brought_by, size_of
from db.labelling.browsers import is_by, named
from db.labelling.labels import stands, today
from db.models.about import record_from
from db.queries.expressions import unindexed
from db.queries.scans import remembered
from db.schema.bulk import bulk_actions
from db.schema.data import dialogues, labels, turns
from db.schema.discovery import discoveries, group_samples, groups
from db.schema.runs import edits

Kind = Literal["new", "catch_all", "first"]
"""A group is unlike the labelled samples, or is labelled with a catch-all, or was found among too few labels."""

State = Literal["open", "accepted", "dismissed"]

is_accepted = exists().where(bulk_actions.c.id == groups.c.bulk_action, bulk_actions.c.undone_at.is_(None))
is_dismissed = groups.c.dismissed_at.is_not(None)
is_open = ~is_dismissed & ~is_accepted

_own = group_samples.c
_of_turn = turns.c.id == unindexed(_own.turn_id)
_with_turns = groups.join(group_samples).join(turns, _of_turn)
_decided = exists().where(labels.c.turn_id == turns.c.id, labels.c.id > groups.c.label_mark, stands)
_waits = is_sample & (turns.c.intent_id.is_(None) | ~_decided.correlate(turns, groups))
_is_test = turns.c.split == "test"


@dataclass(frozen=True)
class Source:
    """A Source is the state of the data that a discovery was made from."""

    turn_mark: int = 0
    label_mark: int = 0
    edit_mark: int = 0
    intents: int = 0  # a checksum of their names, since a catch-all is known by its name
    encoder: str | None = None  # the name of the one whose vectors it used
    unread: int = 0  # unlabelled samples that were too old to be read


@dataclass(frozen=True)
class Discovery:
    source: Source
    time: datetime


@dataclass(frozen=True)
class Group:
    id: int
    phrases: tuple[str, ...]
    kind: Kind
    nearest: str | None  # an intent, by today's name
    labelled_alike: int  # the labelled dialogues that had such a sample when it was found
    expected_alike: float  # how many would have, if they were like the unlabelled ones
    state: State
    size: int  # the samples outside the test split that wait
    tests: int  # the test samples that wait
    decided_by: str | None  # who accepted or dismissed it, by today's name
    action: int | None  # the bulk action that accepted it
    intent: str | None  # what it was accepted as, by today's name
    labelled: int  # the samples that accepting it labelled
    last_entry: int  # the last of those labels in the log, or 0

    @property
    def name(self) -> str:
        return " · ".join(self.phrases)


@dataclass(frozen=True)
class Member:
    """A Member is a sample that waits in a group."""

    turn_id: int
    dialogue: str
    turn: int
    text: str
    previous: str | None  # the turn before it
    is_test: bool
    edge: bool  # it is less like the others
    by_history: bool  # it is in the group because of the turn before it
    label: str | None


def last_discovery(dataset: Dataset) -> Discovery | None:
    rows = dataset.store.rows(select(*discoveries.c["made_from", "created_at"]).filter_by(dataset_id=dataset.id))
    return next((Discovery(record_from(Source, source), time) for source, time in rows), None)


def source_now(dataset: Dataset) -> Source:
    """Gives the marks of the data as it is. The fields that describe a discovery's own work keep their defaults."""
    last_turn, last_edit = (select(func.max(one.c.id)).filter_by(dataset_id=dataset.id) for one in (turns, edits))
    with dataset.store.read() as connection:
        marks = [connection.scalar(query) or 0 for query in (last_turn, select(func.max(labels.c.id)), last_edit)]
        names = sorted(names_in(connection, dataset.id).values())
    return Source(marks[0], marks[1], marks[2], zlib.crc32("\n".join(names).encode()))


def labelled_since(dataset: Dataset, mark: int) -> bool:
    """Says whether a label of this dataset has been given or undone after that entry of the log."""
    later = select(labels.c.id).join(turns).where(labels.c.id > mark, unindexed(turns.c.dataset_id) == dataset.id)
    return dataset.store.scalar(later.limit(1)) is not None


@remembered
def stored_groups(dataset: Dataset, state: State, import_ids: Collection[int] = ()) -> list[Group]:
    """Gives the open groups the likeliest first, and others the last decided first.

    An open group in which nothing waits is left out, and so is an accepted one whose turns have all been deleted.
    With `import_ids`, only groups with a sample from one of those imports are given.
    """
    where = [{"open": is_open, "accepted": is_accepted, "dismissed": is_dismissed}[state]]
    if import_ids:
        brought = select(_own.turn_id).join(turns, _of_turn).where(_own.group_id == groups.c.id)
        where.append(brought.where(brought_by(dataset, import_ids)).exists())
    if state == "accepted":
        where.append(exists().where(_own.group_id == groups.c.id).correlate(groups))
    order = {"open": groups.c.place, "accepted": groups.c.bulk_action.desc(), "dismissed": groups.c.dismissed_at.desc()}
    with dataset.store.read() as connection:
        found = groups_in(connection, dataset.id, *where, order=order[state])
    return [group for group in found if group.size or state != "open"]


def groups_in(
    connection: Connection, dataset_id: int, *where: ColumnElement[bool], order: ColumnElement = groups.c.place
) -> list[Group]:
    action = bulk_actions.alias("action")
    standing = (action.c.id == groups.c.bulk_action) & action.c.undone_at.is_(None)
    query = select(groups, today(groups.c.nearest).label("near"), today(action.c.intent).label("given"))
    query = query.add_columns(named(func.coalesce(action.c.annotator, groups.c.dismissed_by)).label("who"))
    query = query.add_columns(action.c.own_labels)
    query = query.outerjoin_from(groups, action, standing).where(groups.c.dataset_id == dataset_id, *where)
    rows, names = connection.execute(query.order_by(order, groups.c.id)).all(), names_in(connection, dataset_id)
    counts = select(groups.c.id, func.count().filter(~_is_test), func.count().filter(_is_test)).select_from(_with_turns)
    counts = counts.where(groups.c.id.in_([row.id for row in rows]), _waits).group_by(groups.c.id)
    sizes = {id: (size, tests) for id, size, tests in connection.execute(counts)}
    return [
        Group(
            id=row.id,
            phrases=tuple(row.phrases),
            kind=row.kind,
            nearest=names.get(row.near),
            labelled_alike=row.labelled_alike,
            expected_alike=row.expected_alike,
            state="accepted" if row.given else "dismissed" if row.dismissed_at else "open",
            size=sizes.get(row.id, (0, 0))[0],
            tests=sizes.get(row.id, (0, 0))[1],
            decided_by=row.who,
            action=row.bulk_action if row.given else None,
            intent=names.get(row.given),
            labelled=size_of(row.own_labels or ()),
            last_entry=row.own_labels[-1][-1] if row.own_labels else 0,
        )
        for row in rows
    ]


def accepted_by(dataset: Dataset, annotator: str) -> set[int]:
    """Gives the ids of the groups that this annotator accepted, which only they can undo."""
    query = select(groups.c.id).join_from(groups, bulk_actions, bulk_actions.c.id == groups.c.bulk_action)
    query = query.where(groups.c.dataset_id == dataset.id, is_by(bulk_actions.c.annotator, annotator))
    return {id for (id,) in dataset.store.rows(query)}


def intents_added_in_bulk(dataset: Dataset) -> list[int]:
    """Gives the ids of the intents that were added by accepting a group, or by another bulk action that stands."""
    query = select(bulk_actions.c.intent).distinct().filter_by(dataset_id=dataset.id, undone_at=None)
    return sorted(id for (id,) in dataset.store.rows(query.where(bulk_actions.c.made_intent)))


def members_of(dataset: Dataset, group_id: int, *, test: bool | None = None, limit: int | None = None) -> list[Member]:
    """Gives the samples that wait in a group, the most typical first. `test` chooses by the split."""
    split = [] if test is None else [_is_test if test else ~_is_test]
    return [member for _group, member in _members(dataset, groups.c.id == group_id, *split, limit=limit)]


@remembered
def typical_members(dataset: Dataset, group_ids: Sequence[int]) -> dict[int, list[Member]]:
    """Gives the few samples that show best what each group is."""
    found: dict[int, list[Member]] = {id: [] for id in group_ids}
    for id, member in _members(dataset, groups.c.id.in_(group_ids), _own.typical):
        found[id].append(member)
    return found


def examples_of(dataset: Dataset, group_id: int, intent_id: int, limit: int) -> list[int]:
    """Gives the turn ids of a group's samples that have the intent, one for each text and the most typical first."""
    query = select(turns.c.text, turns.c.id).select_from(_with_turns).order_by(_own.place).limit(20 * limit)
    query = query.where(groups.c.dataset_id == dataset.id, groups.c.id == group_id, turns.c.intent_id == intent_id)
    return list(dict(dataset.store.rows(query)).values())[:limit]


def _members(dataset: Dataset, *where: ColumnElement[bool], limit: int | None = None) -> list[tuple[int, Member]]:
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id).scalar_subquery()
    query = select(groups.c.id, turns.c.id, name, *turns.c["position", "text"], previous_text, _is_test)
    query = query.add_columns(_own.edge, _own.by_history, turns.c.intent_id).select_from(_with_turns)
    query = query.where(groups.c.dataset_id == dataset.id, *where, _waits).order_by(_own.place).limit(limit)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows: Sequence[Any] = connection.execute(query).all()
    return [(row[0], Member(*row[1:-1], names.get(row[-1]))) for row in rows]  # type: ignore[call-arg]
