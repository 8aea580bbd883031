"""Gives a dataset's samples as a pandas DataFrame, and imports from one. `gisnn.frames` is the public way in."""

import warnings
from collections.abc import Collection
from contextlib import closing
from dataclasses import fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args
from warnings import warn

import pandas as pd

from db.data.datasets import all_datasets, dataset_named, intent_topics
from db.data.dialogues import stored_dialogues
from db.importing import Imported, TreatAs, Undecided
from db.models.runs import active_run, chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.spans import spans_in
from db.schema.data import turns
from db.workspace.store import Store
from gisnn import formats
from gisnn.bulk import without_gc
from gisnn.dialogue import SPLITS, Dialogue, Split, Turn
from gisnn.errors import InputError
from gisnn.formats import Reading, ReadOptions
from gisnn.formats.labels import cell_of
from gisnn.formats.spans import SPANS, span_records
from workflows.data import transfer
from workflows.workspace import open_store

_NAME = "DataFrame"  # of the import, in place of a file's
# By column, the attribute of a Sample and the type.
_COLUMNS = {
    "id": ("dialogue", "str"),
    "turn": ("turn", "int64"),
    "text": ("text", "str"),
    "previous": ("previous", "str"),
    "split": ("split", "str"),
    "label": ("label", "str"),
    "predicted": ("answer", "str"),
    "confidence": ("answer_confidence", "float64"),
    "gate": ("gate", "float64"),
    "shift": ("shift", "float64"),
    "kinds": ("kinds", "object"),
    "out_of_fold": ("judged", "str"),
    "out_of_fold_confidence": ("judged_confidence", "float64"),
    "suggested": ("suggested", "str"),
    "doubt": ("doubt", "float64"),
}
_OWN_COLUMNS = {"previous", "kinds", "out_of_fold"}  # by which a frame is surely one of ours


@without_gc()
def samples_frame(location: str | Path | None, name: str, run_id: int | None) -> pd.DataFrame:
    """Gives the samples in the order of their turns, after scoring those that the run has not seen."""
    with closing(open_store(location)) as store:
        dataset = dataset_named(store, name)
        if run := active_run(dataset) if run_id is None else chosen_run(dataset, run_id):
            from workflows.models.scoring import score_if_answered  # a dataset without a run needs no model

            run = score_if_answered(dataset, run, warn)
        found = samples.find(dataset, run, Filter())
        with store.read() as connection:
            spans = spans_in(connection, dataset.id, turns.c.dataset_id == dataset.id)
    columns = {name: pd.Series(map(attrgetter(key), found), dtype=kind) for name, (key, kind) in _COLUMNS.items()}
    if spans:
        columns[SPANS] = pd.Series((span_records(spans.get(sample.turn_id)) for sample in found), dtype=object)
    frame = pd.DataFrame(columns)
    frame.loc[[not sample.learned for sample in found], ["out_of_fold", "out_of_fold_confidence"]] = None
    return frame


