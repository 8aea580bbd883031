"""What the readers and writers say reaches a Chinese reader without English in it."""

import re

import pytest

from drawing.language import speaking, translated
from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.formats import Option, write
from gisnn.messages import Message
from pages.views.data.upload import with_controls

NAMES = {"JSON", "YAML", "CCKS", "NLPCC", "TAB", "NUL", "NULL", "Rasa", "Excel", "zip"}
KEYWORDS = {"user", "system", "assistant", "train", "val", "test", "true", "false", "mdy", "utf", "gb", "turns"}
TASK = {"data": {"text": "好"}}
FILES = [
    (b"", "a.csv"),
    (b"PK\x03\x04 broken", "a.xlsx"),
    ("text,intent\n", "a.csv"),
    ("title\n\ntext,intent,split\n好,a,x\n好,a\n好,a,,b,c\n好,A,\ntext,intent,split\n", "a.csv"),
    ("query,utterance,intent\n好,好,a\n", "a.csv"),
    ("text,label,category\n好,a,b\n", "a.csv"),
    ("text,session,conversation\n好,a,b\n", "a.csv"),
    ("x,y\n好,a\n", "a.csv"),
    ("id,text\n1,好\n1,好\n", "a.csv"),
    ("session,turn,text\n1,1,好\n1,1,好\n2,x,好\n3,1,好\n3,5,好\nNULL,1,好\n,1,好\n4,2,好\n", "a.csv"),
    ("session,text,time\n1,好,1/2/2024\n1,好,3/2/2024\n", "a.csv"),
    ("text,time,speaker,target,turn,id\n好,1/2/2024,猫,,1,1\n好,,,x,2,1\n", "a.csv"),
    ('text,intent\n"好,a\n好,a\n', "a.csv"),
    ("text,intent\n好,a\n", "a.csv", {"text_column": "x"}),
    ("text,intent\n好,a\n", "a.csv", {"header_row": 9}),
    ("text,intent\n好,a\n", "a.csv", {"encoding": "x"}),
    ([{"turns": [7]}, {"turns": 7}, {"turns": [{"text": "好", "label": "a"}]}, {"x": 1}, 7], "a.jsonl"),
    ([{"turns": [{"text": "\0"}]}, {"turns": [{"text": "好", "intent": "a" * 300}]}, {"turns": [], "id": []}], "a"),
    ('[{"text": "好"}, 7]', "a.json"),
    ('[{"text": "好"}', "a.json"),
    ('{"data": [{"text": ""}]}', "a.json"),
    ([TASK | {"annotations": [{"was_cancelled": True}]}, TASK | {"annotations": [7]}], "a.json"),
    ([{"messages": [{"role": "user", "content": "好"}, {"role": "tool"}]}], "a.jsonl"),
    ("nlu:\n- x\n- intent: a\n  examples: |\n    好\nstories:\n- steps:\n  - user: 好\n  - intent: a\n", "a.yml"),
    ("nlu: a\nnlu: b\n", "a.yml"),
    ("好\n", "a.txt", {"format": "ccks2018"}),
    ("好\n", "a.txt", {"format": "nlpcc2018"}),
]


def english_in(message):
    """Gives the English words of the translation, without the values, which are the user's or a library's."""
    assert isinstance(message, Message), message
    assert not any(map(is_finished_text, message.values.values())), message
    with speaking("zh"):
        text = translated(message, lambda value: value if isinstance(value, int) else "")
    return set(re.findall("[A-Za-z]{2,}", text)) - NAMES - KEYWORDS


def is_finished_text(value):
    """Says whether wording has lost its template on the way, and so would pass for a value."""
    if isinstance(value, Message):
        return any(map(is_finished_text, value.values.values()))
    wording = re.search(r"[a-z]+ [a-z0-9]+|^(text|dialogue|line|row)$", str(value))
    return bool(wording) and not isinstance(value, Option) and value[0] not in "'\""


@pytest.mark.parametrize("case", FILES, ids=range(len(FILES)))
def test_no_english_is_left_in_what_a_bad_file_is_told(reading, case):
    content, name, *options = case
    said = []
    try:
        result = reading(content, name, **(options[0] if options else {}))
        said += [*result.notes, *(problem.message for problem in result.problems)]
        result.require_clean()
    except InputError as error:
        said.append(error.message)
    assert said
    assert [message for message in said if english_in(message)] == []


@pytest.mark.parametrize("format", ["csv", "rasa", "rasa-stories", "label-studio"])
def test_no_english_is_left_in_what_an_export_leaves_out(format):
    turns = [Turn("[好](a)", meta={"n": 1}, labels=(Label("a", "li"),)), Turn("好", "system", "a")]
    said = write([Dialogue(turns)], format).left_out
    assert said
    assert [message for message in said if english_in(message)] == []


def test_the_page_names_its_controls_and_leaves_a_users_text_alone(reading):
    [problem] = reading("session,turn,text\n1,--sheet,好\n").problems
    start = "line 2: the turn number '--sheet' is not a whole number. Correct it, or keep the file's order with "
    assert str(problem) == start + "--turn-column none."
    assert with_controls(problem.message) == start + "“Turn number column: (no such column)”."
