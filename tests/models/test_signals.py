"""Attention, the gate and the shifts show what decided, on dialogues in which that is planted."""

from copy import deepcopy
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import gisnn
from gisnn import Dialogue, Turn
from gisnn.data.copies import content_key
from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.inference.trust import measure_trust
from gisnn.recipes import RECIPES
from gisnn.training import WarmStart, train
from tests.conftest import ROOT

FORMAT_1 = ROOT / "tests/fixtures/model-1.safetensors"
QUICK = replace(RECIPES["default"], epochs=1)
COMMANDS = {"music.play": "歌", "music.next": "换", "map.go": "路", "call.dial": "拨"}  # one character decides each
CHAT, CANCEL = "呵呵", "取消"


def planted_dialogues(count=400):
    """CANCEL cancels the topic of the latest command, however much chat has come between."""
    random, dialogues = Random(0), []
    for number in range(count):
        turns = []
        for intent in random.choices(list(COMMANDS), k=random.randint(1, 2)):
            words = [COMMANDS[intent], *random.sample("请你帮我来个一下吧呀", 4)]
            turns.append(Turn("".join(random.sample(words, 5)), intent=intent))
        turns += [Turn(CHAT, intent="chat")] * random.randint(0, 2)
        turns.append(Turn(CANCEL, intent=f"{intent.partition('.')[0]}.cancel"))
        dialogues.append(Dialogue(turns, split=("val", "test", *["train"] * 4)[number % 6]))
    return dialogues


@pytest.fixture(scope="module")
def planted():
    return Corpus.from_dialogues(planted_dialogues(), for_training=True)


@pytest.fixture(scope="module")
def model(planted):
    return train(planted, replace(RECIPES["default"], epochs=12, batch=32), device="cpu")


def test_the_turn_that_decides_gets_the_attention_and_its_removal_changes_the_answer(model):
    result = model.explain(["请你帮我路", CHAT, CANCEL], attribution=False)
    command, chat, last = result.turns
    assert (result.intent, chat.intent_without) == ("map.cancel", "map.cancel")
    assert command.turn_attention > 0.8 and result.gate > 0.8
    assert command.removal < -0.3 and abs(chat.removal) < 0.1
    assert command.tokens[np.argmax(command.attention)] == "路"
    assert (last.removal, last.intent_without) == (None, None)


def test_the_gate_is_open_at_a_follow_up_and_shut_at_a_topic_shift(model):
    follow_up, shifted = (model.predict(["请你帮我歌", last]) for last in ("来个换一下", "来个路一下"))
    assert follow_up.gate > 0.5 > shifted.gate
    assert follow_up.shift > 0.8 > 0.2 > follow_up.topic_shift
    assert shifted.shift >= shifted.topic_shift > 0.8


def test_a_shut_gate_is_the_same_as_no_history(model):
    shut = model.explain(["请你帮我路", Turn("去哪里", "system"), CHAT, CANCEL], forced_gate=0)
    assert shut.probabilities == pytest.approx(model.predict(CANCEL).probabilities, abs=1e-6)
    assert [turn.removal for turn in shut.turns[:-1]] == pytest.approx([0] * 3, abs=1e-6)
    assert shut.turns[0].attribution == pytest.approx([0] * 5, abs=1e-6)


@pytest.mark.parametrize("ignored", [0, 1, 2])
def test_a_turn_without_attention_has_no_effect(ignored, model):
    blind, turns = deepcopy(model), ["请你帮我路", CHAT, "来个歌一下", CANCEL]
    blind.network.isnn.recency[2 - ignored] = -1000
    before = blind.explain(turns, attribution=False)
    turns[ignored] = "帮我拨一个"
    after = blind.explain(turns, attribution=False)
    assert before.turns[ignored].turn_attention == after.turns[ignored].turn_attention == 0
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-6)
    assert after.gate_vector == pytest.approx(before.gate_vector, abs=1e-6)


@pytest.mark.parametrize("name", ["default", "linear", "cnn-lstm", "attention-rnn"])
def test_removal_is_what_asking_without_the_turn_gives(name, tiny):
    model, turns = tiny(name), ["打个电话", Turn("打给谁？", "system"), "我想听歌", "会下雨吗", "父亲"]
    result = model.explain(turns, attribution=False)
    for at, turn in enumerate(result.turns[:-1]):
        without = model.predict(turns[:at] + turns[at + 1 :])
        change = without.probabilities[result.intent] - result.probabilities[result.intent]
        expected = (pytest.approx(change, abs=1e-5), without.intent) if model.recipe.history else (None, None)
        assert (turn.removal, turn.intent_without) == expected


