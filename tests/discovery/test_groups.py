"""Discovery finds planted intents, and nothing where none was planted."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.discovery import samples, space
from analysis.discovery.groups import find_groups
from analysis.discovery.samples import Samples, is_catch_all
from gisnn.data.corpus import NO_LABEL, TEST, Corpus

FORMS = {
    "music": ["播放{}", "我想听{}", "来一首{}的歌", "请播放{}的歌"],
    "route": ["导航到{}", "带我去{}", "去{}怎么走", "帮我导航到{}"],
    "OTHERS": ["{}{}", "{}{}呢", "{}啊{}"],
    "phone": ["打电话给{}", "给{}打电话", "请打电话给{}", "打电话给{}吧"],
    "heat": ["空调温度调高{}", "把空调温度调低{}", "空调温度{}"],
}
KNOWN = {"music": 150, "route": 150, "OTHERS": 100}
CHARACTERS = [chr(code) for code in range(0x8000, 0x8400)]


def said(counts, seed, label=lambda intent: None, split="train"):
    """Gives one-turn dialogues, each as [(text, label, split)]."""
    random = Random(seed)

    def text(intent):
        return random.choice(FORMS[intent]).format(*("".join(random.sample(CHARACTERS, 3)) for _ in range(2)))

    return [[(text(intent), label(intent), split)] for intent, count in counts.items() for _ in range(count)]


def labelled(counts=KNOWN, seed=0):
    return said(counts, seed, lambda intent: intent)


def week(seed=1, **more):
    return said({"music": 60, "route": 60, "OTHERS": 40} | more, seed)


def corpus_of(dialogues):
    return Corpus.from_rows(
        (text, position, "user", True, label, split)
        for turns in dialogues
        for position, (text, label, split) in enumerate(turns)
    )


def having(corpus, words):
    return {row for row, text in enumerate(corpus.texts_at(np.arange(len(corpus.text)))) if words in text}


def summary(groups):
    return [(one.name, one.kind, one.rows.tolist(), one.score) for one in groups]


def test_each_new_intent_is_one_whole_group_and_the_larger_comes_first():
    corpus = corpus_of(labelled() + week(phone=40, heat=15))
    phone, heat = (one for one in find_groups(corpus) if one.kind == "new")
    assert set(phone.rows) == having(corpus, "打电话") and "打电话" in phone.phrases[0]
    assert set(heat.rows) == having(corpus, "空调") and heat.phrases[0] == "空调温度"
    assert (phone.similar, phone.expected) == (0, pytest.approx(40 * 400 / 215))
    assert len(set(corpus.texts_at(phone.typical))) == 5 and set(phone.typical) <= set(phone.rows[: phone.sure])
    assert summary(find_groups(corpus, limit=1)) == summary([phone])


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_week_like_the_last_has_no_new_group(seed):
    assert {one.kind for one in find_groups(corpus_of(labelled() + week(seed)))} <= {"catch_all"}


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_known_intent_that_has_grown_is_not_new(seed):
    corpus = corpus_of(labelled(KNOWN | {"phone": 20}) + week(seed, phone=100))
    assert {one.kind for one in find_groups(corpus)} <= {"catch_all"}


def test_the_nearest_intent_is_the_one_that_shares_its_words():
    stops = [[(f"取消导航{'吧啊了呀'[at % 4]}{CHARACTERS[at]}", None, "train")] for at in range(30)]
    group = find_groups(corpus_of(labelled() + week() + stops))[0]
    assert (group.name, group.nearest, len(group.rows)) == ("取消导航", "route", 30)


@pytest.mark.parametrize(("name", "found"), [("OTHERS", True), ("chat", False)])
def test_an_intent_is_found_among_labels_only_in_a_catch_all(name, found):
    hidden = said({"OTHERS": 100, "phone": 40}, 2, lambda intent: name)
    corpus = corpus_of(labelled({"music": 150, "route": 150}) + hidden)
    groups = find_groups(corpus)
    assert [(one.kind, set(one.rows)) for one in groups[:1]] == [("catch_all", having(corpus, "打电话"))] * found


@pytest.mark.parametrize("labels", [0, 12])
def test_a_raw_log_gets_its_commonest_requests_that_have_no_intent_yet(labels):
    log = said({"phone": 80, "heat": 40, "OTHERS": 30}, 1) + [
        [(f"播放{one}", None, "train")] for one in CHARACTERS[:20]
    ]
    corpus = corpus_of(log + [[(f"播放{one}", "music", "train")] for one in CHARACTERS[20 : 20 + labels]])
    groups = find_groups(corpus)
    assert [one.name[:3] for one in groups] == ["打电话", "空调温", "播放"][: 2 if labels else 3]
    assert {one.kind for one in groups} == {"first"} and set(groups[0].rows) == having(corpus, "打电话")


def test_a_name_follows_only_a_request_that_lacks_one():
    def dialogue(*texts):
        return [(text, None, "train") for text in texts]

    asked = [dialogue("打电话", name) for name in ("阿梅", "王群", "马斌")]
    others = [dialogue("打电话给刘伟", "月亮"), dialogue("打电话", "播放雨"), dialogue("打电话给陈海平", "陈海燕")]
    corpus = corpus_of(labelled() + week(phone=30) + asked + others + [dialogue("阿梅")])
    group = find_groups(corpus)[0]
    assert corpus.texts_at(group.rows[group.by_history]) == ["阿梅", "王群", "马斌", "陈海燕"]
    assert group.by_history[-4:].all() and len(corpus.text) - 1 not in group.rows


def test_any_unclear_turn_follows_where_the_labels_show_that_it_does():
    def continued(dialogues):
        return [
            [*turns, *((text, *turns[0][1:]) for text in ("再确认一遍好不好", "麻烦你快一点点"))] for turns in dialogues
        ]

    known = {"music": 60, "route": 60}
    corpus = corpus_of(continued(labelled(known) + said(known, 1) + said({"phone": 30}, 2)))
    assert sorted(find_groups(corpus)[0].rows) == list(range(len(corpus.text) - 90, len(corpus.text)))


def test_test_samples_shape_nothing_and_are_listed_apart():
    dialogues = labelled() + week(phone=30)
    tested = said({"phone": 10, "heat": 30}, 3, split="test") + said({"phone": 30}, 4, lambda _: "music", "test")
    corpus = corpus_of(dialogues + tested)
    groups = find_groups(corpus)
    assert summary(groups) == summary(find_groups(corpus_of(dialogues)))
    assert groups[0].tests.tolist() == list(range(len(dialogues), len(dialogues) + 10))


@pytest.mark.parametrize(("dialogues", "found"), [(40, True), (1, False)])
def test_copies_count_once_for_each_dialogue(dialogues, found):
    copies = [[("打开车窗。", None, "train")] * (40 // dialogues)] * dialogues
    groups = [one for one in find_groups(corpus_of(labelled() + week() + copies)) if one.kind == "new"]
    assert [(one.name, len(one.rows), len(one.typical)) for one in groups] == [("打开车窗", 40, 1)] * found


def test_vectors_group_texts_that_share_no_word_unless_many_are_missing():
    strangers = ["".join(chr(0x9000 + 4 * at + step) for step in range(4)) for at in range(30)]
    corpus = corpus_of(labelled() + week() + [[(text, None, "train")] for text in strangers])

    def encode(texts):
        vectors = np.random.default_rng(0).normal(size=(len(texts), 32))
        vectors[[text in strangers for text in texts], 0] += 30
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    assert set(strangers) <= set(corpus.texts_at(find_groups(corpus, encode=encode)[0].rows))
    some = find_groups(corpus, encode=lambda texts: encode(texts) * (np.arange(len(texts)) < 400)[:, None])
    assert summary(some) == summary(find_groups(corpus)) == []


def test_a_large_corpus_is_compared_in_parts_with_some_labels_of_every_intent(monkeypatch):
    monkeypatch.setattr(samples, "MOST_LABELLED", 300)
    monkeypatch.setattr(space, "_MOST_EXACT", 100)
    monkeypatch.setattr(space, "_PART", 100)
    corpus = corpus_of(labelled({"music": 1000, "route": 1000, "OTHERS": 700, "heat": 8}) + week(phone=40))
    read = corpus.label[Samples.of(corpus).rows]
    assert (read != NO_LABEL).sum() < 400 and (read == corpus.intents.index("heat")).sum() == 8
    shares = []
    group = find_groups(corpus, progress=lambda share, step: shares.append(share))[0]
    assert set(group.rows) == having(corpus, "打电话")
    assert shares == sorted(shares) and shares[-1] <= 1


def test_system_turns_and_history_are_never_members():
    corpus = corpus_of(labelled() + week(phone=40))
    context = np.isin(np.arange(len(corpus.text)), sorted(having(corpus, "打电话"))[:10])
    assert set(find_groups(replace(corpus, target=~context))[0].rows) == having(corpus, "打电话") - set(
        np.flatnonzero(context)
    )


TURNS = st.tuples(
    st.sampled_from(
        ["", " ", "？！", "7", "a", "打电话", "打电话给你", "call me", "Call me!", "😀", "\ud800x", "长" * 600]
    ),
    st.sampled_from([None, None, None, "OTHERS", "music"]),
)
DIALOGUES = st.tuples(st.lists(TURNS, min_size=1, max_size=3), st.sampled_from(["train", "test"]), st.integers(1, 12))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(DIALOGUES, max_size=6), st.booleans())
def test_groups_of_any_small_input_are_apart_and_fit_to_label(dialogues, encoded):
    corpus = corpus_of([(*turn, split) for turn in turns] for turns, split, copies in dialogues for _ in range(copies))
    encode = (lambda texts: np.array([[len(text), 1.0] for text in texts])) if encoded else None
    with np.errstate(divide="raise", invalid="raise"):
        groups = find_groups(corpus, encode=encode)
    rows = [row for one in groups for row in one.rows.tolist()]
    assert len(rows) == len(set(rows)) and not (corpus.split[rows] == TEST).any()
    assert all(label == NO_LABEL or corpus.intents[label] == "OTHERS" for label in corpus.label[rows])
    assert all(one.name and len(one.rows) >= 5 and 0 < one.score < np.inf for one in groups)
    assert summary(groups) == summary(find_groups(corpus, encode=encode))


def test_a_catch_all_is_known_by_its_whole_name():
    names = [
        "OTHERS",
        "out_of_scope",
        "nlu_fallback",
        "Default Fallback Intent",
        "AMAZON.FallbackIntent",
        "其他",
        "None",
    ]
    assert all(map(is_catch_all, names))
    assert not any(map(is_catch_all, ["no", "other_account", "music.play", "mother", "其他银行转账", ""]))
