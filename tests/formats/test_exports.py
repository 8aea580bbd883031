import csv
import io
import json
import re
from datetime import UTC, datetime

import pandas
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from gisnn.dialogue import SPLITS, Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.formats import WRITE_FORMATS, format_of, read, write, write_table

AWKWARD = [
    "两\n行",
    "a\r\nb",
    '"引"',
    "键: 值",
    "# 井",
    "- 杠",
    "=1+1",
    "'=1",
    "@a",
    "001",
    "no",
    "#N/A",
    " 空 ",
]
AWKWARD += ["[晴天](song)", "_x000D_", "\x1b\x85\u2028", "\ufeff好", "a,b;c\td", "text", "😀"]
KEYS = ["text", "label", "id", "turns", "_meta", "meta", "role", "author", "time", "split", "data", "answer", "spans"]

characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.sampled_from(AWKWARD) | st.text(characters, min_size=1, max_size=8).filter(str.strip)
names = texts.map(str.strip)
json_values = st.none() | st.integers() | texts | st.lists(texts, max_size=2) | st.just({"a": [0.5, True]})
metas = st.dictionaries(st.sampled_from(KEYS) | texts, json_values, max_size=2)
labels = st.builds(Label, names, names, st.none() | st.just(datetime(2024, 3, 1, 8, tzinfo=UTC)))
turns = st.builds(
    Turn,
    texts,
    st.sampled_from(["user", "system"]),
    st.none() | names,
    st.booleans(),
    metas,
    st.lists(labels, max_size=2).map(tuple),
)
dialogue = st.builds(
    Dialogue,
    st.lists(turns, min_size=1, max_size=3),
    st.none() | names,
    st.sampled_from([None, *SPLITS]),
    metas,
)
dialogues = st.lists(dialogue, min_size=1, max_size=3)
EVERY_AWKWARD = [Dialogue([Turn(text, intent=text.strip()) for text in AWKWARD])]
EACH_AWKWARD = [Dialogue([turn]) for turn in EVERY_AWKWARD[0].turns]


def again(dialogues, format):
    reading = read(write(dialogues, format).data, "export" + WRITE_FORMATS[format].extension)
    reading.require_clean()
    return reading.dialogues


@given(dialogues)
def test_native_holds_everything(dialogues):
    assert again(dialogues, "native") == dialogues
    assert write(dialogues, "native").left_out == []


@pytest.mark.parametrize("format", ["csv", "excel", "label-studio", "doccano", "prodigy", "rasa-stories"])
@settings(max_examples=25)
@given(dialogues=dialogues)
@example(dialogues=EVERY_AWKWARD)
@example(dialogues=EACH_AWKWARD)
def test_an_export_imports_again_with_the_same_turns_and_labels(format, dialogues):
    def held(turn):
        if format == "rasa-stories":
            return turn.text, turn.speaker, turn.target, turn.speaker == "user" and turn.intent
        given = turn.labels if turn.intent or format != "label-studio" else ()
        return turn.text, turn.speaker, turn.target, turn.intent, given

    def shape(dialogues):
        return [(dialogue.split, [held(turn) for turn in dialogue.turns]) for dialogue in dialogues]

    assert shape(again(dialogues, format)) == shape(dialogues)


@settings(max_examples=25)
@given(dialogues)
@example(EACH_AWKWARD)
def test_rasa_examples_import_again_with_their_histories(dialogues):
    def samples(dialogues):
        return sorted(
            (turn.intent, [(earlier.speaker, earlier.text) for earlier in dialogue.turns[: index + 1]])
            for dialogue in dialogues
            for index, turn in enumerate(dialogue.turns)
            if turn.is_sample and turn.intent
        )

    dialogues = [*dialogues, Dialogue([Turn("好", intent="yes")])]
    assert samples(again(dialogues, "rasa")) == samples(dialogues)


SCORED = Turn("父亲", intent="音乐", meta={"predicted": "其他", "confidence": 0.6}, labels=(Label("音乐", "li"),))
SAMPLE = [Dialogue([Turn("=1+1"), SCORED], "d1", "test")]


@pytest.mark.parametrize("format", [name for name in WRITE_FORMATS if name not in ("excel", "parquet")])
def test_chinese_is_readable(format):
    assert "父亲" in write(SAMPLE, format).data.decode()


def test_csv_opens_in_a_spreadsheet_and_runs_nothing():
    data = write(SAMPLE, "csv").data
    assert data.startswith(b"\xef\xbb\xbf")
    first, second = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (first["text"], second["predicted"], second["confidence"]) == ("'=1+1", "其他", "0.6")


def test_a_table_in_excel_holds_text_as_text():
    data = write_table(["text", "n", "kinds"], [["=1+1", -2, ["a"]], ["#N/A", float("nan"), None]], "excel")
    _, first, second = load_workbook(io.BytesIO(data)).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in first] == [("=1+1", "s"), (-2, "n"), ('["a"]', "s")]
    assert [(cell.value, cell.data_type) for cell in second[:2]] == [("#N/A", "s"), (None, "n")]


def test_a_number_that_json_lacks_is_written_as_null():
    data = write([Dialogue([Turn("NaN", meta={"gate": float("nan")})])], "native").data
    assert data == b'{"turns": [{"text": "NaN", "gate": null}]}\n'


def test_label_studio_gets_annotations_and_predictions_in_its_own_shape():
    (task,) = json.loads(write(SAMPLE, "label-studio").data)
    ((result,),) = [annotation["result"] for annotation in task["annotations"]]
    span = {"start": "1", "end": "1", "startOffset": 0, "endOffset": 2, "text": "父亲"}
    assert task["data"]["dialogue"][0] == {"author": "user", "text": "=1+1"}
    assert (result["value"], result["meta"]["annotator"]) == (span | {"paragraphlabels": ["音乐"]}, "li")
    assert task["predictions"][0]["score"] == 0.6


