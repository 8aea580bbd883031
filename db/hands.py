"""Deals each annotator's page a hand of samples from a queue, so that the next one is always there already.

A hand is stored. It therefore survives a restart, and reserves its samples against other annotators.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from db.queues import LEASE, Serving
from db.schema.base import now
from db.schema.data import turns
from db.schema.labelling import holds
from db.schema.runs import predictions

SIZE = 100
_LOW = 40  # a hand is made up to SIZE when it falls below this
_KEPT = 3  # the front of a hand may be on screen, so it is never taken away or dealt again

Chooser = Callable[[Sequence[float | None], Sequence[str], int], Sequence[int]]
"""From candidates' confidences and texts, gives the places of that many of them, the best first."""


@dataclass(frozen=True)
class Rest:
    """What a queue has besides the hand."""

    undealt: int
    skipped: int
    reserved: int  # for other annotators


def hand(serving: Serving, choose: Chooser, among: int, *, exhausted: bool = False) -> tuple[list[int], Rest | None]:
    """The turn ids in the hand, in order, and the rest if it was counted.

    For the default queue, `choose` picks `among` that many of the least confident samples.
    Dealing reads the whole queue. `exhausted` spares that, from a caller who knows that nothing was left undealt.
    """
    with serving.dataset.store.write("annotator", revises=False) as connection:
        held = _revised(connection, serving)
        if len(held) >= _LOW or (exhausted and held):
            return held, None
        held += _deal(connection, serving, choose, among, held)
        if not held and _take_from_others(connection, serving):
            held += _deal(connection, serving, choose, among, held)
        return held, _rest(connection, serving, len(held))


def rest(serving: Serving, held: int) -> Rest:
    with serving.dataset.store.read() as connection:
        return _rest(connection, serving, held)


def release(serving: Serving) -> None:
    with serving.dataset.store.write("annotator", revises=False) as connection:
        connection.execute(delete(holds).where(_own(serving)))


def put_back(connection: Connection, dataset_id: int, annotator: str, hand: str, turn_id: int) -> None:
    """Puts a sample at the front of a hand."""
    own = {"dataset_id": dataset_id, "annotator": annotator, "hand": hand}
    connection.execute(delete(holds).filter_by(turn_id=turn_id, **own))
    front = connection.scalar(select(func.min(holds.c.place)).filter_by(**own)) or 0
    connection.execute(insert(holds).values(turn_id=turn_id, place=front - 1, **own))


def _own(serving: Serving) -> ColumnElement[bool]:
    return (
        (holds.c.dataset_id == serving.dataset.id)
        & (holds.c.annotator == serving.annotator)
        & (holds.c.hand == serving.queue.hand)
    )


def _revised(connection: Connection, serving: Serving) -> list[int]:
    """The hand, less what has been done or taken meanwhile, and less what an older model chose."""
    own, run_id = _own(serving), serving.run and serving.run.id
    rows = connection.execute(select(*holds.c["turn_id", "run", "renewed_at"]).where(own).order_by(holds.c.place)).all()
    still = serving.query(turns.c.id).where(turns.c.id.in_([row.turn_id for row in rows]))
    valid = set(connection.scalars(still.where(serving.wanted, serving.free, ~serving.skipped)))
    kept = [row for row in rows if row.turn_id in valid]
    if kept and kept[-1].run != run_id:
        kept = kept[:_KEPT]
    held = [row.turn_id for row in kept]
    if len(held) < len(rows):
        connection.execute(delete(holds).where(own, holds.c.turn_id.not_in(held)))
    if any(row.renewed_at < now() - LEASE / 10 or row.run != run_id for row in kept):
        connection.execute(update(holds).where(own).values(renewed_at=now(), run=run_id))
    return held


def _deal(connection: Connection, serving: Serving, choose: Chooser, among: int, held: list[int]) -> list[int]:
    room, choosing = SIZE - len(held), serving.queue.name == "informative"
    query = serving.query(turns.c.id, predictions.c.confidence, turns.c.text, serving.free_choice.label("free_choice"))
    query = query.where(serving.wanted, serving.free, ~serving.skipped, turns.c.id.not_in(held))
    rows = connection.execute(query.order_by(*serving.order).limit(among if choosing else room)).all()
    dealt = [row.id for row in rows[:room]]
    if choosing and (places := [at for at, row in enumerate(rows[:room]) if row.free_choice]):
        ids, confidence, texts, _ = zip(*(row for row in rows if row.free_choice), strict=True)
        for at, chosen in zip(places, choose(confidence, texts, len(places)), strict=True):
            dealt[at] = ids[chosen]
    if dealt:
        last = connection.scalar(select(func.max(holds.c.place)).where(_own(serving))) or 0
        shared = {"dataset_id": serving.dataset.id, "annotator": serving.annotator, "hand": serving.queue.hand}
        adding = insert(holds).values(run=serving.run and serving.run.id, **shared)
        connection.execute(adding, [{"turn_id": id, "place": at} for at, id in enumerate(dealt, last + 1)])
    return dealt


def _take_from_others(connection: Connection, serving: Serving) -> bool:
    """Frees the later half of the other hands, so that nobody idles while one page holds all that is left."""
    wanted = serving.query(turns.c.id).where(turns.c.id == holds.c.turn_id, serving.wanted, ~serving.skipped)
    key = holds.c["annotator", "hand"]
    query = select(*key, holds.c.turn_id, wanted.correlate(holds).exists()).where(serving.reserved)
    hands: dict[tuple[str, str], list[tuple[int, bool]]] = {}
    for annotator, name, *held in connection.execute(query.order_by(holds.c.place)):
        hands.setdefault((annotator, name), []).append(tuple(held))
    freed = False
    for (annotator, name), held in hands.items():
        if spare := [id for id, useful in held[max(_KEPT, len(held) // 2) :] if useful]:
            theirs = delete(holds).filter_by(dataset_id=serving.dataset.id, annotator=annotator, hand=name)
            connection.execute(theirs.where(holds.c.turn_id.in_(spare)))
            freed = True
    return freed


def _rest(connection: Connection, serving: Serving, held: int) -> Rest:
    tallies = (~serving.skipped & serving.free, serving.skipped, ~serving.skipped & ~serving.free)
    query = serving.query(*(func.count().filter(condition) for condition in tallies)).where(serving.wanted)
    available, skipped, reserved = connection.execute(query).one()
    return Rest(max(available - held, 0), skipped, reserved)