def test_turns_and_characters_that_are_not_read_are_told(model):
    result = model.explain([CHAT] * 7 + ["歌" * 520], attribution=False)
    assert [turn.removal is not None for turn in result.turns] == [False, *[True] * 6, False]
    assert [turn.unread for turn in result.turns] == [0] * 7 + [8]
    assert [one.unread for one in model.predict_many(["歌" * 512, "歌" * 513])] == [0, 1]


@pytest.mark.parametrize("old", [False, True])
def test_a_topic_shift_follows_the_topics_that_the_model_is_given(old, model, planted):
    model, rows = gisnn.load(FORMAT_1) if old else model, planted.labelled(TEST)
    apart, together, paired = (
        replace(model, topics={intent: topic(at) for at, intent in enumerate(model.intents)}).score(planted, rows)
        for topic in (str, lambda _: "all", lambda at: str(at // 2))
    )
    first = planted.position[rows] == 0
    np.testing.assert_array_equal(apart.topic_shift, apart.shift)
    np.testing.assert_array_equal(paired.shift, apart.shift)
    np.testing.assert_array_equal(np.isnan(paired.topic_shift), first)
    np.testing.assert_allclose(together.topic_shift[~first], 0, atol=1e-6)
    assert (paired.topic_shift[~first] >= 0).all() and (paired.topic_shift <= paired.shift)[~first].all()


def test_topics_are_kept_in_the_file_and_a_change_of_them_means_starting_afresh(corpus, tmp_path):
    train(corpus, QUICK, topics={"call": "people", "music": "people"}).save(tmp_path / "model")
    earlier = gisnn.load(tmp_path / "model")
    assert earlier.topics == {"call": "people", "music": "people", "weather": "weather"}
    earlier.topics = {}  # as a workspace gives it today's
    start = WarmStart(earlier, np.arange(len(corpus.text)) == 0)
    assert train(corpus, QUICK, start=start, topics={"call": "renamed", "music": "renamed"}).about["continued"]
    assert "continued" not in train(corpus, QUICK, start=start).about


def test_a_continued_model_remembers_the_dialogues_of_its_forerunner(corpus):
    lost = [Turn("只有一次", intent="call")]
    earlier = replace(train(corpus, QUICK), learned=np.array([content_key(lost)]))
    continued = train(corpus, QUICK, start=WarmStart(earlier, np.arange(len(corpus.text)) == 0))
    assert continued.learned.tolist() == sorted([content_key(lost), *train(corpus, QUICK).learned.tolist()])


def test_a_model_of_format_1_is_not_continued(corpus):
    old = gisnn.load(FORMAT_1)
    corpus = replace(corpus, intents=old.intents)
    recipe = replace(old.recipe, network="default", epochs=1)
    encoder = replace(old.encoder, vocabulary=replace(old.encoder.vocabulary, lexicons={}))
    old = replace(old, trained_groups=[0, 1, 2], encoder=encoder)
    assert "continued" not in train(corpus, recipe, start=WarmStart(old, np.arange(len(corpus.text)) == 0)).about


def test_trust_is_high_where_the_signals_are_true_and_low_where_they_are_not(model, planted):
    def shares(one):
        trust = measure_trust(one, planted)
        assert (trust.pop("split"), trust.pop("samples")) == ("test", len(planted.labelled(TEST)))
        return {name: counts["hits"] / counts["of"] for name, counts in trust.items()}

    true = shares(model)
    assert min(true[name] for name in ("word", "turn", "earlier_turn", "gate_open", "gate_shut")) > 0.85, true
    broken = deepcopy(model)
    broken.network.isnn.turn_encoder.context.weight.neg_()
    broken.network.isnn.recency[0] = 1000
    broken.network.isnn.gate.bias.fill_(1000)
    false = shares(broken)
    assert (false["word"] < 0.5, false["last_turn_only"], false["gate_shut"]) == (True, 1, 0)


def test_trust_has_only_what_can_be_measured(tiny, corpus, model, planted):
    assert measure_trust(tiny("linear"), corpus, most=10) == {"split": "test", "samples": 10}
    assert measure_trust(model, planted.select(planted.split != TEST))["split"] == "val"
    assert measure_trust(model, planted.select(planted.split == TRAIN)) == {}
    assert "gate_open" not in measure_trust(model, corpus)  # none of its intents is known
