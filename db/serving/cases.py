"""Stores the must-pass cases. A case is a dialogue, and the intent that its last turn must get."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, exists, func, insert, select

from db.data.datasets import Dataset, intent_ids_in, is_sample, names_in, unknown_intent
from db.queries.expressions import unindexed
from db.schema.data import dialogues, turns
from db.schema.serving import cases
from gisnn.dialogue import Turn, as_dialogue
from gisnn.errors import InputError

MAX_CASES = 1000
_COMPARED = 20  # earlier turns, when a typed dialogue is looked for among the stored ones


@dataclass(frozen=True)
class Case:
    id: int
    turns: list[Turn]  # only the last is a sample, and only it has an intent
    from_test: bool  # if so, it has no bearing on which run is served
    turn_id: int | None  # of the sample that it follows, while that is there
    dialogue: str | None  # that sample's

    @property
    def intent(self) -> str:
        return self.turns[-1].intent or ""

    def says(self, said: Sequence[Turn]) -> bool:
        return _words(self.turns) == _words(said)


def all_cases(dataset: Dataset, turn_id: int | None = None) -> list[Case]:
    """Gives the cases, oldest first, or only that of one sample."""
    with dataset.store.read() as connection:
        return _cases_in(connection, dataset.id, turn_id)


def add_sample_case(dataset: Dataset, turn_id: int, intent: str | None = None) -> Case:
    """Makes a case of a sample, which must then get its label or, while it has none, `intent`."""
    with dataset.store.write() as connection:
        sample = connection.execute(select(turns).filter_by(id=turn_id, dataset_id=dataset.id).where(is_sample)).first()
        if not sample:
            raise InputError("That turn is not a sample, or is no longer there.")
        earlier = select(turns.c.text, turns.c.speaker).filter_by(dialogue_id=sample.dialogue_id)
        earlier = earlier.where(turns.c.position <= sample.position).order_by(turns.c.position)
        said = [Turn(*row) for row in connection.execute(earlier)]
        intent = names_in(connection, dataset.id).get(sample.intent_id, intent)
        if not intent:
            raise InputError("That sample has no label, so name the intent that it must get.")
        return _add(connection, dataset, said, intent, turn_id, from_test=sample.split == "test")


def add_typed_case(dataset: Dataset, said: Sequence[Turn], intent: str) -> Case:
    """Makes a case of any dialogue. One that the dataset has only in its test split counts as being from there."""
    said = as_dialogue(said).turns
    with dataset.store.read() as connection:
        from_test = _splits_with(connection, dataset.id, said) == {"test"}
    with dataset.store.write() as connection:
        return _add(connection, dataset, said, intent, None, from_test=from_test)


def remove_case(dataset: Dataset, case_id: int) -> bool:
    """Gives False if there is no such case."""
    with dataset.store.write() as connection:
        return bool(connection.execute(delete(cases).filter_by(dataset_id=dataset.id, id=case_id)).rowcount)


def _add(
    connection: Connection, dataset: Dataset, said: Sequence[Turn], intent: str, turn_id: int | None, *, from_test: bool
) -> Case:
    """The new case takes the place of one for the same sample, and of a typed one with the same words."""
    ids, there = intent_ids_in(connection, dataset.id), _cases_in(connection, dataset.id)
    if intent not in ids:
        raise unknown_intent(dataset, intent, names_in(connection, dataset.id).values())
    same = [one.id for one in there if one.says(said) and one.turn_id in (None, turn_id)]
    if len(there) - len(same) >= MAX_CASES:
        raise InputError(
            "A dataset holds up to {most:,} must-pass cases. Keep more in a file, for `gisnn check FILE`.",
            most=MAX_CASES,
        )
    connection.execute(delete(cases).where(cases.c.id.in_(same)))
    row = {"turns": _words(as_dialogue(said).turns), "intent_id": ids[intent], "turn_id": turn_id}
    connection.execute(insert(cases).values(dataset_id=dataset.id, from_test=from_test, **row))
    return _cases_in(connection, dataset.id)[-1]


def _cases_in(connection: Connection, dataset_id: int, turn_id: int | None = None) -> list[Case]:
    scope = (cases.c.dataset_id == dataset_id, *([cases.c.turn_id == turn_id] if turn_id else []))
    own = (turns.c.id == cases.c.turn_id) & (unindexed(turns.c.dataset_id) == dataset_id)
    query = select(*cases.c["id", "turns", "from_test"], func.coalesce(turns.c.intent_id, cases.c.intent_id))
    query = query.add_columns(turns.c.id, dialogues.c.name).select_from(
        cases.outerjoin(turns, own).outerjoin(dialogues)
    )
    if not (rows := connection.execute(query.where(*scope).order_by(cases.c.id)).all()):
        return []
    upto, today = turns.alias("upto"), defaultdict(list)
    words = select(cases.c.id, upto.c.speaker, upto.c.text).join_from(cases, turns, own).where(*scope)
    words = words.join(upto, (upto.c.dialogue_id == turns.c.dialogue_id) & (upto.c.position <= turns.c.position))
    for id, *turn in connection.execute(words.order_by(upto.c.position)):
        today[id].append(turn)
    names, found = names_in(connection, dataset_id), []
    for id, copied, from_test, intent_id, *sample in rows:
        *history, last = (Turn(text, speaker, target=False) for speaker, text in today.get(id, copied))
        found.append(Case(id, [*history, replace(last, intent=names[intent_id], target=True)], from_test, *sample))
    return found


def _splits_with(connection: Connection, dataset_id: int, said: Sequence[Turn]) -> set[str]:
    """Gives the splits in which a dialogue begins with these turns."""
    *history, last = enumerate(said)
    query = select(turns.c.split).distinct().filter_by(dataset_id=dataset_id, position=last[0], text=last[1].text)
    for position, turn in history[-_COMPARED:]:
        before = turns.alias()
        same = (before.c.position == position, before.c.text == turn.text)
        query = query.where(exists().where(before.c.dialogue_id == turns.c.dialogue_id, *same))
    return set(connection.scalars(query))


def _words(said: Sequence[Turn]) -> list[list[str]]:
    return [[turn.speaker, turn.text] for turn in said]
