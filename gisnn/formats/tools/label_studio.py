"""Reads Label Studio tasks: a text with Choices or a Taxonomy, or Paragraphs with those or with ParagraphLabels."""

from dataclasses import replace
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.formats import native, values
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import flat
from gisnn.formats.tables.ordering import turn_number
from gisnn.formats.tools import chat, tasks
from gisnn.formats.tools.annotators import current_intent, oldest_first
from gisnn.formats.tools.shapes import attempted
from gisnn.formats.tools.spans import Entity, Marked
from gisnn.formats.values import Refusal, as_list, as_object

NOBODY = ""  # the annotator of a label whose author is unknown
# Our key in a result's `meta` for how many later labels its turn had when it was exported.
LATER = "later_labels"
_ON_TASK, _ON_TURNS = ("choices", "taxonomy"), "paragraphlabels"
_SLOT_TAGS = ("slots", "slot", "spans", "entities", "entity", "ner")  # ParagraphLabels of these names are no intents


class _Mark(NamedTuple):
    """A _Mark is one result of one annotation."""

    tag: str
    value: dict[str, Any]
    meta: dict[str, Any]
    author: Label  # the annotation's, without an intent
    is_truth: bool

    @property
    def is_on_task(self) -> bool:
        return any(kind in self.value for kind in _ON_TASK)


class _Regions(NamedTuple):
    """_Regions are the values of one annotation's results that mark slots."""

    values: list[dict[str, Any]]
    author: Label
    is_truth: bool

    def marked(self, entities: list[Entity], *, utf16: bool = False) -> Marked:
        return Marked(entities, True, utf16, self.author.annotator, self.author.time)


class _Task(NamedTuple):
    id: Any
    data: dict[str, Any]
    marks: list[_Mark]
    regions: _Regions | None  # of the ground truth, or else of the latest annotation


def read(source: Source, records: list[Record]) -> None:
    parsed = attempted(records, lambda record: _task_of(source, record))
    good = [task for _, task in parsed if isinstance(task, _Task)]
    tag = tasks.choose_question(source, (mark.tag for task in good for mark in task.marks if mark.is_on_task))
    if not any(tasks.dialogue_key(task.data) for task in good):
        tasks.read_texts(source, attempted(parsed, lambda task: _text_task(source, task, tag)), tag)
        return
    source.implies_none = True
    for place, task in parsed:
        with source.record(place):
            if isinstance(task, Refusal):
                raise task
            source.add(_dialogue_of(source, task, tag))


def _task_of(source: Source, record: Any) -> _Task:
    task = as_object(record, "a task")
    marks: list[_Mark] = []
    every: list[_Regions] = []
    for item in as_list(task.get("annotations") or task.get("completions"), "the annotations"):
        annotation = as_object(item, "an annotation")
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            source.note_count("Cancelled annotations left out")
            continue
        author = _author(_saved_by(annotation), annotation.get("updated_at") or annotation.get("created_at"))
        every.append(regions := _Regions([], author, bool(annotation.get("ground_truth"))))
        for entry in as_list(annotation.get("result"), "the result"):
            result = as_object(entry, "a result")
            value, meta = (part if isinstance(part := result.get(key), dict) else {} for key in ("value", "meta"))
            tag = str(result.get("from_name"))
            if isinstance(value.get("labels"), list) or (_ON_TURNS in value and tag.casefold() in _SLOT_TAGS):
                regions.values.append(value)
            elif value.keys() & {*_ON_TASK, _ON_TURNS}:
                marks.append(_Mark(tag, value, meta, author, regions.is_truth))
            else:
                source.note_count("Results left out that are neither intents nor entities")
    if task.get("predictions"):
        source.note_count("Tasks with predictions, which are not labels")
    is_timed = all(one.author.time for one in every)
    latest = max(every[::-1], key=lambda one: (one.is_truth, is_timed and one.author.time), default=None)
    return _Task(task.get("id"), as_object(task.get("data"), "the task's data"), marks, latest)


def text_entities(value: dict[str, Any]) -> list[Entity]:
    """Gives the entities in the value of a Labels tag on a text."""
    names = as_list(value.get("labels"), "the labels")
    return [Entity(value.get("start"), value.get("end"), name, value.get("text")) for name in names]


def _saved_by(annotation: dict[str, Any]) -> Any:
    """Gives who saved an annotation last. `completed_by` still names whoever made or imported it."""
    maker, editor = annotation.get("completed_by"), annotation.get("updated_by")
    return maker if editor in (None, maker.get("id") if isinstance(maker, dict) else maker) else editor


