"""Keeps the append-only label log, and the rule that picks each turn's current label from it.

Of each person only the latest label that is not undone counts. The current label is the latest of those that were
not given blind; failing that, the commonest of the blind ones, the latest breaking a tie; failing that, the latest
that was imported or that an applied fix gave.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Literal

from sqlalchemy import ColumnElement, Connection, FromClause, case, exists, func, insert, select, true, update

from db.data.datasets import Dataset, checked_name, ensure_intents, intent_ids_in, names_in
from db.labelling.browsers import is_by, named
from db.models.edits import make_sample
from db.queries.expressions import parts, unindexed
from db.schema.data import dialogues, intents, labels, turns
from gisnn.errors import InputError
from gisnn.messages import Message

Basis = Literal["blind", "settles"]


class UnknownIntent(InputError):
    """No intent has that name, and the caller did not ask for a new one."""


class Outdated(InputError):
    """Somebody else changed the label after the person's view of it was drawn, so their decision was not stored."""


def standing(entry: FromClause) -> ColumnElement[bool]:
    """Is true of a log entry that gives a label and has not been undone. `entry` is `labels` or an alias of it."""
    later = labels.alias()
    undone = exists().where(later.c.turn_id == entry.c.turn_id, later.c.undoes == entry.c.id)
    return entry.c.undoes.is_(None) & ~undone.correlate_except(later)


def says(entry: FromClause) -> ColumnElement[bool]:
    """Is true of a standing entry that its annotator has not replaced by a label given here."""
    return _last_of_annotator(entry, lambda later: later.c.source == "person")


def is_latest(entry: FromClause) -> ColumnElement[bool]:
    """Is true of each annotator's last standing entry on a turn, whether it was imported or given here."""
    return entry.c.annotator.is_not(None) & _last_of_annotator(entry, lambda later: true())


def is_opinion(entry: FromClause) -> ColumnElement[bool]:
    """Is true of each annotator's last standing entry among those given with nobody else's label in view.

    Only these count toward agreement and make a disagreement, so a review or a settlement changes neither.
    """
    return entry.c.annotator.is_not(None) & _independent(entry) & _last_of_annotator(entry, _independent)


def _last_of_annotator(entry: FromClause, among: Callable[[FromClause], ColumnElement[bool]]) -> ColumnElement[bool]:
    later = labels.alias()
    replaced = exists().where(
        later.c.turn_id == entry.c.turn_id,
        later.c.id > entry.c.id,
        named(later.c.annotator) == named(entry.c.annotator),
        standing(later),
        among(later),
    )
    return standing(entry) & ~replaced.correlate_except(later)


def _independent(entry: FromClause) -> ColumnElement[bool]:
    """Is true of an imported label, a blind one, and one that no label of anybody else's came before."""
    earlier = labels.alias()
    anothers = (earlier.c.source == "import") | (named(earlier.c.annotator) != named(entry.c.annotator))
    saw = exists().where(earlier.c.turn_id == entry.c.turn_id, earlier.c.id < entry.c.id, standing(earlier), anothers)
    first = entry.c.basis.is_(None) & ~saw.correlate_except(earlier)
    return (entry.c.source == "import") | entry.c.basis.is_not_distinct_from("blind") | first


def today(intent_id: ColumnElement[int]) -> ColumnElement[int]:
    """Follows a merge. The log cannot be rewritten, so it keeps the ids of intents that have been merged away."""
    given = intents.alias()
    merged = select(given.c.merged_intent_id).where(given.c.id == intent_id).correlate_except(given)
    return func.coalesce(merged.scalar_subquery(), intent_id)


stands = standing(labels)
annotator_name = named(labels.c.annotator)
stated_intent_id = today(labels.c.intent_id)
suggested_intent_id = today(labels.c.suggested_intent_id)

_own = labels.alias("own")
last_entry = select(func.coalesce(func.max(_own.c.id), 0)).where(_own.c.turn_id == turns.c.id).scalar_subquery()
"""This is the id of a turn's last log entry, or 0. Read it with the label that is shown, and give it back as `seen`."""


