import json

import pytest

from db.models.runs import active_run, all_runs
from tests.toy import ELLIPTICAL, OPENERS
from workflows.models.runs import model_of

transformers = pytest.importorskip("transformers")
TEXTS = [ELLIPTICAL, *(text for said in OPENERS.values() for text in said)]


def save_tiny(folder, kind="BertForSequenceClassification"):
    transformers.set_seed(0)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(TEXTS)))]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=8, initializer_range=1.0, num_labels=3, **sizes
    )
    getattr(transformers, kind)(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder


def test_a_classifier_answers_as_its_own_pipeline_does(toy, gisnn, tmp_path):
    folder = save_tiny(tmp_path / "tiny")
    names = dict(zip(("LABEL_0", "LABEL_1", "LABEL_2"), OPENERS, strict=True))
    mapping = [part for pair in names.items() for part in ("--map", "=".join(pair))]
    assert gisnn("model", "add", "bert", "--hf", folder, *mapping, "--history", 1).code == 0
    model, own = model_of(toy, active_run(toy)), transformers.pipeline("text-classification", folder, device="cpu")
    for ours, theirs in zip(model.predict_many(TEXTS), own(TEXTS), strict=True):
        assert ours.intent == names[theirs["label"]]
        assert ours.probabilities[ours.intent] == pytest.approx(theirs["score"], abs=1e-4)
    long, short = (model.predict([before, ELLIPTICAL]) for before in ("今天天气" * 9 + "打个电话", "打个电话"))
    assert long == short != model.predict(ELLIPTICAL)  # it is the oldest words that are cut off


def test_an_untrained_or_pickled_model_is_refused_and_no_code_is_run(toy, gisnn, tmp_path):
    folder = save_tiny(tmp_path / "tiny", "BertModel")
    assert "no trained classifier" in gisnn("model", "add", "bert", "--hf", folder).err
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    named = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": named}))
    assert "not a classifier that can be used" in gisnn("model", "add", "bert", "--hf", folder).err
    (folder / "config.json").write_text(json.dumps(config | {"vocab_size": "many"}))
    assert "'vocab_size'" in gisnn("model", "add", "bert", "--hf", folder).err
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "no model.safetensors" in gisnn("model", "add", "bert", "--hf", folder).err
    assert not all_runs(toy) and not (tmp_path / "ran").exists()
