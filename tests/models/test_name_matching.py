"""Misheard names are matched to name lists by sound."""

from itertools import islice, product

import numpy as np
import pytest
from safetensors.numpy import load, save

from gisnn.text.name_matching import THRESHOLD, Match, NameMatcher

SONGS = [
    "山间小路",
    "南风吹过",
    "长河落日",
    "四十五度的天空",
    "星星点灯笼",
    "Blue Train",
    "第1乐章",
    "晚安",
    "蓝色雨伞",
]
PEOPLE = ["张珊", "章山", "黄小宁", "陈立新"]


@pytest.fixture(scope="module")
def matcher():
    return NameMatcher.build({"song": SONGS, "people/friends": PEOPLE, "empty": []})


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("山尖小鹿", "山间小路"),
        ("三江小路", "山间小路"),  # s/sh, ian/iang
        ("蓝昏吹过", "南风吹过"),  # n/l, f/h
        ("常河落日", "长河落日"),  # the usual reading of 长 is zhang
        ("45度的天空", "四十五度的天空"),
        ("四十五度天空", "四十五度的天空"),
        ("星星点大灯笼", "星星点灯笼"),
        ("星星灯点笼", "星星点灯笼"),
        ("ＢＬＵＥtrain!", "Blue Train"),
        ("blue trane", "Blue Train"),
        ("碗安", "晚安"),
    ],
)
def test_a_misheard_name_is_restored(matcher, heard, meant):
    assert matcher.match("song", heard).name == meant


@pytest.mark.parametrize(
    "heard", ["晚饭吃什么", "早安", "安晚", "第2乐章", "山", "", " ", "？！", "🙂\ud800\0", "路" * 5000]
)
def test_other_texts_are_left_alone(matcher, heard):
    assert matcher.match("song", heard) is None
    assert matcher.match("empty", heard, slack=2, threshold=0) is None
    assert matcher.scores([heard]).max() < THRESHOLD


def test_nearer_sounds_score_higher(matcher):
    scores = [matcher.match("song", f"山间小{last}", threshold=0).score for last in "路鹿炉努度天"]
    assert scores[0] == 1
    assert (np.diff(scores) < 0).all()


def test_a_listed_name_is_never_changed():
    lists = {"song": ["晚安", "碗安", "晚安曲", "abc", "ABC"], "singer": ["婉安"]}
    matcher = NameMatcher.build(lists, {"song": {"晚安": 1e9, "晚安曲": 1e9, "abc": 1e9}})
    assert matcher.match("song", "放碗安曲", 1, 3, slack=2) == Match("碗安", 1, 1, 3)
    assert matcher.match("song", "ABC").name == "ABC"
    assert matcher.match("song", "婉安") is None


@pytest.mark.parametrize("heavy", ["张珊", "章山"])
def test_weights_break_ties(heavy):
    matcher = NameMatcher.build({"people": PEOPLE}, {"people": {heavy: 2, "not listed": 9}})
    assert matcher.match("people", "彰衫").name == heavy


def test_weights_do_not_outweigh_a_clearly_nearer_name():
    matcher = NameMatcher.build({"people": ["黄小宁", "黄大宁"]}, {"people": {"黄大宁": 1e9}})
    assert matcher.match("people", "黄晓宁").name == "黄小宁"


@pytest.mark.parametrize(("start", "end"), [(2, 6), (0, 6), (1, 7), (2, 8), (3, 6), (2, 4), (3, 7)])
def test_slack_finds_the_ends_of_a_name(matcher, start, end):
    match = matcher.match("song", "播放山尖小路这首歌", start, end, slack=2)
    assert (match.name, match.start, match.end) == ("山间小路", 2, 6)


def test_ends_stay_without_slack_and_never_cut_a_word(matcher):
    assert matcher.match("song", "播放山尖小路", 1, 6).start == 1
    assert matcher.match("song", "blue trains", slack=2).end == len("blue trains")


def test_a_larger_list_needs_a_longer_or_nearer_match(matcher):
    others = map("".join, islice(product("bcdfghjklm", repeat=5), 50_000))
    large = NameMatcher.build({"song": [*SONGS, *others]})
    assert matcher.match("song", "碗安") and not large.match("song", "碗安")
    assert large.match("song", "山尖小路").name == "山间小路"
    assert large.match("song", "晚安").score == 1


def test_a_batch_gives_what_single_calls_do(matcher):
    texts = ["山尖小鹿", "", "晚安", "导航到公司", "黄晓林", "45度天空", "blue trane"] * 50
    scores = matcher.scores(texts)
    np.testing.assert_allclose(scores, np.concatenate([matcher.scores([text]) for text in texts[:7]] * 50))
    assert matcher.titles == ["empty", "people/friends", "song"]
    assert [np.flatnonzero(row >= THRESHOLD).tolist() for row in scores[:7]] == [[2], [], [2], [], [1], [2], [2]]
    many = matcher.match_many("song", [(text, 0, len(text)) for text in texts], slack=1)
    assert many == [matcher.match("song", text, slack=1) for text in texts[:7]] * 50
    assert matcher.scores([]).shape == (0, 3)
    assert matcher.match_many("song", []) == []


def test_a_matcher_is_stored_as_plain_arrays(matcher):
    loaded = NameMatcher.from_arrays(load(save(matcher.arrays())))
    assert loaded.titles == matcher.titles
    assert loaded.match("people/friends", "陈丽欣") == matcher.match("people/friends", "陈丽欣") is not None


@pytest.mark.parametrize("part", ["rows", "starts", "spoken_offsets", "written"])
def test_damaged_arrays_are_refused(matcher, part):
    arrays = matcher.arrays()
    with pytest.raises(ValueError, match="do not fit"):
        NameMatcher.from_arrays(arrays | {f"song/{part}": arrays[f"song/{part}"] + 2_000_000})
    del arrays[f"song/{part}"]
    with pytest.raises(ValueError, match="lacks an array"):
        NameMatcher.from_arrays(arrays)


def test_a_span_outside_its_text_is_refused(matcher):
    with pytest.raises(ValueError, match="outside its text"):
        matcher.match("song", "晚安", 1, 3)
