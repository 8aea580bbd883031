"""Takes imports back."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from db.data.datasets import Dataset, names_in
from db.data.imports import Ranges, among, chosen_imports, ids_in, ranges_of, standing
from db.data.intents import withdraw_unused
from db.importing.audio import drop_unused_clips, undo_audio, unused_clips
from db.importing.outcomes import Undone
from db.importing.spans import remove_unused_slots, slots_of, undo_spans
from db.importing.stored import refresh_keys
from db.labelling.labels import refresh_current, stands, stated_intent_id
from db.labelling.spans import refresh_spans
from db.models.edits import forget, note_removal
from db.models.runs import runs_in
from db.queries.expressions import inlined, parts
from db.queries.spans import stands as spans_stand
from db.schema.base import now
from db.schema.data import dialogues, imports, labels, turns
from db.schema.labelling import actions, reservations
from db.schema.news import news
from db.schema.runs import failures, history_answers, predictions, runs
from db.schema.spans import predicted_spans, span_log
from db.workspace.jobs import require_idle
from db.workspace.migrating import back_up, backup_path
from db.workspace.store import Store
from gisnn.dialogue import ORIGINAL
from gisnn.errors import InputError
from gisnn.text.keys import Ints

_WORK = ("peoples_labels", "peoples_spans", "mends", "flags")


def undo_imports(
    dataset: Dataset, ids: Collection[int], *, dry_run: bool = False, agreed: Undone | None = None
) -> Undone:
    """Undoes imports. With `agreed`, which a dry run gave, it refuses if more of people's work would go than that."""
    with dataset.store.write() as connection:
        undone = take_back(dataset.store, connection, dataset.id, ids, agreed=agreed, dry_run=dry_run)
        undone.clips = len(unused_clips(connection))
        if dry_run:
            connection.rollback()
        else:
            drop_unused_clips(connection)
    return undone


def take_back(
    store: Store, connection: Connection, dataset_id: int, ids: Collection[int], *, agreed: Undone | None, dry_run: bool
) -> Undone:
    """Undoes the imports within a transaction. The caller rolls it back after a dry run, or drops the unused clips."""
    undone = Undone(chosen_imports(connection, dataset_id, ids))
    if not dry_run:
        require_idle(store, connection, dataset_id)
    own = imports.c.dataset_id == dataset_id
    chosen = (own, imports.c.id.in_(ids))
    going = connection.execute(select(imports).where(*chosen).order_by(imports.c.id.desc())).all()
    connection.execute(update(imports).where(*chosen).values(undone_at=now(), own_turns=[], own_labels=[]))
    connection.execute(delete(news).where(news.c.import_id.in_(select(imports.c.id).where(own, ~standing))))
    turn_ids, label_ids = (_hand_over(connection, dataset_id, going, kind) for kind in ("turns", "labels"))
    gone = ranges_of(turn_ids)
    undone.turns, undone.labels = len(turn_ids), len(label_ids)
    undone.kept_turns = sum(one.turns for one in undone.imports) - len(turn_ids)
    _count_work(connection, undone, gone)
    undone.answers = _file_answers(connection, dataset_id, gone)
    if agreed and any(getattr(undone, name) > getattr(agreed, name) for name in _WORK):
        raise InputError("Somebody has worked on these dialogues meanwhile, so nothing was changed. Look again.")
    if undone.takes_work and not dry_run:
        undone.backup = back_up(store.backend, backup_path(store.backend, "before-undoing"))
    slots = slots_of(connection, ids)
    undone.dialogues = _delete_turns(connection, dataset_id, gone)
    _undo_labels(store, connection, ranges_of(label_ids))
    undo_spans(store, connection, ids)
    undo_audio(connection, ids, [pair for row in going for pair in row.own_turns])
    for row in going:
        _restore_turns(connection, dataset_id, row)
    undone.slots = remove_unused_slots(connection, dataset_id, slots)
    names = names_in(connection, dataset_id)
    made = {id for ids in connection.scalars(select(imports.c.new_intents).where(own, ~standing)) for id in ids}
    undone.intents = sorted(names[id] for id in withdraw_unused(connection, dataset_id, made & set(names)))
    return undone


def set_heard_text(connection: Connection, dataset_id: int, turn: Any, text: str) -> None:
    """Changes the text that a turn was imported with. A person's mend of it stands."""
    if ORIGINAL in (turn.meta or {}):
        connection.execute(update(turns).filter_by(id=turn.id).values(meta=turn.meta | {ORIGINAL: text}))
    else:
        connection.execute(update(turns).filter_by(id=turn.id).values(text=text))
        forget(connection, dataset_id, turn)


