"""Whatever a file holds, reading it gives dialogues that can be exported, or our own error."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.formats import READ_FORMATS, WRITE_FORMATS, ReadOptions, read, write
from tests.damage import damaged

LABELLED = Turn("晴天", intent="music", meta={"time": "2024-03-01T08:00"}, labels=(Label("music", "li"),))
DIALOGUES = [Dialogue([Turn("放歌"), Turn("哪首", "system"), LABELLED], "d1", "test"), Dialogue([LABELLED])]
RECORDS = [
    *map(json.loads, write(DIALOGUES, "native").data.splitlines()),
    *map(json.loads, write(DIALOGUES[1:], "doccano").data.splitlines()),
    *json.loads(write(DIALOGUES[:1], "label-studio").data),
    *json.loads(write(DIALOGUES[1:], "label-studio").data),
    {"id": 1, "text": "好", "intent": "a", "annotator": 1, "annotation_id": 1, "updated_at": "2024-03-01"},
    {"text": "好", "meta": {"session": 1, "time": "1/2/24"}, "history": ["a"], "label": "a"},
    {
        "text": "好",
        "options": [{"id": 1, "text": "a"}],
        "accept": [1],
        "answer": "accept",
        "_session_id": "s",
    },
    {
        "messages": [{"role": "system", "content": "a"}, {"role": "user", "content": [{"text": "b"}]}],
        "label": "a",
    },
    {"rasa_nlu_data": {"common_examples": [{"text": "好", "intent": "a"}]}},
]
RASA = {
    "nlu": [{"intent": "a", "examples": [{"text": "好", "metadata": {"history": ["b"], "split": "test"}}]}],
    "stories": [{"story": "s", "metadata": {"history_only": [0]}, "steps": [{"user": "a", "intent": "b"}]}],
}
FILES = [(write(DIALOGUES, name).data, "a" + format.extension) for name, format in WRITE_FORMATS.items()]
FILES += [
    (b'1,"a\t2018/1/3 9:06","b\t2018/1/3 9:07","c\t2018/1/3 9:08",{"song": "c"}\n', "a.txt"),
    (b"7\ta\tplay\t<song>a</song>\n7\tb\tstop\tb\n", "a.txt"),
    (b"session;text;time\n1;a;13/1/2024 9:00 PM\n1;b;14 Jan 2024 9:00 +0800\n", "a.csv"),
    (b"id,uttr1,uttr2,label\n1,a,b,c\n2,a,b,c\n", "a.csv"),
]
SPLICES = [b'"', b",", b"\t", b"\n", b"\r", b"\0", b"[", b"{", b": ", b"\\ud83d", b"\xff", b"*a", b"99"]
WRONG = [
    None,
    True,
    -1,
    1e300,
    float("nan"),
    "",
    "x",
    "\ud83d",
    "\0",
    [],
    [[]],
    [{}],
    ["a", 1],
    {},
    {"\ud83d": []},
]


def check(data, name, **options):
    with suppress(InputError):
        reading = read(data, name, ReadOptions(**options))
        "".join([*map(str, reading.problems), *reading.notes, *reading.columns]).encode()
        exported = write(reading.dialogues, "native").data
        assert b"\\u0000" not in exported.replace(b"\\\\", b"")
        json.loads(b"[" + b",".join(exported.splitlines()) + b"]")


@settings(max_examples=300)
@given(
    st.sampled_from(FILES),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(SPLICES)), min_size=1, max_size=3),
    st.none() | st.sampled_from(list(READ_FORMATS)),
)
def test_damaged_bytes(file, splices, format):
    data, name = file
    for where, length, inserted in splices:
        start = where * len(data) // 1000
        data = data[:start] + inserted + data[start + length :]
    check(data, name, format=format)


def test_a_wrong_value_anywhere_in_a_record():
    for record in RECORDS:
        for copy in damaged(record, WRONG, at=-1):
            check(json.dumps([copy, record]).encode(), "a.json", encoding="utf-8")
    for copy in damaged(RASA, WRONG, at=-1):
        check(b"# JSON is also YAML\n" + json.dumps(copy).encode(), "a.yml", encoding="utf-8")
