"""Reads dialogues back: one for the screen, all for export, or as a corpus for a model."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
from sqlalchemy import ColumnElement, func, select

from db.data.datasets import Dataset, names_in
from db.labelling.labels import annotator_name, says, stated_intent_id
from db.queries.expressions import unindexed
from db.queries.spans import spans_in
from db.schema.data import dialogues, intents, labels, turns
from db.schema.runs import edits
from db.schema.spans import span_log
from gisnn.bulk import without_gc
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class Stored:
    """A Stored is a dialogue with the id of each of its turns."""

    dialogue: Dialogue
    turn_ids: list[int]


@dataclass(frozen=True)
class Snapshot:
    """A Snapshot is a dataset at one moment. The arrays have an item for each row of the corpus."""

    corpus: Corpus
    turn_ids: Ints  # not sorted: the turns that extended a dialogue have later ids
    intent_ids: Ints  # 0 where there is no label
    label_mark: int  # the log's last entry
    edit_mark: int  # the last change to a turn; see db.queries.freshness
    span_mark: int  # the span log's last entry


def stored_dialogues(dataset: Dataset, *where: ColumnElement[bool]) -> list[Stored]:
    """Gives the dialogues in the order that they were added. `where` are conditions on the `dialogues` table."""
    scope = (dialogues.c.dataset_id == dataset.id, *where)
    query = select(*turns.c["dialogue_id", "id", "text", "speaker", "intent_id", "target", "meta", "split"])
    query = query.select_from(turns.join(dialogues)).where(*scope).order_by(turns.c.id)
    given = select(labels.c.turn_id, stated_intent_id, annotator_name, labels.c.created_at)
    given = given.select_from(labels.join(turns).join(dialogues))
    given = given.where(*scope, says(labels), labels.c.annotator.is_not(None)).order_by(labels.c.id)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        heads = {row.id: row for row in connection.execute(select(*dialogues.c["id", "name", "meta"]).where(*scope))}
        stated = defaultdict(list)
        for turn_id, intent_id, annotator, time in connection.execute(given):
            stated[turn_id].append(Label(names[intent_id], annotator, time))
        spans = spans_in(connection, dataset.id, turns.c.dialogue_id.in_(select(dialogues.c.id).where(*scope)))
        result = []
        for dialogue_id, group in groupby(sorted(connection.execute(query), key=itemgetter(0)), itemgetter(0)):
            rows, head = list(group), heads[dialogue_id]
            said = [
                Turn(
                    text,
                    speaker,
                    names.get(intent_id),
                    target,
                    meta or {},
                    tuple(stated.get(id, ())),
                    spans=spans.get(id),
                )
                for _, id, text, speaker, intent_id, target, meta, _ in rows
            ]
            result.append(Stored(Dialogue(said, head.name, rows[0].split, head.meta or {}), [row[1] for row in rows]))
    return result


def dialogue_named(dataset: Dataset, name: str) -> Stored:
    found = stored_dialogues(dataset, dialogues.c.name == name)
    if not found:
        raise InputError("The dataset {dataset!r} has no dialogue {name!r}.", dataset=dataset.name, name=name)
    return found[0]


@without_gc()
def snapshot(dataset: Dataset, *where: ColumnElement[bool]) -> Snapshot:
    """Reads the dataset as a corpus. `where` are conditions on the `turns` table that keep dialogues whole."""
    query = (
        select(*turns.c["text", "position", "speaker", "target"], intents.c.name, *turns.c["split", "id"])
        .add_columns(func.coalesce(turns.c.intent_id, 0), turns.c.dialogue_id)
        .outerjoin(intents, intents.c.id == turns.c.intent_id)
        .where((unindexed(turns.c.dataset_id) if where else turns.c.dataset_id) == dataset.id, *where)
        .order_by(turns.c.id)
    )
    with dataset.store.read() as connection:
        rows = sorted(connection.execute(query).all(), key=itemgetter(8))  # quicker than the database's sorter
        marks = [connection.scalar(select(func.max(table.c.id))) or 0 for table in (labels, edits, span_log)]
        spans = spans_in(connection, dataset.id, query.whereclause)  # type: ignore[arg-type]
    turn_ids, intent_ids = (np.array([row[at] for row in rows], np.int64) for at in (6, 7))
    by_row = {at: spans[id] for at, id in enumerate(turn_ids.tolist()) if id in spans} if spans else {}
    return Snapshot(Corpus.from_rows((row[:6] for row in rows), by_row), turn_ids, intent_ids, *marks)