def _hand_over(connection: Connection, dataset_id: int, going: Collection[Any], kind: str) -> Ints:
    """Gives each turn or label to the oldest import that holds it, and returns the ids of those that none holds."""
    own, held = imports.c[f"own_{kind}"], imports.c[f"held_{kind}"]
    left = ids_in([pair for row in going for pair in getattr(row, own.name)])
    others = select(imports.c.id, own, held).where(imports.c.dataset_id == dataset_id, standing).order_by(imports.c.id)
    for id, owned, holding in connection.execute(others).all():
        if (passing := np.isin(left, ids_in(holding))).any():
            values: dict[Any, Any] = {own: ranges_of(np.append(ids_in(owned), left[passing]))}
            if kind == "turns":
                begun = select(func.count()).where(among(turns.c.id, ranges_of(left[passing])), turns.c.position == 0)
                values[imports.c.dialogues] = imports.c.dialogues + begun.scalar_subquery()
            connection.execute(update(imports).filter_by(id=id).values(values))
            left = left[~passing]
    return left


def _count_work(connection: Connection, undone: Undone, gone: Ranges) -> None:
    given = select(func.count()).where(among(labels.c.turn_id, gone), labels.c.source == "person", stands)
    done = select(actions.c.kind, func.count()).where(among(actions.c.turn_id, gone), actions.c.stands)
    kinds = dict(connection.execute(done.group_by(actions.c.kind)).all())
    undone.peoples_labels = connection.execute(given).scalar_one()
    marked = select(func.count(span_log.c.turn_id.distinct())).filter_by(source="person").where(spans_stand)
    undone.peoples_spans = connection.execute(marked.where(among(span_log.c.turn_id, gone))).scalar_one()
    undone.mends, undone.flags = kinds.get("mend", 0), kinds.get("flag", 0)


def _file_answers(connection: Connection, dataset_id: int, gone: Ranges) -> int:
    ids = [run.id for run in runs_in(connection, dataset_id) if run.about.outside and run.about.outside.kind == "file"]
    answers = select(func.count()).where(predictions.c.run_id.in_(ids), among(predictions.c.turn_id, gone))
    return connection.execute(answers).scalar_one()


def _delete_turns(connection: Connection, dataset_id: int, gone: Ranges) -> int:
    """Deletes the turns with all that hangs on them, and returns the number of dialogues that are left empty."""
    begun = among(dialogues.c.first_turn, gone)
    touched = select(turns.c.dialogue_id).where(among(turns.c.id, gone))
    shortened = connection.scalars(select(dialogues.c.id).where(dialogues.c.id.in_(touched), ~begun)).all()
    of_runs = select(runs.c.id).filter_by(dataset_id=dataset_id)
    for table in (predictions, history_answers, predicted_spans, failures):
        connection.execute(delete(table).where(table.c.run_id.in_(of_runs), among(table.c.turn_id, gone)))
    connection.execute(delete(reservations).where(among(reservations.c.turn_id, gone)))
    on_them: ColumnElement[bool] = among(actions.c.turn_id, gone) | among(actions.c.item, gone)
    connection.execute(update(actions).where(on_them).values(stands=False, passes=False))  # they stay as receipts
    connection.execute(delete(turns).where(among(turns.c.id, gone)))
    emptied = connection.execute(delete(dialogues).where(dialogues.c.dataset_id == dataset_id, begun)).rowcount
    refresh_keys(connection, dataset_id, shortened)
    if gone:
        note_removal(connection, dataset_id)
    return emptied


def _undo_labels(store: Store, connection: Connection, entries: Ranges) -> None:
    """Undoes each entry on the turns that stay with another entry, since the log is append-only."""
    left = connection.execute(select(labels.c.turn_id, labels.c.id).where(among(labels.c.id, entries))).all()
    rows = [(turn_id, id, "import", moment) for moment in [now()] for turn_id, id in left]
    store.backend.insert_rows(connection, labels, ("turn_id", "undoes", "source", "created_at"), rows)
    stated = (labels.c.turn_id == turns.c.id, labels.c.source == "import", stands)
    still_stated = exists().where(*stated, stated_intent_id == turns.c.imported_intent_id)
    for part in parts(sorted({turn_id for turn_id, _ in left})):
        outdated = update(turns).where(turns.c.id.in_(inlined(list(part))), ~still_stated)
        connection.execute(outdated.values(imported_intent_id=None))
        refresh_current(connection, part)


def _restore_turns(connection: Connection, dataset_id: int, row: Any) -> None:
    """Takes back what one import changed in turns that were there before it, unless they have changed since."""
    unlabelled = update(turns).where(among(turns.c.id, row.promoted), turns.c.intent_id.is_(None))
    connection.execute(unlabelled.values(target=False))
    changed = set()
    for turn_id, before, after in row.revised:
        turn = connection.execute(select(turns).filter_by(id=turn_id)).first()
        if turn and (turn.meta or {}).get(ORIGINAL, turn.text) == after:
            set_heard_text(connection, dataset_id, turn, before)
            changed.add(turn.dialogue_id)
    refresh_keys(connection, dataset_id, changed)
    refresh_spans(connection, [turn_id for turn_id, _, _ in row.revised])
