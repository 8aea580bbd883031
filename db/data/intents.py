"""Changes a dataset's intents and topics. No change loses a label or its history.

A name that is renamed or merged away stays as a former name, so a file that still uses it means the same intent.
A command gives an intent by its name. A page gives its id, which still means it after somebody else has renamed it.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from db.data import datasets
from db.data.datasets import Dataset, checked_name, intent_ids_in, listed_choices, names_in, topics_in
from db.data.intent_uses import replace_uses, withdraw
from db.labelling.labels import refresh_current, stands
from db.schema.data import intents, labels, topics, turns
from db.workspace.jobs import require_idle
from gisnn.data.topics import default_topic
from gisnn.errors import InputError
from gisnn.messages import Message

MAX_DESCRIPTION = 2000


@dataclass(frozen=True)
class Intent:
    id: int
    name: str
    description: str
    digit: int | None
    archived: bool  # it keeps its labels, but is neither offered nor suggested for new ones
    former_names: list[str]
    topic: str
    display_names: dict[str, str]  # by language


class ChangedMeanwhile(InputError):
    """Somebody else has changed a value since the form that would replace it was drawn."""

    def __init__(self, name: str) -> None:
        why = Message(
            "Somebody else has just changed {name!r}, so nothing was saved. Save again to replace it.", name=name
        )
        super().__init__(why)


def all_intents(dataset: Dataset) -> list[Intent]:
    """Gives the intents in the order that they were added."""
    with dataset.store.read() as connection:
        return list(_intents_in(connection, dataset).values())


def add(dataset: Dataset, name: str, description: str = "") -> int:
    """Adds an intent, and gives its id."""
    name = checked_name(name, Message("An intent"))
    with dataset.store.write("annotator") as connection:
        _require_free(connection, dataset, name)
        id = datasets.ensure_intents(connection, dataset.id, [name])[name]
        _set(connection, id, description=_checked(description))
    return id


def edit(
    dataset: Dataset, which: str | int, changes: Mapping[str, Any], *, seen: Mapping[str, Any] | None = None
) -> None:
    """Makes all of the changes or none. They are given by the names of the fields of `Intent`.

    `display_names` holds only the languages to change. An empty display name is removed, and an empty topic follows
    the name again. `seen` has the values that a form showed: a change to one that is no longer so is refused.
    """
    setters: dict[str, Callable[[Connection, Dataset, Intent, Any], None]] = {
        "name": _rename,  # first, since it may move the topic
        "topic": _set_topic,
        "display_names": _set_display_names,
        "description": _describe,
        "digit": _set_digit,
    }
    with dataset.store.write() as connection:
        intent = _intent(connection, dataset, which)
        if seen and _overrides(changes, seen, vars(intent)):
            raise ChangedMeanwhile(intent.name)
        for field in sorted(changes, key=list(setters).index):
            setters[field](connection, dataset, _intent(connection, dataset, intent.id), changes[field])


def describe(dataset: Dataset, which: str | int, description: str) -> None:
    edit(dataset, which, {"description": description})


def set_digit(dataset: Dataset, which: str | int, digit: int | None) -> None:
    """Gives the intent a digit key. The intent that had that digit gets this one's."""
    edit(dataset, which, {"digit": digit})


def rename(dataset: Dataset, which: str | int, new: str) -> None:
    edit(dataset, which, {"name": new})


def name_topic(
    dataset: Dataset, topic: str, changes: Mapping[str, str], *, seen: Mapping[str, str] | None = None
) -> None:
    """Changes a topic's display names, which are given by language, in the way that `edit` changes an intent's."""
    with dataset.store.write() as connection:
        known = dict.fromkeys(topics_in(connection, dataset.id).values())
        if topic not in known:
            raise InputError(
                "The dataset {dataset!r} has no topic {topic!r}. Its topics: {known}.",
                dataset=dataset.name,
                topic=topic,
                known=listed_choices(known),
            )
        rows = connection.execute(select(topics.c.name, topics.c.display_names).filter_by(dataset_id=dataset.id))
        stored = dict(rows.all())
        if seen is not None and _overrides(changes, seen, stored.get(topic, {})):
            raise ChangedMeanwhile(topic)
        names = _changed_names({name: stored.get(name, {}) for name in known}, topic, changes)
        connection.execute(delete(topics).filter_by(dataset_id=dataset.id, name=topic))
        if names:
            connection.execute(insert(topics).values(dataset_id=dataset.id, name=topic, display_names=names))


