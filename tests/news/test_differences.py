from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy import stats

from analysis.news.chance import Voices, voices_of
from analysis.news.differences import compare
from analysis.news.phrases import Phrase
from gisnn.data.corpus import TRAIN
from gisnn.dialogue import Dialogue, Turn
from tests.news.logs import about, log, raw, samples_of, turn_of

PAST = log(1200, 0)
MUSIC, NAVIGATION, WEATHER = range(3)


def said(samples, lists=None):
    return [one.phrase or (one.measure, one.intent, one.grew) for one in compare(samples, lists).differences]


def answered(samples, sure=(0.99, 0.8)):
    """Adds a run that is always right, and far surer of what it learned than of the rest."""
    learned = ~samples.new & (samples.split == TRAIN)
    unsure = np.random.default_rng(0).random(len(learned)) > np.where(learned, *sure)
    answers = {"predicted": samples.label, "predicted_shift": samples.shift, "unsure": unsure.astype(int)}
    hidden = {name: np.where(samples.new, -1, getattr(samples, name)) for name in ("label", "shift")}
    return replace(samples, learned=learned, **answers, **hidden)


@pytest.mark.parametrize("size", [25, 100, 600])
def test_a_batch_from_the_same_source_raises_no_alarm(size):
    alarms = [said(samples_of(log(600, 100 + seed), log(size, 200 + seed))) for seed in range(20)]
    assert not any(alarms)


def test_turns_that_go_together_raise_no_alarm():
    """Twenty turns of one intent are one draw. A test that took them for twenty would speak nearly every time."""
    long = {"stays": 1, "turns": (20, 20)}
    assert not any(said(samples_of(log(100, seed, **long), log(30, 50 + seed, **long))) for seed in range(10))


def test_longer_dialogues_of_the_same_turns_raise_no_alarm():
    single = log(3000, 0, turns=(1, 1))
    assert not any(said(samples_of(single, log(40, seed, stays=1, turns=(6, 6)))) for seed in range(1, 11))


@pytest.mark.parametrize(("now", "before"), [(8, 0), (14, 6), (40, 80), (130, 420)])
def test_the_evidence_is_near_fishers_and_no_bolder(now, before):
    new = np.arange(5000) < 1000
    hit = (np.arange(5000) < now) | (np.arange(5000) >= 5000 - before)
    exact = -stats.hypergeom.logsf(now - 1, 5000, now + before, 1000)
    found = Voices.among(np.ones(5000, bool), np.arange(5000), new).evidence(hit, 0)
    assert exact - 1 < found <= exact + 0.1


def test_a_changed_mix_is_told_the_largest_change_first():
    found = said(samples_of(PAST, log(400, 1, mix=(2, 3, 1))))
    assert found[:2] == [("label", WEATHER, True), ("label", MUSIC, False)]


def test_a_changed_shift_rate_is_told():
    assert said(samples_of(PAST, log(400, 1, stays=0.3))) == [("shift", None, True)]


def test_a_certain_difference_that_is_trivial_is_not_told():
    new = np.arange(400_000) < 200_000
    voices = Voices.among(np.ones(len(new), bool), np.arange(len(new)), new)
    hit = np.arange(len(new)) % 100 < np.where(new, 52, 50)
    assert voices.evidence(hit, 0) > 50
    assert voices.evidence(hit) == 0


def test_copies_and_one_long_dialogue_make_no_trend():
    random, week = Random(0), log(300, 1)
    copies = [Dialogue([Turn("测试设备正常", intent="weather")], f"copy-{at}") for at in range(300)]
    chatty = Dialogue([turn_of(random, "weather", "乌鲁木齐") for _ in range(300)], "chatty")
    assert said(samples_of(PAST, [*week, *copies, chatty])) == []


def test_copies_hide_no_trend_and_a_common_command_keeps_its_share():
    def stops(count, name):
        return [Dialogue([Turn("停止播放", intent="music")], f"{name}-{at}") for at in range(count)]

    batch = [*log(100, 1), *stops(25, "new"), *about("陆星澜", 20)]
    assert said(samples_of([*PAST, *stops(300, "old")], batch)) == [Phrase("陆星澜", slot="singer")]


