"""Makes a run of a file of predictions, or of the answers that a log brought with it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from db.data.datasets import Dataset, all_datasets, checked_name
from db.models import outside
from db.models.about import FileRead
from db.models.runs import Run, all_runs, chosen_run
from db.queries.coverage import sample_metadata, stored_turns
from db.queries.scans import span
from db.workspace.store import Store
from gisnn.bulk import without_gc
from gisnn.errors import InputError
from gisnn.formats import NO_COLUMN, Reading, ReadOptions
from gisnn.formats.reading import worded
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal, listed
from gisnn.messages import Message, lines, sentences
from gisnn.outside.files import Predicted, answer_columns, answer_in
from gisnn.outside.origin import MAX_NAMES, Origin
from gisnn.recipes import RECIPES
from workflows.outside.matching import NUMBERINGS, Numbering, match, unmatched_sentences


@dataclass(frozen=True)
class Answers:
    """Answers have been read and matched to samples, and are not yet stored."""

    origin: Origin
    rows: list[tuple[int, str, float | None]]  # turn id, the model's name for the intent, and confidence
    file: FileRead
    notes: list[str]


@dataclass(frozen=True)
class Added:
    """An Added says what some answers did to their run."""

    run: Run
    is_new: bool
    answers: int
    replaced: int  # answers that the run had for the same samples
    notes: list[str]

    def summary(self) -> str:
        run = {"run": self.run.id, "name": self.run.model, "count": self.answers}
        if self.is_new:
            return Message("Run {run}, {name}, is added. Answers: {count:,}.", **run)
        more = Message("Answers added to run {run}, {name}: {count:,}.", **run)
        again = Message("Of those, {count:,} replace earlier ones.", count=self.replaced)
        return sentences([more, again]) if self.replaced else more


def run_name(name: str) -> str:
    """Gives the name to store. One of our recipes' names is marked, so that the run is never taken for ours."""
    name = " ".join(checked_name(name, Message("A model")).split())
    return f"{name} (outside)" if name in RECIPES else name


def file_runs(dataset: Dataset) -> list[Run]:
    """Gives the runs to which a file can add answers, the newest first."""
    return [run for run in all_runs(dataset) if run.about.outside and not run.about.outside.callable]


@without_gc()
def from_file(
    dataset: Dataset, found: Predicted, *, numbering: Numbering | None = None, skip_bad: bool = False
) -> Answers:
    """Matches the file's rows to samples. It raises if none matches, or if a row is bad and is not to be skipped."""
    reading = found.reading
    if not (skip_bad and found.names):
        try:
            reading.require_clean()
        except InputError as error:
            advice = [worded("Nothing was added. {--skip-bad} takes the good rows.")] if found.names else []
            if reading.mapping["confidence_column"] and "confidence" in reading.problems[0].cause:
                advice.append(worded("{--confidence-column none} reads the answers without their confidences."))
            raise InputError(lines([error.message, *advice])) from None
    stored = stored_turns(dataset, texts=any(found.texts))
    matched, title = match(found, stored, numbering), PurePath(reading.name).name
    title = title.encode(errors="backslashreplace").decode()
    unmatched = matched.unmatched | ({"bad": len(reading.problems)} if reading.problems else {})
    file = FileRead(title, len(found.names), len(matched.rows), unmatched, matched.examples, stored.edit_mark)
    if not matched.rows:
        none = Message("No row of {file} is for a sample of {dataset!r}.", file=title, dataset=dataset.name)
        own = Message("Its dialogues have ids such as {ids}.", ids=listed(one[1] for one in stored.dialogues[:3]))
        raise InputError(sentences([none, *unmatched_sentences(file), *[own] * ("dialogue" in unmatched)]))
    notes = list(reading.notes)
    if matched.numbering != "position" and not numbering:
        notes.append(Message("The file's turns are taken to count {how}.", how=NUMBERINGS[matched.numbering]))
    if not answer_columns([found.column])["predicted"]:
        notes.append(Message("The answers are from the column {column!r}.", column=found.column))
    rows = [(id, found.names[row], found.confidences[row]) for id, row in matched.rows.items()]
    return Answers(Origin("file", title), rows, file, notes)


@without_gc()
def from_log(
    dataset: Dataset,
    column: str | None = None,
    confidence: str | None = None,
    *,
    without: Run | None = None,
    after: int = 0,
) -> Answers:
    """Reads the answers that the samples `after` a turn id have as metadata, `without` those that a run has."""
    metas, edit_mark = sample_metadata(dataset, without, after)
    keys = list({key: None for _, meta in metas for key in meta})
    usual = answer_columns(keys)
    if column and column != usual["predicted"]:  # then the usual columns of confidence are another model's
        usual = dict.fromkeys(usual)
    column, confidence = column or usual["predicted"] or "predicted", confidence or usual["confidence"]
    rows, notes = _logged(metas, column, None if confidence == NO_COLUMN else confidence, usual["probabilities"])
    lacking = next((key for key in (column, confidence) if key and key not in (*keys, NO_COLUMN)), column)
    if not without and (not rows or lacking not in keys):
        none = Message("No sample of {dataset!r} has a usable {column!r}.", dataset=dataset.name, column=lacking)
        others = Message("Its samples have the columns {columns}.", columns=listed(keys))
        raise InputError(sentences([none, *(notes or [others] * bool(keys))]))
    if len({name for _, name, _ in rows}) > MAX_NAMES:
        many = {"column": column, "most": MAX_NAMES}
        raise InputError("{column!r} has more than {most:,} different values, so they are not intents.", **many)
    file = FileRead(column, len(rows), len(rows), edit_mark=edit_mark)
    return Answers(Origin("log", column, confidence), rows, file, notes)


