"""Finds and adds datasets and their intents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from db.schema.data import datasets, intents, topics, turns
from db.workspace.store import Store
from gisnn.data.topics import default_topic
from gisnn.errors import InputError
from gisnn.messages import Message

SAMPLE = "sample"
"""This is the name of the built-in dataset. Nothing else can be imported into it."""

MAX_NAME = 200
DIGITS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 0)
"""These are the keys that give an intent, as they lie on a keyboard."""

is_sample = turns.c.target & (turns.c.speaker == "user")
is_withdrawn = intents.c.merged_intent_id.is_not_distinct_from(intents.c.id)
"""Is true of an intent that has been taken out of its dataset, and whose row only the log still refers to."""

_before = turns.alias("before")
_just_before = (_before.c.dialogue_id == turns.c.dialogue_id) & (_before.c.position == turns.c.position - 1)
previous_text = select(_before.c.text).where(_just_before).correlate(turns).scalar_subquery()
"""This is the text of the turn before, or null for a dialogue's first turn."""


@dataclass(frozen=True)
class Dataset:
    store: Store
    id: int
    name: str


def all_datasets(store: Store) -> list[Dataset]:
    """Gives the workspace's datasets, the newest first."""
    rows = store.rows(select(datasets.c.id, datasets.c.name).order_by(datasets.c.id.desc()))
    return [Dataset(store, *row) for row in rows]


def dataset_named(store: Store, name: str) -> Dataset:
    known = {dataset.name: dataset for dataset in all_datasets(store)}
    if name in known:
        return known[name]
    advice = Message("Add one with `gisnn import FILE`.")
    if known:
        advice = Message("Choose one with --dataset: {known}.", known=", ".join(known))
    title = store.backend.title
    raise InputError("The workspace {title} has no dataset {name!r}. {advice}", title=title, name=name, advice=advice)


def created_at(dataset: Dataset) -> datetime:
    with dataset.store.read() as connection:
        return connection.execute(select(datasets.c.created_at).filter_by(id=dataset.id)).scalar_one()


def ensure_dataset(connection: Connection, name: str) -> int:
    found = connection.scalar(select(datasets.c.id).where(datasets.c.name == name))
    if found is None:
        if checked_name(name, Message("A dataset")) != name:
            raise InputError("A dataset's name cannot begin or end with a space, as {name!r} does.", name=name)
        return connection.execute(insert(datasets).values(name=name).returning(datasets.c.id)).scalar_one()
    return found


def checked_name(name: str, owner: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME or not "".join(name.split()).isprintable():
        raise InputError(
            "{owner} needs a name of 1 to {most} printable characters, not {name!r}.",
            owner=owner,
            most=MAX_NAME,
            name=name[:40],
        )
    return name


def intent_names(dataset: Dataset) -> dict[int, str]:
    """Gives the intents' names by id, in the order that they were added."""
    with dataset.store.read() as connection:
        return names_in(connection, dataset.id)


def names_in(connection: Connection, dataset_id: int) -> dict[int, str]:
    query = select(intents.c.id, intents.c.name).filter_by(dataset_id=dataset_id, merged_intent_id=None)
    return dict(connection.execute(query.order_by(intents.c.id)).all())


def intent_topics(dataset: Dataset) -> dict[str, str]:
    """Gives each intent's topic by the intent's name, in the order that the intents were added."""
    with dataset.store.read() as connection:
        return topics_in(connection, dataset.id)


def topics_in(connection: Connection, dataset_id: int) -> dict[str, str]:
    query = select(intents.c.name, intents.c.topic).filter_by(dataset_id=dataset_id, merged_intent_id=None)
    return {name: topic or default_topic(name) for name, topic in connection.execute(query.order_by(intents.c.id))}


def display_names(dataset: Dataset) -> tuple[dict[str, dict[str, str]], dict[str, dict[str, str]]]:
    """Gives the display names of the intents and those of the topics, each by name and then by language."""
    of_intents = select(intents.c.name, intents.c.display_names).filter_by(dataset_id=dataset.id, merged_intent_id=None)
    of_topics = select(topics.c.name, topics.c.display_names).filter_by(dataset_id=dataset.id)
    with dataset.store.read() as connection:
        named = connection.execute(of_intents.where(intents.c.display_names.is_not(None))).all()
        return dict(named), dict(connection.execute(of_topics).all())


def intent_ids(dataset: Dataset) -> dict[str, int]:
    """Gives the intents' ids by name. A former name gives the intent that it became."""
    with dataset.store.read() as connection:
        return intent_ids_in(connection, dataset.id)


def renamed_intents(dataset: Dataset) -> dict[str, str]:
    """Gives today's name for each name that an intent has or once had."""
    names = intent_names(dataset)
    return {name: names[id] for name, id in intent_ids(dataset).items() if id in names}


def intent_ids_in(connection: Connection, dataset_id: int) -> dict[str, int]:
    query = select(intents.c.name, func.coalesce(intents.c.merged_intent_id, intents.c.id))
    return dict(connection.execute(query.where(intents.c.dataset_id == dataset_id, ~is_withdrawn)).all())


def ensure_intents(connection: Connection, dataset_id: int, names: Iterable[str]) -> dict[str, int]:
    """Adds the names that are new, each with a digit while any is free, and then answers as `intent_ids_in` does.

    It is for imports and deliberate additions only. A label must never make an intent.
    """
    known = intent_ids_in(connection, dataset_id)
    if not (new := sorted(set(names) - set(known))):
        return known
    free = free_digits(connection, dataset_id)
    digits = {name: next(free, None) for name in new}
    withdrawn = select(intents.c.name, intents.c.id).filter_by(dataset_id=dataset_id).where(is_withdrawn)
    for name, id in connection.execute(withdrawn).all():
        if name in digits:
            revived = {"merged_intent_id": None, "archived": None, "digit": digits.pop(name)}
            connection.execute(update(intents).filter_by(id=id).values(revived))
    if rows := [{"dataset_id": dataset_id, "name": name, "digit": digit} for name, digit in digits.items()]:
        connection.execute(insert(intents), rows)
    return intent_ids_in(connection, dataset_id)


def free_digits(connection: Connection, dataset_id: int) -> Iterator[int]:
    taken = set(connection.scalars(select(intents.c.digit).filter_by(dataset_id=dataset_id)))
    return (digit for digit in DIGITS if digit not in taken)


def unknown_intent(dataset: Dataset, name: str, known: Iterable[str]) -> InputError:
    return InputError(
        "The dataset {dataset!r} has no intent {name!r}. Its intents: {choices}.",
        dataset=dataset.name,
        name=name,
        choices=listed_choices(known),
    )


def listed_choices(names: Iterable[str], most: int = 30) -> str:
    """Lists the names that a message offers in place of an unknown one."""
    listed = sorted(names)
    return ", ".join(listed[:most]) + (", …" if len(listed) > most else "") or Message("none")