def _author(who: Any, time: Any) -> Label:
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    known_time = values.as_utc(time) if isinstance(time, str) else None
    return Label("", values.as_name(who, "annotator") or NOBODY, known_time)


def _settle(source: Source, marks: list[_Mark]) -> tuple[str | None, tuple[Label, ...]]:
    """Gives a turn's intent (the ground truth, else the latest label), and who gave which.

    The editor keeps a result's `meta` when its value is changed or its annotation is copied. So `meta` gives the
    label that we exported, and a value that differs from it is a later label by the annotation's author.
    """
    exported: dict[int, Label] = {}
    given, truth = [], None
    for mark in marks:
        intent = intent_of(source, mark.value if mark.is_on_task else mark.value[_ON_TURNS])
        truth = intent if intent and mark.is_truth else truth
        author = mark.author
        if "annotator" in mark.meta:
            named = _author(mark.meta["annotator"], mark.meta.get("time"))
            if type(later := mark.meta.get(LATER)) is not int:  # earlier versions wrote only the name and time
                author = named
            elif before := values.as_intent(mark.meta.get("intent")):
                exported[later] = replace(named, intent=before)
                intent = None if intent == before else intent
        if intent:
            given.append(replace(author, intent=intent))
    labels = [exported[later] for later in sorted(exported, reverse=True)] + oldest_first(given)
    was_deleted = not given and 0 not in exported
    current = truth or (None if was_deleted else current_intent(source, labels))
    return current, tuple(label for label in labels if label.annotator)


def _text_task(source: Source, task: _Task, tag: str | None) -> tasks.TextTask:
    marks = [mark for mark in task.marks if mark.tag == tag]
    marked = task.regions and task.regions.marked(
        [one for value in task.regions.values for one in text_entities(value)]
    )
    return tasks.TextTask(task.id, task.data, *_settle(source, marks), marked)


def _dialogue_of(source: Source, task: _Task, tag: str | None) -> Dialogue:
    data = dict(task.data)
    messages = [chat.turn_record(message) for message in tasks.pop_messages(data)]
    turns = native.parse_turns(messages, source)
    _mark_spans(turns, messages, task.regions)
    marks: dict[int, list[_Mark]] = {}
    for mark in task.marks:
        for index in _turns_marked(mark, len(turns)):
            marks.setdefault(index, []).append(mark)
    if whole := [mark for mark in task.marks if mark.tag == tag and mark.is_on_task]:
        source.note("A choice for a whole dialogue labels its last user turn, unless that has its own label.")
        marks.setdefault(chat.last_user_turn(turns), whole)
    for index, on_turn in marks.items():
        turns[index].intent, turns[index].labels = _settle(source, on_turn)
    own = {"id": data.pop("dialogue_id", None) or data.pop("id", task.id), "split": data.pop("split", None)}
    dialogue = native.dialogue_of(own, turns)
    dialogue.meta = {key.removeprefix(flat.DIALOGUE_PREFIX): value for key, value in data.items()}
    return dialogue


def _mark_spans(turns: list[Turn], messages: list[Any], regions: _Regions | None) -> None:
    """Gives the turns the spans that an annotation marks. Those in our export's data only lend their values."""
    entities: dict[int, list[Entity]] = {}
    for value in regions.values if regions else ():
        first, last = (turn_number(value.get(end)) for end in ("start", "end"))
        if not first == last < len(turns):
            raise Refusal(
                "a span must lie within one turn, but runs from turn {first} to {last}.", first=first, last=last
            )
        ends = value.get("startOffset"), value.get("endOffset")
        names = as_list(value.get(_ON_TURNS), "the labels")
        entities.setdefault(first, []).extend(Entity(*ends, name, value.get("text")) for name in names)
    for index, (turn, message) in enumerate(zip(turns, messages, strict=True)):
        own = {SPANS: message[SPANS]} if isinstance(message, dict) and SPANS in message else {}
        if own == {SPANS: None} and SPANS not in message.get("_meta", ()):
            del turn.meta[SPANS]
        if regions:
            turn.spans = regions.marked(entities.get(index, []), utf16=True).within(own)[SPANS].on(turn.text)


def _turns_marked(mark: _Mark, count: int) -> range:
    if _ON_TURNS not in mark.value:
        return range(0)
    first, last = (turn_number(mark.value.get(end)) for end in ("start", "end"))
    if not first <= last < count:
        ends = {"first": first, "last": last, "end": count - 1}
        raise Refusal("a label is on turns {first} to {last}, but the turns are 0 to {end}.", **ends)
    # A selection made by a triple click ends at the very start of the next paragraph.
    return range(first, last if last > first and mark.value.get("endOffset") == 0 else last + 1)
