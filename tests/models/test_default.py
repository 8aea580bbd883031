"""Checks what the default model adds to the paper's."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

import gisnn
from gisnn import Dialogue, InputError, Turn
from gisnn.data.corpus import TEST, VAL, Corpus
from gisnn.inference.devices import choose_device
from gisnn.inference.model import to_bytes
from gisnn.recipes import RECIPES
from gisnn.training import WarmStart, train
from tests.models.conftest import no_gpu
from tests.toy import ELLIPTICAL, toy_dialogues

DEFAULT = RECIPES["default"]
QUICK = replace(DEFAULT, epochs=2)


def corpus_of(dialogues):
    return Corpus.from_dialogues(dialogues, for_training=True)


def test_the_history_settles_an_elliptical_turn(tiny, device):
    model = tiny("default", device)
    assert model.predict(["我想听歌", ELLIPTICAL]).intent == "music"
    assert model.predict(["打开联系人", ELLIPTICAL]).intent == "call"
    assert max(model.predict(ELLIPTICAL).probabilities.values()) < 0.95


def test_the_gate_closes_at_a_shift(tiny, device):
    model = tiny("default", device)
    same, shifted = model.predict(["我想听歌", "来点音乐"]), model.predict(["会下雨吗", "来点音乐"])
    assert same.gate > 0.7 > 0.3 > shifted.gate
    assert same.shift < 0.2 < 0.8 < shifted.shift


def test_shifts_are_inferred_where_the_history_has_no_labels():
    dialogues = toy_dialogues(300)
    for dialogue in dialogues:
        dialogue.turns[0].intent, dialogue.turns[0].target = None, False
    model = train(corpus_of(dialogues), DEFAULT)
    assert model.predict(["我想听歌", "来点音乐"]).shift < 0.5 < model.predict(["会下雨吗", "来点音乐"]).shift


def test_a_greeting_from_the_system_gives_a_gate_but_no_shift(tiny):
    prediction = tiny("default").predict([Turn("你好", "system"), "我想听歌"])
    assert prediction.gate is not None
    assert prediction.shift is None


@pytest.mark.parametrize("name", ["default", "gated-isnn-py"])
def test_nothing_of_the_test_split_reaches_the_model(name, corpus):
    recipe = replace(RECIPES[name], epochs=1)
    secret = [Dialogue([Turn("绝密的话", intent="secret"), Turn("我想听歌", intent="call")], split="test")]
    others = [dialogue for dialogue in toy_dialogues() if dialogue.split != "test"]
    first, second = (to_bytes(train(one, recipe, device="cpu")) for one in (corpus, corpus_of(others + secret)))
    assert first == second


def test_listed_names_generalise_and_are_marked(tmp_path):
    random = Random(0)
    names = ["".join(chr(0x4E00 + random.randrange(9000)) for _ in range(3)) for _ in range(260)]
    lists = {"music": names[:130], "call": names[130:]}
    dialogues = [Dialogue([Turn(f"要{name}", intent=intent)]) for intent, some in lists.items() for name in some[10:]]
    train(corpus_of(dialogues), QUICK, lexicons=lists).save(tmp_path / "model")
    model = gisnn.load(tmp_path / "model")
    for intent, some in lists.items():
        assert {model.predict(f"要{name}").intent for name in some[:10]} == {intent}
    result = model.explain(f"要{names[0]}")
    assert result.turns[0].names == [[], ["music"], ["music"], ["music"]]
    assert result.attribution.converged


def test_english_with_many_intents_one_of_them_rare_and_no_validation_split():
    words = [f"{a}{b}ing" for a in ("tra", "blo", "sni", "cru", "fla") for b in "bdgkmnpt"]
    dialogues = [
        Dialogue([Turn(f"{opening} {word} today", intent=word)], split="train")
        for word in words
        for opening in ("Please do", "I want", "Help with", "Start", "About", "Try")[: 1 if word == words[7] else 6]
    ]
    model = train(corpus_of(dialogues), QUICK)
    assert [
        one.intent for one in model.predict_many([f"could you try {word.upper()}?" for word in words[8:]])
    ] == words[8:]
    assert words[7] in model.intents


def test_two_samples_are_enough():
    model = train(corpus_of([Dialogue([Turn(text, intent=text)], split="train") for text in ("唱歌", "电话")]), DEFAULT)
    assert model.predict("打电话").intent == "电话"


def test_an_intent_that_only_other_splits_have_is_not_learned():
    extra = [Dialogue([Turn("晚安", intent="bye")], split=split) for split in ("val", "test")]
    assert train(corpus_of(toy_dialogues() + extra), QUICK).intents == ["call", "music", "weather"]


def test_calibration_finds_planted_noise():
    random, dialogues = Random(1), toy_dialogues(1500)
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns if random.random() < 0.3):
        turn.intent = random.choice(["call", "music", "weather"])
    corpus = corpus_of(dialogues)
    confidence = train(corpus, QUICK).score(corpus, corpus.labelled(TEST)).probabilities.max(1)
    assert confidence.mean() == pytest.approx(0.8, abs=0.06)


def test_continuing_learns_a_correction_and_keeps_the_rest(tiny, device):
    corpus = corpus_of([*toy_dialogues(), *[Dialogue([Turn("唤起老王", intent="call")], split="train")] * 2])
    changed = np.arange(len(corpus.text)) >= len(corpus.text) - 2
    model = train(corpus, DEFAULT, start=WarmStart(tiny("default", device), changed), device=device)
    assert model.about["continued"]
    assert model.predict("唤起老王").intent == "call"
    rows = corpus.labelled(VAL)
    assert (model.score(corpus, rows).probabilities.argmax(1) == corpus.label[rows]).all()


def test_a_new_intent_means_starting_afresh(tiny):
    corpus = corpus_of([*toy_dialogues(), Dialogue([Turn("晚安", intent="bye")], split="train")])
    model = train(corpus, QUICK, start=WarmStart(tiny("default"), np.zeros(len(corpus.text), bool)))
    assert "continued" not in model.about
    assert "bye" in model.intents


def test_merged_intents_add_up(tiny):
    model, turns = tiny("default"), ["外面冷吗", ELLIPTICAL]
    apart, merged = model.predict(turns).probabilities, replace(model, outputs=["ask", "ask", "weather"]).explain(turns)
    assert merged.probabilities == pytest.approx({"ask": apart["call"] + apart["music"], "weather": apart["weather"]})
    assert merged.attribution.converged


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("isnn", {"lexicons": {"songs": ["父亲"]}}, "ISNN does not use name lists"),
        ("linear", {"teacher": "any"}, "does not use a teacher"),
        ("default", {"device": "tpu"}, "no device 'tpu'. Choose from: auto, cpu"),
    ],
)
def test_settings_that_cannot_apply_are_refused(name, options, message, corpus):
    with pytest.raises(InputError, match=message):
        train(corpus, RECIPES[name], **options)


def test_a_training_that_diverges_keeps_no_model(corpus):
    with pytest.raises(InputError, match="diverged"):
        train(corpus, replace(QUICK, learning_rate=1e30))


def test_one_intent_is_not_enough():
    with pytest.raises(InputError, match="two intents or more in the training split, which has only 'music'"):
        train(corpus_of([Dialogue([Turn("唱歌", intent="music")], split="train")]), DEFAULT)


@no_gpu
def test_running_out_of_cuda_memory_is_named_and_a_loaded_model_still_answers(tiny, corpus):
    model = tiny("default", "cuda")
    torch.cuda.empty_cache()
    spare = torch.cuda.memory_reserved() + 2**26
    torch.cuda.set_per_process_memory_fraction(spare / torch.cuda.get_device_properties(0).total_memory)
    try:
        with pytest.raises(InputError, match="The GPU ran out of memory"):
            train(corpus, replace(RECIPES["default"], hidden=2048), device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert model.predict(["我想听歌", "父亲"]).intent == "music"


@pytest.mark.parametrize(("capability", "chosen"), [((6, 1), "cpu"), ((7, 5), "cuda"), ((12, 1), "cuda")])
def test_a_card_that_is_older_than_the_build_of_torch_is_not_used(capability, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert choose_device("auto").type == chosen
    if chosen == "cpu":
        with pytest.raises(InputError, match="does not support the GPU"):
            choose_device("cuda")
