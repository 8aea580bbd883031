"""Reserves samples from a queue for each annotator's page, so that the next one is always there already.

Reservations are stored, so they survive a restart, and other annotators are not given those samples.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from threading import Lock

from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, delete, func, insert, select, update

from db.labelling.queues import LEASE, Serving
from db.queries.expressions import inlined
from db.schema.base import now
from db.schema.data import turns
from db.schema.labelling import reservations
from db.schema.runs import predictions

SIZE = 100
_LOW = 40  # a page's reservations are made up to SIZE when they fall below this
_NEARLY_OUT = 10
_SPARE = 5 * SIZE  # read beyond the need, since another process may reserve from the same front meanwhile
_KEPT = 3  # a page's first samples may be on screen, so they are never taken away or chosen anew

_reserving = Lock()
_discard = delete(reservations).where(*(column == bindparam(column.name) for column in reservations.primary_key))

Chooser = Callable[[Sequence[float | None], Sequence[str], int], Sequence[int]]
"""A Chooser takes candidates' confidences and texts, and gives the places of that many of them, the best first."""


@dataclass(frozen=True)
class Rest:
    """A Rest counts what a queue has besides the samples reserved for this page."""

    unreserved: int
    skipped: int
    reserved: int  # for other annotators


def upcoming(
    serving: Serving, choose: Chooser, among: int, *, exhausted: bool = False
) -> tuple[list[int], Rest | None]:
    """Gives the ids of the turns reserved for this page, in order, and the rest of the queue if it was counted.

    For the default queue, `choose` picks `among` that many of the least confident samples.
    Reserving reads the whole queue. A caller who knows that nothing was left unreserved spares that with `exhausted`.
    """
    serving.dataset.store.require("annotator")
    held = _revised(serving)
    if len(held) >= _LOW or (exhausted and held):
        return held, None
    # A team runs low together, and reserving for all at once would hold up everybody's labels.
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
    skipped, reserved = serving.dataset.store.rows(serving.query(*sizes).where(serving.set_aside, serving.wanted))[0]
    return Rest(max(wanted - skipped - reserved - held, 0), skipped, reserved)


def release(serving: Serving) -> None:
    with _writing(serving) as connection:
        connection.execute(delete(reservations).where(_own(serving)))


def discard(connection: Connection, dataset_id: int, annotator: str, reservation: str, turn_id: int | None) -> None:
    key = {"dataset_id": dataset_id, "annotator": annotator, "reservation": reservation, "turn_id": turn_id}
    connection.execute(_discard, key)


def put_back(connection: Connection, dataset_id: int, annotator: str, reservation: str, turn_id: int) -> None:
    """Puts a sample at the front of a page's reservations."""
    own = {"dataset_id": dataset_id, "annotator": annotator, "reservation": reservation}
    discard(connection, dataset_id, annotator, reservation, turn_id)
    front = connection.scalar(select(func.min(reservations.c.place)).filter_by(**own)) or 0
    connection.execute(insert(reservations).values(turn_id=turn_id, place=front - 1, **own))


def _page(serving: Serving) -> dict[str, int | str]:
    """Gives the columns that all of this page's reservations share."""
    return {"dataset_id": serving.dataset.id, "annotator": serving.annotator, "reservation": serving.queue.reservation}


def _own(serving: Serving) -> ColumnElement[bool]:
    return and_(*(reservations.c[name] == value for name, value in _page(serving).items()))


def _writing(serving: Serving) -> AbstractContextManager[Connection]:
    return serving.dataset.store.write("annotator", revises=False)


def _revised(serving: Serving) -> list[int]:
    """Gives the page's reserved samples, less those done or taken meanwhile and those that an older model chose."""
    own, run_id = _own(serving), serving.run and serving.run.id
    with serving.dataset.store.read() as connection:
        query = select(*reservations.c["turn_id", "run", "renewed_at"]).where(own).order_by(reservations.c.place)
        rows = connection.execute(query).all()
        still = serving.query(turns.c.id).where(turns.c.id.in_([row.turn_id for row in rows]))
        valid = set(connection.scalars(still.where(serving.wanted, serving.available)))
    kept = [row for row in rows if row.turn_id in valid]
    if kept and kept[-1].run != run_id:
        kept = kept[:_KEPT]
    held, due = [row.turn_id for row in kept], now() - LEASE / 10
    if len(held) < len(rows) or any(row.renewed_at < due or row.run != run_id for row in kept):
        with _writing(serving) as connection:
            dropped = {row.turn_id for row in rows} - {*held}
            connection.execute(delete(reservations).where(own, reservations.c.turn_id.in_(dropped)))
            connection.execute(update(reservations).where(own).values(renewed_at=now(), run=run_id))
    return held


def _topped_up(serving: Serving, choose: Chooser, among: int) -> list[int]:
    """Makes the page's reservations up to SIZE. It reads the queue before writing, so no label waits for that."""
    choosing = serving.queue.name == "informative"
    front = select(turns.c.id).where(serving.available).order_by(*serving.order).limit(among + _SPARE)
    query = serving.query(turns.c.id, predictions.c.confidence, turns.c.text, serving.free_choice.label("free_choice"))
    front_ids = inlined([row.id for row in serving.scan(front)])
    query = query.where(turns.c.id.in_(front_ids), serving.wanted, serving.available)
    with _writing(serving) as connection:
        own = select(*reservations.c["turn_id", "place"]).where(_own(serving))
        places: dict[int, int] = dict(connection.execute(own).all())
        held, room = sorted(places, key=places.__getitem__), max(SIZE - len(places), 0)
        query = query.where(turns.c.id.not_in(held)).order_by(*serving.order).limit(among if choosing else room)
        rows = connection.execute(query).all()
        added = [row.id for row in rows[:room]]
        if choosing and (open_places := [at for at, row in enumerate(rows[:room]) if row.free_choice]):
            ids, confidence, texts, _ = zip(*(row for row in rows if row.free_choice), strict=True)
            for at, chosen in zip(open_places, choose(confidence, texts, len(open_places)), strict=True):
                added[at] = ids[chosen]
        if added:
            adding = insert(reservations).values(run=serving.run and serving.run.id, **_page(serving))
            numbered = enumerate(added, max(places.values(), default=0) + 1)
            connection.execute(adding, [{"turn_id": id, "place": at} for at, id in numbered])
    return held + added


def _take_from_others(serving: Serving) -> bool:
    """Frees the later half of other pages' reservations, so that nobody idles while one page holds all that is left."""
    wanted = serving.query(turns.c.id).where(turns.c.id == reservations.c.turn_id, serving.wanted, ~serving.skipped)
    columns = (*reservations.c["annotator", "reservation", "turn_id"], wanted.correlate(reservations).exists())
    query: Select = select(*columns).where(serving.reserved)
    others: dict[tuple[str, str], list[tuple[int, bool]]] = defaultdict(list)
    freeing, freed = delete(reservations).filter_by(dataset_id=serving.dataset.id), False
    with _writing(serving) as connection:
        for annotator, name, id, useful in connection.execute(query.order_by(reservations.c.place)):
            others[annotator, name].append((id, useful))
        for (annotator, name), held in others.items():
            if spare := [id for id, useful in held[max(_KEPT, len(held) // 2) :] if useful]:
                theirs = freeing.filter_by(annotator=annotator, reservation=name)
                connection.execute(theirs.where(reservations.c.turn_id.in_(spare)))
                freed = True
    return freed
