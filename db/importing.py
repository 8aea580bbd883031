"""Adds dialogues to a dataset, once each, without disturbing anyone's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import PurePath

from sqlalchemy import Connection, Table, func, select

from db.access import Role
from db.datasets import ensure_dataset, ensure_intents
from db.labels import refresh_current, stated_intent_id
from db.predictions import make_sample
from db.schema.base import now
from db.schema.data import dialogues, labels, turns
from db.store import Store
from gisnn.bulk import without_gc
from gisnn.dialogue import Dialogue, Turn, fingerprints, split_of

_TOGETHER, _MANY = 20_000, 100
_LABEL_COLUMNS = ("turn_id", "intent_id", "source", "annotator", "created_at")


@dataclass
class Imported:
    added: int = 0
    already_there: int = 0
    renamed: int = 0  # added under another id, because theirs names a different dialogue
    new_labels: int = 0  # on dialogues that were already there
    other_split: int = 0  # already there in a split other than the file's, where they stay

    def remarks(self) -> list[str]:
        sentences = {
            f"{self.renamed:,} have ids that name other dialogues, so they are stored as FILE:ID.": self.renamed,
            f"{self.new_labels:,} new labels are for dialogues already there. Corrections stand.": self.new_labels,
            f"{self.other_split:,} were already in another split, and stay there.": self.other_split,
        }
        return [sentence for sentence, count in sentences.items() if count]


@without_gc()
def import_dialogues(
    store: Store,
    dataset_name: str,
    files: Sequence[tuple[str, list[Dialogue]]],
    *,
    dry_run: bool = False,
    role: Role = "admin",
) -> Imported:
    """`files` pairs each file's name with its dialogues. All are added or none is."""
    prints = [fingerprints(found) for _, found in files]
    with store.write(role) as connection:
        importer = _Importer(store, connection, ensure_dataset(connection, dataset_name))
        for (name, found), marks in zip(files, prints, strict=True):
            importer.add_file(PurePath(name).stem, found, marks)
        if dry_run:
            connection.rollback()
        elif importer.result.added > _MANY:
            store.backend.survey(connection, dialogues, turns, labels)
    return importer.result


class _Importer:
    def __init__(self, store: Store, connection: Connection, dataset_id: int) -> None:
        self.insert = partial(store.backend.insert_rows, connection)
        self.connection, self.dataset_id, self.result = connection, dataset_id, Imported()
        self.known: dict[str | None, int] = {}
        self.names: set[str] = set()
        query = select(*dialogues.c["id", "name", "fingerprint", "named_fingerprint"])
        for id, name, first, second in connection.execute(query.filter_by(dataset_id=dataset_id)):
            self.known[first] = self.known[second] = id
            self.names.add(name)
        self.dialogue_ids, self.turn_ids = self._next_ids(dialogues), self._next_ids(turns)

    def _next_ids(self, table: Table) -> count:
        return count((self.connection.scalar(select(func.max(table.c.id))) or 0) + 1)

    def add_file(self, stem: str, found: list[Dialogue], marks: list[str]) -> None:
        named = {intent for dialogue in found for turn in dialogue.turns for intent, _, _ in _statements(turn)}
        self.intents = ensure_intents(self.connection, self.dataset_id, named)
        numbered = list(zip(count(1), found, marks))
        for start in range(0, len(numbered), _TOGETHER):
            part = numbered[start : start + _TOGETHER]
            self._relabel({self.known[mark]: dialogue for _, dialogue, mark in part if mark in self.known})
            self._add(stem, [item for item in part if item[2] not in self.known])

    def _add(self, stem: str, new: list[tuple[int, Dialogue, str]]) -> None:
        dataset_id, intents, moment = self.dataset_id, self.intents, now()
        dialogue_rows, turn_rows, label_rows = [], [], []
        for number, dialogue, mark in new:
            id, name = next(self.dialogue_ids), self._name(dialogue.id, stem, number)
            named_mark = None if name == dialogue.id else fingerprints([Dialogue(dialogue.turns, name)])[0]
            self.known[mark] = self.known[named_mark] = id
            dialogue_rows.append((id, dataset_id, name, mark, named_mark, dialogue.meta or None, None))
            split = split_of(dialogue, mark)
            for position, turn in enumerate(dialogue.turns):
                turn_id, intent = next(self.turn_ids), None
                for stated, annotator, time in _statements(turn):
                    intent = intents[stated]
                    label_rows.append((turn_id, intent, "import", annotator, time if annotator else moment))
                where = (turn_id, dataset_id, id, position)
                turn_rows.append(
                    (*where, turn.speaker, turn.text, turn.target, split, intent, intent, turn.meta or None)
                )
        self.insert(dialogues, dialogues.c.keys(), dialogue_rows)
        self.insert(turns, turns.c.keys(), turn_rows)
        self.insert(labels, _LABEL_COLUMNS, label_rows)
        self.result.added += len(new)

    def _name(self, given: str | None, stem: str, number: int) -> str:
        name = given
        if name is None or name in self.names:
            self.result.renamed += given is not None
            name = plain = f"{stem}:{given or number}"
            copies = count(2)
            while name in self.names:
                name = f"{plain}:{next(copies)}"
        self.names.add(name)
        return name

    def _relabel(self, again: dict[int, Dialogue]) -> None:
        """Logs the labels that these stored dialogues have never had. So an older file undoes nothing."""
        if not again:
            return
        query = select(
            *turns.c["id", "dialogue_id", "position", "split", "target"],
            stated_intent_id.label("intent_id"),
            labels.c.annotator,
        )
        query = query.outerjoin_from(turns, labels).where(turns.c.dialogue_id.in_(list(again)))
        stored = self.connection.execute(query).all()
        logged = {(row.id, row.intent_id, who) for row in stored for who in (row.annotator, None)}
        label_rows, now_targets = [], []
        for row in {row.id: row for row in stored}.values():
            dialogue = again[row.dialogue_id]
            turn = dialogue.turns[row.position]
            self.result.other_split += row.position == 0 and dialogue.split not in (None, row.split)
            if turn.target and not row.target:
                now_targets.append(row)
            label_rows += [
                (row.id, self.intents[intent], "import", annotator, time if annotator else now())
                for intent, annotator, time in _statements(turn)
                if (row.id, self.intents[intent], annotator) not in logged
            ]
        self.insert(labels, _LABEL_COLUMNS, label_rows)
        refresh_current(self.connection, {row[0] for row in label_rows})
        for row in now_targets:
            make_sample(self.connection, self.dataset_id, row)
        self.result.already_there += len(again)
        self.result.new_labels += len(label_rows)


def _statements(turn: Turn) -> list[tuple]:
    """(intent, annotator, time) for each log entry that a turn brings, its current label last."""
    stated: list[tuple] = [(label.intent, label.annotator, label.time) for label in turn.labels]
    if turn.intent is not None and (not stated or stated[-1][0] != turn.intent):
        stated.append((turn.intent, None, None))
    return stated
