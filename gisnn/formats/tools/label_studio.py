"""Reads and writes Label Studio tasks: a text with Choices, or Paragraphs with Choices or ParagraphLabels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.formats import native, values
from gisnn.formats.json_records import to_json
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import flat
from gisnn.formats.tables.columns import guess_column, plain_name, purpose_of
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tables.ordering import turn_number
from gisnn.formats.tools import chat
from gisnn.formats.tools.annotators import ANNOTATIONS, current_intent, oldest_first
from gisnn.formats.values import Refusal, as_list, as_object, listed
from gisnn.formats.writing import Written, count_turns

_KINDS = ("choices", "paragraphlabels")
_NOBODY = ""  # the annotator of a label whose author is unknown


class _Mark(NamedTuple):
    """A _Mark is one result of one annotation."""

    tag: str
    value: dict[str, Any]
    who: Label  # annotator and time; the intent is filled in once the tag is chosen
    is_truth: bool


class _Task(NamedTuple):
    id: Any
    data: dict[str, Any]
    marks: list[_Mark]


def read(source: Source, records: list[Record]) -> None:
    tasks: list[Record] = []
    for place, record in records:
        try:
            tasks.append((place, _task_of(source, record)))
        except Refusal as refusal:
            tasks.append((place, refusal))
    good = [task for _, task in tasks if isinstance(task, _Task)]
    tag = _choose_tag(source, good)
    if not any(_dialogue_key(task.data) for task in good):
        _read_texts(source, tasks, tag)
        return
    for place, task in tasks:
        with source.record(place):
            if isinstance(task, Refusal):
                raise task
            source.add(_dialogue_of(source, task, tag))


def _task_of(source: Source, record: Any) -> _Task:
    task = as_object(record, "a task")
    marks = []
    for item in as_list(task.get("annotations") or task.get("completions"), "the annotations"):
        annotation = as_object(item, "an annotation")
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            source.note_count("Cancelled annotations left out")
            continue
        for entry in as_list(annotation.get("result"), "the result"):
            result = as_object(entry, "a result")
            value = result.get("value")
            if isinstance(value, dict) and any(kind in value for kind in _KINDS):
                who = _author_of(annotation, result)
                marks.append(_Mark(str(result.get("from_name")), value, who, bool(annotation.get("ground_truth"))))
            else:
                source.note_count("Results left out that are neither Choices nor ParagraphLabels")
    if task.get("predictions"):
        source.note_count("Tasks with predictions, which are not labels")
    return _Task(task.get("id"), as_object(task.get("data"), "the task's data"), marks)


def _author_of(annotation: dict[str, Any], result: dict[str, Any]) -> Label:
    meta = result.get("meta")
    if isinstance(meta, dict) and "annotator" in meta:
        who, time = meta["annotator"], meta.get("time")
    else:
        who, time = annotation.get("completed_by"), annotation.get("updated_at") or annotation.get("created_at")
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    known_time = values.as_utc(time) if isinstance(time, str) else None
    return Label("", values.as_name(who, "annotator") or _NOBODY, known_time)


def _choose_tag(source: Source, tasks: list[_Task]) -> str | None:
    """Gives the Choices tag that holds the intent, where the project has several."""
    tags = list({mark.tag: None for task in tasks for mark in task.marks if "choices" in mark.value})
    source.reading.columns = tags
    if (wanted := source.options.intent_column) is not None:
        return next((tag for tag in tags if plain_name(tag) == plain_name(wanted)), None)
    if len(tags) < 2:
        return tags[0] if tags else None
    names = listed(tags)
    if not (tag := guess_column(source, tags, "intent")):
        raise source.error("the intent could be any of the Choices {tags}. Choose with {--intent-column}.", tags=names)
    source.note("Of the Choices {tags}, only {tag!r} is read. Give {--intent-column} for another.", tags=names, tag=tag)
    return tag


def _settle(source: Source, marks: list[_Mark]) -> tuple[str | None, tuple[Label, ...]]:
    """Gives a turn's intent (the ground truth, else the latest label), and who gave which."""
    labels, truth = [], None
    for mark in marks:
        if intent := values.as_intent(mark.value.get("choices") or mark.value.get("paragraphlabels")):
            label = replace(mark.who, intent=intent)
            labels.append(label)
            truth = intent if mark.is_truth else truth
    labels = oldest_first(labels)
    return truth or current_intent(source, labels), tuple(label for label in labels if label.annotator)


