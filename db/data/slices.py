"""Stores filters saved under a name."""

from dataclasses import dataclass

from sqlalchemy import delete, insert, select

from db.data.datasets import Dataset, checked_name
from db.queries.filtering import OF_INTENTS, Filter, conditions, filter_from
from db.schema.data import intents
from db.schema.runs import slices
from gisnn.errors import InputError
from gisnn.messages import Message

MAX_SLICES = 40


@dataclass(frozen=True)
class Slice:
    id: int
    name: str
    filter: Filter


def saved_slices(dataset: Dataset) -> list[Slice]:
    """Gives the dataset's slices in the order of their names."""
    query = select(*slices.c["id", "name", "filter", "intent_ids"]).filter_by(dataset_id=dataset.id)
    rows = dataset.store.rows(query.order_by(slices.c.name))
    return [Slice(id, name, filter_from(fields, ids)) for id, name, fields, ids in rows]


def save_slice(dataset: Dataset, name: str, filter: Filter) -> int:
    """Gives the new slice's id. Its intents are stored by id in a column that a merge rewrites."""
    name, fields = checked_name(name, Message("A slice")), filter.narrowing
    if not conditions(dataset, filter):
        raise InputError("A slice is a filter with a name. Narrow the samples first.")
    with dataset.store.write() as connection:
        taken = dict(connection.execute(select(slices.c.id, slices.c.name).filter_by(dataset_id=dataset.id)).all())
        if name in taken.values():
            raise InputError(
                "There is already a slice named {name!r}. Choose another name, or delete that one.", name=name
            )
        if len(taken) >= MAX_SLICES:
            raise InputError("A dataset keeps {max_slices} slices at most. Delete one first.", max_slices=MAX_SLICES)
        known = select(*intents.c["id", "merged_intent_id"]).filter_by(dataset_id=dataset.id)
        today = {id: merged or id for id, merged in connection.execute(known)}
        used = sorted({id for key in OF_INTENTS for id in fields.get(key, ())})
        if not today.keys() >= set(used) or filter.slice not in (None, *taken):
            raise InputError("This filter names an intent or a slice that has been deleted. Take that off first.")
        fields |= {key: [used.index(id) for id in fields[key]] for key in OF_INTENTS if key in fields}
        row = {"dataset_id": dataset.id, "name": name, "filter": fields, "intent_ids": [today[id] for id in used]}
        return connection.execute(insert(slices).values(row).returning(slices.c.id)).scalar_one()


def delete_slice(dataset: Dataset, id: int) -> None:
    """Refuses while another slice is a part of this one, since that would be left empty."""
    with dataset.store.write() as connection:
        for name, fields in connection.execute(select(*slices.c["name", "filter"]).filter_by(dataset_id=dataset.id)):
            if fields.get("slice") == id:
                raise InputError("The slice {name!r} is a part of this one. Delete that first.", name=name)
        connection.execute(delete(slices).filter_by(dataset_id=dataset.id, id=id))
