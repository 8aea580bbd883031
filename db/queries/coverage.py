"""Finds the samples that an outside model's answers are for, and counts what they cover."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Select, case, func, null, select

from db.data.datasets import Dataset, is_sample
from db.models.about import FileRead, record_from
from db.models.runs import Run, chosen_run
from db.queries.scans import grouped, remembered
from db.schema.data import dialogues, intents, turns
from db.schema.runs import edits, predictions
from gisnn.bulk import without_gc
from gisnn.dialogue import ORIGINAL, SPLITS, Split

_p = predictions.c


@dataclass(frozen=True)
class Share:
    answered: int = 0
    samples: int = 0

    @property
    def missing(self) -> int:
        return self.samples - self.answered


@dataclass(frozen=True)
class OutputName:
    """An OutputName is one of an outside model's own names for an intent."""

    name: str
    intent: str  # that it means today
    answers: int
    unknown: bool  # whether it is none of the dataset's intents, so that every answer with it is wrong
    labels: dict[str, int]  # of the samples outside the test split that got this answer


@dataclass(frozen=True)
class Coverage:
    """A Coverage says which samples a run has an answer for, today."""

    all: Share
    labelled: dict[Split, Share]
    names: list[OutputName]  # of an outside model, the most given first
    files: list[FileRead]  # that gave it its answers
    changed: int  # turns edited since its first file, whose samples keep the answer to the earlier text

    @property
    def unknown(self) -> list[OutputName]:
        return [name for name in self.names if name.unknown and name.answers]

    @property
    def unmatched(self) -> int:
        return sum(count for file in self.files for count in file.unmatched.values())


class StoredTurns(NamedTuple):
    dialogues: list[Any]  # (id, name, the file's id where that is not the name)
    turns: list[Any]  # (dialogue id, position, number in its file, id, whether it is a sample, text)
    heard: dict[int, str]  # the texts of mended turns as they were imported, by turn id
    edit_mark: int


@remembered
def coverage_of(dataset: Dataset, run: Run) -> Coverage:
    run = chosen_run(dataset, run.id)  # as it is now, since the answer is remembered for all who ask
    split = case({name: at for at, name in enumerate(SPLITS)}, value=turns.c.split)
    rows = grouped(dataset, run, [split, turns.c.intent_id, _p.output, _p.turn_id.is_not(None)])

    def share(rows: list[tuple]) -> Share:
        return Share(sum(size for *_, answered, size in rows if answered), sum(size for *_, size in rows))

    labelled = {name: share([row for row in rows if row[0] == at and row[1]]) for at, name in enumerate(SPLITS)}
    files = [record_from(FileRead, file) for file in run.about.files]
    changed = 0
    if files and run.about.outside:  # a log's answer is always to the text as it was heard
        changed = _edited_since(dataset, run, files[0].edit_mark if run.about.outside.kind == "file" else 0)
    return Coverage(share(rows), labelled, _names(dataset, run, rows), files, changed)


def answered(dataset: Dataset, run: Run, *where: Any) -> list[int]:
    """Gives the ids of the samples that have an answer, among the turns that meet the conditions."""
    query = (
        select(_p.turn_id).join_from(turns, predictions, _p.turn_id == turns.c.id).where(_p.run_id == run.id, *where)
    )
    return [id for (id,) in dataset.store.rows(query)]


def doubtful_dialogues(dataset: Dataset, run: Run, count: int) -> list[int]:
    """Gives the dialogues of the first so many of the run's answers, in the order of `own_answers`."""
    return [id for (id,) in dataset.store.rows(_by_doubt(run, turns.c.dialogue_id).limit(count))]


def own_answers(dataset: Dataset, run: Run, *where: Any) -> list[Any]:
    """Gives (turn id, `output`, confidence) of an outside run's answers: the wrong ones first, then the least sure."""
    return list(dataset.store.rows(_by_doubt(run, *predictions.c["turn_id", "output", "confidence"]).where(*where)))


