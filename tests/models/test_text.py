from random import Random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pypinyin import Style, lazy_pinyin

from gisnn.formats import read_file
from gisnn.recipes import RECIPES
from gisnn.text.lexicon import index_names, match
from gisnn.text.pinyin import readings, sounds, spelling
from gisnn.text.recognition_errors import SoundAlikes
from gisnn.text.tokens import tokenize
from gisnn.text.vocabulary import Vocabulary, parse

WORDS = [
    "音乐",
    "快乐",
    "银行",
    "行走",
    "长大",
    "长城",
    "重",
    "新",
    "嗯",
    "a",
    "Play ",
    "é",
    "１",
    "，",
    " ",
    "𠮷",
    "🎵",
    "\n",
]
mixed = st.lists(st.sampled_from(WORDS), max_size=8).map("".join)
texts = st.lists(mixed | st.text(max_size=12), min_size=1, max_size=6)


@given(texts)
def test_tokens_join_to_the_exact_text_and_ignore_their_neighbours(some):
    together = tokenize(some)
    for at, text in enumerate(some):
        assert "".join(together.pieces(at)) == text
        assert together.keys[together.owner == at].tolist() == tokenize([text]).keys.tolist()


def test_a_token_is_a_word_or_a_chinese_character_in_any_case_or_width():
    assert tokenize([" Play 周杰伦's 2首 "]).pieces(0) == [" Play ", "周", "杰", "伦", "'", "s ", "2", "首 "]
    assert tokenize(["ＰＬＡＹ，１"]).keys.tolist() == tokenize(["play,1"]).keys.tolist()
    assert len(set(tokenize(["stop spot pots tops"]).keys.tolist())) == 4


def as_pypinyin(text):
    return lazy_pinyin(text, Style.TONE, errors=lambda other: [""] * len(other))


@given(mixed.filter(lambda text: "重置" not in text))
def test_readings_are_pypinyins(text):
    assert readings(text) == as_pypinyin(text)


def test_readings_are_pypinyins_on_real_text(corpora):
    said = {turn.text for one in read_file(corpora / "ccks2018/unlabelled.txt").dialogues for turn in one.turns}
    differing = [text for text in said if readings(text) != as_pypinyin(text)]
    assert [text for text in differing if "调" not in text and "音樂" not in text] == []


@given(texts)
def test_the_table_gives_the_same_finals_as_reading_each_text(some):
    tokens = tokenize(some)
    expected = [
        int.from_bytes(spelling(readings(some[owner] or " ")[start - tokens.origins[owner]])[1].encode())
        for owner, start in zip(tokens.owner, tokens.starts, strict=True)
    ]
    assert sounds(tokens)[1].tolist() == expected


def test_finals_bring_recognition_errors_together_and_follow_the_context():
    zhang, chang, en, latin, _, yue, _, le = sounds(tokenize(["张唱嗯a", "音乐", "快乐"]))[1]
    assert zhang == chang
    assert en != latin == 0
    assert yue != le
    assert readings("还款调高") == ["huán", "kuǎn", "tiáo", "gāo"]


def test_only_the_longest_names_match_and_none_across_texts():
    table = index_names({"songs": ["小苹果", "苹果", "果汁", "歌", "Let It Go"]})["songs"]
    found = match(table, tokenize(["小苹果汁歌", "苹", "果 let it  go"]))
    assert list(zip(found.first.tolist(), found.length.tolist(), strict=True)) == [(0, 3), (2, 2), (7, 3)]


@given(texts)
def test_a_texts_n_grams_have_unit_length_and_stay_within_it(some):
    recipe, lists = RECIPES["default"], index_names({"names": ["音乐", "长城"]})
    parsed = parse(some, recipe, lists)
    bags = Vocabulary.learn(parsed, np.ones(len(some), int), recipe, lists, 2).encode(parsed).bags
    for at in range(len(some)):
        own = slice(*bags.offsets[at : at + 2])
        assert abs(np.square(np.bincount(bags.ids[own], bags.values[own])).sum() - 1) < 0.35
        assert set(parsed.tokens.owner[[*bags.first[own], *bags.last[own]]]) == {at}


def test_an_imitated_error_keeps_the_final():
    heard = SoundAlikes(["张长厂场常手收受走哥个河和"]).mishear_share("唱首歌 ok", 1, Random(0))
    assert heard[3:] == " ok"
    assert not set(heard) & set("唱首歌")
    assert [spelling(readings(character)[0])[1] for character in heard[:3]] == ["ang", "ou", "e"]
