import pytest

from db import labels, pins
from db.datasets import dataset_named
from db.dialogues import dialogue_named, stored_dialogues
from db.runs import chosen_run
from db.tallies import counts
from gisnn import formats
from gisnn.dialogue import Label, Turn
from gisnn.errors import InputError
from workflows import stories
from workflows.scenes import Stage
from workflows.stories import Story
from workflows.training import train_run
from workflows.transfer import import_readings


@pytest.mark.parametrize(
    ("intents", "expected"),
    [
        (["call", "chat", "music"], ["music", "call"]),
        (["No-music", "music"], ["music", "No-music"]),
        (["点歌", "通话", "闲聊"], ["点歌", "通话"]),
        (["music.next", "music.play", "phone_call.cancel", "phone_call.make"], ["music.play", "phone_call.make"]),
        (["music", "recall_order", "weather"], ["music"]),
    ],
)
def test_the_papers_stories_take_the_datasets_names(intents, expected):
    first = stories.from_the_paper(intents)[0]
    assert [turns[-1].intent for turns in first.dialogues] == expected


def test_no_story_of_the_paper_is_forced_on_other_intents():
    assert stories.from_the_paper(["refund", "card_lost"]) == []


def test_the_papers_dialogues_are_not_in_the_samples_training_split(stage):
    told = {tuple(t.text for t in turns) for one in stories.from_the_paper(stage.intents) for turns in one.dialogues}
    seen = [one.dialogue for one in stored_dialogues(stage.dataset) if one.dialogue.split != "test"]
    users = [[turn.text for turn in dialogue.turns if turn.speaker == "user"] for dialogue in seen]
    runs = {tuple(texts[at : at + 2]) for texts in users for at in range(len(texts))}
    assert len(told) == 6 and runs.isdisjoint(texts[-2:] for texts in told)


def test_found_stories_are_held_out_and_show_what_they_claim(stage):
    found = stories.from_the_data(stage)
    assert {"set_aside", "settled", "same_words"} <= {story.kind for story in found}
    for story in found:
        assert stories.at_address(stage.dataset, story.key, []).dialogues == story.dialogues
        for place in story.key.split("\t"):
            assert dialogue_named(stage.dataset, place.partition(":")[2]).dialogue.split != "train"
        told = [stage.steps(turns, 1)[0] for turns in story.dialogues]
        if story.kind == "same_words":
            assert told[0].turn.text == told[1].turn.text and told[0].intent != told[1].intent
            assert told[0].right and told[1].right
        else:
            assert told[0].happening == story.kind


@pytest.mark.parametrize("key", ["", "pin-9", "9:paper-1-2", "1:none", "x:paper-1-2", "1:paper-1-2\t1:paper-1-4"])
def test_a_bad_address_is_no_story(sample, key):
    assert stories.at_address(sample, key, []) is None


def test_pins_keep_their_order_captions_and_addresses(sample):
    told = [Story("", [[Turn("好", "system"), Turn(text, intent="music")]]) for text in "一二三"]
    first, second, third = (stories.pin(sample, story, f" {at} ") for at, story in enumerate(told))
    assert stories.pin(sample, told[0], "again") == first
    for _repeat in range(2):
        pins.move_pin(sample, third, 1)
    assert [story.caption for story in stories.pinned(sample)] == ["again", "2", "1"]
    pins.remove_pin(sample, third)
    assert stories.pin(sample, told[2], "") > third
    assert stories.at_address(sample, f"pin-{second}", []).dialogues == told[1].dialogues
    with pytest.raises(InputError, match="up to 200 characters"):
        pins.set_caption(sample, first, "长" * 201)
    assert stories.pinned(sample)[0].caption == "again"


def test_pins_have_a_limit(sample, monkeypatch):
    monkeypatch.setattr(pins, "MAX_PINS", 1)
    pins.add_pin(sample, [[Turn("一")]], "")
    with pytest.raises(InputError, match="Remove one first"):
        pins.add_pin(sample, [[Turn("二")]], "")
    assert len(pins.all_pins(sample)) == 1


def test_a_pinned_sample_follows_its_label(sample):
    stories.pin(sample, stories.at_address(sample, "1:paper-1-2", []), "")
    labels.record(sample, dialogue_named(sample, "paper-1-2").turn_ids[1], "message", annotator="ann")
    assert stories.pinned(sample)[0].dialogues[0][-1].intent == "message"


def test_a_kept_dialogue_is_added_once_with_only_a_persons_labels(sample):
    turns = [Turn("放首歌", intent="music"), Turn("父亲", intent="call", labels=(Label("call", "ann"),))]
    with pytest.raises(InputError, match="built-in dataset"):
        stories.keep(sample.store, "sample", turns, annotator="ann")
    (name,) = {stories.keep(sample.store, "mine", turns, annotator="ann") for _repeat in range(2)}
    mine = dataset_named(sample.store, "mine")
    assert [turn.intent for turn in dialogue_named(mine, name).dialogue.turns] == [None, "call"]
    assert [(entry.source, entry.annotator) for entry in labels.log(mine)] == [("person", "ann")]
    assert counts(mine).dialogues == 1


def test_a_continued_test_dialogue_stays_out_of_training(sample):
    (turns,) = stories.at_address(sample, "1:paper-1-2", []).dialogues
    names = [stories.keep(sample.store, "mine", [*said, Turn("取消")], annotator="ann") for said in (turns, [])]
    assert [dialogue_named(dataset_named(sample.store, "mine"), name).dialogue.split for name in names] == [
        "test",
        "train",
    ]


def test_cancel_follows_its_history_on_nlpcc(corpora, store):
    import_readings(store, "nlpcc", [formats.read_file(corpora / "nlpcc2018" / "corpus.train.txt")])
    dataset = dataset_named(store, "nlpcc")
    train_run(dataset)
    stage = Stage(dataset, chosen_run(dataset))
    told = [stage.steps([Turn(before), Turn("取消")], 1)[0] for before in ("我想听周杰伦的歌", "导航到北京西站")]
    assert [(one.intent, one.happening) for one in told] == [
        ("music.pause", "settled"),
        ("navigation.cancel_navigation", "settled"),
    ]
    assert {"set_aside", "settled", "same_words"} <= {story.kind for story in stories.from_the_data(stage)}
