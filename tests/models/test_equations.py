"""Checks the packed network against the paper's equations, transcribed for one dialogue and one step at a time."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from gisnn import load
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.training.data import Targets
from gisnn.training.fitting import Examples, batch_loss
from tests.conftest import ROOT

TEXTS = ["我想听歌", "打开联系人吧", "嗯", "父亲"]


def lstm(cell, suffix, xs):
    w_x, w_h, b_x, b_h = (
        getattr(cell, f"{name}_l0{suffix}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h = c = torch.zeros(cell.hidden_size, device=w_x.device)
    for x in xs:
        i, f, g, o = (w_x[:, :-1] @ x + b_x + w_h @ h + b_h).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        yield h


def attend(encoder, xs):
    ahead, back = lstm(encoder.lstm.cell, "", xs), reversed(list(lstm(encoder.lstm.cell, "_reverse", xs[::-1])))
    h = torch.stack([torch.cat(pair) for pair in zip(ahead, back, strict=True)])  # 6 to 8
    u = torch.tanh(h @ encoder.project.weight.T + encoder.project.bias)  # 9
    alpha = (u @ encoder.context.weight[0]).softmax(0)  # 10
    return alpha @ h, alpha  # 11


def transcription(model, net, texts):
    turns = []
    for text in texts:
        tables = [net.embed.table(channel) for channel in net.embed.tables]
        tables += [net.embed.names.weight] if net.embed.names else []
        xs = [
            torch.cat([table[id] for table, id in zip(tables, ids, strict=True)]) for ids in model.encode([text]).ids
        ]  # 2 to 5
        turns.append(attend(net.turn_encoder, xs))
    *history, r_sc = (r_s for r_s, _ in turns)
    r_d, beta = attend(net.history_encoder, history) if history else (torch.zeros_like(r_sc), [])  # 12 to 14
    if net.gate is None:
        f_m, main, aux = None, torch.cat([r_sc, r_d]), r_d  # 15
    else:
        f_m = torch.sigmoid(net.gate.weight @ torch.cat([r_sc, r_d]) + net.gate.bias)  # 16
        main, aux = torch.cat([r_sc, f_m * r_d]), torch.cat([r_d, f_m * r_sc])  # 17 to 20
    return net.main(main), net.aux(aux), f_m, [alpha for _, alpha in turns], beta


@pytest.mark.parametrize("name", ["gated-isnn-py", "gated-isnn", "isnn-py", "isnn"])
@pytest.mark.parametrize("length", [1, 2, 4])
def test_the_network_equals_the_equations(name, length, device, tiny):
    model, texts = tiny(name, device), TEXTS[-length:]
    logits, _, f_m, alphas, beta = transcription(model, model.network, texts)
    result, near = model.explain(texts, attribution=False), {"abs": 1e-5 if device == "cpu" else 3e-3}
    assert list(result.probabilities.values()) == pytest.approx(logits.softmax(0).tolist(), **near)
    for turn, alpha in zip(result.turns, alphas, strict=True):
        assert turn.attention == pytest.approx(alpha.tolist(), **near)
    assert [turn.turn_attention for turn in result.turns[:-1]] == pytest.approx([float(b) for b in beta], **near)
    if f_m is None or length == 1:
        assert (result.gate, result.gate_vector, result.shift) == (None, None, None)
    else:
        assert result.gate_vector == pytest.approx(f_m.tolist(), **near)
        assert result.gate == pytest.approx(f_m.mean().item(), **near)


@pytest.mark.parametrize(("previous", "aux_label"), [("call", 0), (None, 1)])
def test_the_loss_is_main_plus_a_quarter_of_auxiliary(previous, aux_label, tiny):
    model = tiny("gated-isnn-py")
    others = [Dialogue([Turn("啊", intent=intent)], split="test") for intent in model.intents]
    dialogue = Dialogue([Turn(TEXTS[0], intent=previous), Turn(TEXTS[1], intent="music")], split="train")
    corpus = Corpus.from_dialogues([dialogue, *others], for_training=True)
    examples = Examples(corpus, model.encoder, model.encode(corpus.texts), Targets.given(corpus), np.array([1]))
    main, aux, *_ = transcription(model, model.network, TEXTS[:2])
    expected = F.cross_entropy(main, torch.tensor(1)) + 0.25 * F.cross_entropy(aux, torch.tensor(aux_label))
    loss = batch_loss(model.network, model.recipe, examples, examples.rows, np.random.default_rng(0))
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)


def test_a_default_model_of_format_1_is_those_equations_plus_gated_n_grams():
    model = load(ROOT / "tests/fixtures/model-1.safetensors", device="cpu")
    network, bags = model.network, model.encode(TEXTS).bags
    deep, _, f_m, _, _ = transcription(model, network.isnn, TEXTS)
    sums = [
        (torch.from_numpy(bags.values[start:end]) @ network.linear.weight[bags.ids[start:end]]).view(3, -1)
        for start, end in zip(bags.offsets, bags.offsets[1:], strict=False)
    ]
    earlier = 0.45 * sums[2][1] + 0.3 * (sums[0][2] + sums[1][2]) / 2**0.5
    logits = torch.stack([deep, sums[3][0] + network.linear.bias, f_m.mean() * earlier], 1) @ network.mix
    assert np.log(list(model.predict(TEXTS).probabilities.values())) == pytest.approx(
        logits.log_softmax(0).tolist(), abs=1e-4
    )
