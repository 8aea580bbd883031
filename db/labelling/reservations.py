"""Deals each annotator's page a hand of samples from a queue, so that the next one is always there already.

A hand is stored. It therefore survives a restart, and reserves its samples against other annotators.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from threading import Lock

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from db.labelling.queues import LEASE, Serving
from db.queries.expressions import inlined
from db.schema.base import now
from db.schema.data import turns
from db.schema.labelling import reservations
from db.schema.runs import predictions

SIZE = 100
_LOW = 40  # a hand is made up to SIZE when it falls below this
_NEARLY_OUT = 10
_SPARE = 5 * SIZE  # read beyond the need, since another process may deal from the same front meanwhile
_KEPT = 3  # the front of a hand may be on screen, so it is never taken away or dealt again

_reserving = Lock()
_discard = delete(reservations).where(*(column == bindparam(column.name) for column in reservations.primary_key))

Chooser = Callable[[Sequence[float | None], Sequence[str], int], Sequence[int]]
"""From candidates' confidences and texts, gives the places of that many of them, the best first."""


@dataclass(frozen=True)
class Rest:
    """What a queue has besides the hand."""

    unreserved: int
    skipped: int
    reserved: int  # for other annotators


def upcoming(
    serving: Serving, choose: Chooser, among: int, *, exhausted: bool = False
) -> tuple[list[int], Rest | None]:
    """The turn ids in the hand, in order, and the rest if it was counted.

    For the default queue, `choose` picks `among` that many of the least confident samples.
    Dealing reads the whole queue. `exhausted` spares that, from a caller who knows that nothing was left unreserved.
    """
    serving.dataset.store.require("annotator")
    held = _revised(serving)
    if len(held) >= _LOW or (exhausted and held):
        return held, None
    # A team runs low together, and dealing to all at once would hold up everybody's labels.
    if not _reserving.acquire(blocking=len(held) < _NEARLY_OUT):
        return held, None
    try:
        held = _topped_up(serving, choose, among)
        if not held and _take_from_others(serving):
            held = _topped_up(serving, choose, among)
        return held, rest(serving, len(held))
    finally:
        _reserving.release()


def rest(serving: Serving, held: int) -> Rest:
    wanted = sum(size for (size,) in serving.scan(select(func.count())))
    sizes = (func.count().filter(serving.skipped), func.count().filter(~serving.skipped, ~serving.free))
    with serving.dataset.store.read() as connection:
        skipped, reserved = connection.execute(serving.query(*sizes).where(serving.set_aside, serving.wanted)).one()
    return Rest(max(wanted - skipped - reserved - held, 0), skipped, reserved)


def release(serving: Serving) -> None:
    with _writing(serving) as connection:
        connection.execute(delete(reservations).where(_own(serving)))


def discard(connection: Connection, dataset_id: int, annotator: str, reservation: str, turn_id: int | None) -> None:
    connection.execute(
        _discard, {"dataset_id": dataset_id, "annotator": annotator, "reservation": reservation, "turn_id": turn_id}
    )


def put_back(connection: Connection, dataset_id: int, annotator: str, reservation: str, turn_id: int) -> None:
    """Puts a sample at the front of a hand."""
    own = {"dataset_id": dataset_id, "annotator": annotator, "reservation": reservation}
    discard(connection, dataset_id, annotator, reservation, turn_id)
    front = connection.scalar(select(func.min(reservations.c.place)).filter_by(**own)) or 0
    connection.execute(insert(reservations).values(turn_id=turn_id, place=front - 1, **own))


def _own(serving: Serving) -> ColumnElement[bool]:
    return (
        (reservations.c.dataset_id == serving.dataset.id)
        & (reservations.c.annotator == serving.annotator)
        & (reservations.c.reservation == serving.queue.reservation)
    )


def _writing(serving: Serving) -> AbstractContextManager[Connection]:
    return serving.dataset.store.write("annotator", revises=False)


