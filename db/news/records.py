"""Keeps what was found about a batch, with the marks of the data that it was found in."""

from dataclasses import asdict, dataclass
from typing import Any
from zlib import crc32

from sqlalchemy import Connection, func, insert, select, update

from db.data.datasets import Dataset
from db.data.imports import standing
from db.data.lexicons import lexicon_sizes
from db.models.runs import Run
from db.news.batches import Batch
from db.queries.expressions import unindexed
from db.queries.filtering import Filter
from db.queries.scans import remembered
from db.schema.data import imports, intents, labels, turns
from db.schema.news import news
from db.schema.runs import edits

MANY_LABELS = 50
"""After this many labels a batch is compared again even though no statement rests on labels, since one now might."""


@dataclass(frozen=True)
class Figure:
    count: int  # the samples in the filter's list
    of: int
    filter: Filter

    @property
    def share(self) -> float:
        return self.count / self.of if self.of else 0.0


@dataclass(frozen=True)
class Statement:
    """A Statement is one difference between a batch and what came before."""

    measure: str  # see `analysis.news.differences.Measure`
    now: Figure
    before: Figure
    slot: str | None = None  # of a phrase that is a name
    name_list: str | None = None


@dataclass(frozen=True)
class Marks:
    """Marks say how far the data had come."""

    texts: int  # a checksum of what every statement rests on: the imports, the texts and the name lists
    answers: int  # a checksum of the run, how far it had scored and been analysed, and the merges of intents
    label: int  # the label log's last entry


@dataclass(frozen=True)
class Record:
    marks: Marks
    compared: list[str]  # the measures that could be compared fairly
    statements: list[Statement]


def marks_of(dataset: Dataset, run: Run | None, batch: Batch) -> Marks:
    """Gives today's marks. Take them before reading the data, so that a change meanwhile is noticed."""
    own = select(imports.c.id).filter_by(dataset_id=dataset.id).where(standing).order_by(imports.c.id)
    merged = select(*intents.c["id", "merged_intent_id"]).filter_by(dataset_id=dataset.id).order_by(intents.c.id)
    with dataset.store.read() as connection:
        edit = connection.scalar(select(func.max(edits.c.id)).filter_by(dataset_id=dataset.id))
        texts = [connection.scalars(own).all(), edit]
        merges = [tuple(row) for row in connection.execute(merged.where(intents.c.merged_intent_id.is_not(None)))]
        label = connection.scalar(select(func.max(labels.c.id))) or 0
    last = max(one.own_turns[-1][1] for one in batch.imports)
    scored = run and (run.id, min(run.turn_mark, last), run.intent_ids, run.about.scored_merges, run.about.files)
    answers = [merges, scored, run and run.about.analysed]
    of_texts, of_answers = (crc32(repr(part).encode()) for part in ([*texts, lexicon_sizes(dataset)], answers))
    return Marks(of_texts, of_answers, label)


@remembered
def labels_since(dataset: Dataset, mark: int) -> int:
    """Counts the dataset's log entries after that one, up to MANY_LABELS."""
    later = select(labels.c.id).join(turns, turns.c.id == unindexed(labels.c.turn_id)).where(labels.c.id > mark)
    return len(dataset.store.rows(later.where(unindexed(turns.c.dataset_id) == dataset.id).limit(MANY_LABELS)))


def stored_news(dataset: Dataset, batch: Batch) -> tuple[Record | None, bool]:
    """Gives the batch's record, which may be out of date, and whether somebody has dismissed it."""
    rows = dataset.store.rows(select(news.c.found, news.c.dismissed).filter_by(import_id=batch.id))
    found, dismissed = rows[0] if rows else (None, False)
    if found is None:
        return None, dismissed
    statements = [one | {side: _figure(**one[side]) for side in ("now", "before")} for one in found["statements"]]
    return Record(Marks(**found["marks"]), found["compared"], [Statement(**one) for one in statements]), dismissed


def save_record(dataset: Dataset, batch: Batch, record: Record) -> None:
    stored = asdict(record)
    for statement, fields in zip(record.statements, stored["statements"], strict=True):
        for side, figure in (("now", statement.now), ("before", statement.before)):
            fields[side]["filter"] = figure.filter.narrowing
    with dataset.store.write("annotator", revises=False) as connection:
        _put(connection, dataset, batch.id, found=stored)


def dismiss(dataset: Dataset, batch: Batch) -> None:
    """Takes the batch off Overview for everyone. It can still be asked for."""
    with dataset.store.write("annotator", revises=False) as connection:
        _put(connection, dataset, batch.id, dismissed=True)


def _put(connection: Connection, dataset: Dataset, import_id: int, **values: Any) -> None:
    """Changes or adds an import's row, unless the import has been undone meanwhile."""
    if not connection.scalar(select(imports.c.id).filter_by(id=import_id, dataset_id=dataset.id).where(standing)):
        return
    if not connection.execute(update(news).filter_by(import_id=import_id).values(values)).rowcount:
        connection.execute(insert(news).values({"import_id": import_id, "dismissed": False} | values))


def _figure(count: int, of: int, filter: dict[str, Any]) -> Figure:
    fields: dict[str, Any] = {name: tuple(one) if isinstance(one, list) else one for name, one in filter.items()}
    return Figure(count, of, Filter(**fields))