def first_text(dataset: Dataset) -> str:
    """Gives the text of one of the dataset's samples, or a greeting if it has none."""
    query = select(turns.c.text).where(turns.c.dataset_id == dataset.id, is_sample).order_by(turns.c.id).limit(1)
    return dataset.store.scalar(query) or "hello"


@without_gc()
def stored_turns(dataset: Dataset, *, texts: bool) -> StoredTurns:
    """Reads what it takes to find the sample that a row of a file names."""
    said = select(*turns.c["dialogue_id", "position", "number", "id"], is_sample, turns.c.text if texts else null())
    named = select(*dialogues.c["id", "name", "file_id"]).filter_by(dataset_id=dataset.id)
    mended = select(turns.c.id, turns.c.meta).where(turns.c.id.in_(select(edits.c.turn_id)))
    with dataset.store.read() as connection:
        metas = connection.execute(mended.where(turns.c.dataset_id == dataset.id)).all()
        return StoredTurns(
            list(connection.execute(named).all()),
            list(connection.execute(said.where(turns.c.dataset_id == dataset.id).order_by(turns.c.id)).all()),
            {id: str(meta[ORIGINAL]) for id, meta in metas if meta and ORIGINAL in meta},
            connection.scalar(select(func.max(edits.c.id))) or 0,
        )


@without_gc()
def sample_metadata(dataset: Dataset, without: Run | None = None, after: int = 0) -> tuple[list[Any], int]:
    """Gives (turn id, metadata) of the later samples that have any and no answer from that run; and the last edit."""
    query = select(turns.c.id, turns.c.meta).where(turns.c.dataset_id == dataset.id, turns.c.id > after, is_sample)
    if without:
        query = query.where(turns.c.id.not_in(select(_p.turn_id).filter_by(run_id=without.id)))
    with dataset.store.read() as connection:
        rows = connection.execute(query.where(turns.c.meta.is_not(None)).order_by(turns.c.id)).all()
        return list(rows), connection.scalar(select(func.max(edits.c.id))) or 0


def _by_doubt(run: Run, *columns: Any) -> Select:
    query = select(*columns).join_from(turns, predictions, _p.turn_id == turns.c.id).where(_p.run_id == run.id)
    return query.order_by(case((turns.c.intent_id != _p.intent_id, 0), else_=1), _p.confidence, _p.turn_id)


def _names(dataset: Dataset, run: Run, rows: list[tuple]) -> list[OutputName]:
    known = dataset.store.rows(select(*intents.c["id", "name", "archived"]).filter_by(dataset_id=dataset.id))
    names, in_use = {id: name for id, name, _ in known}, {label for _, label, *_ in rows}
    unknown = {id for id, _, archived in known if archived and id in run.brought_intents and id not in in_use}
    answers, labels = [0] * len(run.about.outputs), [dict[str, int]() for _ in run.about.outputs]
    for split, label, output, _, size in rows:
        if output and output <= len(answers):
            answers[output - 1] += size
            if label and SPLITS[split] != "test":
                labels[output - 1][names[label]] = labels[output - 1].get(names[label], 0) + size
    each = zip(run.about.outputs, run.intent_ids, answers, labels, strict=False)
    found = [OutputName(name, names[id], size, id in unknown, seen) for name, id, size, seen in each]
    return sorted(found, key=lambda one: -one.answers)


def _edited_since(dataset: Dataset, run: Run, mark: int) -> int:
    edited = select(edits.c.turn_id).where(edits.c.dataset_id == dataset.id, edits.c.id > mark)
    query = select(turns.c.text, turns.c.meta).join(predictions, _p.turn_id == turns.c.id)
    rows = dataset.store.rows(query.where(_p.run_id == run.id, turns.c.id.in_(edited)))
    return sum(text != (meta or {}).get(ORIGINAL, text) for text, meta in rows)
