"""The default model with a pretrained encoder, frozen or fine-tuned, is still a Gated-ISNN, and can be moved."""

import shutil
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.torch
import torch

import gisnn
from gisnn import Dialogue, InputError, Turn
from gisnn.data.corpus import TEST, Corpus
from gisnn.inference.model import from_bytes, to_bytes
from gisnn.inference.model_file import encoder_pin
from gisnn.inference.trust import measure_trust
from gisnn.pretrained import open_encoder
from gisnn.pretrained.transformer import Transformer
from gisnn.recipes import RECIPES
from gisnn.training import WarmStart, train
from tests.encoders import tiny_encoder
from tests.models.test_signals import planted_dialogues
from tests.models.test_slots import tagged
from tests.models.test_storage import with_settings
from tests.toy import ELLIPTICAL, OPENERS, toy_dialogues

RECIPE = replace(RECIPES["default"], epochs=8)
NEVER_LABELLED = {"music": ["摇滚", "民谣"], "call": ["致函", "接通"], "weather": ["台风", "冰雹"]}
both_ways = pytest.mark.parametrize("fine_tune", [False, True])


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    """Gives an encoder that knows which intent's words those that are never labelled resemble."""
    alike = ["".join(OPENERS[intent] + words) for intent, words in NEVER_LABELLED.items()]
    texts = [*corpus.texts, *tagged().texts, *(turn.text for one in planted_dialogues(40) for turn in one.turns)]
    return tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny", texts, alike=alike)


@pytest.fixture(scope="module")
def trained(corpus, folder):
    return cache(
        lambda fine_tune, device="cpu": train(corpus, RECIPE, encoder=folder, fine_tune=fine_tune, device=device)
    )


@pytest.fixture
def read(monkeypatch):
    """Lists the texts that any encoder reads, call by call."""
    calls, original = [], Transformer.read
    monkeypatch.setattr(Transformer, "read", lambda *given: calls.append(list(given[1])) or original(*given))
    return calls


def never_labelled_right(model):
    return sum(model.predict(word).intent == intent for intent, words in NEVER_LABELLED.items() for word in words)


@both_ways
def test_it_knows_what_only_the_encoder_knew_and_still_reads_the_history(fine_tune, trained, tiny, device):
    model = trained(fine_tune, device)
    assert never_labelled_right(model) == 6 and never_labelled_right(tiny("default")) <= 3
    assert [model.predict([OPENERS[intent][0], ELLIPTICAL]).intent for intent in ("call", "music")] == ["call", "music"]
    assert (model.about["encoder"], model.about["fine_tuned"]) == ("tiny", fine_tune)


def test_it_is_fine_tuned_on_a_gpu_and_frozen_on_a_cpu(corpus, folder, device):
    assert train(corpus, replace(RECIPE, epochs=1), encoder=folder, device=device).about["fine_tuned"] == (
        device == "cuda"
    )


def test_the_linear_model_takes_a_frozen_encoder(corpus, folder):
    assert never_labelled_right(train(corpus, RECIPES["linear"], encoder=folder)) == 6


@both_ways
def test_attribution_goes_through_the_encoder_and_a_shut_gate_hides_the_history(fine_tune, trained, device):
    model, turns = trained(fine_tune, device), ["Ｈi  打个电话🎵", "", "台风"]
    result = model.explain(turns)
    assert ["".join(turn.tokens) for turn in result.turns] == turns
    assert [sum(turn.attention) for turn in result.turns] == pytest.approx([1, 1, 1])
    assert result.intent == "weather" and result.attribution.converged
    unknown = model.explain("台风")  # to the network and the n-grams, but not to the encoder
    assert min(unknown.turns[0].attribution) > 0 and sum(unknown.turns[0].attribution) > 0.5
    shut = model.explain(turns, attribution=False, forced_gate=0).probabilities
    assert shut == pytest.approx(model.predict("台风").probabilities, abs=0.01)


@both_ways
def test_attention_and_the_gate_show_what_decided(fine_tune, folder):
    planted = Corpus.from_dialogues(planted_dialogues(300), for_training=True)
    model = train(planted, replace(RECIPE, epochs=10, batch=32), encoder=folder, fine_tune=fine_tune, device="cpu")
    trust = measure_trust(model, planted)
    shares = {name: trust[name]["hits"] / trust[name]["of"] for name in ("word", "turn", "gate_open", "gate_shut")}
    assert min(shares.values()) > 0.85, shares


@both_ways
def test_slots_and_name_lists_work(fine_tune, folder, device):
    corpus, lists = tagged(), {"singer": ["周杰伦", "孙燕姿"]}
    model = train(corpus, RECIPE, encoder=folder, fine_tune=fine_tune, lexicons=lists, device=device)
    assert model.score(corpus, np.arange(30)).spans == [corpus.spans[row] for row in range(30)]
    assert model.explain("放孙燕姿的歌", attribution=False).turns[0].names[1:4] == [["singer"]] * 3


def test_a_frozen_encoder_reads_each_text_once_over_all_trainings(folder, read):
    corpus, encoder = tagged(), open_encoder(folder)
    first = train(corpus, replace(RECIPE, epochs=2), encoder=encoder, device="cpu")
    measure_trust(first, corpus)
    assert set(Counter(text for call in read for text in call).values()) == {1}
    read.clear()
    loaded = from_bytes(to_bytes(first), "mine", device="cpu", encoders=lambda _: encoder)
    start = WarmStart(loaded, np.arange(len(corpus.text)) == 40)
    again = train(corpus, replace(RECIPE, epochs=2), encoder=encoder, start=start, seed=1, device="cpu")
    measure_trust(again, corpus)
    assert again.about["continued"] and not read


