"""Filters saved under a name."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import delete, insert, select

from db.datasets import Dataset, checked_name, names_in
from db.filtering import Filter, conditions
from db.schema.runs import slices
from gisnn.errors import InputError

MAX_SLICES = 40
_OF_INTENTS = ("labels", "predicted", "before")


def filter_from(fields: dict[str, Any]) -> Filter:
    """From its fields as JSON gives them back."""
    frozen: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    return Filter(**frozen)


def saved_slices(dataset: Dataset) -> dict[str, Filter]:
    query = select(*slices.c["name", "filter", "intent_ids"]).filter_by(dataset_id=dataset.id).order_by(slices.c.name)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        return {
            name: filter_from(fields | {key: [names[ids[at]] for at in fields[key]] for key in _OF_INTENTS})
            for name, fields, ids in connection.execute(query)
        }


def save_slice(dataset: Dataset, name: str, filter: Filter) -> None:
    name, fields = checked_name(name, "A slice"), asdict(filter)
    if not conditions(dataset, filter):
        raise InputError("A slice is a filter with a name. Narrow the samples first.")
    with dataset.store.write() as connection:
        taken = connection.scalars(select(slices.c.name).filter_by(dataset_id=dataset.id)).all()
        if name in taken:
            raise InputError(f"There is already a slice named {name!r}. Choose another name, or delete that one.")
        if len(taken) >= MAX_SLICES:
            raise InputError(f"A dataset keeps {MAX_SLICES} slices at most. Delete one first.")
        ids = {intent: id for id, intent in names_in(connection, dataset.id).items()}
        used = sorted({intent for key in _OF_INTENTS for intent in fields[key]})
        if gone := [intent for intent in used if intent not in ids]:
            raise InputError(f"The dataset has no intent {gone[0]!r}.")
        fields |= {key: [used.index(intent) for intent in fields[key]] for key in _OF_INTENTS}
        row = {"name": name, "filter": fields, "intent_ids": [ids[intent] for intent in used]}
        connection.execute(insert(slices).values(dataset_id=dataset.id, **row))


def delete_slice(dataset: Dataset, name: str) -> None:
    with dataset.store.write() as connection:
        connection.execute(delete(slices).filter_by(dataset_id=dataset.id, name=name))