@dataclass(frozen=True)
class Entry:
    id: int
    dialogue: str
    turn: int
    text: str
    intent: str | None
    undoes: int | None
    stands: bool
    source: str
    annotator: str | None  # by today's name; see db.labelling.browsers.name_of
    suggested: str | None
    basis: Basis | None
    given_as: str | None  # the intent that was given, where it has since been merged into `intent`
    time: datetime | None


def record(
    dataset: Dataset,
    turn_id: int,
    intent: str,
    *,
    annotator: str,
    event: str | None = None,
    suggested: str | None = None,
    basis: Basis | None = None,
    new_intent: bool = False,
    seen: int | None = None,
) -> None:
    """Labels a user's turn, which makes it a sample. A repeated `event` does nothing.

    A name that no intent has is refused, unless `new_intent` says that it is meant.
    `seen` is the turn's `last_entry` when the person's view was drawn. If somebody else has decided otherwise since,
    the label is refused with `Outdated`.
    """
    with dataset.store.labelling(annotator) as connection:
        if event is None or not connection.scalar(select(exists().where(labels.c.event == event))):
            append(
                connection,
                dataset.id,
                [turn_id],
                intent,
                annotator=annotator,
                event=event,
                suggested=suggested,
                basis=basis,
                new_intent=new_intent,
                seen=seen,
            )


def append(
    connection: Connection,
    dataset_id: int,
    turn_ids: Collection[int],
    intent: str,
    *,
    annotator: str,
    event: str | None = None,
    suggested: str | None = None,
    basis: Basis | None = None,
    new_intent: bool = False,
    seen: int | None = None,
) -> list[int]:
    """Does what `record` does, within a transaction and for several turns, and gives the new entries' ids."""
    intent, annotator = checked_name(intent, Message("An intent")), checked_name(annotator, Message("An annotator"))
    query = select(*turns.c["id", "position", "target"]).filter_by(dataset_id=dataset_id, speaker="user")
    found = connection.execute(query.where(turns.c.id.in_(turn_ids))).all()
    if {turn.id for turn in found} != set(turn_ids):
        raise InputError("Only a user's turn in this dataset can have an intent.")
    ids = intent_ids_in(connection, dataset_id)
    if intent not in ids and not new_intent:
        raise no_such_intent(intent, names_in(connection, dataset_id).values())
    if seen is not None:
        _require_unchanged(connection, turn_ids, ids.get(intent), annotator, seen)
    if intent not in ids:
        ids = ensure_intents(connection, dataset_id, [intent])
    entry = {"source": "person", "annotator": annotator, "event": event, "basis": basis}
    rows = [
        {"turn_id": turn.id, "intent_id": ids[intent], "suggested_intent_id": ids.get(suggested or "")}
        | {"promotes": not turn.target, **entry}
        for turn in found
    ]
    added = list(connection.scalars(insert(labels).returning(labels.c.id), rows))
    for turn in found:
        if not turn.target:
            make_sample(connection, dataset_id, turn)
    refresh_current(connection, turn_ids)
    return added


def near_name(name: str, names: Collection[str]) -> str | None:
    """Gives the one among the names that may have been meant, if any."""
    folded = {known.casefold(): known for known in names}
    longer = [known for known in folded if known.startswith(name.casefold())]
    return next((folded[near] for near in longer or get_close_matches(name.casefold(), folded, n=1)), None)


def no_such_intent(name: str, names: Collection[str]) -> UnknownIntent:
    if near := near_name(name, names):
        return UnknownIntent("There is no intent {name!r}. Did you mean {folded!r}?", name=name, folded=near)
    return UnknownIntent("There is no intent {name!r}.", name=name)