def test_a_model_is_continued_only_with_the_same_frozen_encoder(corpus, trained, tiny, folder, tmp_path):
    other, changed = tiny_encoder(tmp_path, corpus.texts), np.arange(len(corpus.text)) == 0
    for earlier, options in [
        (trained(False), {}),
        (trained(False), {"encoder": other}),
        (tiny("default"), {"encoder": folder}),
        (trained(True), {"encoder": folder, "fine_tune": True}),
    ]:
        start = WarmStart(earlier, changed)
        assert "continued" not in train(corpus, replace(RECIPE, epochs=1), start=start, device="cpu", **options).about


def test_a_fine_tuned_encoder_reads_a_turn_once_however_many_samples_it_is_in(trained, read):
    model, texts = trained(True), [f"歌{number}" for number in range(12)]
    read.clear()
    model.score(Corpus.from_dialogues([Dialogue([Turn(text) for text in texts])] * 2), np.arange(24), alone=True)
    assert sorted(text for call in read for text in call) == sorted(texts)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_fine_tuning_changes_a_copy_whatever_precision_was_saved(dtype, corpus, tmp_path, device):
    encoder = open_encoder(tiny_encoder(tmp_path, corpus.texts, dtype=dtype))
    before = encoder.shared(device).changes()
    model = train(corpus, replace(RECIPE, epochs=3), encoder=encoder, fine_tune=True, device=device)
    after = model.encoder.tuned.transformer.changes()
    for name in ("embeddings.LayerNorm.weight", "encoder.layer.0.output.dense.weight"):
        assert after[name].isfinite().all() and (after[name] != before[name]).float().mean() > 0.3
        assert torch.equal(encoder.shared(device).changes()[name], before[name])


@both_ways
def test_a_file_names_its_encoder_and_works_with_any_copy_of_it(fine_tune, trained, corpus, folder, tmp_path, device):
    model, rows = trained(fine_tune, device), corpus.labelled(TEST)
    model.save(file := tmp_path / "model")
    held = [name for name in safetensors.torch.load_file(file) if name.startswith("encoder.")]
    assert bool(held) == fine_tune and not [name for name in held if "word_embeddings" in name]
    assert encoder_pin(file.read_bytes()) == model.encoder.pin and folder.encode() not in file.read_bytes()
    for place, tolerance in (("cpu", 0.02), (device, 2e-3)):
        moved = gisnn.load(file, device=place, encoder=shutil.copytree(folder, tmp_path / f"{place}{tolerance}"))
        np.testing.assert_allclose(*(one.score(corpus, rows).probabilities for one in (moved, model)), atol=tolerance)
    with pytest.raises(InputError, match=r"is not the encoder that the model was trained with, which is tiny"):
        gisnn.load(file, encoder=tiny_encoder(tmp_path / "other", corpus.texts))


def test_a_file_opens_no_folder_on_its_own_word(trained, folder, monkeypatch):
    monkeypatch.chdir(f"{folder}/..")
    for pin, message in [
        ({}, "needs the encoder from a folder named 'tiny'"),
        ({"name": folder}, "needs the encoder from a folder"),
        ({"revision": "ab" * 20}, "needs the encoder tiny .*not on this machine"),
        ({"name": folder, "revision": "ab" * 20}, "mine cannot be used: its encoder is not named properly"),
        ({"width": 33}, "mine cannot be used: its weights do not match its encoder"),
    ]:
        with pytest.raises(InputError, match=message):
            from_bytes(with_settings(to_bytes(trained(False)), lambda s, pin=pin: s["encoder"].update(pin)), "mine")


def test_a_teacher_passes_on_what_only_it_knew(folder, device):
    unlabelled = [Dialogue([Turn(word)], split="train") for words in NEVER_LABELLED.values() for word in words * 8]
    corpus = Corpus.from_dialogues(toy_dialogues() + unlabelled, for_training=True)
    taught, untaught = (train(corpus, RECIPE, teacher=teacher, device=device) for teacher in (folder, None))
    assert never_labelled_right(taught) == 6 and never_labelled_right(untaught) <= 3
    assert taught.about["teacher"] == folder and taught.encoder.pin is None
    assert from_bytes(to_bytes(taught), "mine").predict(["打开联系人", ELLIPTICAL]).intent == "call"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("isnn", {"encoder": "any"}, "does not use an encoder"),
        ("linear", {"encoder": "any", "fine_tune": True}, "does not use an encoder"),
        ("default", {"fine_tune": True}, "no encoder to fine-tune"),
        ("default", {"teacher": "."}, "is not an encoder that can be used: it has no config.json"),
    ],
)
def test_an_encoder_that_cannot_be_used_is_refused(model, options, message, corpus):
    with pytest.raises(InputError, match=message):
        train(corpus, RECIPES[model], **options)


@pytest.mark.parametrize("step", ["to", "read"])
@both_ways
def test_a_full_gpu_is_named(fine_tune, step, corpus, tmp_path, monkeypatch):
    def full(*_arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    monkeypatch.setattr(Transformer, step, full)
    with pytest.raises(InputError, match=r"^The GPU ran out of memory"):
        train(corpus, RECIPE, encoder=tiny_encoder(tmp_path, seed=7), fine_tune=fine_tune)
