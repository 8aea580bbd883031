"""Changes to a dataset's intents. None loses a label or its history.

A name that is renamed or merged away stays as a former name, so a file that still uses it means the same intent.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select, update

from db.copying import stored_tables
from db.datasets import DIGITS, Dataset, checked_name, ensure_intents, free_digits, intent_ids_in, names_in
from db.jobs import require_idle
from db.labels import refresh_current
from db.schema.data import intents, labels, turns
from gisnn.errors import InputError

MAX_DESCRIPTION = 2000


@dataclass(frozen=True)
class Intent:
    id: int
    name: str
    description: str
    digit: int | None
    archived: bool  # it keeps its labels, but is neither offered nor suggested for new ones
    former_names: list[str]


def all_intents(dataset: Dataset) -> list[Intent]:
    """In the order they were added."""
    with dataset.store.read() as connection:
        rows = connection.execute(select(intents).filter_by(dataset_id=dataset.id).order_by(intents.c.id)).all()
    found = {
        row.id: Intent(row.id, row.name, row.description or "", row.digit, bool(row.archived), [])
        for row in rows
        if not row.merged_intent_id
    }
    for row in rows:
        if row.merged_intent_id:
            found[row.merged_intent_id].former_names.append(row.name)
    return list(found.values())


def add(dataset: Dataset, name: str, description: str = "") -> None:
    name = checked_name(name, "An intent")
    with dataset.store.write("annotator") as connection:
        _require_free(connection, dataset, name)
        _set(connection, ensure_intents(connection, dataset.id, [name])[name], description=_checked(description))


def describe(dataset: Dataset, name: str, description: str) -> None:
    with dataset.store.write() as connection:
        _set(connection, _id_of(connection, dataset, name), description=_checked(description))


def set_digit(dataset: Dataset, name: str, digit: int | None) -> None:
    """The intent that had that digit gets this one's."""
    if digit not in (*DIGITS, None):
        raise InputError(f"An intent's key is a digit from 0 to 9, not {digit}.")
    with dataset.store.write() as connection:
        id = _id_of(connection, dataset, name)
        own, archived = connection.execute(select(*intents.c["digit", "archived"]).filter_by(id=id)).one()
        if digit is not None:
            if archived:
                raise InputError(f"{name!r} is archived. Restore it before you give it a key.")
            connection.execute(update(intents).filter_by(dataset_id=dataset.id, digit=digit).values(digit=own))
        _set(connection, id, digit=digit)


def archive(dataset: Dataset, name: str, archived: bool = True) -> None:
    """Frees its digit. With `archived` false it restores the intent, with a digit if one is free."""
    with dataset.store.write() as connection:
        id = _id_of(connection, dataset, name)
        digit = None if archived else func.coalesce(intents.c.digit, next(free_digits(connection, dataset.id), None))
        _set(connection, id, archived=archived, digit=digit)


def rename(dataset: Dataset, name: str, new: str) -> None:
    new = checked_name(new, "An intent")
    with dataset.store.write() as connection:
        id = _id_of(connection, dataset, name)
        if new == name:
            return
        # It may take back one of its own former names, whose row the log may refer to.
        own_former = update(intents).filter_by(name=new, merged_intent_id=id)
        if not connection.execute(own_former.values(name=intents.c.name.concat(" #").concat(intents.c.id))).rowcount:
            _require_free(connection, dataset, new)
        _set(connection, id, name=new)
        connection.execute(insert(intents).values(dataset_id=dataset.id, name=name, merged_intent_id=id))


def merge(dataset: Dataset, name: str, into: str) -> int:
    """Every label and prediction of `name` becomes one of `into`. Gives the number of turns that changed."""
    with dataset.store.write() as connection:
        old, new = _id_of(connection, dataset, name), _id_of(connection, dataset, into)
        if old == new:
            raise InputError(f"{name!r} cannot be merged into itself.")
        require_idle(dataset.store, connection, dataset.id)
        moved = connection.execute(select(func.count()).where(turns.c.intent_id == old)).scalar_one()
        _rewrite(connection, old, new)
        _set(connection, old, merged_intent_id=new, digit=None)
        voted = select(labels.c.turn_id).join(turns).where(turns.c.dataset_id == dataset.id, labels.c.role == "blind")
        contested = voted.group_by(labels.c.turn_id).having(func.count() > 2)  # their majority may have changed
        refresh_current(connection, connection.scalars(contested).all())
    return moved


def _rewrite(connection: Connection, old: int, new: int) -> None:
    """In every table but the log, going by the columns' names, so that a table added later is covered."""
    for table in stored_tables(connection):
        for column in table.c if table.name != labels.name else ():
            if column.name.endswith("intent_id"):
                connection.execute(update(table).where(column == old).values({column: new}))
            elif column.name == "intent_ids":
                for ids, *key in connection.execute(select(column, *table.primary_key)).all():
                    if old in (ids or ()):
                        row = update(table).filter_by(**dict(zip(table.primary_key.c.keys(), key, strict=True)))
                        connection.execute(row.values({column: [new if id == old else id for id in ids]}))


def _id_of(connection: Connection, dataset: Dataset, name: str) -> int:
    ids = {name: id for id, name in names_in(connection, dataset.id).items()}
    if name not in ids:
        choices = ", ".join(sorted(ids)[:30]) + (", …" if len(ids) > 30 else "")
        raise InputError(f"The dataset {dataset.name!r} has no intent {name!r}. Its intents: {choices or 'none'}.")
    return ids[name]


def _require_free(connection: Connection, dataset: Dataset, name: str) -> None:
    if id := intent_ids_in(connection, dataset.id).get(name):
        today = names_in(connection, dataset.id)[id]
        if today == name:
            raise InputError(f"There is already an intent {name!r}. To join two intents, merge them.")
        raise InputError(f"{name!r} is a former name of {today!r}, and files that use it mean that. Choose another.")


def _checked(description: str) -> str | None:
    if len(description) > MAX_DESCRIPTION:
        raise InputError(f"A description has at most {MAX_DESCRIPTION:,} characters, not {len(description):,}.")
    return description.strip() or None


def _set(connection: Connection, id: int, **values: object) -> None:
    connection.execute(update(intents).filter_by(id=id).values(values))
