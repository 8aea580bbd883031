"""Writes Label Studio tasks, with every label as a result and the model's answers as predictions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.formats import native, values
from gisnn.formats.json_records import to_json
from gisnn.formats.tables import flat
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tools.annotators import ANNOTATIONS, oldest_first
from gisnn.formats.tools.label_studio import LATER, NOBODY
from gisnn.formats.writing import Written, count_turns


def write(dialogues: list[Dialogue]) -> Written:
    """Writes text tasks if every dialogue is one turn, else a Paragraphs task for each dialogue."""
    single = all(len(dialogue.turns) == 1 for dialogue in dialogues)
    contents = zip(dialogues, _text_data(dialogues) if single else map(_dialogue_data, dialogues), strict=True)
    tasks = [{"data": data} | _judgements(dialogue.turns, single=single) for dialogue, data in contents]
    text = "[\n" + ",\n".join(map(to_json, tasks)) + "\n]\n"
    left_out = count_turns(dialogues, "Annotators of turns that now have no label", lambda t: t.labels and not t.intent)
    return Written(text.encode(), left_out)


def _text_data(dialogues: list[Dialogue]) -> Iterator[dict[str, Any]]:
    for record in turn_records(dialogues):
        yield {key: v for key, v in record.items() if v is not None and key not in ("intent", ANNOTATIONS)}


def _dialogue_data(dialogue: Dialogue) -> dict[str, Any]:
    paragraphs = []
    for turn in dialogue.turns:
        record = native.turn_record(replace(turn, intent=None, labels=()))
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
        text = turns[index].text
        length = len(text.encode("utf-16-le")) // 2  # offsets count as JavaScript does
        span = {"start": str(index), "end": str(index), "startOffset": 0, "endOffset": length, "text": text}
        value = span | {"paragraphlabels": [intent]}
        return {"from_name": "intent", "to_name": "dialogue", "type": "paragraphlabels", "value": value}

    # Label Studio refuses a `completed_by` that is not one of its own accounts, so the annotator goes
    # into the result's `meta`.
    newest_first = [
        [result(index, label["intent"]) | {"meta": label | {LATER: later}} for later, label in enumerate(history[::-1])]
        for index, history in enumerate(map(_label_history, turns))
    ]
    # It opens the last annotation, so that holds every current label. A missing `ground_truth` would count as true.
    layers = list(zip_longest(*newest_first))[::-1]
    annotations = [{"ground_truth": False, "result": [entry for entry in layer if entry]} for layer in layers]
    predicted = {i: turn.meta for i, turn in enumerate(turns) if isinstance(turn.meta.get("predicted"), str)}
    if not predicted:
        return {"annotations": annotations}
    prediction: dict[str, Any] = {"result": [result(i, meta["predicted"]) for i, meta in predicted.items()]}
    if scores := [meta["confidence"] for meta in predicted.values() if isinstance(meta.get("confidence"), float)]:
        prediction["score"] = min(scores)
    return {"annotations": annotations, "predictions": [prediction]}


def _label_history(turn: Turn) -> list[dict[str, str]]:
    """Gives the turn's labels, such that reading them back makes the current intent the latest."""
    if not turn.intent:
        return []
    labels = oldest_first(turn.labels)
    if not labels or labels[-1].intent != turn.intent:
        labels.append(Label(turn.intent, NOBODY))
    return values.label_records(labels)
