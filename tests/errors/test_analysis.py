"""The model-free functions, against planted truth and other implementations."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.diagnosis import neighbours, signals, slices, suspects
from analysis.diagnosis.behaviour import repunctuated, with_filler
from analysis.diagnosis.warnings import concerns
from analysis.scores.confusion import intent_scores, most_confused
from analysis.scores.intervals import paired_test, wilson
from db.models.runs import active_run
from gisnn.data.corpus import TEST, Corpus
from gisnn.linear.features import Features
from gisnn.text.corrections import Corrector
from gisnn.text.pinyin import readings, spelling
from gisnn.text.recognition_errors import SoundAlikes, hearing
from tests.planted import planted_dialogues, said
from workflows.diagnosis.behaviour import try_behaviour
from workflows.models.runs import model_of


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_equals_scipy(trials, share):
    hits = round(share * trials)
    assert wilson(hits, trials) == pytest.approx(stats.binomtest(hits, trials).proportion_ci(method="wilson"), abs=1e-6)


@given(st.lists(st.integers(-4, 4), max_size=9))
def test_the_paired_test_equals_flipping_every_sign(gains):
    sums = [abs(np.dot(signs, gains)) for signs in product((1, -1), repeat=len(gains))]
    found = paired_test({gain: gains.count(gain) for gain in gains}, 100)
    assert found.p == pytest.approx(np.mean(np.array(sums) >= abs(sum(gains))))


def test_the_paired_test_is_mcnemars_for_single_turns_and_wary_of_one_dialogue():
    assert paired_test({1: 30, -1: 12, 0: 900}, 942).p == pytest.approx(stats.binomtest(12, 42).pvalue)
    assert paired_test({1: 2100, -1: 2000}, 9000).p == pytest.approx(stats.binomtest(2000, 4100).pvalue, abs=0.01)
    assert paired_test({30: 1}, 942).p == 1


def test_an_intent_with_no_samples_or_never_predicted_has_no_score_there():
    scores = {one.intent: one for one in intent_scores({("a", "a"): 8, ("b", "a"): 2, ("a", "c"): 1}, list("abcd"))}
    assert (scores["a"].precision.value, scores["a"].f1.value) == (0.8, pytest.approx(16 / 19))
    assert scores["a"].f1.low < 16 / 19 < scores["a"].f1.high
    assert (scores["b"].precision, scores["b"].recall.value, scores["c"].recall, scores["d"].f1) == (
        None,
        0,
        None,
        None,
    )


def test_confused_intents_sit_together():
    pairs = {(name, name): 50 for name in "abcdef"} | {("a", "e"): 9, ("b", "f"): 8, ("d", "c"): 1}
    order = most_confused(pairs, 6)
    assert [abs(order.index(one) - order.index(other)) for one, other in ("ae", "bf", "dc")] == [1, 1, 1]
    assert set(most_confused(pairs, 4)) == set("aebf")


def test_weak_slices_are_found_and_flukes_are_not():
    rng, size = np.random.default_rng(0), 3000
    texts = ["".join(rng.choice(list("天地玄黄宇宙洪荒日月盈昃"), rng.integers(2, 9))) for _ in range(size)]
    meta = [{"car": int(car), "list": []} for car in rng.integers(0, 10, size)]
    tested = slices.candidates(texts, rng.integers(0, 5, size), [None] * size, np.zeros(size, bool), meta)
    assert len(tested) > 100
    assert sum(bool(slices.weak_slices(tested, rng.random(size) < 0.1, np.arange(size))) for _ in range(100)) <= 5
    hard = np.array([("洪" in text, facts["car"] == 3) for text, facts in zip(texts, meta, strict=True)]).any(1)
    wrong = rng.random(size) < np.where(hard, 0.4, 0.05)
    assert {("phrase", "洪"), ("meta", ("car", "3"))} <= set(slices.weak_slices(tested, wrong, np.arange(size)))
    assert slices.weak_slices(tested, wrong, np.arange(size) % 19) == []  # too few dialogues


def test_dataset_warnings():
    def split(name, sizes, length=5, unlike=0.1):
        return [(name, label, size, size * length, size, int(size * unlike)) for label, size in sizes.items()]

    calm = concerns(split("train", {"a": 700, "b": 300}) + split("test", {"a": 138, "b": 62}), ["a", "b"])
    assert not any([calm.rare, calm.imbalance, calm.moved, calm.lengths, calm.unlike])
    sizes = split("train", {"a": 900, "b": 60, "c": 3}) + split("test", {"a": 100, "b": 100}, 9, 0.4)
    found = concerns(sizes, list("abcd"))
    assert (found.rare, found.imbalance, found.lengths) == (["d", "c"], ("a", "b"), (5, 9))
    assert {name for name, *_ in found.moved[:2]} == {"a", "b"}
    assert found.unlike == pytest.approx((0.1, 0.4), abs=0.01)


def test_twins_share_words_and_history_but_not_marks():
    turns = [["放歌:m", "父亲:m"], ["打电话:c", "父亲:c"], ["放歌。:m", "父亲！:c"], ["父亲:c"]]
    corpus = Corpus.from_dialogues([said(None, None, *own) for own in turns])
    assert neighbours.twin_groups(corpus, np.arange(7)).tolist() == [0, 1, 2, 3, 0, 1, 6]


def test_test_labels_do_not_bear_on_other_splits():
    corpus = Corpus.from_dialogues(planted_dialogues(), for_training=True)
    rows, tested = np.arange(len(corpus.text)), corpus.split == TEST
    held_out = np.random.default_rng(0).dirichlet(np.ones(3), len(rows)).astype(np.float32)

    def believed(corpus):
        near = neighbours.neighbours(corpus, rows, neighbours.text_vectors(corpus))
        heard, grams = suspects.model_signals(held_out, held_out), Features.of(corpus).bags
        heard += [*signals.gram_votes(corpus, rows, grams), *signals.ridge_scores(corpus, rows, grams)]
        others = signals.label_votes(corpus, rows, near.voters, neighbours.twin_groups(corpus, rows))
        return suspects.beliefs(heard, others, corpus.label, rows[~tested], np.ones(len(rows)), near.familiarity)

    honest = believed(corpus)
    changed = believed(replace(corpus, label=np.where(tested, (corpus.label + 1) % 3, corpus.label)))
    assert np.array_equal(honest[~tested], changed[~tested])
    assert (honest.argmax(1) == corpus.label).mean() > 0.9  # from the other signals: the models here are noise


def test_an_intent_that_was_never_taught_is_not_doubted_for_that():
    believed = np.array([[0.999, 0.001, 1e-5]] * 4)
    doubt = suspects.doubts(believed, np.array([0, 1, 2, -1]), np.array([500, 500, 0]))
    assert doubt[0] < 0.01 and doubt[1] > 0.9 and doubt[2] < 0.2 and np.isnan(doubt[3])


def test_the_corrector_corrects_a_command_and_leaves_a_name():
    known = [f"{one}唱首歌{other}" for one in "请你来快再" for other in "吧呀呢啊"]
    corrector = Corrector([*known, *(f"{one}块钱" for one in "一二三四五")])
    assert corrector.corrections("张首歌吧") == ["唱首歌吧"]
    assert (
        corrector.corrections("唱首歌")
        == corrector.corrections("快讲")
        == corrector.corrections("")
        == corrector.corrections("play 𠮷")
        == []
    )


@given(st.text("唱张常首手歌哥个大打电店a。𠮷", max_size=8), st.integers(0, 99))
def test_an_imitated_error_changes_at_most_one_character_to_a_like_sound(text, seed):
    heard = SoundAlikes(["唱张常首手歌哥个大打电店"]).mishear(text, Random(seed))
    changed = [(old, new) for old, new in zip(text, heard, strict=True) if old != new]
    assert len(changed) <= 1
    assert all(hearing(*(spelling(readings(character)[0])[0] for character in pair)) for pair in changed)


@given(st.sampled_from(["放歌", "放歌。", "play it", "play it?"]), st.integers(0, 99))
def test_fillers_and_marks_keep_the_words(text, seed):
    for change in (with_filler, repunctuated):
        changed = change(text, Random(seed))
        assert changed != text and text.rstrip("。?") in changed and changed.isascii() == text.isascii()


def test_behavioural_failures_are_answers_that_really_changed(trained):
    model = model_of(trained, active_run(trained))
    brittle = [f"{one}{other}" for one in "歌电天话气放打" for other in "雨听号"]  # words of two intents at once
    dialogues = [said(None, "test", f"{text * 3}:{model.predict(text * 3).intent}") for text in brittle]
    corpus = Corpus.from_dialogues(dialogues)
    tried, failures = try_behaviour(model, corpus)
    assert tried["fillers"] == tried["punctuation"] == len(brittle) and failures
    for test, row, text, intent in failures:
        asked = [text, corpus.texts[row]] if test == "unrelated_history" else text
        assert model.predict(asked).intent == intent != dialogues[row].turns[0].intent