@without_gc()
def add_run(
    dataset: Dataset, name: str, answers: Answers, *, mapping: Mapping[str, str] | None = None, activate: bool = False
) -> Added:
    """Makes a run of the answers. It becomes active if that is asked for, or if it is the dataset's first."""
    stored = (run_name(name), answers.origin, *_columns(answers))
    id = outside.add_run(dataset, *stored, mapping=mapping or {}, file=answers.file, activate=activate)
    return Added(chosen_run(dataset, id), True, len(answers.rows), 0, _notes(answers))


@without_gc()
def extend_run(dataset: Dataset, run: Run, answers: Answers, *, mapping: Mapping[str, str] | None = None) -> Added:
    """Gives a run further answers, in place of any that it has for the same samples."""
    if not run.about.outside or run.about.outside.callable:
        raise InputError("Run {run} was not made from a file, so a file cannot add answers to it.", run=run.id)
    replaced = 0
    if answers.rows:
        replaced = outside.add_answers(dataset, run, *_columns(answers), mapping=mapping, file=answers.file)
    return Added(chosen_run(dataset, run.id), False, len(answers.rows), replaced, _notes(answers))


def logged_column(readings: Sequence[Reading]) -> str | None:
    """Gives the key under which these files' samples bring a model's own answers, if they do."""
    metas = (turn.meta for reading in readings for one in reading.dialogues for turn in one.turns if turn.is_sample)
    return answer_columns({key: None for meta in metas for key in meta})["predicted"]


def before_import(store: Store, dataset_name: str, column: str | None) -> tuple[Run | None, int]:
    """Gives the run that was last made of that column of the dataset's logs, if any, and the dataset's last turn."""
    if not (dataset := next((one for one in all_datasets(store) if one.name == dataset_name), None)):
        return None, 0
    origins = ((run, run.about.outside) for run in file_runs(dataset))
    run = next((run for run, origin in origins if origin and (origin.kind, origin.address) == ("log", column)), None)
    return run, span(dataset)[1]


def after_import(dataset: Dataset, column: str | None, name: str | None, run: Run | None, last: int) -> Added | None:
    """Gives the answers in that column of the new samples to the run of that `name`, which is `run` or a new one.

    `run` and `last` are from `before_import`. Also, any run's unknown name that is now a label becomes an intent.
    """
    outside.restore_labelled(dataset)
    if not column or name is None:
        return None
    if run and run.about.outside and run_name(name) == run.model:
        return extend_run(dataset, run, from_log(dataset, column, run.about.outside.form, without=run, after=last))
    # The samples of earlier logs stay with the run that they have, since another model answered them.
    after = last if run and span(dataset)[1] > last else 0
    return add_run(dataset, name, from_log(dataset, column, after=after))


def _logged(
    metas: Sequence[Any], column: str, confidence: str | None, probabilities: str | None
) -> tuple[list[tuple[int, str, float | None]], list[str]]:
    """Gives the answers in the samples' metadata, and a note on the bad ones. A bad confidence is only left out."""
    source, rows, bad = Source(b"", column, ReadOptions()), [], list[Message]()
    for id, meta in metas:
        answer = None
        try:
            answer = answer_in(source, meta.get(column), meta.get(confidence), meta.get(probabilities))
        except Refusal as refusal:
            bad.append(refusal.message)
            with suppress(Refusal):
                answer = answer_in(source, meta.get(column), None, None)
        if answer:
            rows.append((id, *answer))
    unread = Message("Samples with an answer or a confidence that cannot be read: {count:,}.", count=len(bad))
    return rows, [Message("{unread} In the first, {cause}", unread=unread, cause=bad[0])] if bad else []


def _columns(answers: Answers) -> tuple[list[str], dict[str, np.ndarray], int]:
    ids, given, confidences = zip(*sorted(answers.rows), strict=True)
    places = {name: at for at, name in enumerate(sorted(set(given)))}
    scored = {
        "turn_id": np.array(ids, np.int64),
        "intent_id": np.array([places[name] for name in given], np.int64),
        "confidence": np.array(confidences, float),
    }
    return list(places), scored, answers.file.edit_mark


def _notes(answers: Answers) -> list[str]:
    unsure = sum(confidence is None for _, _, confidence in answers.rows)
    some = [Message("Answers without a confidence: {count:,}.", count=unsure)] * (0 < unsure < len(answers.rows))
    return [*answers.notes, *some]
