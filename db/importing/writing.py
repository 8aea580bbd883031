"""Writes what a file adds to a dataset, or only counts it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from itertools import count
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, case, exists, func, insert, select, update

from db.data.datasets import ensure_dataset, ensure_intents, intent_ids_in
from db.data.imports import ranges_of
from db.importing.audio import Earlier, FileAudio, clips_before_replacing, drop_unused_clips, unused_clips
from db.importing.labels import Logged, Statement, restate, statements
from db.importing.outcomes import Imported, TreatAs, Undecided, Undone
from db.importing.recognising import Recognition
from db.importing.spans import FileSpans
from db.importing.stored import Keys, Stored, refresh_keys
from db.importing.undoing import set_heard_text, take_back
from db.labelling.labels import annotator_name, refresh_current, stated_intent_id
from db.labelling.spans import refresh_spans
from db.models.edits import make_sample
from db.queries.expressions import inlined, parts
from db.schema.base import now
from db.schema.data import datasets, dialogues, imports, intents, labels, turns
from db.schema.spans import annotations, span_log, spans
from db.workspace.access import Role
from db.workspace.store import Store
from gisnn.bulk import without_gc
from gisnn.data.copies import choose_splits
from gisnn.data.overlap import is_among
from gisnn.data.topics import default_topic
from gisnn.dialogue import SPLITS, Dialogue, Split, Turn
from gisnn.errors import InputError
from gisnn.formats.audio.finding import Found
from gisnn.formats.limits import DIALOGUE_TURNS

_MANY = 100
_KEY_COLUMNS = tuple(f"{key}_key" for key in Keys._fields)
_DIALOGUE_COLUMNS = ("id", "dataset_id", "name", "file_id", "split", "meta", "first_turn", *_KEY_COLUMNS)
_PLACE_COLUMNS = ("id", "dataset_id", "dialogue_id", "position", "split")
_TURN_COLUMNS = (*_PLACE_COLUMNS, "speaker", "text", "target", "intent_id", "imported_intent_id", "meta", "number")
_LABEL_COLUMNS = ("turn_id", "intent_id", "source", "annotator", "created_at")


@without_gc()
def import_dialogues(
    store: Store,
    dataset_name: str,
    files: Sequence[tuple[str, list[Dialogue]]],
    *,
    topics: Mapping[str, str] | None = None,
    clips: Found | None = None,
    treat_as: TreatAs | None = None,
    replace: Collection[int] = (),
    agreed: Undone | None = None,
    dry_run: bool = False,
) -> Imported:
    """Makes an import of each file that changes something, in order. All are made or none is.

    `files` pairs each file's name with its dialogues. The imports in `replace` are undone first, as
    `undo_imports` does with `agreed`. A doubt that `treat_as` does not settle is raised as `Undecided`, or in a dry
    run is given with the result. `topics` go to those of their intents that are new. `clips` are those of the
    files' turns; a turn that is replaced keeps the clip that it had.
    """
    keys, result = [Keys.of([one.turns for one in found]) for _, found in files], Imported()
    only_reads = dry_run and len(files) == 1 and not replace  # so that a preview holds up nobody's labels
    clips, earlier, used = clips or Found(), Earlier(), set()
    result.audio.searched, result.audio.unnamed = clips.searched, clips.unnamed
    store.require("admin")
    with store.read() if only_reads else store.write() as connection:
        known = connection.scalar(select(datasets.c.id).filter_by(name=dataset_name))
        dataset_id = (known or 0) if only_reads else ensure_dataset(connection, dataset_name)
        if replace:
            earlier = clips_before_replacing(connection, dataset_id, replace)
            result.undone = take_back(store, connection, dataset_id, replace, agreed=agreed, dry_run=dry_run)
        made = now()  # The files of one go share it; see db.news.batches.
        for number, ((name, found), own) in enumerate(zip(files, keys, strict=True), 1):
            audio = FileAudio(connection, result.audio, found, clips, earlier, writes=not dry_run)
            writer = _Writer(store, connection, dataset_id, result, audio, writes=not dry_run or number < len(files))
            writer.import_file(PurePath(name), found, own, treat_as, made)
            if result.doubt:
                break
            used |= audio.count()
        if result.undone:
            result.undone.clips = len(unused_clips(connection) - used)
        if dry_run:
            connection.rollback()
        elif result.doubt:
            raise Undecided(result.doubt)
        else:
            _set_topics(connection, dataset_id, topics or {}, result.new_intents)
            if replace:
                drop_unused_clips(connection)
            if result.added + result.extended > _MANY:
                store.backend.survey(connection, dialogues, turns, labels, span_log, annotations, spans)
    return result


def _set_topics(connection: Connection, dataset_id: int, topics: Mapping[str, str], new: Sequence[str]) -> None:
    for name in new:
        if name in topics and topics[name] != default_topic(name):
            connection.execute(update(intents).filter_by(dataset_id=dataset_id, name=name).values(topic=topics[name]))


def add_typed(store: Store, dataset_name: str, dialogue: Dialogue, *, role: Role) -> None:
    """Adds one dialogue unless its id is taken. It is no file's, so no import owns it."""
    with store.write(role) as connection:
        dataset_id = ensure_dataset(connection, dataset_name)
        taken = exists().where(dialogues.c.dataset_id == dataset_id, dialogues.c.name == dialogue.id)
        if not connection.scalar(select(taken)):
            result = Imported()
            audio = FileAudio(connection, result.audio, [], Found(), {}, writes=False)
            writer = _Writer(store, connection, dataset_id, result, audio, writes=True)
            writer.use_intents([dialogue])
            writer.add("", [(1, dialogue)], Keys.of([dialogue.turns]), [dialogue.split or "train"], set())


