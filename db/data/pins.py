"""Stores pinned dialogues, with their captions, in the order that they are presented."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from db.data.datasets import Dataset, intent_ids_in, names_in
from db.schema.data import pins
from gisnn.dialogue import Turn
from gisnn.errors import InputError

MAX_PINS, MAX_CAPTION = 50, 200


@dataclass(frozen=True)
class Pin:
    id: int
    caption: str
    source: str | None
    dialogues: list[list[Turn]]
    position: int


def all_pins(dataset: Dataset) -> list[Pin]:
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = _rows(connection, dataset)
    return [_pin(row, names) for row in rows]


def add_pin(dataset: Dataset, dialogues: Sequence[Sequence[Turn]], caption: str, source: str | None = None) -> int:
    """Adds the pin last. Pinning the same dialogues again renews what is given, and erases nothing."""
    with dataset.store.write() as connection:
        row, there = _row(connection, dataset, dialogues, caption, source), _rows(connection, dataset)
        if same := next((other for other in there if other.dialogues == row["dialogues"]), None):
            labelled = [new or old for new, old in zip(row["intent_ids"], same.intent_ids, strict=True)]
            renewed = {name: row[name] for name in ("caption", "source") if row[name]}
            connection.execute(update(pins).filter_by(id=same.id).values(intent_ids=labelled, **renewed))
            return same.id
        return _insert(connection, there, row | {"position": max((other.position for other in there), default=0) + 1})


def set_caption(dataset: Dataset, pin_id: int, caption: str) -> None:
    with dataset.store.write() as connection:
        connection.execute(update(pins).filter_by(dataset_id=dataset.id, id=pin_id).values(caption=_checked(caption)))


def move_pin(dataset: Dataset, pin_id: int, place: int) -> None:
    """Moves the pin to that place in the order, counted from 0, so a repeat does nothing."""
    with dataset.store.write() as connection:
        order = [row.id for row in _rows(connection, dataset)]
        if pin_id in order:
            order.remove(pin_id)
            order.insert(max(place, 0), pin_id)
        for position, id in enumerate(order):
            connection.execute(update(pins).filter_by(id=id).values(position=position))


def remove_pin(dataset: Dataset, pin_id: int) -> Pin | None:
    """Gives the pin as it was, for `restore_pin`, or None if it was gone already."""
    with dataset.store.write() as connection:
        row = connection.execute(delete(pins).filter_by(dataset_id=dataset.id, id=pin_id).returning(pins)).first()
        return _pin(row, names_in(connection, dataset.id)) if row else None


def restore_pin(dataset: Dataset, pin: Pin) -> None:
    """Brings back a removed pin at its address and its place, unless its dialogues have been pinned again."""
    with dataset.store.write() as connection:
        row, there = _row(connection, dataset, pin.dialogues, pin.caption, pin.source), _rows(connection, dataset)
        if all(other.dialogues != row["dialogues"] for other in there):
            _insert(connection, there, row | {"id": pin.id, "position": pin.position})


def _pin(row: Row, names: dict[int, str]) -> Pin:
    intents = map(names.get, row.intent_ids)
    dialogues = [[Turn(text, speaker, next(intents)) for speaker, text in said] for said in row.dialogues]
    return Pin(row.id, row.caption, row.source, dialogues, row.position)


def _rows(connection: Connection, dataset: Dataset) -> Sequence[Row]:
    return connection.execute(select(pins).filter_by(dataset_id=dataset.id).order_by(pins.c.position, pins.c.id)).all()


def _row(
    connection: Connection, dataset: Dataset, dialogues: Sequence[Sequence[Turn]], caption: str, source: str | None
) -> dict[str, Any]:
    ids = intent_ids_in(connection, dataset.id)
    return {
        "dataset_id": dataset.id,
        "caption": _checked(caption),
        "source": source,
        "dialogues": [[[turn.speaker, turn.text] for turn in turns] for turns in dialogues],
        "intent_ids": [ids.get(turn.intent or "", 0) for turns in dialogues for turn in turns],
    }


def _insert(connection: Connection, there: Sequence[Row], row: dict[str, Any]) -> int:
    if len(there) >= MAX_PINS:
        raise InputError("A dataset holds up to {max_pins} pins. Remove one first.", max_pins=MAX_PINS)
    return connection.execute(insert(pins).values(row).returning(pins.c.id)).scalar_one()


def _checked(caption: str) -> str:
    if len(caption := caption.strip()) > MAX_CAPTION:
        raise InputError("A caption can have up to {max_caption} characters. Shorten it.", max_caption=MAX_CAPTION)
    return caption