def archive(dataset: Dataset, which: str | int, archived: bool = True) -> None:
    """Archives the intent, which frees its digit. With `archived` false it restores it, with a digit if one is free."""
    with dataset.store.write() as connection:
        id = _intent(connection, dataset, which).id
        digit = func.coalesce(intents.c.digit, next(datasets.free_digits(connection, dataset.id), None))
        _set(connection, id, archived=archived, digit=None if archived else digit)


def merge(dataset: Dataset, which: str | int, into: str | int) -> int:
    """Turns every label and prediction of one intent into one of `into`, and gives the number of turns that changed.

    `into` keeps its own topic, display names and description.
    """
    with dataset.store.write() as connection:
        old, new = _intent(connection, dataset, which), _intent(connection, dataset, into)
        if old == new:
            raise InputError("{old!r} cannot be merged into itself.", old=old.name)
        require_idle(dataset.store, connection, dataset.id)
        moved = connection.execute(select(func.count()).where(turns.c.intent_id == old.id)).scalar_one()
        replace_uses(connection, old.id, new.id)
        _set(connection, old.id, merged_intent_id=new.id, digit=None)
        voted = select(labels.c.turn_id).join(turns).where(turns.c.dataset_id == dataset.id, labels.c.basis == "blind")
        contested = voted.group_by(labels.c.turn_id).having(func.count() > 2)  # their majority may have changed
        refresh_current(connection, connection.scalars(contested).all())
    return moved


def withdraw_unused(connection: Connection, dataset_id: int, ids: Collection[int]) -> list[int]:
    """Withdraws intents as `intent_uses.withdraw` does, except that an undone label does not count as a use."""
    return withdraw(connection, dataset_id, ids, counted=stands)


def _intents_in(connection: Connection, dataset: Dataset) -> dict[int, Intent]:
    rows = connection.execute(select(intents).filter_by(dataset_id=dataset.id).order_by(intents.c.id)).all()
    found = {
        row.id: Intent(
            id=row.id,
            name=row.name,
            description=row.description or "",
            digit=row.digit,
            archived=bool(row.archived),
            former_names=[],
            topic=row.topic or default_topic(row.name),
            display_names=row.display_names or {},
        )
        for row in rows
        if not row.merged_intent_id
    }
    for row in rows:
        if row.merged_intent_id in found and not row.name.endswith(f" #{row.id}"):  # see `_rename`
            found[row.merged_intent_id].former_names.append(row.name)
    return found


def _intent(connection: Connection, dataset: Dataset, which: str | int) -> Intent:
    known = _intents_in(connection, dataset).values()
    if found := next((intent for intent in known if which in (intent.id, intent.name)), None):
        return found
    if isinstance(which, int):
        raise InputError("That intent has been merged into another or deleted meanwhile, so nothing was changed.")
    if today := next((intent.name for intent in known if which in intent.former_names), None):
        raise InputError("{which!r} is a former name of {today!r}. Use that name.", which=which, today=today)
    raise datasets.unknown_intent(dataset, which, (intent.name for intent in known))


