import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.formats import ReadOptions
from gisnn.formats.source import Source
from gisnn.formats.tools.detection import archive_format


def choice(intent, tag="intent"):
    return {"from_name": tag, "to_name": "text", "type": "choices", "value": {"choices": [intent]}}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_label_studio_keeps_who_gave_which_label_and_drops_the_cancelled(reading):
    annotations = [
        {"completed_by": {"email": "wu@x.cn"}, "updated_at": "2024-03-02T08:00:00Z", "result": [choice("b")]},
        {"completed_by": 3, "updated_at": "2024-03-01T16:00:00+08:00", "result": [choice("a")]},
        {"completed_by": 4, "was_cancelled": True, "result": [choice("c")]},
    ]
    tasks = [
        {"id": 1, "data": {"问法": "查话费"}, "annotations": annotations},
        {"id": 2, "data": {"问法": "放歌"}, "predictions": [{"result": [choice("d")]}]},
    ]
    result = reading(json.dumps(tasks, indent=1), "a.json")
    labels = (
        Label("a", "3", datetime(2024, 3, 1, 8, tzinfo=UTC)),
        Label("b", "wu@x.cn", datetime(2024, 3, 2, 8, tzinfo=UTC)),
    )
    assert result.format == "label-studio"
    assert result.dialogues == [
        Dialogue([Turn("查话费", intent="b", labels=labels)], "1"),
        Dialogue([Turn("放歌")], "2"),
    ]
    assert "Cancelled annotations left out: 1." in result.notes


def test_label_studio_ground_truth_wins(said):
    annotations = [{"ground_truth": True, "result": [choice("a")]}, {"result": [choice("b")]}]
    assert said([{"data": {"text": "好"}, "completions": annotations}]) == [[("好", "a")]]


def test_label_studio_with_several_choices_tags_needs_a_choice(said):
    tasks = [{"data": {"text": "好"}, "annotations": [{"result": [choice("a", "mood"), choice("b", "goal")]}]}]
    with pytest.raises(InputError, match=r"'mood', 'goal'\. Choose with --intent-column"):
        said(tasks)
    assert said(tasks, intent_column="goal") == [[("好", "b")]]


@pytest.mark.parametrize("index", [0, "0"])
def test_label_studio_dialogue(reading, index):
    paragraphs = [("user", "查话费"), ("agent", "本月吗"), ("user", "上个月"), ("agent", "好")]
    span = {"value": {"start": index, "end": index, "paragraphlabels": ["a"]}}
    task = {
        "data": {
            "dlg": [{"author": author, "text": text} for author, text in paragraphs],
            "dialogue_id": "d",
        },
        "annotations": [{"result": [span, choice("b")]}],
    }
    turns = [
        Turn("查话费", intent="a"),
        Turn("本月吗", "system"),
        Turn("上个月", intent="b"),
        Turn("好", "system"),
    ]
    assert reading([task]).dialogues == [Dialogue(turns, "d")]


def test_label_studio_json_min_has_a_record_for_each_annotation(reading):
    records = [
        {"id": 1, "text": "好", "intent": intent, "annotator": who, "annotation_id": who, "lead_time": who}
        for who, intent in ((1, "a"), (2, "b"))
    ]
    turn = Turn("好", intent="b", labels=(Label("a", "1"), Label("b", "2")))
    assert reading(json.dumps(records), "a.json").dialogues == [Dialogue([turn], "1")]


@pytest.mark.parametrize(
    "content",
    [
        [{"id": 7, "text": "订票", "label": ["a"], "Comments": []}],
        [{"text": "订票", "cats": ["a"], "entities": []}],
        [{"id": 7, "data": "订票", "labels": ["a"], "meta": {}}],
        "id,text,label,Comments\n7,订票,a,\n",
        zipped({"all.jsonl": '{"id": 7, "text": "订票", "label": ["a"]}', "__MACOSX/._all.jsonl": "\0"}),
    ],
)
def test_doccano(said, content):
    assert said(content, "export") == [[("订票", "a")]]


@pytest.mark.parametrize("content", [[{"text": "订票", "label": ["a", "b"]}], "id,text,label,Comments\n7,订票,a#b,\n"])
def test_two_intents_on_one_turn_are_refused(reading, content):
    (problem,) = reading(content, "export").problems
    assert problem.cause == "a turn takes one intent, but this has 2: 'a', 'b'. Keep one."


def test_a_doccano_label_may_end_in_a_hash(said):
    assert said("id,text,label,Comments\n7,订票,C#,\n") == [[("订票", "C#")]]


def test_a_doccano_zip_has_a_file_for_each_annotator(reading):
    line = '{"id": 7, "text": "订票", "label": %s, "Comments": []}'
    data = zipped({"li.jsonl": line % '["a"]', "wu.jsonl": line % "[]"})
    turn = Turn("订票", intent="a", labels=(Label("a", "li"),))
    assert reading(data, "a.zip").dialogues == [Dialogue([turn], "7")]


