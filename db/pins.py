"""Pinned dialogues, with their captions, in the order that they are presented."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update

from db.datasets import Dataset, names_in
from db.schema.stories import pins
from gisnn.dialogue import Turn
from gisnn.errors import InputError

MAX_PINS, MAX_CAPTION = 50, 200


@dataclass(frozen=True)
class Pin:
    id: int
    caption: str
    source: str | None
    dialogues: list[list[Turn]]


def all_pins(dataset: Dataset) -> list[Pin]:
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(select(pins).filter_by(dataset_id=dataset.id).order_by(pins.c.position)).all()
    found = []
    for row in rows:
        intents = map(names.get, row.intent_ids)
        dialogues = [[Turn(text, speaker, next(intents)) for speaker, text in said] for said in row.dialogues]
        found.append(Pin(row.id, row.caption, row.source, dialogues))
    return found


def add_pin(dataset: Dataset, dialogues: Sequence[Sequence[Turn]], caption: str, source: str | None = None) -> int:
    """It goes last. Pinning the same dialogues again only renews their caption and labels."""
    said = [[[turn.speaker, turn.text] for turn in turns] for turns in dialogues]
    with dataset.store.write() as connection:
        ids = {name: id for id, name in names_in(connection, dataset.id).items()}
        intent_ids = [ids.get(turn.intent or "", 0) for turns in dialogues for turn in turns]
        values = {"caption": _checked(caption), "source": source, "intent_ids": intent_ids}
        there = connection.execute(select(pins).filter_by(dataset_id=dataset.id)).all()
        if same := next((row.id for row in there if row.dialogues == said), None):
            connection.execute(update(pins).filter_by(id=same).values(values))
            return same
        if len(there) >= MAX_PINS:
            raise InputError(f"A dataset holds up to {MAX_PINS} pins. Remove one first.")
        position = max((row.position for row in there), default=0) + 1
        adding = insert(pins).values(dataset_id=dataset.id, position=position, dialogues=said, **values)
        return connection.execute(adding.returning(pins.c.id)).scalar_one()


def set_caption(dataset: Dataset, pin_id: int, caption: str) -> None:
    with dataset.store.write() as connection:
        connection.execute(update(pins).filter_by(dataset_id=dataset.id, id=pin_id).values(caption=_checked(caption)))


def move_pin(dataset: Dataset, pin_id: int, place: int) -> None:
    """To that place in the order, counted from 0. So a repeat does nothing."""
    with dataset.store.write() as connection:
        order = list(connection.scalars(select(pins.c.id).filter_by(dataset_id=dataset.id).order_by(pins.c.position)))
        if pin_id in order:
            order.remove(pin_id)
            order.insert(max(place, 0), pin_id)
        for position, id in enumerate(order):
            connection.execute(update(pins).filter_by(id=id).values(position=position))


def remove_pin(dataset: Dataset, pin_id: int) -> None:
    with dataset.store.write() as connection:
        connection.execute(delete(pins).filter_by(dataset_id=dataset.id, id=pin_id))


def _checked(caption: str) -> str:
    if len(caption := caption.strip()) > MAX_CAPTION:
        raise InputError(f"A caption can have up to {MAX_CAPTION} characters. Shorten it.")
    return caption
