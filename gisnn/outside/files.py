"""Reads a file of predictions: a table, or JSON records with a sample or a dialogue each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from gisnn.bulk import without_gc
from gisnn.formats import archives, limits, other_kinds, values
from gisnn.formats.json_records import load_records
from gisnn.formats.labels import intent_of, is_plain
from gisnn.formats.reading import Option, Reading, ReadOptions
from gisnn.formats.source import Place, Record, Source
from gisnn.formats.tables import delimited, excel
from gisnn.formats.tables.columns import find_column, guess_column, plain_name, purpose_of
from gisnn.formats.tables.flat import keys_of
from gisnn.formats.tables.header import SURPLUS
from gisnn.formats.tables.ordering import turn_number
from gisnn.formats.tools import detection
from gisnn.formats.values import Refusal, listed
from gisnn.outside.answers import answer_from, answer_of, as_confidence, as_intent_name
from gisnn.outside.origin import MAX_NAMES

# By purpose, the usual names as `plain_name` gives them, the best first.
_NAMES = {
    "predicted": "gisnnpredicted predicted prediction predictedintent predictedlabel intentpredicted predintent "
    "predlabel pred predict ypred modelintent nluintent 预测 预测意图 预测结果 预测标签 识别意图",
    "confidence": "confidence predictedconfidence intentconfidence conf probability proba prob 置信度 概率",
    "probabilities": "probabilities probs intentranking",
}
_IDS = ("id", "编号")
_NO_OPTIONS = Source(b"", "", ReadOptions())


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Columns holds the user's choices for reading a file of predictions. What is None is guessed."""

    id: str | None = None
    turn: str | None = None
    predicted: str | None = None
    confidence: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass
class Predicted:
    """A Predicted holds a file's answers. The lists have an item for each row that has one."""

    source: Source
    column: str = ""  # that the answers are from
    ids: list[str] = field(default_factory=list)  # of the dialogues
    turns: list[int | None] = field(default_factory=list)
    texts: list[str | None] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of the intents, as the model has them
    confidences: list[float | None] = field(default_factory=list)

    @property
    def reading(self) -> Reading:
        """Gives the file's name, columns, notes and problems."""
        return self.source.reading


def answer_columns(columns: Iterable[str]) -> dict[str, str | None]:
    """Gives the columns that have the usual names of a model's answer, its confidence and its probabilities."""
    plain = {plain_name(column): column for column in reversed(list(columns))}
    found = {use: next((plain[one] for one in names.split() if one in plain), None) for use, names in _NAMES.items()}
    if plain_name(found["predicted"] or "") == "gisnnpredicted":  # an export of data that had such columns itself
        found |= {"confidence": plain.get("gisnnconfidence"), "probabilities": None}
    return found


def answer_in(source: Source, predicted: Any, confidence: Any, probabilities: Any) -> tuple[str, float | None] | None:
    """Gives the name and the confidence in one row's cells, or None if the row has no answer."""
    if isinstance(predicted, dict) and "name" in predicted:  # as Rasa gives it
        return answer_of({"intent": predicted})[:2] if predicted["name"] else None
    name = (type(predicted) is str and _plain_name(predicted)) or as_intent_name(intent_of(source, predicted))
    if values.is_blank(probabilities):
        return (name, as_confidence(confidence)) if name else None
    if isinstance(probabilities, dict) and set(map(type, probabilities.values())) == {float}:  # the usual case, quickly
        best = name or max(probabilities, key=probabilities.__getitem__)
        if _plain_name(best) == best and best in probabilities and confidence is None:
            return best, as_confidence(probabilities[best])
    return answer_from(name, confidence, probabilities)[:2]


@lru_cache(maxsize=2 * MAX_NAMES)
def _plain_name(cell: str) -> str | None:
    """Gives the name in a cell that needs no closer look. A file has few different ones."""
    return as_intent_name(cell) if is_plain(_NO_OPTIONS, cell.strip()) else None


@without_gc()
def read_predictions(data: bytes, name: str, given: Columns = Columns()) -> Predicted:
    """Reads the file. A bad row becomes a problem of the reading, and a fault of the whole file raises."""
    named = [*" ".join(_NAMES.values()).split(), *_IDS, given.id, given.turn, given.predicted, given.confidence]
    # A header is found by the names that it holds, among which these options put ours.
    options = ReadOptions(encoding=given.encoding, sheet=given.sheet, wide_columns=",".join(filter(None, named)))
    source, records, columns = _load(Source(data, name, options))
    chosen = _choose(source, columns, given)
    found = Predicted(source, chosen["predicted"] or chosen["probabilities"] or "")
    keys = [chosen[use] for use in ("id", "turn", "text", "predicted", "confidence", "probabilities")]
    for place, record in records:
        try:
            _add(found, place, values.as_object(record, "a record"), keys)
        except Refusal as refusal:
            source.refuse(place, refusal.message)
    if len(set(found.names)) > MAX_NAMES:
        many: dict[str, Any] = {"column": found.column, "most": MAX_NAMES}
        raise source.error("{column!r} has more than {most:,} different values, so they are not intents.", **many)
    if not found.names and not source.reading.problems:
        raise source.error("it holds no predictions.")
    source.note_counts()
    return found


