"""Reads what an outside model says of one sample, in the shapes that files, functions and servers give it."""

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple
from unicodedata import normalize

from gisnn.formats import values
from gisnn.formats.json_records import parse_json
from gisnn.formats.values import Refusal, shown
from gisnn.messages import Message

NO_INTENT = "(no intent)"
"""This is the name of an answer in which the model declines to give one."""

_NAME_KEYS = ("predicted", "intent", "label", "name")
_CONFIDENCE_KEYS = ("confidence", "score", "probability")
_ROUNDING = 1e-4
_LONGEST_PARSED = 100_000


class Answer(NamedTuple):
    """An Answer has the model's own name for an intent. The rest is None where the model does not say it."""

    name: str
    confidence: float | None = None
    probabilities: dict[str, float] | None = None


def answer_of(value: Any) -> Answer:
    """Reads a name, a (name, confidence) pair, probabilities by name, a record of those, or a ranking of records."""
    if value is None:
        return Answer(NO_INTENT)
    if isinstance(value, Mapping):
        return _from_record(value)
    if isinstance(value, list | tuple):
        if value and all(isinstance(one, Mapping) for one in value):
            return answer_from(None, None, _ranking(value))
        if len(value) == 2 and isinstance(value[0], str) and not isinstance(value[1], str):
            return answer_from(*value)
        raise _not_an_answer(value)
    return answer_from(value)


def answer_from(name: Any, confidence: Any = None, probabilities: Any = None) -> Answer:
    """Checks the parts of an answer. The probabilities supply whichever of the other two is missing."""
    named, sure, shares = as_intent_name(name), as_confidence(confidence), as_probabilities(probabilities)
    if named is None:
        if not shares:
            raise Refusal("the answer names no intent.")
        named = max(shares, key=shares.__getitem__)
    return Answer(named, shares.get(named) if sure is None and shares else sure, shares)


def as_intent_name(value: Any) -> str | None:
    name = values.as_intent(value.item() if getattr(value, "shape", None) == () else value)
    if name and not name.isprintable() and not "".join(name.split()).isprintable():
        raise Refusal("the intent {name} has characters that cannot be printed.", name=shown(name))
    return name


def as_confidence(value: Any) -> float | None:
    """Reads a probability, which a spreadsheet may have written as 87% or as 0,87."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        if values.is_blank(value) or values.is_null(value):
            return None
        number = _written_number(value)
    if number != number and isinstance(value, str):  # pandas writes a gap as nan
        return None
    if isinstance(value, bool) or not -_ROUNDING <= number <= 1 + _ROUNDING:
        raise Refusal("a confidence must be a number from 0 to 1, not {value}.", value=shown(value))
    return 0.0 if number < 0 else 1.0 if number > 1 else number


def as_probabilities(value: Any) -> dict[str, float] | None:
    """Reads probabilities by intent. In a cell they are JSON, or a dictionary as Python prints it."""
    if values.is_blank(value):
        return None
    found = _parsed(value) if isinstance(value, str) else value
    if isinstance(found, list) and all(isinstance(one, Mapping) for one in found):
        found = _ranking(found)
    if not isinstance(found, Mapping):
        raise Refusal("the probabilities must have a number for each intent's name, not {value}.", value=shown(value))
    named = ((as_intent_name(name), as_confidence(share)) for name, share in found.items())
    return {name: share for name, share in named if name and share is not None} or None


def _from_record(record: Mapping) -> Answer:
    is_record = record.keys() <= {*_NAME_KEYS, *_CONFIDENCE_KEYS}
    if not is_record and all(_is_number(share) for share in record.values()):
        return answer_from(None, None, record)
    name, confidence = _first(record, _NAME_KEYS), _first(record, _CONFIDENCE_KEYS)
    if isinstance(name, Mapping):  # as Rasa gives it
        if "name" not in name:
            raise _not_an_answer(record)
        confidence, name = name.get("confidence"), name["name"] or NO_INTENT
    probabilities = _first(record, ("probabilities", "intent_ranking"))
    if name is None and probabilities is None:
        raise _not_an_answer(record)
    return answer_from(name, confidence, probabilities)


def _ranking(records: Any) -> dict[Any, Any]:
    return {as_intent_name(_first(one, _NAME_KEYS)): _first(one, _CONFIDENCE_KEYS) for one in records}


def _first(record: Mapping, keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__")


def _written_number(value: Any) -> float:
    """Gives infinity, which is no confidence, for what is not a number."""
    text = normalize("NFKC", value).strip().replace(",", ".") if isinstance(value, str) else ""
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return float("inf")


def _parsed(cell: str) -> Any:
    try:
        return parse_json(cell)
    except Refusal:
        try:
            return ast.literal_eval(cell[:_LONGEST_PARSED].strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell


def _not_an_answer(value: Any) -> Refusal:
    wanted = Message("an intent's name, a name and a confidence, or probabilities by name")
    return Refusal("an answer must be {wanted}, not {value}.", wanted=wanted, value=shown(value))