def import_frame(
    location: str | Path | None,
    name: str,
    frame: pd.DataFrame,
    *,
    split: Split | None = None,
    skip_bad: bool = False,
    treat_as: TreatAs | None = None,
    dry_run: bool = False,
    **read_options: Any,
) -> Imported:
    """Imports the frame. What the reader and the import remark on is given as warnings."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError("import_frame takes a pandas DataFrame, not {kind}.", kind=type(frame).__name__)
    _check_choice(split, SPLITS)
    _check_choice(treat_as, get_args(TreatAs))
    for option in read_options:
        _check_choice(option, [field.name for field in fields(ReadOptions)])
    options = ReadOptions(**read_options)
    with closing(open_store(location)) as store:
        reading = _corrections(store, name, frame, options)
        if reading is None:
            is_ours = _is_ours(frame) and options.dialogue_column is None
            reading = formats.read_frame(frame, _NAME, replace(options, dialogue_column="id") if is_ours else options)
        try:
            result = transfer.import_readings(
                store, name, [reading], split=split, skip_bad=skip_bad, treat_as=treat_as, dry_run=dry_run
            )
        except Undecided as error:
            answers = ", ".join(map(repr, error.doubt.answers))
            raise InputError("{doubt} Give treat_as: {answers}.", doubt=error.message, answers=answers) from None
    for remark in [*reading.notes, *map(str, reading.problems), *result.warnings(), *result.remarks()]:
        warnings.warn(str(remark), stacklevel=3)
    return result


def _check_choice(given: str | None, choices: Collection[str]) -> None:
    if given is not None and given not in choices:
        raise InputError("{given!r} is not among: {choices}.", given=given, choices=", ".join(choices))


def _is_ours(frame: pd.DataFrame) -> bool:
    return {"id", "turn"} <= set(frame.columns) and not _OWN_COLUMNS.isdisjoint(frame.columns)


def _corrections(store: Store, name: str, frame: pd.DataFrame, options: ReadOptions) -> Reading | None:
    """Gives the stored dialogues with the frame's changed labels and spans, or None unless its rows name such turns.

    Such a frame lacks the turns that are not samples, and may be filtered or sorted. So it cannot be read as dialogues.
    """
    column = options.intent_column or "label"
    dataset = next((one for one in all_datasets(store) if one.name == name), None)
    has_keys = {"id", "turn"} <= set(frame.columns) and (column in frame or SPANS in frame) and frame.columns.is_unique
    if not dataset or not has_keys or options.dialogue_column:
        return None
    stored = {one.dialogue.id: one.dialogue for one in stored_dialogues(dataset)}
    ids = frame["id"].astype(str).tolist()
    texts = frame["text"].tolist() if "text" in frame else [None] * len(frame)
    rows = list(zip(ids, frame["turn"].tolist(), texts, strict=True))
    stray = next((at for at, (id, turn, text) in enumerate(rows) if not _has_turn(stored.get(id), turn, text)), None)
    if stored.keys().isdisjoint(ids) or (stray is not None and "text" in frame and not _is_ours(frame)):
        return None
    if stray is not None:
        raise InputError(
            "Row {row} is not turn {turn} of the stored dialogue {id!r}. In a frame of samples only the labels and "
            "spans may change. Nothing was imported.",
            row=stray + 1,
            turn=rows[stray][1],
            id=ids[stray],
        )
    said = [stored[id].turns[int(position)].text for id, position, _ in rows]
    reading = _read_rows(frame, column, said, options, intent_topics(dataset))
    wanted: dict[str, dict[int, Turn]] = {}
    for one in reading.dialogues:
        row, (turn,) = int(one.id or 0), one.turns
        id, position, _ = rows[row]
        where = {"row": row + 1, "id": id, "turn": position}
        if SPANS in turn.meta:
            raise InputError("Row {row}: spans are a list of dicts with start, end and label.", row=row + 1)
        if wanted.setdefault(id, {}).setdefault(int(position), turn) != turn:
            raise InputError("Row {row} gives turn {turn} of {id!r} a second label. Nothing was imported.", **where)
    unlabelled = [stored[id].turns[at] for id in wanted for at, new in wanted[id].items() if not new.intent]
    if column in frame and (blanked := sum(bool(turn.intent) for turn in unlabelled)):
        reading.notes.append(f"Empty labels, which leave the stored ones as they are: {blanked:,}.")
    reading.dialogues = [_relabelled(stored[id], own) for id, own in wanted.items()]
    return reading


def _has_turn(dialogue: Dialogue | None, position: Any, text: Any) -> bool:
    if not dialogue or not isinstance(position, int | float) or position not in range(len(dialogue.turns)):
        return False
    return text is None or (isinstance(text, str) and text == dialogue.turns[int(position)].text)


def _read_rows(
    frame: pd.DataFrame, column: str, texts: list[str], options: ReadOptions, intents: Collection[str]
) -> Reading:
    """Reads each row as a dialogue whose id is its position. The name of a stored intent is never a marker."""
    cells = frame[column].astype(object) if column in frame else pd.Series([None] * len(frame))
    if not options.literal_labels:
        cells = cells.map(lambda cell: cell_of(cell) if isinstance(cell, str) and cell in intents else cell)
    rows = pd.DataFrame({"id": range(len(cells)), "text": texts, "intent": cells.to_numpy()})
    if SPANS in frame:
        rows[SPANS] = frame[SPANS].to_numpy()
    own = ReadOptions(null_labels=options.null_labels, literal_labels=options.literal_labels)
    return formats.read_frame(rows, _NAME, own)


def _relabelled(dialogue: Dialogue, given: dict[int, Turn]) -> Dialogue:
    """Gives the dialogue with only those labels and spans of `given` that differ from its own."""
    for position, turn in enumerate(dialogue.turns):
        new = given.get(position, turn)
        turn.intent, turn.labels = None if new.intent == turn.intent else new.intent, ()
        turn.spans = None if new.spans == turn.spans else new.spans
    return dialogue