def _add(found: Predicted, place: Place, record: dict[str, Any], keys: list[Any]) -> None:
    if SURPLUS in record and isinstance(record[SURPLUS], Refusal):
        raise record[SURPLUS]
    id, turn, text, predicted, confidence, probabilities = cells = list(map(record.get, keys))
    if Refusal in map(type, cells):
        raise next(cell for cell in cells if isinstance(cell, Refusal))
    if (answer := answer_in(found.source, predicted, confidence, probabilities)) is None:
        if not _is_history(record):
            found.source.note_count("Rows without a prediction", place)
        return
    if (id := values.as_joining_id(id)) is None:
        raise Refusal("the id is empty.")
    if type(turn) is not int:
        turn = _turn_number(turn) if type(turn) is str else None if turn is None else turn_number(turn)
    found.ids.append(id)
    found.turns.append(turn)
    found.texts.append(text if isinstance(text, str) and text.strip() else None)
    found.names.append(answer[0])
    found.confidences.append(answer[1])


def _is_history(record: dict[str, Any]) -> bool:
    return record.get("speaker") == "system" or record.get("target") in (False, "false", "False")


@lru_cache(maxsize=1024)
def _turn_number(cell: str) -> int | None:
    return turn_number(cell) if cell.strip() else None


def _load(source: Source) -> tuple[Source, list[Record], list[str]]:
    if len(source.data) > limits.FILE_BYTES:
        most = limits.FILE_BYTES // limits.MEGABYTE
        raise source.error("it is larger than the limit of {most} MB. Split it.", most=most)
    if source.data.startswith(archives.GZIP):
        source = archives.gunzipped(source)
    if not source.data:
        raise source.error("it is empty.")
    if source.data.startswith(b"PAR1") and b"\0" in source.data:
        from gisnn.formats.tables import parquet  # here, since it loads pyarrow

        source.has_rows = True
        return source, *parquet.load(source)[:2]
    if source.data.startswith((detection.ZIP, excel.OLD_OFFICE)):
        source.has_rows = True
        return source, *excel.load(source)
    other_kinds.refuse_binary(source)
    if source.suffix in (".json", ".jsonl", ".ndjson") or detection.JSON_START.match(source.text):
        records = list(_by_turn(load_records(source)))
        return source, records, keys_of(source, records)
    return source, *delimited.load(source)


def _by_turn(records: list[Record]) -> Iterator[Record]:
    """Gives a record for each turn of a dialogue in the native format, and any other record as it is."""
    for place, record in records:
        if not isinstance(record, dict) or not isinstance(record.get("turns"), list):
            yield place, record
            continue
        last = len(record["turns"]) - 1
        own = {key: value for key, value in record.items() if key != "turns"}
        for position, turn in enumerate(record["turns"]):
            said = turn if isinstance(turn, dict) else {"text": turn}
            yield place, (own if position == last else {}) | said | {"id": record.get("id"), "turn": position}


def _choose(source: Source, columns: list[str], given: Columns) -> dict[str, str | None]:
    source.reading.columns = columns
    chosen = answer_columns(columns) | {"text": next((one for one in columns if purpose_of(one) == "text"), None)}
    for use in ("id", "turn", "predicted", "confidence"):
        if (wanted := getattr(given, use)) is not None:
            is_none = wanted.casefold() == "none" and wanted not in columns
            chosen[use] = None if is_none else find_column(source, columns, wanted, f"--{use}-column")
    if given.id is None:
        ids = [one for one in columns if purpose_of(one) == "dialogue"] or [c for c in columns if plain_name(c) in _IDS]
        chosen["id"] = next(iter(ids), None)
    if given.turn is None:
        chosen["turn"] = guess_column(source, columns, "turn")
    if given.confidence is None and not chosen["confidence"] and not chosen["probabilities"]:
        chosen["confidence"] = next((one for one in columns if plain_name(one) == "score"), None)
    elif given.confidence is not None and not chosen["confidence"] and chosen["predicted"]:
        chosen["probabilities"] = None
    if not chosen["predicted"]:
        labels = [one for one in columns if purpose_of(one) == "intent"]
        chosen["predicted"] = labels[0] if len(labels) == 1 else None
    source.reading.mapping = {f"{use}_column": chosen[use] for use in ("id", "turn", "predicted", "confidence")}
    lacking: dict[str, Any] = {"columns": listed(columns)}
    if not chosen["predicted"] and not chosen["probabilities"]:
        option = Option("--predicted-column")
        raise source.error("no column is named `predicted`. Give {option} one of: {columns}.", option=option, **lacking)
    if not chosen["id"]:
        option = Option("--id-column")
        raise source.error(
            "no column has the dialogues' `id`. Give {option} one of: {columns}.", option=option, **lacking
        )
    return chosen
