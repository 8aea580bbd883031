import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch

import gisnn
from gisnn import Dialogue, Span, Turn
from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus
from gisnn.inference.model import from_bytes, to_bytes
from gisnn.recipes import RECIPES
from gisnn.text.tags import best_tags, spans_of, tag_probabilities, tags_of
from gisnn.text.tokens import tokenize
from gisnn.training import WarmStart, train
from gisnn.training.data import prepare
from tests.conftest import ROOT

SINGERS = ["周杰伦", "王菲", "刘德华", "Taylor Swift", "邓丽君"]
PLACES = ["首都机场", "火车站", "人民医院", "西湖"]


def said(before, name, after, slot, intent):
    return Turn(before + name + after, intent=intent, spans=(Span(len(before), len(before + name), slot),))


def dialogues():
    rng, made = np.random.default_rng(0), []
    for number in range(120):
        turns = [
            said(str(rng.choice(["放", "我想听", "🎵 来点"])), str(rng.choice(SINGERS)), "的歌", "singer", "music"),
            said(str(rng.choice(["导航去", "带我到"])), str(rng.choice(PLACES)), "", "place", "route"),
            Turn(str(rng.choice(["你好", "今天天气怎么样"])), intent="other", spans=()),
        ]
        made.append(Dialogue([turns[at] for at in rng.permutation(3)], split="val" if number < 10 else "train"))
    return made


@cache
def tagged():
    return Corpus.from_dialogues(dialogues(), for_training=True)


@cache
def tagger(device="cpu"):
    return train(tagged(), RECIPES["default"], device=device)


def test_spans_are_learned_and_survive_saving_and_batching(device):
    corpus, model = tagged(), tagger(device)
    rows = np.arange(len(corpus.text))
    loaded = from_bytes(to_bytes(model), "mine", device=device)
    assert loaded.slots == ["place", "singer"] and loaded.capabilities.slots
    assert model.score(corpus, rows).spans == loaded.score(corpus, rows).spans == [corpus.spans[row] for row in rows]
    assert [loaded.score(corpus, rows[at : at + 1]).spans[0] for at in range(9)] == [
        corpus.spans[at] for at in range(9)
    ]
    assert model.score(corpus, rows, spans=False).spans is None


def test_an_explanation_has_the_spans_of_every_turn_that_is_read():
    turns = ["放王菲的歌", *["你好"] * 4, "导航去西湖", Turn("放王菲的歌", "system"), "🎵 来点Taylor Swift的歌"]
    explained = tagger().explain(turns)
    assert [turn.spans for turn in explained.turns] == [None, *[[]] * 4, [Span(3, 5, "place")], [], explained.spans]
    assert explained.spans == tagger().predict(turns).spans == [Span(4, 16, "singer")]
    assert explained.attribution.converged


def test_a_model_without_slots_has_no_spans(tiny):
    prediction = tiny("default").predict("放一首歌")
    assert prediction.spans is None and "spans" not in prediction.as_json()


def test_training_continues_only_with_the_same_slots():
    corpus = tagged()
    start = WarmStart(tagger(), np.arange(len(corpus.text)) == 40)
    continued = train(corpus, RECIPES["default"], device="cpu", start=start)
    assert continued.about["continued"] and continued.predict("导航去西湖").spans == [Span(3, 5, "place")]
    other = replace(corpus, spans={**corpus.spans, 40: (Span(0, 1, "song"),)})
    assert "continued" not in train(other, replace(RECIPES["default"]), device="cpu", start=start).about


@pytest.mark.parametrize("split", [TRAIN, VAL, TEST])
def test_a_name_helps_neither_its_own_dialogue_nor_any_from_outside_the_training_split(split):
    own = [said("放", "甲乙丙", "的歌", "singer", "music"), Turn("甲乙丙", intent="music")]
    made = [*dialogues(), Dialogue(own, split="train"), Dialogue([Turn("甲乙丙", intent="music")], split="train")]
    corpus = Corpus.from_dialogues(made, for_training=True)
    corpus.split[-3:-1] = split
    data = prepare(corpus, RECIPES["default"], {}, torch.device("cpu"), 0)
    named = data.encoded.tokens.owner[data.encoded.names[-1].first]
    assert np.isin(data.corpus.text[-3:], named).tolist() == [False, False, split == TRAIN]
    assert len(data.encoder.encode(["甲乙丙"]).names[-1].first) == (split == TRAIN)


def test_the_test_split_s_spans_change_nothing_in_the_model():
    corpus, recipe = tagged(), replace(RECIPES["default"], epochs=1)
    corpus = replace(corpus, split=np.where(corpus.dialogue >= 40, TEST, corpus.split))
    other = replace(corpus, spans={**corpus.spans, **dict.fromkeys(range(120, 360), (Span(0, 2, "song", "别的"),))})
    assert to_bytes(train(corpus, recipe, device="cpu")) == to_bytes(train(other, recipe, device="cpu"))