class _Writer:
    """Handles one file. Unless it `writes`, it only counts what it would do."""

    def __init__(
        self, store: Store, connection: Connection, dataset_id: int, result: Imported, audio: FileAudio, *, writes: bool
    ) -> None:
        self.store, self.connection, self.dataset_id = store, connection, dataset_id
        self.result, self.writes, self.moment = result, writes, now()
        self.first_turn = max(self._highest(turns.c.id), self._highest(imports.c.last_turn)) + 1
        self.next_turn, self.last_label = self.first_turn, self._highest(labels.c.id)
        self.turn_rows: list[tuple] = []
        self.label_rows: list[tuple] = []
        self.held_turns: list[int] = []
        self.held_labels: list[int] = []
        self.promoted: list[int] = []
        self.revised: list[list] = []
        self.spans, self.audio = FileSpans(connection, dataset_id, result), audio

    def import_file(
        self, path: PurePath, found: list[Dialogue], keys: Keys, treat_as: TreatAs | None, made: datetime
    ) -> None:
        ids = "\0".join([one.id or "" for one in found]).encode()
        digest = blake2b(ids + keys.content.tobytes() + keys.start.tobytes(), digest_size=8).digest()
        record: dict[str, Any] = {"dataset_id": self.dataset_id, "digest": int.from_bytes(digest, signed=True)}
        stored = Stored(self.connection, self.dataset_id, {one.id for one in found if one.id})
        same = set(self.connection.scalars(select(imports.c.id).filter_by(**record)))
        again = [one for one in stored.imports if one.id in same]
        known = Recognition(path.name, found, keys, stored, treat_as, again)
        self.result.doubt, self.writes = known.doubt, self.writes and not known.doubt
        self.result.by_order += known.by_order
        new_intents = self.use_intents(found)
        for part in parts(list(known.matches)):
            self._update(known, part)
        new = [at for at in range(len(found)) if at not in known.matches and at not in known.doubtful]
        self._add_new(path.stem, found, Keys(*(column[new] for column in keys)), new, stored)
        own_turns = [[self.first_turn, self.next_turn - 1]] * (self.next_turn > self.first_turn)
        own_labels = self._own_labels() if self.writes else []
        new_slots = self.spans.new_slots(() if self.writes else [found[at] for at in new])
        self.result.new_slots += new_slots
        changes = (own_turns, own_labels, self.promoted, self.revised, self.spans.changed, self.audio.changed)
        if self.writes and any(changes):
            replaced = self.result.undone.imports if self.result.undone else []
            record |= {"file": path.name, "created_at": made, "dialogues": len(new), "last_turn": self.next_turn - 1}
            record |= {"own_turns": own_turns, "own_labels": own_labels, "revised": self.revised}
            record |= {name: ranges_of(getattr(self, name)) for name in ("held_turns", "held_labels", "promoted")}
            record |= {"new_intents": new_intents, "replaces_since": min((one.time for one in replaced), default=None)}
            import_id = self.connection.execute(insert(imports).returning(imports.c.id), record).scalar_one()
            self.spans.write(self.store, import_id, self.moment, new_slots)
            self.audio.write(self.store, import_id)
            refresh_spans(self.connection, [turn_id for turn_id, _, _ in self.revised])

    def use_intents(self, found: Sequence[Dialogue]) -> list[int]:
        """Gives the ids of the intents that the file adds."""
        named = {turn.intent for one in found for turn in one.turns}
        named.update(label.intent for one in found for turn in one.turns for label in turn.labels)
        self.intents = intent_ids_in(self.connection, self.dataset_id)
        new = sorted(name for name in named if name is not None and name not in self.intents)
        self.result.new_intents += new
        if self.writes:
            self.intents = ensure_intents(self.connection, self.dataset_id, new)
        else:
            self.intents |= {name: -number for number, name in enumerate(new, 1)}
        return [self.intents[name] for name in new]

    def _add_new(self, stem: str, found: list[Dialogue], keys: Keys, places: list[int], stored: Stored) -> None:
        new = [found[at] for at in places]
        taken = {one.id for one in new if one.id and one.id in stored.named}
        self.result.added += len(new)
        self.result.copies += int(is_among(keys.content, stored.keys.content).sum())
        self.result.renamed += sum(one.id in taken for one in new) if taken else 0
        if self.writes and new:
            related = is_among(stored.keys.opening, keys.opening)
            columns = (column[related].tolist() for column in (*stored.keys[:2], stored.splits))
            earlier = [(content, opening, SPLITS[split]) for content, opening, split in zip(*columns, strict=True)]
            splits = choose_splits(new, list(zip(keys.content.tolist(), keys.opening.tolist(), strict=True)), earlier)
            if taken or not all(one.id for one in new):
                made = select(dialogues.c.name).where(dialogues.c.name.startswith(f"{stem}:", autoescape=True))
                taken.update(self.connection.scalars(made.filter_by(dataset_id=self.dataset_id)))
            self.add(stem, [(at + 1, found[at]) for at in places], keys, splits, taken)

    def add(self, stem: str, new: list[tuple[int, Dialogue]], keys: Keys, splits: list[Split], taken: set[str]) -> None:
        """Stores new dialogues. `new` has each one's number in its file, by which it is named if it has no id."""
        ids = count(self._highest(dialogues.c.id) + 1)
        for part in parts(list(zip(new, splits, *(column.tolist() for column in keys), strict=True))):
            rows = []
            for (number, dialogue), split, *own in part:
                id, name = next(ids), _free_name(dialogue.id, stem, number, taken)
                file_id = None if name == dialogue.id else dialogue.id
                rows.append((id, self.dataset_id, name, file_id, split, dialogue.meta or None, self.next_turn, *own))
                self._append(id, split, dialogue.turns, 0)
            self._insert(dialogues, _DIALOGUE_COLUMNS, rows)
            self._flush()

    def _append(self, dialogue_id: int, split: Split, said: Sequence[Turn], start: int) -> None:
        for position, turn in enumerate(said, start):
            id, intent = self.next_turn, None
            if turn.labels:
                intent = self._log(id, statements(turn, self.intents))
            elif turn.intent is not None:  # as nearly all are, and quicker
                self.label_rows.append((id, intent := self.intents[turn.intent], "import", None, self.moment))
            where = (id, self.dataset_id, dialogue_id, position, split)
            what = (turn.speaker, turn.text, turn.target, intent, intent, turn.meta or None, turn.number)
            self.turn_rows.append(where + what)
            if turn.spans is not None:
                self.spans.of_new_turns[id] = turn
            if self.audio.turns:
                self.audio.of_new_turns[id] = turn
            self.next_turn += 1

    def _log(self, turn_id: int, stated: Sequence[Statement]) -> int:
        for intent_id, annotator, time in stated:
            moment: datetime | None = time if annotator else self.moment
            self.label_rows.append((turn_id, intent_id, "import", annotator, moment))
        return stated[-1][0]

    def _update(self, known: Recognition, places: Sequence[int]) -> None:
        """Brings stored dialogues up to date with the file's."""
        ids = known.stored.ids[[known.matches[at].stored for at in places]].tolist()
        stored, logs = self._turns_and_logs(ids)
        self._compare_spans(known, places, [stored[id] for id in ids])
        if self.audio.turns:
            self._compare_audio(known, places, [stored[id] for id in ids])
        changed: list[int] = []
        relabelled: list[int] = []
        result = self.result
        for at, dialogue_id in zip(places, ids, strict=True):
            dialogue, match, rows = known.found[at], known.matches[at], stored[dialogue_id]
            split, before = SPLITS[known.stored.splits[match.stored]], (len(relabelled), len(self.revised))
            result.other_split += dialogue.split not in (None, split)
            self.held_turns += [row[0] for row in rows[: match.offset + len(dialogue.turns)]]
            for turn, (id, target, current) in zip(dialogue.turns, rows[match.offset :], strict=False):
                if self._relabel(turn, id, logs[id], current) or id in self.spans.changed:
                    relabelled.append(id)
                if turn.target and not target:
                    self.promoted.append(id)
                    self._change(make_sample, id)
            if at in known.revised:
                self._revise(dialogue.turns, known.stored.turns(match.stored), [row[0] for row in rows])
                changed.append(dialogue_id)
            if further := dialogue.turns[len(rows) - match.offset :]:
                if len(rows) + len(further) > DIALOGUE_TURNS:
                    which = {"file": known.file, "id": dialogue.id, "limit": DIALOGUE_TURNS}
                    raise InputError("{file}: {id!r} would pass the limit of {limit:,} turns.", **which)
                self._append(dialogue_id, split, further, len(rows))
                changed.append(dialogue_id)
                result.extended += 1
            elif before == (len(relabelled), len(self.revised)):
                result.unchanged += 1
            else:
                result.relabelled += 1
        self._flush()
        if self.writes:
            refresh_current(self.connection, relabelled)
            refresh_keys(self.connection, self.dataset_id, set(changed))

    def _compare_spans(self, known: Recognition, places: Sequence[int], stored: list[list[tuple]]) -> None:
        given: dict[int, Turn] = {}
        revised: set[int] = set()
        for at, rows in zip(places, stored, strict=True):
            for position, turn in enumerate(known.found[at].turns, known.matches[at].offset):
                if turn.spans is not None and position < len(rows):
                    given[rows[position][0]] = turn
            if at in known.revised:
                revised.update(row[0] for row in rows)
        self.spans.compare(given, revised)

    def _compare_audio(self, known: Recognition, places: Sequence[int], stored: list[list[tuple]]) -> None:
        given: dict[int, Turn] = {}
        for at, rows in zip(places, stored, strict=True):
            ids = (row[0] for row in rows[known.matches[at].offset :])
            given.update(zip(ids, known.found[at].turns, strict=False))
        self.audio.compare(given)

    def _turns_and_logs(self, dialogue_ids: list[int]) -> tuple[dict[int, list[tuple]], dict[int, list[tuple]]]:
        """Gives (id, target, current label) of each dialogue's turns, and each turn's log."""
        name = case((labels.c.source == "person", annotator_name))
        entry = (labels.c.id, stated_intent_id, *labels.c["annotator", "source", "undoes"], name)
        query = select(*turns.c["dialogue_id", "id", "target", "intent_id"], *entry).outerjoin_from(turns, labels)
        query = query.where(turns.c.dialogue_id.in_(inlined(dialogue_ids)))
        stored: dict[int, list[tuple]] = defaultdict(list)
        logs: dict[int, list[tuple]] = {}
        for row in self.connection.execute(query.order_by(*turns.c["dialogue_id", "position"])).all():
            if (log := logs.get(row[1])) is None:
                log = logs[row[1]] = []
                stored[row[0]].append(row[1:4])
            if row[4]:
                log.append(row[4:])
        return stored, logs

    def _relabel(self, turn: Turn, turn_id: int, log: list[tuple], current: int | None) -> bool:
        """Says whether the file has a label for the turn that is to be logged."""
        if not turn.labels:  # the usual cases, which need no more thought
            if turn.intent is None:
                return False
            if len(log) == 1 and log[0][1:4] == (self.intents[turn.intent], None, "import"):
                self.held_labels.append(log[0][0])
                return False
        new, held, by_person = restate(turn, self.intents, [Logged(*entry) for entry in sorted(log)], current)
        self.held_labels += held
        if new and self._log(turn_id, new) != current and current is not None:
            self.result.overruled_labels += by_person
            self.result.replaced_labels += not by_person
        return bool(new)

    def _revise(self, said: Sequence[Turn], stored: Sequence[Turn], ids: Sequence[int]) -> None:
        for new, old, id in zip(said, stored, ids, strict=False):
            if new.heard not in (old.heard, old.text):
                self.revised.append([id, old.heard, new.heard])
                self.result.revised_texts += 1
                self._change(set_heard_text, id, new.heard)

    def _change(self, change: Any, turn_id: int, *values: str) -> None:
        if self.writes:
            turn = self.connection.execute(select(turns).filter_by(id=turn_id)).one()
            change(self.connection, self.dataset_id, turn, *values)

    def _flush(self) -> None:
        self._insert(turns, _TURN_COLUMNS, self.turn_rows)
        self._insert(labels, _LABEL_COLUMNS, self.label_rows)
        self.turn_rows, self.label_rows = [], []

    def _insert(self, table: Table, columns: Sequence[str], rows: list[tuple]) -> None:
        if self.writes:
            self.store.backend.insert_rows(self.connection, table, columns, rows)

    def _own_labels(self) -> list[list[int]]:
        """Gives this import's log entries. Writers take turns, so those are all after the last one that it found."""
        own = labels.c.id > self.last_label
        ends = [select(end(labels.c.id)).where(own).scalar_subquery() for end in (func.min, func.max)]
        first, last = self.connection.execute(select(*ends)).one()
        return [[first, last]] if first else []

    def _highest(self, column: ColumnElement[int]) -> int:
        return self.connection.scalar(select(func.max(column))) or 0


def _free_name(given: str | None, stem: str, number: int, taken: set[str]) -> str:
    name = given
    if name is None or name in taken:
        name = plain = f"{stem}:{given or number}"
        copies = count(2)
        while name in taken:
            name = f"{plain}:{next(copies)}"
    taken.add(name)
    return name
