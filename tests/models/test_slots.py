from dataclasses import replace
from functools import cache

import numpy as np

from gisnn import Dialogue, Span, Turn
from gisnn.data.corpus import Corpus
from gisnn.inference.model import from_bytes, to_bytes
from gisnn.recipes import RECIPES
from gisnn.training import WarmStart, train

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