def _overrides(changes: Mapping[str, Any], seen: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """Says whether any of the changes would replace a value that the person who makes it has not seen."""
    return any(
        _overrides(new, seen[key], stored[key])
        if isinstance(new, Mapping)
        else stored.get(key) not in (seen.get(key), new)
        for key, new in changes.items()
    )


def _rename(connection: Connection, dataset: Dataset, intent: Intent, new: str) -> None:
    new = checked_name(new, Message("An intent"))
    if new == intent.name:
        return
    # It may take a former name of its own, or a withdrawn one. The log may refer to that row, so it stays, numbered.
    unused = (intents.c.merged_intent_id == intent.id) | datasets.is_withdrawn
    taken_back = update(intents).filter_by(dataset_id=dataset.id, name=new).where(unused)
    if not connection.execute(taken_back.values(name=intents.c.name.concat(" #").concat(intents.c.id))).rowcount:
        _require_free(connection, dataset, new, intent.id)
    # A new name that names no topic, such as play for music.play, leaves the intent in a topic that it shares.
    if default_topic(new) == new and list(topics_in(connection, dataset.id).values()).count(intent.topic) > 1:
        _set(connection, intent.id, topic=intent.topic)
    _set(connection, intent.id, name=new)
    connection.execute(insert(intents).values(dataset_id=dataset.id, name=intent.name, merged_intent_id=intent.id))


def _set_topic(connection: Connection, dataset: Dataset, intent: Intent, topic: str | None) -> None:
    topic = checked_name(topic, Message("A topic")) if topic and topic.strip() else None
    _set(connection, intent.id, topic=None if topic == default_topic(intent.name) else topic)


def _set_display_names(connection: Connection, dataset: Dataset, intent: Intent, changes: Mapping[str, str]) -> None:
    known = {one.name: one.display_names for one in _intents_in(connection, dataset).values()}
    _set(connection, intent.id, display_names=_changed_names(known, intent.name, changes) or None)


def _changed_names(known: Mapping[str, dict[str, str]], name: str, changes: Mapping[str, str]) -> dict[str, str]:
    """Gives the display names of `name` after the changes. No two of the `known` may be shown alike."""
    names = known[name] | {language: title.strip() for language, title in changes.items()}
    for language in filter(names.get, changes):
        title = names[language]
        if len(title) > datasets.MAX_NAME or not title.isprintable():
            raise InputError(
                "A display name is one line of at most {most} characters, not {title!r}.",
                most=datasets.MAX_NAME,
                title=title[:40],
            )
        for other, titles in known.items():
            if other != name and title in (other, titles.get(language)):
                raise InputError(
                    "{title!r} already stands for {other!r}. Choose another display name.", title=title, other=other
                )
    return {language: title for language, title in names.items() if title}


def _describe(connection: Connection, dataset: Dataset, intent: Intent, description: str) -> None:
    _set(connection, intent.id, description=_checked(description))


def _set_digit(connection: Connection, dataset: Dataset, intent: Intent, digit: int | None) -> None:
    if digit not in (*datasets.DIGITS, None):
        raise InputError("An intent's key is a digit from 0 to 9, not {digit}.", digit=digit)
    if digit is not None:
        if intent.archived:
            raise InputError("{intent!r} is archived. Restore it before you give it a key.", intent=intent.name)
        connection.execute(update(intents).filter_by(dataset_id=dataset.id, digit=digit).values(digit=intent.digit))
    _set(connection, intent.id, digit=digit)


def _require_free(connection: Connection, dataset: Dataset, name: str, own: int | None = None) -> None:
    """Refuses a name that already means an intent. The intent `own` may take one of its display names."""
    if id := intent_ids_in(connection, dataset.id).get(name):
        today = names_in(connection, dataset.id)[id]
        if today == name:
            raise InputError("There is already an intent {name!r}. To join two intents, merge them.", name=name)
        raise InputError(
            "{name!r} is a former name of {today!r}, and files that use it mean that. Choose another.",
            name=name,
            today=today,
        )
    for other in _intents_in(connection, dataset).values():
        if other.id != own and name in other.display_names.values():
            raise InputError(
                "{name!r} is the display name of {other!r}. Choose another name.", name=name, other=other.name
            )


def _checked(description: str) -> str | None:
    if (count := len(description)) > MAX_DESCRIPTION:
        raise InputError(
            "A description has at most {most:,} characters, not {count:,}.", most=MAX_DESCRIPTION, count=count
        )
    return description.strip() or None


def _set(connection: Connection, id: int, **values: object) -> None:
    connection.execute(update(intents).filter_by(id=id).values(values))
