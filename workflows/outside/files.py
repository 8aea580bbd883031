"""Makes a run of a file of predictions, or of the answers that a log brought with it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from db.data.datasets import Dataset, checked_name
from db.models import outside
from db.models.about import FileRead
from db.models.runs import Run, all_runs, chosen_run
from db.queries.coverage import sample_metadata, stored_turns
from gisnn.bulk import without_gc
from gisnn.errors import InputError
from gisnn.formats import Reading, ReadOptions
from gisnn.formats.reading import worded
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal, listed
from gisnn.messages import Message, lines, sentences
from gisnn.outside.files import Predicted, answer_columns, answer_in
from gisnn.outside.origin import MAX_NAMES, Origin
from gisnn.recipes import RECIPES
from workflows.outside.matching import NUMBERINGS, REASONS, Numbering, match


@dataclass(frozen=True)
class Added:
    """An Added says what a file did to its run."""

    run: Run
    is_new: bool
    answers: int
    replaced: int  # answers that the run had for the same samples
    notes: list[str]


def run_name(name: str) -> str:
    """Gives the name to store. One of our recipes' names is marked, so that the run is never taken for ours."""
    name = checked_name(name, Message("A model"))
    return f"{name} (outside)" if name in RECIPES else name


@without_gc()
def add_predictions(
    dataset: Dataset,
    name: str,
    found: Predicted,
    *,
    to: Run | None = None,
    mapping: Mapping[str, str] | None = None,
    numbering: Numbering | None = None,
    skip_bad: bool = False,
    activate: bool = False,
) -> Added:
    """Makes a run of the file's answers, or adds them `to` a run. Nothing is stored if a row is bad, unless skipped."""
    dataset.store.require("admin")
    began, reading = time.monotonic(), found.reading
    if not (skip_bad and found.names):
        try:
            reading.require_clean()
        except InputError as error:
            advice = [worded("Nothing was added. {--skip-bad} takes the good rows.")] if found.names else []
            raise InputError(lines([error.message, *advice])) from None
    stored = stored_turns(dataset, texts=any(found.texts))
    matched = match(found, stored, numbering)
    unmatched = matched.unmatched | ({"bad": len(reading.problems)} if reading.problems else {})
    rows, title = list(matched.rows.values()), PurePath(reading.name).name
    file = FileRead(title, len(found.names), len(rows), unmatched, matched.examples, stored.edit_mark)
    if not rows:
        none = Message("No row of {file} is for a sample of {dataset!r}.", file=title, dataset=dataset.name)
        own = Message("Its dialogues have ids such as {ids}.", ids=listed((one[1] for one in stored.dialogues[:3]), 3))
        raise InputError(sentences([none, *unmatched_sentences(file), *[own] * ("dialogue" in unmatched)]))
    notes = list(reading.notes)
    if matched.numbering != "position" and not numbering:
        notes.append(Message("The file's turns are taken to count {how}.", how=NUMBERINGS[matched.numbering]))
    if not answer_columns([found.column])["predicted"]:
        notes.append(Message("The answers are from the column {column!r}.", column=found.column))
    answers = [(id, found.names[row], found.confidences[row]) for id, row in matched.rows.items()]
    return _store(dataset, name, Origin("file", title), answers, file, notes, to, mapping or {}, activate, began)


def logged_column(readings: Sequence[Reading]) -> str | None:
    """Gives the key under which these files' samples bring a model's own answers, if they do."""
    metas = (turn.meta for reading in readings for one in reading.dialogues for turn in one.turns if turn.is_sample)
    return answer_columns({key: None for meta in metas for key in meta})["predicted"]


def log_run(dataset: Dataset, column: str) -> Run | None:
    """Gives the newest run that was made of that column of the dataset's logs."""
    return next((run for run in all_runs(dataset) if run.about.outside == Origin("log", column)), None)


