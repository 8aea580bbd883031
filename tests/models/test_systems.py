"""Checks what every system must do, on the CPU and on CUDA."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import gisnn
from gisnn import Dialogue, Turn
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.recipes import RECIPES
from gisnn.training import train
from tests.toy import ELLIPTICAL

ODD_DIALOGUES = [
    ["歌"],
    ["我想听歌", ELLIPTICAL],
    ["打个电话", Turn("打给谁？", "system"), ELLIPTICAL],
    [Turn("你好", "system"), "Play 𠮷野家 songs, please 🎵"],
    ["", "  ", "嗯"],
    ["今天天气" * 200, "放一首歌"],
    ["会下雨吗"] * 40,
]

every_system = pytest.mark.parametrize("name", RECIPES)

TOLERANCE = {"cpu": 1e-5, "cuda": 2e-3}  # cuDNN rounds to TF32, in an order that depends on the shapes and the layout


def table(predictions):
    return np.array([[*one.probabilities.values(), one.gate or 0, one.shift or 0] for one in predictions])


@every_system
def test_it_overfits_saves_loads_and_predicts_the_same(name, device, tiny, corpus, tmp_path):
    model, rows = tiny(name, device), corpus.labelled(TRAIN)
    if not model.recipe.history:
        rows = rows[corpus.text[rows] != corpus.texts.index(ELLIPTICAL)]
    assert (model.score(corpus, rows).probabilities.argmax(1) == corpus.label[rows]).all()

    model.save(tmp_path / "model")
    loaded = gisnn.load(tmp_path / "model", device=device)
    assert loaded.network.device.type == device
    assert loaded.recipe == model.recipe
    np.testing.assert_allclose(
        table(loaded.predict_many(ODD_DIALOGUES)), table(model.predict_many(ODD_DIALOGUES)), atol=TOLERANCE[device] / 10
    )


@every_system
def test_a_prediction_does_not_depend_on_its_batch_mates(name, device, tiny):
    model = tiny(name, device)
    singly = table([model.predict(turns) for turns in ODD_DIALOGUES])
    np.testing.assert_allclose(table(model.predict_many(ODD_DIALOGUES)), singly, atol=TOLERANCE[device])
    np.testing.assert_allclose(
        table(model.predict_many(ODD_DIALOGUES[::-1] * 9))[-7:], singly[::-1], atol=TOLERANCE[device]
    )


@every_system
def test_it_explains_with_what_it_has(name, device, tiny):
    model, texts = tiny(name, device), ["我想 Listen to 歌", "打个电话"]
    result = model.explain(texts)
    history, last = result.turns
    assert ["".join(turn.tokens) for turn in result.turns] == texts
    assert result.probabilities == pytest.approx(model.predict(texts).probabilities, abs=1e-5)
    assert last.pinyin == ["dǎ", "gè", "diàn", "huà"]
    assert last.turn_attention is None
    assert history.read == bool(model.recipe.history)
    assert (result.gate_vector is not None) == model.recipe.gated
    if "isnn" in name or name in ("default", "attention-rnn"):
        assert sum(last.attention) == pytest.approx(1, abs=1e-5)
    else:
        assert last.attention is None
    total = sum(sum(turn.attribution or []) for turn in result.turns)
    if name in ("dbn", "slu2"):
        assert result.attribution.method == "occlusion"
        assert max(last.attribution) > 0
    else:
        assert result.attribution.converged
        assert total == pytest.approx(result.attribution.gap, rel=0.02, abs=0.02)


def test_a_model_from_the_gpu_gives_the_same_on_the_cpu(device, tiny, tmp_path):
    tiny("default", device).save(tmp_path / "model")
    there, here = (gisnn.load(tmp_path / "model", device=place) for place in (device, "cpu"))
    np.testing.assert_allclose(
        table(there.predict_many(ODD_DIALOGUES)), table(here.predict_many(ODD_DIALOGUES)), atol=2e-3
    )


def test_threads_can_explain_and_predict_with_one_model(device, tiny):
    model, turns = tiny("default", device), ["我想听歌", ELLIPTICAL]

    def ask(number):
        return (
            model.explain(turns).turns[0].attribution
            if number % 2
            else list(model.predict(turns).probabilities.values())
        )

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, range(24)))
    for number, answer in enumerate(answers):
        assert answer == pytest.approx(ask(number), abs=1e-4)


def test_scoring_on_several_cores_equals_scoring_on_one(tiny, corpus):
    import torch

    model, rows, before = tiny("default"), np.tile(np.arange(len(corpus.text)), 4), torch.get_num_threads()
    try:
        results = []
        for threads in (1, 3):
            torch.set_num_threads(threads)
            results.append(model.score(corpus, rows).probabilities)
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    np.testing.assert_allclose(*results, atol=1e-5)


def test_without_gensim_tokens_in_like_contexts_still_start_alike(monkeypatch):
    monkeypatch.setattr("gisnn.training.paper.find_spec", lambda _: None)
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    turns = [Turn(f"我想听{word}", intent="music") for word in "歌曲"]
    turns += [Turn(f"打电话{word}", intent="call") for word in "爸妈"]
    corpus = Corpus.from_dialogues([Dialogue([turn], split="train") for turn in turns], for_training=True)
    model = train(corpus, replace(RECIPES["attention-rnn"], epochs=1, learning_rate=1e-9), device="cpu")
    song, tune, father = model.network.embed.table("token")[model.encode(["歌曲爸"]).ids[:, 0]]
    assert song.dist(tune) < 0.1 * song.dist(father)