def _read_texts(source: Source, tasks: list[Record], tag: str | None) -> None:
    records: list[Record] = []
    for place, task in tasks:
        if isinstance(task, Refusal):
            records.append((place, task))
            continue
        record = {"id": task.id} | {flat.TURN_PREFIX + k if k == tag else k: v for k, v in task.data.items()}
        if tag:
            try:
                record[tag], labels = _settle(source, [mark for mark in task.marks if mark.tag == tag])
                record[ANNOTATIONS] = values.label_records(labels)
            except Refusal as refusal:
                record[tag] = refusal
        records.append((place, record))
    columns = [key for key in flat.keys_of(source, records) if key != ANNOTATIONS]
    known = {"intent": tag} if tag else {}
    if len(unnamed := [key for key in columns if key not in ("id", tag)]) == 1:
        known["text"] = unnamed[0]
    flat.read(source, records, columns, **known)


def _dialogue_key(data: dict[str, Any]) -> str | None:
    lists = (key for key, value in data.items() if value and isinstance(value, list))
    is_text = any(purpose_of(key) == "text" and isinstance(value, str) for key, value in data.items())
    return None if is_text else next((key for key in lists if isinstance(data[key][0], dict)), None)


def _dialogue_of(source: Source, task: _Task, tag: str | None) -> Dialogue:
    data = dict(task.data)
    key = _dialogue_key(data)
    if key is None:
        raise Refusal("the task's data has no list of turns. Its keys are {keys}.", keys=listed(data))
    turns = native.parse_turns([chat.turn_record(message) for message in data.pop(key)], source)
    marks: dict[int, list[_Mark]] = {}
    for mark in task.marks:
        for index in _turns_marked(mark, len(turns)):
            marks.setdefault(index, []).append(mark)
    if whole := [mark for mark in task.marks if mark.tag == tag and "choices" in mark.value]:
        source.note("A choice for a whole dialogue labels its last user turn, unless that has its own label.")
        marks.setdefault(chat.last_user_turn(turns), whole)
    for index, on_turn in marks.items():
        turns[index].intent, turns[index].labels = _settle(source, on_turn)
    own = {"id": data.pop("dialogue_id", None) or data.pop("id", task.id), "split": data.pop("split", None)}
    dialogue = native.dialogue_of(own, turns)
    dialogue.meta = {key.removeprefix(flat.DIALOGUE_PREFIX): value for key, value in data.items()}
    return dialogue


def _turns_marked(mark: _Mark, count: int) -> range:
    if "paragraphlabels" not in mark.value:
        return range(0)
    first, last = (turn_number(mark.value.get(end)) for end in ("start", "end"))
    if not first <= last < count:
        ends = {"first": first, "last": last, "end": count - 1}
        raise Refusal("a label is on turns {first} to {last}, but the turns are 0 to {end}.", **ends)
    # A selection made by a triple click ends at the very start of the next paragraph.
    return range(first, last if last > first and mark.value.get("endOffset") == 0 else last + 1)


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
    by_turn = [
        [result(index, label.pop("intent")) | {"meta": label} for label in _label_history(turn)]
        for index, turn in enumerate(turns)
    ]
    annotations = [{"result": [entry for entry in layer if entry]} for layer in zip_longest(*by_turn)]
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
        labels.append(Label(turn.intent, _NOBODY))
    return values.label_records(labels)