def _require_unchanged(
    connection: Connection, turn_ids: Collection[int], intent_id: int | None, annotator: str, seen: int
) -> None:
    """Refuses to override another person's or an import's change since `seen`, unless the new label agrees with it."""
    changes = stands | (labels.c.undoes <= seen)
    query = select(annotator_name, labels.c.source, turns.c.intent_id, intents.c.name)
    own_name = connection.scalar(select(named(annotator)))
    query = query.select_from(labels.join(turns).outerjoin(intents, intents.c.id == turns.c.intent_id))
    query = query.where(labels.c.turn_id.in_(turn_ids), labels.c.id > seen, changes).order_by(labels.c.id.desc())
    for who, source, current_id, current in connection.execute(query):
        if current_id in (None, intent_id) or (source, who) == ("person", own_name):
            continue
        if source == "import":
            raise Outdated(
                "An import has made this label {current!r} meanwhile, so your choice was not saved.", current=current
            )
        if source == "fix":
            raise Outdated(
                "A fix has made this label {current!r} meanwhile, so your choice was not saved.", current=current
            )
        raise Outdated(
            "{who} has made this label {current!r} meanwhile, so your choice was not saved.", who=who, current=current
        )


def undo(dataset: Dataset, label_id: int, *, annotator: str) -> None:
    """Takes back one of the annotator's own labels. Undoing it again does nothing."""
    with dataset.store.labelling(annotator) as connection:
        take_back(connection, dataset.id, [label_id], annotator=annotator)


def take_back(connection: Connection, dataset_id: int, label_ids: Collection[int], *, annotator: str) -> None:
    """Does what `undo` does, within a transaction. A turn that only a label had made a sample is history again."""
    query = select(labels.c.id, labels.c.turn_id).join(turns).where(unindexed(turns.c.dataset_id) == dataset_id)
    query = query.where(labels.c.id.in_(label_ids), labels.c.source == "person", is_by(labels.c.annotator, annotator))
    if found := dict(connection.execute(query.where(stands)).all()):
        rows = [{"turn_id": turn_id, "undoes": id} for id, turn_id in found.items()]
        connection.execute(insert(labels).values(source="person", annotator=annotator), rows)
        refresh_current(connection, found.values())
        promoted = exists().where(labels.c.turn_id == turns.c.id, labels.c.promotes)
        bare = update(turns).where(turns.c.id.in_(list(found.values())), turns.c.intent_id.is_(None), promoted)
        connection.execute(bare.values(target=False))


def log(dataset: Dataset, turn_id: int | None = None) -> list[Entry]:
    """Gives the log entries of one turn or of the whole dataset, oldest first."""
    stated, suggested, given = intents.alias(), intents.alias(), intents.alias()
    given_as = case((given.c.id != stated.c.id, given.c.name))
    query = (
        select(labels.c.id, dialogues.c.name, *turns.c["position", "text"], stated.c.name, labels.c.undoes, stands)
        .add_columns(labels.c.source, annotator_name, suggested.c.name, labels.c.basis, given_as, labels.c.created_at)
        .select_from(labels.join(turns).join(dialogues))
        .outerjoin(given, given.c.id == labels.c.intent_id)
        .outerjoin(stated, stated.c.id == stated_intent_id)
        .outerjoin(suggested, suggested.c.id == suggested_intent_id)
        .where(turns.c.dataset_id == dataset.id)
        .order_by(labels.c.id)
    )
    return [Entry(*row) for row in dataset.store.rows(query.where(turns.c.id == turn_id) if turn_id else query)]


_peer = labels.alias("peer")
_votes = select(func.count()).where(
    _peer.c.turn_id == labels.c.turn_id,
    _peer.c.basis == "blind",
    today(_peer.c.intent_id) == stated_intent_id,
    says(_peer),
)
_blind = labels.c.basis.is_not_distinct_from("blind")
_of_turn = select(stated_intent_id).where(labels.c.turn_id == turns.c.id).correlate(turns).limit(1)
_current = _of_turn.where(says(labels)).order_by(
    labels.c.source != "person",
    _blind,
    case((_blind, _votes.correlate_except(_peer).scalar_subquery()), else_=0).desc(),
    labels.c.id.desc(),
)
_imported = _of_turn.where(labels.c.source == "import", stands).order_by(labels.c.id.desc())
_refresh = update(turns).values(
    intent_id=_current.scalar_subquery(),
    imported_intent_id=func.coalesce(turns.c.imported_intent_id, _imported.scalar_subquery()),
)


def refresh_current(connection: Connection, turn_ids: Collection[int]) -> None:
    for part in parts(list(turn_ids), 10_000):
        connection.execute(_refresh.where(turns.c.id.in_(part)))