@pytest.mark.parametrize(
    ("files", "format"),
    [
        ({"li.jsonl": '{"id": 1, "data": "a", "label": ["x"]}', "wu.jsonl": '{"id": 1, "data": "a"}'}, "doccano"),
        ({"mon.jsonl": '{"id": 1, "text": "a", "label": ["x"]}', "tue.jsonl": '{"id": 1, "text": "b"}'}, None),
        ({"train.csv": "id,text\n1,a\n", "test.csv": "id,text\n1,a\n"}, None),
    ],
)
def test_only_its_own_zip_is_taken_for_doccano(files, format):
    assert archive_format(Source(zipped(files), "a.zip", ReadOptions())) == format


def test_prodigy_counts_only_what_was_accepted(said):
    meta = {"meta": {"dialogue_id": "d"}}
    tasks = [
        {"text": "查话费", "options": [{"id": 1, "text": "话费"}], "accept": [1], "answer": "accept"} | meta,
        {"text": "那流量呢", "label": "话费", "answer": "reject", "_input_hash": 2} | meta,
        {"text": "那流量呢", "label": "流量", "answer": "accept", "_input_hash": 2} | meta,
        {"text": "嗯", "accept": ["话费"], "answer": "ignore"} | meta,
    ]
    assert said(tasks) == [[("查话费", "话费"), ("那流量呢", "流量"), ("嗯", None)]]
    assert said([{"text": "嗯", "label": "话费", "answer": "reject", "dialogue_id": "d"}]) == [[("嗯", None)]]


def test_prodigy_answers_are_read_in_any_case_and_an_unknown_one_is_refused(reading):
    result = reading([{"text": one, "label": "a", "answer": one, "_input_hash": one} for one in (" Accept", "ok")])
    assert [dialogue.turns[0].intent for dialogue in result.dialogues] == ["a"]
    assert [problem.place for problem in result.problems] == ["line 2"]


@pytest.mark.parametrize("lost", ["", "NULL", "inf"])
def test_an_nlpcc_row_without_its_id_takes_its_dialogue_with_it(reading, lost):
    result = reading(f"{lost}\t放歌\tplay\t放歌\n1\t换\tnext\t换\n\n2\t停\tstop\t停\n", "a.txt")
    assert [dialogue.id for dialogue in result.dialogues] == ["2"]
    assert [problem.place for problem in result.problems] == ["line 1"]


def test_prodigy_sessions_are_annotators(reading):
    tasks = [
        {"text": "好", "accept": [intent], "answer": "accept", "_input_hash": 1, "_annotator_id": who}
        for who, intent in (("li", "a"), ("wu", "b"))
    ]
    (dialogue,) = reading(tasks).dialogues
    assert dialogue.turns[0].labels == (Label("a", "li"), Label("b", "wu"))


def test_chat_messages(reading, said):
    messages = [
        {"role": "system", "content": "判断意图"},
        {"role": "user", "content": [{"type": "text", "text": "查话费"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "30"},
        {"role": "assistant", "content": "bill"},
    ]
    turns = [Turn("查话费"), Turn("bill", "system")]
    assert reading([{"messages": messages}]).dialogues == [Dialogue(turns, meta={"system_prompt": "判断意图"})]
    assert said([{"messages": messages}], intent_column="assistant") == [[("查话费", "bill")]]
    assert said([{"messages": messages, "label": "x"}]) == [[("查话费", "x"), ("bill", None)]]


RASA = """\
version: "3.1"
nlu:
- intent: no
  examples: |
    - 查[上个月](month:last)的[话费]{"entity": "item"}
    - 001
- synonym: 话费
  examples: |
    - 余额
- intent: data
  examples:
  - text: |
      那流量呢
    metadata:
      history: [查话费]
stories:
- story: d1
  steps:
  - user: 放[晴天](song)
    intent: music
  - action: utter_play
  - bot: 好的
- story: training
  steps:
  - intent: greet
"""


@pytest.mark.parametrize("name", ["nlu.yml", "nlu.txt"])
def test_rasa_yaml(said, name):
    assert said(RASA, name) == [
        [("查上个月的话费", "no")],
        [("001", "no")],
        [("查话费", None), ("那流量呢", "data")],
        [("放晴天", "music"), ("好的", None)],
    ]


def test_rasa_faults_have_their_line(reading):
    (problem,) = reading(RASA.replace("- 001", "001"), "a.yml").problems
    assert str(problem) == "line 6: the example '001' must start with '- '."
    with pytest.raises(InputError, match=r"line 26: not valid YAML \(the key 'nlu' appears twice"):
        reading(RASA + "nlu: []\n", "a.yml")


def test_rasa_json(said):
    assert said([{"rasa_nlu_data": {"common_examples": [{"text": "好", "intent": "a"}]}}]) == [[("好", "a")]]