def test_training_without_slots_is_training_without_spans():
    recipe = replace(RECIPES["default"], epochs=1)
    declined = train(tagged(), recipe, device="cpu", slots=False)
    assert to_bytes(declined) == to_bytes(train(replace(tagged(), spans={}), recipe, device="cpu"))


def test_a_misheard_name_gets_its_value_from_the_list_that_serves_its_slot(device):
    lists = {"artists": [*SINGERS, "杨宗纬", "凤凰传奇乐队"], "unrelated": ["杨宗伟业"]}
    model = from_bytes(to_bytes(train(tagged(), RECIPES["default"], device=device, lexicons=lists)), "", device=device)
    assert model.values.titles == {"singer": "artists"}
    assert model.predict("我想听杨宗伟的歌").spans == [Span(3, 6, "singer", "杨宗纬")]
    assert model.predict("我想听杨宗纬的歌").spans == [Span(3, 6, "singer")]
    assert model.values.fill(["凤凰传其乐队。", "你好你好"], [(), ()]) == [(Span(0, 6, "singer", "凤凰传奇乐队"),), ()]
    assert model.explain(["你好", "我想听杨宗伟的歌"]).attribution.converged


def test_without_a_list_a_name_is_changed_only_to_one_that_sounds_the_same_or_as_a_label_changed_it():
    corpus = replace(tagged(), spans=dict(tagged().spans))
    for row, spans in corpus.spans.items():
        if corpus.texts[corpus.text[row]].endswith("西湖"):
            corpus.spans[row] = (replace(spans[0], value="西湖公园"),)
    values = train(corpus, replace(RECIPES["default"], epochs=1), device="cpu").values
    heard = {"周杰轮": "singer", "周杰": "singer", "王菲": "singer", "西湖": "place"}
    filled = values.fill(list(heard), [(Span(0, len(name), slot),) for name, slot in heard.items()])
    assert [spans[0].value for spans in filled] == ["周杰伦", None, None, "西湖公园"]


def test_a_span_takes_in_the_tokens_that_it_touches_and_those_past_the_end_are_dropped():
    tokens, texts = tokenize(["play  Hello world!", "放" * 600]), np.arange(2)
    tags = tags_of(tokens, texts, [(Span(7, 13, "a"),), (Span(510, 520, "b"), Span(530, 540, "a"))], ["a", "b"])
    assert spans_of(tokens, texts, tags, ["a", "b"]) == [(Span(6, 17, "a"),), (Span(510, 512, "b"),)]


def test_decoding_and_tag_probabilities_agree_with_trying_every_sequence():
    lengths = np.array([3, 1, 4, 2])
    scores = np.random.default_rng(0).normal(0, 2, (lengths.sum(), 5)).astype(np.float32)
    best, expected = [], []
    for own in np.split(scores, np.cumsum(lengths)[:-1]):
        every = product(range(5), repeat=len(own))
        whole = np.array([s for s in every if all(b < 3 or a in (b, b - 2) for a, b in zip((0, *s), s, strict=False))])
        weights = np.exp(own[np.arange(len(own)), whole].sum(1))
        best += whole[weights.argmax()].tolist()
        expected += [np.bincount(column, weights, 5) / weights.sum() for column in whole.T]
    assert best_tags(scores, lengths).tolist() == best
    np.testing.assert_allclose(tag_probabilities(scores, lengths), expected, atol=1e-5)


def test_slots_are_learned_from_turns_without_an_intent_among_turns_without_spans():
    corpus = tagged()
    annotated = corpus.dialogue % 4 == 0
    spans = {row: own for row, own in corpus.spans.items() if annotated[row]}
    partly = replace(corpus, spans=spans, label=np.where(annotated, -1, corpus.label))
    model = train(partly, RECIPES["default"], device="cpu", lexicons={"singer": [*SINGERS, "1234"], "empty": []})
    assert model.predict("带我到火车站").spans == [Span(3, 6, "place")]
    number = (Span(0, 5, "singer"),), (Span(0, 5, "place"),)
    assert model.values.fill(["12344", "12344"], number) == list(number)


def test_a_file_of_format_3_finds_the_spans_that_it_did():
    fixture = ROOT / "tests/fixtures/model-3.safetensors"
    model = gisnn.load(fixture, device="cpu")
    for before in json.loads(fixture.with_suffix(".json").read_bytes()):
        assert model.predict(before["turns"]).as_json()["spans"] == before["spans"]