def test_one_caller_makes_no_trend_where_many_do():
    samples = samples_of(PAST, [*log(300, 1), *about("陆星澜", 40)])
    assert said(samples) == [Phrase("陆星澜", slot="singer")]
    last = samples.dialogue > samples.dialogue.max() - 40
    assert said(replace(samples, caller=np.where(last, 0, samples.dialogue + 1))) == []


def test_no_voice_is_on_both_sides():
    new, same = np.array([False, True, False, True]), np.zeros(4, int)
    assert len(set(voices_of(new, np.array([0, 0, 1, 1]), np.array([5, 5, 6, 6]), same))) == 2


def test_a_run_is_not_compared_with_its_memory():
    found = compare(answered(samples_of(PAST, log(400, 1))))
    assert (found.compared, found.differences) == (["predicted", "predicted_shift", "unsure", "phrase"], [])


def test_lower_confidence_is_told_against_held_out_samples():
    samples = answered(samples_of(PAST, log(400, 1)))
    doubting = replace(samples, unsure=np.where(samples.new, np.arange(len(samples.new)) % 2, samples.unsure))
    (found,) = compare(doubting).differences
    assert (found.measure, found.grew, found.now.splits, found.before.splits) == ("unsure", True, (), ("val", "test"))


def test_a_balanced_test_split_does_not_make_the_usual_mix_look_new():
    trained, balanced = log(3000, 0, mix=(8, 1, 1)), log(150, 1, mix=(1, 1, 1))
    past = [*(replace(one, split="train") for one in trained), *(replace(one, split="test") for one in balanced)]
    assert said(answered(samples_of(past, log(400, 2, mix=(8, 1, 1))))) == []


def test_labels_that_people_chose_to_give_are_not_a_mix():
    week = log(900, 1)
    chosen = [one if one.turns[0].intent == "weather" else raw([one])[0] for one in week]
    found = compare(samples_of(PAST, chosen))
    assert (found.compared, found.differences) == (["phrase"], [])


def test_a_tiny_batch_is_not_compared():
    assert compare(samples_of(PAST, about("陆星澜", 19))).compared == []


def test_a_name_is_whole_and_is_told_by_a_list_where_no_span_is_known():
    samples = samples_of(PAST, raw([*log(300, 1), *about("陆星澜", 25), *about("新港东路", 15, "navigation")]))
    assert said(samples) == [Phrase("陆星澜"), Phrase("新港东路")]
    lists = {"songs": ["陆星澜", "东路", "晴天"], "singers": ["陆星澜"]}
    assert said(samples, lists) == [Phrase("陆星澜", name_list="singers"), Phrase("新港东路")]


def test_english_phrases_keep_their_words_numbers_and_spelling():
    random = Random(0)
    words = [f"{one}{other}" for one in ("car", "ban", "top", "fee", "pin") for other in "abcdefghij"]

    def asking(count, phrase=""):
        sayings = ([*random.choices(words, k=3), phrase, *random.choices(words, k=2)] for _ in range(count))
        return [Dialogue([Turn(" ".join(filter(None, one)) + "?")]) for one in sayings]

    batch = [*asking(400), *asking(30, "can't use Apple Pay"), *asking(5, "CAN'T USE APPLE PAY"), *asking(20, "E404")]
    assert said(samples_of(asking(2000), batch)) == [Phrase("can't use Apple Pay"), Phrase("E404")]


@pytest.mark.parametrize("text", ["", "？！", "😀", "a", "İß", "长" * 600])
def test_odd_texts_are_compared_without_an_error(text):
    odd = [Dialogue([Turn(text), turn]) for one in log(60, 1) for turn in one.turns[:1]]
    found = compare(samples_of(raw(PAST), raw(odd)))
    assert found.compared == ["phrase"]
    assert all(one.phrase.text in text for one in found.differences)
