import pytest

from analysis.demo.wording import Wording, is_unfit
from db.data import pins
from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named, stored_dialogues
from db.data.imports import all_imports
from db.importing import import_dialogues, undo_imports
from db.labelling import labels
from db.models.runs import chosen_run
from db.queries.counts import dataset_size
from gisnn import formats
from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from workflows.data.transfer import import_readings
from workflows.demo import examples, stories
from workflows.demo.demo_run import DemoRun
from workflows.demo.report import report
from workflows.demo.stories import Story
from workflows.models.scoring import score_missing
from workflows.models.training import train_run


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
    first = examples.from_the_paper(intents)[0]
    assert [turns[-1].intent for turns in first.dialogues] == expected


def test_no_story_of_the_paper_is_forced_on_other_intents():
    assert examples.from_the_paper(["refund", "card_lost"]) == []


def test_the_papers_dialogues_are_not_in_the_samples_training_split(demo_run):
    told = {
        tuple(t.text for t in turns) for one in examples.from_the_paper(demo_run.intents) for turns in one.dialogues
    }
    seen = [one.dialogue for one in stored_dialogues(demo_run.dataset) if one.dialogue.split != "test"]
    users = [[turn.text for turn in dialogue.turns if turn.speaker == "user"] for dialogue in seen]
    runs = {tuple(texts[at : at + 2]) for texts in users for at in range(len(texts))}
    assert len(told) == 6 and runs.isdisjoint(texts[-2:] for texts in told)


@pytest.mark.both_databases
def test_found_stories_are_held_out_and_show_what_they_claim(demo_run):
    found, offered = examples.from_the_data(demo_run), examples.on_offer(demo_run)
    assert [story.kind for story in offered[:3]] == ["settled", "set_aside", "same_words"]
    assert "paper-same-words" in [story.key for story in offered]
    assert all(
        step.right is not False for one in offered[:3] for turns in one.dialogues for step in demo_run.steps(turns)
    )
    for story in found:
        assert stories.at_address(demo_run.dataset, story.key, []).dialogues == story.dialogues
        for place in story.key.split("\t"):
            assert dialogue_named(demo_run.dataset, place.partition(":")[2]).dialogue.split != "train"
        told = [demo_run.steps(turns, 1)[0] for turns in story.dialogues]
        if story.kind == "same_words":
            assert told[0].turn.text == told[1].turn.text and told[0].intent != told[1].intent
            assert told[0].right and told[1].right
        else:
            assert told[0].happening == story.kind


@pytest.mark.only_on("sqlite")
def test_a_label_takes_its_own_story_off_and_only_many_start_a_new_search(demo_run, monkeypatch):
    dataset, (first, *others) = demo_run.dataset, examples.from_the_data(demo_run)
    monkeypatch.setattr(examples, "_search", lambda _demo_run: others[:1])
    turn, name = first.dialogues[0][-1].meta["place"]
    turn_id = dialogue_named(dataset, name).turn_ids[turn]
    intents = [one for one in demo_run.intents if one != first.dialogues[0][-1].intent]
    labels.record(dataset, turn_id, intents[0], annotator="ann")
    assert examples.from_the_data(demo_run) == [one for one in others if f":{name}\t" not in f"{one.key}\t"]
    for at in range(40):
        labels.record(dataset, turn_id, intents[1 - at % 2], annotator="ann")
    assert examples.from_the_data(demo_run) == others[:1]
    examples._last_search.cache_clear()


@pytest.mark.only_on("sqlite")
def test_a_vulgar_or_garbled_dialogue_does_not_open_the_demo(demo_run):
    (clearest,) = examples.from_the_data(demo_run)[0].dialogues
    *earlier, previous, last = (Turn(turn.text, turn.speaker, turn.intent) for turn in clearest)
    planted = [
        Dialogue([*earlier, Turn(previous.text + noise, intent=previous.intent), last], f"planted-{noise}", "test")
        for noise in ("他妈的", "13800000000", "鼎鼎鳄癣")
    ]
    import_dialogues(demo_run.dataset.store, "sample", [("planted", planted)])
    offered = examples.on_offer(DemoRun(demo_run.dataset, score_missing(demo_run.dataset, demo_run.run)))
    assert offered[0].dialogues == [clearest] and not any("他妈" in one.key or "138" in one.key for one in offered)


def test_garbled_stammered_and_cut_off_wording_is_odd():
    wording = Wording(f"打电话给{name}{end}" for name in ("妈妈", "爸爸", "老师") for end in ("", "吧", "好吗", "啊"))
    assert wording.oddness("打电话给老师吧") < 0.15
    assert all(wording.oddness(text) > 0.2 for text in ("打点花给老师吧", "打电话打电话给老师吧"))
    assert wording.is_common("老师。") and not wording.is_common("老四")
    wording = Wording(f"打电话给{at}号" for at in range(30))
    assert wording.is_cut_off("打电话给。") and not wording.is_cut_off("打电话给1号")
    assert [is_unfit(text) for text in ("你他妈的快点", "play Dickens", "what the fuck", "给妈妈打电话")] == [
        1,
        0,
        1,
        0,
    ]


@pytest.mark.parametrize("key", ["", "pin-9", "9:paper-1-2", "1:none", "x:paper-1-2", "1:paper-1-2\t1:paper-1-4"])
def test_a_bad_address_is_no_story(sample, key):
    assert stories.at_address(sample, key, []) is None


