import json

import pytest

from db.data import intents
from db.data.datasets import dataset_named, display_names, intent_topics
from db.data.dialogues import stored_dialogues
from gisnn import formats
from tests.toy import write_lines


@pytest.fixture
def exported(toy, gisnn, tmp_path):
    intents.edit(toy, "call", {"topic": "contacts", "display_names": {"zh": "打电话", "en": "Call"}})
    intents.edit(toy, "music", {"display_names": {"zh": "音乐"}})
    intents.name_topic(toy, "contacts", {"zh": "联系人"})
    assert gisnn("export", tmp_path / "out.jsonl").code == 0
    return tmp_path / "out.jsonl"


def named(dataset):
    return intent_topics(dataset), display_names(dataset)


@pytest.mark.parametrize("name", ["out.jsonl", "out.zip"])
def test_topics_and_display_names_survive_an_export(toy, exported, gisnn, name):
    assert gisnn("export", path := exported.with_name(name), "--overwrite").code == 0
    assert gisnn("import", path, "--dataset", "copy").code == 0
    copy = dataset_named(toy.store, "copy")
    assert named(copy) == named(toy)
    assert not any(one.dialogue.meta for one in stored_dialogues(copy))


def test_to_a_reader_that_knows_nothing_of_them_they_are_metadata(exported):
    reading = formats.read_file(exported)
    assert (len(reading.dialogues), reading.problems) == (150, [])
    assert [one.meta for one in reading.dialogues if one.meta] == [
        {
            "_intents": {
                "call": {
                    "topic": "contacts",
                    "display_names": {"zh": "打电话", "en": "Call"},
                    "topic_display_names": {"zh": "联系人"},
                },
                "music": {"display_names": {"zh": "音乐"}},
            }
        }
    ]


def test_a_dataset_that_sets_none_exports_no_key(toy, gisnn, tmp_path):
    assert gisnn("export", path := tmp_path / "out.jsonl").code == 0
    assert "_intents" not in path.read_text("utf-8")


def test_a_file_changes_no_intent_that_was_there_and_takes_no_name_in_use(toy, gisnn, tmp_path):
    intents.edit(toy, "music", {"display_names": {"zh": "音乐"}})
    given = {"music": {"topic": "media", "display_names": {"zh": "歌"}}}
    given["radio"] = {"topic": "music", "display_names": {"zh": "音乐", "en": "Radio"}}
    given["radio"]["topic_display_names"] = {"en": "Sound"}
    record = {"turns": [{"text": "听广播", "intent": "radio"}], "_intents": given}
    assert gisnn("import", write_lines(tmp_path / "in.jsonl", [record])).code == 0
    assert intent_topics(toy) == {"call": "call", "music": "music", "weather": "weather", "radio": "music"}
    assert display_names(toy) == ({"music": {"zh": "音乐"}, "radio": {"en": "Radio"}}, {})


@pytest.mark.parametrize("value", [["a"], {"a": 1}, {"a": {"topic": ""}}, {"a": {"display_names": {"fr": "x"}}}, {}])
def test_a_value_of_another_shape_stays_metadata(store, gisnn, tmp_path, value):
    record = {"turns": [{"text": "你好", "intent": "a"}], "_intents": value}
    assert gisnn("import", write_lines(tmp_path / "in.jsonl", [record])).code == 0
    assert gisnn("export", path := tmp_path / "out.jsonl").code == 0
    assert json.loads(path.read_text("utf-8"))["_intents"] == value