MARCH, MAY = datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 5, 1, tzinfo=UTC)
RELABELLED = Turn("放歌", intent="b", labels=(Label("a", "li", MARCH), Label("b", "wu", MARCH)))
HISTORY = [Dialogue([RELABELLED, Turn("晴天", intent="c", labels=(Label("c", "li"),))], "d")]


@pytest.fixture
def task():
    """This is our task as Label Studio holds it, which takes a missing `ground_truth` as true."""
    (task,) = json.loads(write(HISTORY, "label-studio").data)
    task["annotations"] = [{"ground_truth": True, "completed_by": 1} | one for one in task["annotations"]]
    return task


def turns_in(task):
    return read(json.dumps([task]).encode(), "a.json").dialogues[0].turns


def test_the_annotation_that_label_studio_opens_has_every_current_label(task):
    shown = [(one["value"]["text"], *one["value"]["paragraphlabels"]) for one in task["annotations"][-1]["result"]]
    assert shown == [("放歌", "b"), ("晴天", "c")]


def test_a_newer_annotation_in_label_studio_wins_over_ours(task):
    result = {"value": {"start": 0, "end": 0, "paragraphlabels": ["z"]}}
    task["annotations"].append({"completed_by": 7, "created_at": MAY.isoformat(), "result": [result]})
    assert turns_in(task)[0].intent == "z"


@pytest.mark.parametrize("copied", [False, True])
def test_an_edit_in_label_studio_comes_back_under_the_editors_name_and_date(task, copied):
    if copied:
        task["annotations"].append(json.loads(json.dumps(task["annotations"][-1])))
    task["annotations"][-1] |= {"updated_by": 7, "updated_at": MAY.isoformat()}
    task["annotations"][-1]["result"][0]["value"]["paragraphlabels"] = ["z"]
    edited = Turn("放歌", intent="z", labels=(*RELABELLED.labels, Label("z", "7", MAY)))
    assert turns_in(task) == [edited, HISTORY[0].turns[1]]


def test_deleting_a_label_in_label_studio_does_not_bring_back_an_older_one(task):
    del task["annotations"][-1]["result"][0]
    assert [turn.intent for turn in turns_in(task)] == [None, "c"]


def test_label_studio_tasks_from_earlier_versions_keep_their_annotators(task):
    for annotation in task["annotations"]:
        for result in annotation["result"]:
            result["meta"] = {key: result["meta"][key] for key in result["meta"].keys() & {"annotator", "time"}}
    assert turns_in(task) == HISTORY[0].turns


def test_doccano_gets_records_in_which_pandas_makes_no_nan():
    written = write([*SAMPLE, Dialogue([Turn("好", meta={"filename": "a.wav", "gate": float("nan")})])], "doccano")
    records = [json.loads(line) for line in written.data.splitlines()]
    numbers = pandas.DataFrame(records).select_dtypes("number")
    assert len({tuple(record) for record in records}) == 1
    assert not numbers.isna().any(axis=None)
    assert (records[1]["confidence"], records[2]["meta.filename"]) == ("0.6", "a.wav")
    assert written.left_out == ["The types of 'confidence': an import reads them as text."]


@pytest.mark.parametrize("format", ["rasa", "rasa-stories"])
@pytest.mark.parametrize("text", ["057100007911", "09", "1e3", "0o7", "+.5e1", "${x}", "打给${x}"])
def test_rasa_gets_in_quotes_what_yaml_1_2_would_not_read_as_text(format, text):
    data = write([Dialogue([Turn(text), Turn(text, intent=text)], text)], format).data
    styles = [event.style for event in yaml.parse(data) if getattr(event, "value", None) == text]
    assert styles == ['"'] * 4


def test_rasa_gets_no_ascii_file_with_what_it_would_decode_as_an_escape():
    assert not write([Dialogue([Turn("C:\\users", intent="a")])], "rasa").data.isascii()


@pytest.mark.parametrize("format", ["rasa", "rasa-stories"])
def test_an_intent_with_a_slash_is_renamed_for_rasa_and_gets_its_name_back(format):
    dialogues = [Dialogue([Turn("好", intent=intent)]) for intent in ("a/b/c", "a.b.c")]
    written = write(dialogues, format)
    assert re.findall(r"intent: (.*)", written.data.decode()) == ["a.b.c_", "a.b.c"]
    assert "'a/b/c'" in written.left_out[0]
    assert [one.turns for one in again(dialogues, format)] == [one.turns for one in dialogues]


def test_rasa_gets_its_usual_block_of_examples():
    written = write([Dialogue([Turn(text, intent="no")]) for text in ("不", "a: b")], "rasa")
    assert yaml.safe_load(written.data)["nlu"] == [{"intent": "no", "examples": "- 不\n- a: b\n"}]
    assert written.left_out == []


def test_an_export_says_what_it_left_out_of_this_data():
    assert write(SAMPLE, "rasa").left_out == [
        "Samples without a label: 1.",
        "The annotators of turns: 1.",
        "Metadata: 'confidence', 'predicted'.",
    ]


def test_the_extension_names_the_format():
    paths = ["a.jsonl", "a.CSV", "a.xlsx", "a.json", "a.yaml"]
    assert list(map(format_of, paths)) == ["native", "csv", "excel", "label-studio", "rasa"]
    with pytest.raises(InputError, match=r"End it in one of \.jsonl, \.csv.*or give --format"):
        format_of("a.doc")