@without_gc()
def add_logged(
    dataset: Dataset,
    name: str,
    column: str | None = None,
    confidence: str | None = None,
    *,
    to: Run | None = None,
    mapping: Mapping[str, str] | None = None,
    activate: bool = False,
) -> Added:
    """Makes a run of the answers that the imported samples have as metadata, or gives a run those that it lacks."""
    dataset.store.require("admin")
    began, (rows, edit_mark) = time.monotonic(), sample_metadata(dataset, to)
    keys = list({key: None for _, meta in rows for key in meta})
    usual = answer_columns(keys)
    column, confidence = column or usual["predicted"] or "predicted", confidence or usual["confidence"]
    source, answers, bad = Source(b"", column, ReadOptions()), [], list[Refusal]()
    for id, meta in rows:
        try:
            cells = (meta.get(key) if key else None for key in (column, confidence, usual["probabilities"]))
            if answer := answer_in(source, *cells):
                answers.append((id, *answer))
        except Refusal as refusal:
            bad.append(refusal)
    notes: list[str] = []
    if bad:
        unread = Message("Samples whose answer cannot be read, and is left out: {count:,}.", count=len(bad))
        notes.append(Message("{unread} In the first, {cause}", unread=unread, cause=bad[0].message))
    if not answers and not to:
        none = Message("No sample of {dataset!r} has an answer in {column!r}.", dataset=dataset.name, column=column)
        others = Message("Its samples have the columns {columns}.", columns=listed(keys))
        raise InputError(sentences([none, *(notes or [others] * bool(keys))]))
    if len({name for _, name, _ in answers}) > MAX_NAMES:
        many = {"column": column, "most": MAX_NAMES}
        raise InputError("{column!r} has more than {most:,} different values, so they are not intents.", **many)
    file = FileRead(column, len(answers), len(answers), edit_mark=edit_mark)
    return _store(dataset, name, Origin("log", column), answers, file, notes, to, mapping or {}, activate, began)


def unmatched_sentences(file: FileRead) -> list[str]:
    """Says, for each reason, how many of a file's rows were left out."""
    return [
        Message("Bad rows that were skipped: {count:,}.", count=count)
        if reason == "bad"
        else Message(
            "Rows left out because {reason}: {count:,}, such as {example!r}.",
            reason=REASONS.get(reason, reason),
            count=count,
            example=file.examples.get(reason, ""),
        )
        for reason, count in file.unmatched.items()
    ]


def _store(
    dataset: Dataset,
    name: str,
    origin: Origin,
    answers: list[tuple[int, str, float | None]],
    file: FileRead,
    notes: list[str],
    to: Run | None,
    mapping: Mapping[str, str],
    activate: bool,
    began: float,
) -> Added:
    if to and (not to.about.outside or to.about.outside.callable):
        raise InputError("Run {run} was not made from a file, so a file cannot add answers to it.", run=to.id)
    if to and not answers:
        return Added(to, False, 0, 0, notes)
    ids, given, confidences = zip(*sorted(answers), strict=True)
    places = {name: at for at, name in enumerate(sorted(set(given)))}
    scored = {
        "turn_id": np.array(ids, np.int64),
        "intent_id": np.array([places[name] for name in given], np.int64),
        "confidence": np.array(confidences, float),
    }
    if 0 < (unsure := confidences.count(None)) < len(answers):
        notes = [*notes, Message("Answers without a confidence: {count:,}.", count=unsure)]
    what = (list(places), scored, file.edit_mark)
    if to:
        replaced = outside.add_answers(dataset, to, *what, mapping=mapping, file=file)
        return Added(chosen_run(dataset, to.id), False, len(answers), replaced, notes)
    seconds = time.monotonic() - began
    id = outside.add_run(
        dataset, run_name(name), origin, *what, mapping=mapping, seconds=seconds, file=file, activate=activate
    )
    return Added(chosen_run(dataset, id), True, len(answers), 0, notes)