@pytest.mark.both_databases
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


@pytest.mark.both_databases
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


def test_pinning_again_keeps_the_caption_and_goes_on_following_the_label(sample):
    stored = stories.at_address(sample, "1:paper-1-2", [])
    opened = stories.at_address(sample, f"pin-{stories.pin(sample, stored, 'mine')}", [])
    typed = Story("", [[Turn(turn.text) for turn in stored.dialogues[0]]])
    for story in (opened, typed):
        stories.pin(sample, story, " ")
    labels.record(sample, dialogue_named(sample, "paper-1-2").turn_ids[1], "message", annotator="ann")
    assert [(one.caption, one.dialogues[0][-1].intent) for one in stories.pinned(sample)] == [("mine", "message")]


@pytest.mark.both_databases
def test_an_unpinned_story_comes_back_at_its_place_and_address(sample):
    ids = [stories.pin(sample, Story("", [[Turn(text, intent="music")]]), text) for text in "一二三"]
    before, removed = pins.all_pins(sample), pins.remove_pin(sample, ids[1])
    assert pins.remove_pin(sample, ids[1]) is None
    for _repeat in range(2):
        pins.restore_pin(sample, removed)
    assert pins.all_pins(sample) == before


def test_a_pin_outlives_the_extension_and_the_deletion_of_its_dialogue(trained):
    turns = [Turn("放一首歌", intent="music"), Turn("就要这一首", intent="music")]
    import_dialogues(trained.store, "default", [("more", [Dialogue(turns, "late", "test")])])
    key = f"pin-{stories.pin(trained, stories.at_address(trained, '1:late', []), '')}"

    def shown():
        return [(turn.text, turn.intent) for turn in stories.at_address(trained, key, []).dialogues[0]]

    import_dialogues(trained.store, "default", [("longer", [Dialogue([*turns, Turn("谢谢")], "late", "test")])])
    ids = dialogue_named(trained, "late").turn_ids
    labels.record(trained, ids[1], "call", annotator="ann")
    assert len(ids) == 3 and shown() == [("放一首歌", "music"), ("就要这一首", "call")]
    undo_imports(trained, [one.id for one in all_imports(trained)[1:]])
    assert stories.at_address(trained, "1:late", []) is None and shown() == [(turn.text, "music") for turn in turns]
    import_dialogues(trained.store, "default", [("other", [Dialogue([Turn("喂"), Turn("你好")], "late")])])
    assert shown() == [(turn.text, "music") for turn in turns]
    assert key.encode() in report(DemoRun(trained, chosen_run(trained)), "en")


def test_a_kept_dialogue_is_added_once_with_only_a_persons_labels(sample):
    turns = [Turn("放首歌", intent="music"), Turn("父亲", intent="call", labels=(Label("call", "ann"),))]
    with pytest.raises(InputError, match="built-in dataset"):
        stories.keep(sample.store, "sample", turns, annotator="ann")
    (name,) = {stories.keep(sample.store, "mine", turns, annotator="ann") for _repeat in range(2)}
    mine = dataset_named(sample.store, "mine")
    assert [turn.intent for turn in dialogue_named(mine, name).dialogue.turns] == [None, "call"]
    assert [(entry.source, entry.annotator) for entry in labels.log(mine)] == [("person", "ann")]
    assert dataset_size(mine).dialogues == 1


def test_a_continued_test_dialogue_joins_neither_training_nor_the_test_split(trained):
    held_out = next(one.dialogue for one in stored_dialogues(trained) if one.dialogue.split == "test")
    (stored,) = stories.at_address(trained, f"0:{held_out.id}", []).dialogues
    continued, size = [*stored, Turn("取消")], dataset_size(trained)
    stories.pin(trained, Story("", [continued]), "")
    for turns in (continued, stories.pinned(trained)[0].dialogues[0]):
        with pytest.raises(InputError, match="held out to test the model"):
            stories.keep(trained.store, "default", turns, annotator="ann")
    assert dataset_size(trained) == size
    name = stories.keep(trained.store, "mine", continued, annotator="ann")
    assert dialogue_named(dataset_named(trained.store, "mine"), name).dialogue.split == "train"


@pytest.mark.only_on("sqlite")
def test_nlpcc_reads_as_a_follow_up_a_topic_shift_and_a_follow_up(corpora, store):
    import_readings(store, "nlpcc", [formats.read_file(corpora / "nlpcc2018" / "corpus.train.txt")])
    dataset = dataset_named(store, "nlpcc")
    train_run(dataset)
    demo_run = DemoRun(dataset, chosen_run(dataset))
    told = [demo_run.steps([Turn(before), Turn("取消")], 1)[0] for before in ("我想听周杰伦的歌", "导航到北京西站")]
    assert [(one.intent, one.happening) for one in told] == [
        ("music.pause", "settled"),
        ("navigation.cancel_navigation", "settled"),
    ]
    turns = [Turn(text) for text in ("播放周杰伦的晴天", "换一首", "导航去首都机场", "取消")]
    moves = [(one.move, one.shut) for one in demo_run.steps(turns)[1:]]
    assert moves == [("follow_up", False), ("shift", True), ("follow_up", False)]
    assert [story.kind for story in examples.on_offer(demo_run)[:3]] == ["settled", "set_aside", "same_words"]
