"""Reads what a file is compared with, and keeps the keys of stored dialogues right."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, case, func, select, update

from db.data.datasets import names_in
from db.data.imports import Import, among, imports_in, owners_of
from db.queries.expressions import inlined, parts
from db.queries.scans import listed, numbers
from db.schema.data import dialogues, intents, turns
from gisnn.data.copies import content_key, opening_key
from gisnn.dialogue import SPLITS, Turn
from gisnn.formats.times import time_key
from gisnn.text.keys import Ints


class Keys(NamedTuple):
    """Keys hold what dialogues are recognised by, with an item for each. See gisnn.data.copies and `time_key`."""

    content: Ints
    opening: Ints
    start: Ints

    @property
    def minute(self) -> Ints:
        """Gives `start` without its seconds, which a spreadsheet may have dropped."""
        return np.where(self.start > 0, self.start // 60, self.start)

    @classmethod
    def of(cls, said: Sequence[Sequence[Turn]]) -> "Keys":
        content = [content_key(own) for own in said]
        opening = [
            key if len(own) == 1 and own[0].speaker == "user" else opening_key(own)
            for key, own in zip(content, said, strict=True)
        ]
        start = [time_key(own[0].meta.get("time")) for own in said]
        return cls(*(np.array(column, np.int64) for column in (content, opening, start)))


@dataclass
class Stored:
    """Stored holds a dataset's dialogues in the order they were added. Each is named by its place in that order."""

    connection: Connection
    dataset_id: int
    file_ids: Collection[str]  # the ids of the file that is being imported

    def __post_init__(self) -> None:
        split = case({name: at for at, name in enumerate(SPLITS)}, value=dialogues.c.split)
        wanted = [*dialogues.c["id", "first_turn", "content_key", "opening_key", "start_key"], split]
        row = self.connection.execute(select(*map(listed, wanted)).filter_by(dataset_id=self.dataset_id)).one()
        columns = [numbers(text) for text in row]
        order = np.argsort(columns[0])
        self.ids, self._first_turns, *keys, self.splits = (column[order] for column in columns)
        self.keys = Keys(*keys)
        self._turns: dict[int, list[Turn]] = {}

    @cached_property
    def imports(self) -> list[Import]:
        return imports_in(self.connection, self.dataset_id)

    @cached_property
    def owners(self) -> Ints:
        """Gives the id of the import that owns each dialogue's first turn, or 0."""
        return self.owners_of(self._first_turns)

    def owners_of(self, turn_ids: Ints) -> Ints:
        return owners_of(self.imports, turn_ids)

    @cached_property
    def named(self) -> dict[str, list[int]]:
        """Gives the dialogues that have each of `file_ids`, or had it in their own file."""
        found = defaultdict(list)
        for column in dialogues.c["name", "file_id"] if len(self.ids) else ():
            query = select(column, dialogues.c.id).filter_by(dataset_id=self.dataset_id)
            for part in parts(list(self.file_ids)):
                rows = self.connection.execute(query.where(column.in_(part), column.is_not(None))).all()
                places = np.searchsorted(self.ids, [id for _, id in rows]).tolist()
                for (name, _), at in zip(rows, places, strict=True):
                    found[name].append(at)
        return dict(found)

    def ends_of(self, imports: Sequence[Import]) -> dict[int, int]:
        """Gives, for each dialogue that these imports added turns to, its length after them."""
        own = among(turns.c.id, [pair for one in imports for pair in one.own_turns])
        query = select(turns.c.dialogue_id, func.max(turns.c.position)).where(own).group_by(turns.c.dialogue_id)
        return {int(np.searchsorted(self.ids, id)): last + 1 for id, last in self.connection.execute(query)}

    def imported_labels(self, at: int) -> list[str | None]:
        query = select(intents.c.name).outerjoin_from(turns, intents, intents.c.id == turns.c.imported_intent_id)
        own = query.where(turns.c.dialogue_id == int(self.ids[at])).order_by(turns.c.position)
        return list(self.connection.scalars(own))

    def load(self, places: Collection[int]) -> None:
        """Reads these dialogues' turns together, for `turns`."""
        lacking = {int(self.ids[at]): at for at in places if at not in self._turns}
        self._turns |= {lacking[id]: own for id, own in read_turns(self.connection, self.dataset_id, lacking).items()}

    def turns(self, at: int) -> list[Turn]:
        return self._turns[at]


def read_turns(connection: Connection, dataset_id: int, dialogue_ids: Collection[int]) -> dict[int, list[Turn]]:
    found, names = defaultdict(list), names_in(connection, dataset_id) if dialogue_ids else {}
    query = select(*turns.c["dialogue_id", "text", "speaker", "intent_id", "target", "meta", "number"])
    for part in parts(sorted(dialogue_ids)):
        own = query.where(turns.c.dialogue_id.in_(inlined(list(part)))).order_by(*turns.c["dialogue_id", "position"])
        for id, text, speaker, intent_id, target, meta, number in connection.execute(own):
            found[id].append(Turn(text, speaker, names.get(intent_id), target, meta or {}, (), number))
    return dict(found)


def refresh_keys(connection: Connection, dataset_id: int, dialogue_ids: Collection[int]) -> None:
    """Updates the keys of dialogues that have gained or lost turns, or whose texts an import has changed."""
    if said := read_turns(connection, dataset_id, dialogue_ids):
        keys, own = Keys.of(list(said.values())), turns.c.dialogue_id == dialogues.c.id
        has_gap = select(func.max(turns.c.id) - func.min(turns.c.id) >= func.count()).where(own).scalar_subquery()
        change = update(dialogues).where(dialogues.c.id == bindparam("dialogue")).values(extended=case((has_gap, True)))
        rows = zip(said, keys.content.tolist(), keys.opening.tolist(), strict=True)
        connection.execute(change, [{"dialogue": id, "content_key": one, "opening_key": two} for id, one, two in rows])
