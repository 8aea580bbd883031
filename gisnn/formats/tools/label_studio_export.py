"""Writes Label Studio tasks, with every label as a result and the model's answers as predictions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.formats import native, values
from gisnn.formats.json_records import to_json
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import flat
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tools.annotators import ANNOTATIONS, oldest_first
from gisnn.formats.tools.label_studio import LATER, NOBODY
from gisnn.formats.tools.spans import has_spans, in_utf16
from gisnn.formats.writing import Written, count_turns
from gisnn.spans import Span


def write(dialogues: list[Dialogue]) -> Written:
    """Writes text tasks if every dialogue is one turn, else a Paragraphs task for each dialogue."""
    single = all(len(dialogue.turns) == 1 for dialogue in dialogues)
    # The data repeats the spans, for their values, and has null where a turn is not annotated.
    unknown = {SPANS: None} if has_spans(dialogues) else {}
    every = _text_data(dialogues, unknown) if single else (_dialogue_data(one, unknown) for one in dialogues)
    contents = zip(dialogues, every, strict=True)
    tasks = [{"data": data} | _judgements(dialogue.turns, single=single) for dialogue, data in contents]
    text = "[\n" + ",\n".join(map(to_json, tasks)) + "\n]\n"
    left_out = count_turns(dialogues, "Annotators of turns that now have no label", lambda t: t.labels and not t.intent)
    return Written(text.encode(), left_out)


def _text_data(dialogues: list[Dialogue], unknown: dict[str, None]) -> Iterator[dict[str, Any]]:
    for record in turn_records(dialogues):
        yield unknown | {key: v for key, v in record.items() if v is not None and key not in ("intent", ANNOTATIONS)}


def _dialogue_data(dialogue: Dialogue, unknown: dict[str, None]) -> dict[str, Any]:
    paragraphs = []
    for turn in dialogue.turns:
        record = native.turn_record(
            replace(turn, intent=None, labels=(), spans=turn.spans or (() if unknown else None))
        )
        record |= unknown if turn.spans is None else {}
        if "author" in record or "role" in record:  # metadata that a reader would take for the speaker
            record["speaker"] = turn.speaker
        else:
            record.pop("speaker", None)
        paragraphs.append({"author": turn.speaker} | record)
    own = {"dialogue": paragraphs, "dialogue_id": dialogue.id, "split": dialogue.split}
    meta = {flat.DIALOGUE_PREFIX + key: value for key, value in dialogue.meta.items()}
    return {key: value for key, value in own.items() if value is not None} | meta


def _judgements(turns: list[Turn], *, single: bool) -> dict[str, Any]:
    """Gives the annotations and predictions of a task. An annotation holds at most one label of each turn."""

    def result(index: int, intent: str) -> dict[str, Any]:
        if single:
            return {"from_name": "intent", "to_name": "text", "type": "choices", "value": {"choices": [intent]}}
        return _in_paragraph("intent", index, turns[index].text, Span(0, len(turns[index].text), intent))

    # Label Studio refuses a `completed_by` that is not one of its own accounts, so the annotator goes
    # into the result's `meta`.
    newest_first = [
        [result(index, label["intent"]) | {"meta": label | {LATER: later}} for later, label in enumerate(history[::-1])]
        for index, history in enumerate(map(_label_history, turns))
    ]
    # It opens the last annotation, so that holds every current label. A missing `ground_truth` would count as true.
    # Each holds the spans, since whichever is saved last gives them back.
    spans = [
        _in_text(turn.text, span) if single else _in_paragraph("slots", index, turn.text, span)
        for index, turn in enumerate(turns)
        for span in turn.spans or ()
    ]
    layers = list(zip_longest(*newest_first))[::-1] or [()] * bool(spans)
    annotations = [{"ground_truth": False, "result": [*filter(None, layer), *spans]} for layer in layers]
    predicted = {i: turn.meta for i, turn in enumerate(turns) if isinstance(turn.meta.get("predicted"), str)}
    if not predicted:
        return {"annotations": annotations}
    prediction: dict[str, Any] = {"result": [result(i, meta["predicted"]) for i, meta in predicted.items()]}
    if scores := [meta["confidence"] for meta in predicted.values() if isinstance(meta.get("confidence"), float)]:
        prediction["score"] = min(scores)
    return {"annotations": annotations, "predictions": [prediction]}


def _in_text(text: str, span: Span) -> dict[str, Any]:
    value = {"start": span.start, "end": span.end, "text": text[span.start : span.end], "labels": [span.label]}
    return {"from_name": "slots", "to_name": "text", "type": "labels", "value": value}


def _in_paragraph(tag: str, index: int, text: str, span: Span) -> dict[str, Any]:
    """Gives a result on part of a turn. Unlike a Text, Paragraphs count offsets as JavaScript does."""
    value: dict[str, Any] = {"start": str(index), "end": str(index)}
    value |= {"startOffset": in_utf16(text, span.start), "endOffset": in_utf16(text, span.end)}
    value |= {"text": text[span.start : span.end], "paragraphlabels": [span.label]}
    return {"from_name": tag, "to_name": "dialogue", "type": "paragraphlabels", "value": value}


def _label_history(turn: Turn) -> list[dict[str, str]]:
    """Gives the turn's labels, such that reading them back makes the current intent the latest."""
    if not turn.intent:
        return []
    labels = oldest_first(turn.labels)
    if not labels or labels[-1].intent != turn.intent:
        labels.append(Label(turn.intent, NOBODY))
    return values.label_records(labels)
