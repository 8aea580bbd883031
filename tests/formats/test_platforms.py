"""Reads the exports of dialogue platforms, schema-guided corpora, fastText, Argilla and chat logs with tools."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from gisnn.dialogue import Label
from gisnn.errors import InputError
from gisnn.formats import read_file, write
from tests.damage import damaged

CASES = Path(__file__).parent / "tool_cases"
THREE = [[("play jazz", "music")], [("next song", "music")], [("call home", "phone")]]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content, ensure_ascii=False))
    return out.getvalue()


def turns(result):
    result.require_clean()
    return [turn for dialogue in result.dialogues for turn in dialogue.turns]


def entities(result):
    """Gives the words and the label of every span in a reading."""
    return [(t.text[s.start : s.end], s.label) for t in turns(result) for s in t.spans or ()]


@pytest.mark.parametrize(
    ("name", "format", "dialogues"),
    [
        ("argilla.json", "argilla", THREE[:1]),
        ("dialogflow.zip", "dialogflow", THREE[:1]),
        ("fasttext.txt", "fasttext", [[("play some jazz", "music")], THREE[2], THREE[1]]),
        ("ls_taxo.json", "label-studio", THREE[:1]),
        ("luis.json", "luis", [[("play jazz", "Music")], [("call home", "Phone")], [("next song", "Music")]]),
        ("nlu.md", "rasa", THREE),
        ("sgd.json", "schema-guided", [[("play jazz", "PlaySong"), ("which one", None)]]),
        ("sharegpt_tool.json", "chat", [[("rain?", None), ("no", None)]]),
        ("watson.json", "watson", THREE),
    ],
)
def test_a_file_is_recognised_and_read(said, name, format, dialogues):
    assert read_file(CASES / name).format == format
    assert said((CASES / name).read_bytes(), name) == dialogues
    assert said((CASES / name).read_bytes(), "export", format=format) == dialogues


def test_a_taxonomy_gives_the_topic():
    assert read_file(CASES / "ls_taxo.json").topics == {"music": "media"}


def frame(service, intent, slots=(), actions=(), **slot_values):
    state = {"active_intent": intent, "requested_slots": [], "slot_values": slot_values}
    return {"service": service, "slots": list(slots), "actions": list(actions), "state": state}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("frames", "intent"),
    [
        ([frame("bus", "Buy"), frame("car", "Rent"), frame("taxi", "NONE")], "Rent"),
        ([frame("bus", "Buy", day=["1"]), frame("hotel", "Find")], "Buy"),
        ([frame("bus", "Find"), frame("car", "Rent", actions=[{"act": "INFORM_INTENT"}])], "Rent"),
        ([frame("bus", "NONE"), frame("hotel", "Find")], "Find"),
        ([frame("bus", "NONE"), frame("hotel", "NONE")], "NONE"),
        ([frame("bus", "")], None),
    ],
)
def test_of_several_frames_the_one_that_the_turn_starts_or_changes_labels_it(reading, order, frames, intent):
    before = {"speaker": "USER", "utterance": "a", "frames": [frame("bus", "Buy"), frame("hotel", "Find")]}
    result = reading([{"dialogue_id": "d", "turns": [before, before | {"frames": frames[::order]}]}], "a.json")
    assert [turn.intent for turn in turns(result)] == ["Buy", intent]
    assert result.dialogues[0].id == "d"
    assert turns(result)[0].meta == {"service": "bus", "other_intents": ["Find"]}


PARTS = [
    {"text": " 😀放"},
    {"text": "晴天 ", "alias": "song", "meta": "@sys.any"},
    {"text": "吧", "meta": "@sys.ignore"},
]
CX_PARTS = [{"text": "😀放"}, {"text": "晴天", "parameterId": "song"}]
SLOTS = [{"slot": "song", "start": 2, "exclusive_end": 4}, {"slot": "to", "copy_from": "name", "value": ["a"]}]
TEXT = "😀放晴天"
IN_POINTS = {"start": 2, "end": 4}
WITH_AN_ENTITY = {
    "sgd.json": [{"turns": [{"speaker": "USER", "utterance": TEXT, "frames": [frame("m", "a", SLOTS)]}]}],
    "luis.json": [{"text": TEXT, "intent": "a", "entities": [{"entity": "song", "startPos": 3, "endPos": 4}]}],
    "watson.json": [
        {
            "intents": [
                {"intent": "a", "examples": [{"text": TEXT, "mentions": [{"entity": "song", "location": [3, 5]}]}]}
            ]
        }
    ],
    "es.zip": zipped({"agent.json": {}, "intents/a_usersays_zh-cn.json": [{"data": PARTS}]}),
    "cx.zip": zipped(
        {"agent.json": {}, "intents/a/trainingPhrases/zh.json": {"trainingPhrases": [{"parts": CX_PARTS}]}}
    ),
    "rasa.md": "## intent:a\n*  😀放[晴天](song:sunny)\n",
    "rasa.yml": 'nlu:\n- intent: a\n  examples: |\n    - 😀放[晴天]{"role": "x", "entity": "song"}\n',
    "rasa.json": [
        {
            "rasa_nlu_data": {
                "common_examples": [{"text": TEXT, "entities": [{"start": "2", "end": 4.0, "entity": "song"}]}]
            }
        }
    ],
    "argilla.json": [{"fields": {"text": TEXT}, "responses": {"slots": [{"value": [IN_POINTS | {"label": "song"}]}]}}],
    "doccano.jsonl": [{"text": TEXT, "cats": ["a"], "entities": [[2, 4, "song"]]}],
    "doccano-export.jsonl": [{"id": 1, "text": TEXT, "cats": ["a"], "entities": [[3, 5, "song"]], "Comments": []}],
    "studio-min.json": [{"text": TEXT, "annotation_id": 1, "ner": [IN_POINTS | {"text": "晴天", "labels": ["song"]}]}],
    "doccano-spans.jsonl": [{"text": TEXT, "label": [[2, 4, "song"]]}],
    "prodigy.jsonl": [{"text": TEXT, "answer": "accept", "spans": [IN_POINTS | {"label": "song", "token_start": 1}]}],
}
for start in (2, 3):
    result = {"value": {"start": start, "end": start + 2, "text": "晴天", "labels": ["song"]}}
    WITH_AN_ENTITY[f"studio{start}.json"] = [{"data": {"text": TEXT}, "annotations": [{"result": [result]}]}]


@pytest.mark.parametrize("name", WITH_AN_ENTITY)
def test_an_entity_is_kept_in_code_points_without_its_end(reading, name):
    (turn,) = turns(reading(WITH_AN_ENTITY[name], name))
    assert turn.text.startswith(TEXT)
    assert [(span.start, span.end, span.label) for span in turn.spans] == [(2, 4, "song")]
    assert "spans" not in turn.meta


def test_luis_keeps_none_as_an_intent_and_counts_what_it_leaves_out(reading):
    child = {"entity": "city", "startPos": 3, "endPos": 6}
    marked = [{"entity": "trip", "startPos": 0, "endPos": 6, "children": [child]}]
    utterances = [{"text": "to rome", "intent": "None", "entities": marked}, {"text": ["x"]}]
    result = reading([{"luis_schema_version": "7.0.0", "utterances": utterances, "patterns": [{}]}], "a.json")
    assert [problem.place for problem in result.problems] == ["record 2"]
    result.problems.clear()
    assert [turn.intent for turn in turns(result)] == ["None"]
    assert entities(result) == [("rome", "city")]
    assert result.notes == [
        "Templates and patterns left out: 1.",
        "Entities left out that overlap another, where the shortest or else the first counts: 1.",
    ]


def test_watson_names_an_intent_after_its_action_and_keeps_counterexamples(said):
    workspace = {
        "actions": [{"title": "查话费", "condition": {"intent": "action_1_intent_2"}}],
        "intents": [{"intent": "action_1_intent_2", "examples": [{"text": "还有多少钱"}]}],
        "counterexamples": [{"text": "你几岁"}],
    }
    assert said([{"workspace": workspace}], "a.json") == [[("还有多少钱", "查话费")], [("你几岁", "Irrelevant")]]


def test_dialogflow_takes_names_from_the_intents_and_reads_every_language(reading):
    files = {
        "bot/agent.json": {},
        "bot/intents/a_b.json": {"name": "音乐/播放"},
        "bot/intents/a_b_usersays_en.json": [{"data": [{"text": "play"}]}, {"isTemplate": True}],
        "bot/intents/c/c.json": {"name": "0b1c", "displayName": "电话"},
        "bot/intents/c/trainingPhrases/zh-cn.json": {"trainingPhrases": [{"parts": [{"text": "打给妈妈"}]}]},
        "bot/entities/song_entries_en.json": [{"value": "x"}],
    }
    found = [(turn.text, turn.intent, turn.meta["language"]) for turn in turns(reading(zipped(files), "a.zip"))]
    assert found == [("play", "音乐/播放", "en"), ("打给妈妈", "电话", "zh-cn")]
    files["bot/intents/a_b_usersays_en.json"] = [{"data": []}]
    (problem,) = reading(zipped(files), "a.zip").problems
    assert problem.place == "bot/intents/a_b_usersays_en.json, record 1"


@pytest.mark.parametrize("count", [1, 2])
def test_one_file_of_a_dialogflow_agent_is_told_to_bring_the_zip(reading, count):
    with pytest.raises(InputError, match="Import the agent's whole zip"):
        reading([{"data": [{"text": "play", "userDefined": False}], "isTemplate": False}] * count, "a_usersays_en.json")


def test_rasa_markdown_passes_over_comments_and_other_sections(reading):
    lines = ["# Bot", "<!-- ## intent:old", "- gone -->", "## synonym:a", "- b", "## intent: c", "+ d <!-- e -->", "f"]
    result = reading("\n".join([*lines, "## story", "* greet"]), "nlu.md")
    assert [(one.turns[0].text, one.turns[0].intent) for one in result.dialogues] == [("d", "c")]
    assert [problem.place for problem in result.problems] == ["line 8", "line 9"]


def test_fasttext_labels_may_stand_anywhere(reading, said):
    lines = "放 晴天\t__label__音乐\n__label__2 , call, please\n__label__-1 bad\nunlabelled\n"
    pairs = [("放 晴天", "音乐"), ("call, please", "2"), ("bad", "-1"), ("unlabelled", None)]
    assert said(lines, "data.train") == [[pair] for pair in pairs]
    several, joined, glued = reading("__label__a __label__b c\n__label__a,play jazz\n好__label__a\n", "a.txt").problems
    assert "takes one intent" in several.cause
    assert "with spaces round it" in joined.cause
    assert glued.place == "line 3"


def test_a_table_of_fasttext_labels_is_still_a_table(said):
    assert said("text\tlabel\nplay\t__label__a\n", "a.tsv") == [[("play", "__label__a")]]


ANSWERS = [{"value": "a", "user_id": "li"}, {"value": "b", "user_id": "wu"}]
ANSWERED = {"id": "1", "responses": {"stars": [{"value": 5}], "goal": ANSWERS}, "suggestions": {"goal": {"value": "c"}}}
FLATTENED = {
    "id": "1",
    "问法": "好",
    "_server_id": "x",
    "goal.responses": ["a", "b", "c"],
    "goal.responses.users": ["li", "wu", "he"],
    "goal.responses.status": ["submitted", "submitted", "discarded"],
    "goal.suggestion": "c",
}
CHAT = [{"role": "user", "content": "好"}, {"role": "assistant", "content": "嗯"}]


@pytest.mark.parametrize(
    "record", [ANSWERED | {"fields": {"问法": "好"}}, ANSWERED | {"fields": {"c": CHAT}}, FLATTENED]
)
def test_argilla_keeps_who_answered_what_and_takes_no_suggestion(reading, record):
    turn = turns(reading([record], "a.json"))[0]
    assert (turn.text, turn.intent, turn.labels, turn.meta) == ("好", "b", (Label("a", "li"), Label("b", "wu")), {})


def test_argilla_1_is_read_and_its_metadata_joins_turns(said):
    records = [
        {"text": None, "inputs": {"text": text}, "annotation": "a", "annotation_agent": "li", "status": status}
        | {"prediction": [{"label": "b", "score": 1}], "metadata": {"session_id": "s"}}
        for text, status in (("好", "Validated"), ("嗯", "Discarded"))
    ]
    assert said(records, "a.jsonl") == [[("好", "a"), ("嗯", None)]]


@pytest.mark.parametrize(
    "tools",
    [
        [{"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}, {"role": "tool", "content": "{}"}],
        [{"from": "function_call", "value": "{}"}, {"from": "observation", "value": "{}"}],
        [{"type": "function_call", "name": "f"}, {"type": "function_call_output", "output": "{}"}],
        [
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "x"}, {"type": "tool_use", "input": {}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "晴"}]}]},
        ],
    ],
)
def test_tool_turns_are_passed_over_and_counted(reading, tools):
    result = reading([{"messages": [CHAT[0], *tools, CHAT[1]], "intent": "a"}], "a.jsonl")
    assert [(turn.text, turn.intent) for turn in turns(result)] == [("好", "a"), ("嗯", None)]
    assert "Tool calls and their results left out: 2." in result.notes


WRONG = [None, True, -1, "", "x", "\ud83d", [], [[]], [{}], ["a", 1], {}, {"a": []}]


def test_a_wrong_value_anywhere_gives_our_own_error(reading):
    records = [content[0] for content in WITH_AN_ENTITY.values() if isinstance(content, list)]
    records += [FLATTENED, ANSWERED | {"fields": {"c": CHAT}}, json.loads((CASES / "luis.json").read_bytes())]
    records += [*json.loads((CASES / "ls_taxo.json").read_bytes()), {"messages": [CHAT[0] | {"type": "message"}]}]
    files = [json.dumps([copy, record]) for record in records for copy in damaged(record, WRONG, at=0)]
    for phrases in damaged([{"data": PARTS[1:]}], WRONG, at=0):
        files.append(zipped({"agent.json": {}, "intents/a_usersays_en.json": json.dumps(phrases)}))
    for content in files:
        with suppress(InputError):
            write(reading(content, "a.json", encoding="utf-8").dialogues, "native")