def _revised(serving: Serving) -> list[int]:
    """The hand, less what has been done or taken meanwhile, and less what an older model chose."""
    own, run_id = _own(serving), serving.run and serving.run.id
    with serving.dataset.store.read() as connection:
        rows = connection.execute(
            select(*reservations.c["turn_id", "run", "renewed_at"]).where(own).order_by(reservations.c.place)
        ).all()
        still = serving.query(turns.c.id).where(turns.c.id.in_([row.turn_id for row in rows]))
        valid = set(connection.scalars(still.where(serving.wanted, serving.available)))
    kept = [row for row in rows if row.turn_id in valid]
    if kept and kept[-1].run != run_id:
        kept = kept[:_KEPT]
    held, due = [row.turn_id for row in kept], now() - LEASE / 10
    if len(held) < len(rows) or any(row.renewed_at < due or row.run != run_id for row in kept):
        with _writing(serving) as connection:
            connection.execute(
                delete(reservations).where(own, reservations.c.turn_id.in_({row.turn_id for row in rows} - {*held}))
            )
            connection.execute(update(reservations).where(own).values(renewed_at=now(), run=run_id))
    return held


def _topped_up(serving: Serving, choose: Chooser, among: int) -> list[int]:
    """The hand, made up. The queue is read before the turn to write is taken, so nobody's label waits for that."""
    choosing = serving.queue.name == "informative"
    front = select(turns.c.id).where(serving.available).order_by(*serving.order).limit(among + _SPARE)
    query = serving.query(turns.c.id, predictions.c.confidence, turns.c.text, serving.free_choice.label("free_choice"))
    query = query.where(
        turns.c.id.in_(inlined([row.id for row in serving.scan(front)])), serving.wanted, serving.available
    )
    with _writing(serving) as connection:
        places: dict[int, int] = dict(
            connection.execute(select(*reservations.c["turn_id", "place"]).where(_own(serving))).all()
        )
        held, room = sorted(places, key=places.__getitem__), max(SIZE - len(places), 0)
        query = query.where(turns.c.id.not_in(held)).order_by(*serving.order).limit(among if choosing else room)
        rows = connection.execute(query).all()
        added = [row.id for row in rows[:room]]
        if choosing and (open_places := [at for at, row in enumerate(rows[:room]) if row.free_choice]):
            ids, confidence, texts, _ = zip(*(row for row in rows if row.free_choice), strict=True)
            for at, chosen in zip(open_places, choose(confidence, texts, len(open_places)), strict=True):
                added[at] = ids[chosen]
        if added:
            shared = {
                "dataset_id": serving.dataset.id,
                "annotator": serving.annotator,
                "reservation": serving.queue.reservation,
            }
            adding = insert(reservations).values(run=serving.run and serving.run.id, **shared)
            numbered = enumerate(added, max(places.values(), default=0) + 1)
            connection.execute(adding, [{"turn_id": id, "place": at} for at, id in numbered])
    return held + added


def _take_from_others(serving: Serving) -> bool:
    """Frees the later half of the other hands, so that nobody idles while one page holds all that is left."""
    wanted = serving.query(turns.c.id).where(turns.c.id == reservations.c.turn_id, serving.wanted, ~serving.skipped)
    key = reservations.c["annotator", "reservation"]
    query = select(*key, reservations.c.turn_id, wanted.correlate(reservations).exists()).where(serving.reserved)
    others: dict[tuple[str, str], list[tuple[int, bool]]] = {}
    freed = False
    with _writing(serving) as connection:
        for annotator, name, *held in connection.execute(query.order_by(reservations.c.place)):
            others.setdefault((annotator, name), []).append(tuple(held))
        for (annotator, name), held in others.items():
            if spare := [id for id, useful in held[max(_KEPT, len(held) // 2) :] if useful]:
                theirs = delete(reservations).filter_by(
                    dataset_id=serving.dataset.id, annotator=annotator, reservation=name
                )
                connection.execute(theirs.where(reservations.c.turn_id.in_(spare)))
                freed = True
    return freed
