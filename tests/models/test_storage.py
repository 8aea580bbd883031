import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch

import gisnn
from gisnn import InputError, Turn
from gisnn.data.copies import content_key
from gisnn.inference.model import from_bytes, to_bytes
from gisnn.inference.model_file import BLANK_CHECKSUM, learned_keys, with_checksum
from tests.conftest import ROOT
from tests.toy import toy_dialogues

FORMAT_1 = ROOT / "tests/fixtures/model-1.safetensors"


def with_settings(data, change):
    size = int.from_bytes(data[:8], "little")
    settings = json.loads(json.loads(data[8 : 8 + size])["__metadata__"]["gisnn"])
    change(settings)
    metadata = {"gisnn": json.dumps(settings | BLANK_CHECKSUM)}
    return with_checksum(safetensors.torch.save(safetensors.torch.load(data), metadata))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "not a model file, or is cut short"),
        (lambda data: b"", "not a model file"),
        (lambda data: pickle.dumps({"weights": 1}), "not a model file"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "do not match their checksum"),
        (lambda data: safetensors.torch.save({"x": torch.ones(1)}), "some other program"),
        (lambda data: with_settings(data, lambda s: s.update(format=5)), "format 5.*Upgrade"),
        (lambda data: data.replace(b"music", b"musix"), "damaged"),
        (lambda data: data.replace(b'format\\": 4', b'format\\": 1'), "damaged"),
        (lambda data: data.replace(b'format\\": 4', b'format\\": 5'), "damaged"),
        (lambda data: FORMAT_1.read_bytes()[:-1] + b"x", "do not match their checksum"),
        (lambda data: with_settings(data, lambda s: s["recipe"].update(hidden=10**6)), "size mismatch"),
        (lambda data: with_settings(data, lambda s: s["intents"].pop()), "intents do not match"),
        (lambda data: with_settings(data, lambda s: s.pop("sizes")), "sizes"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(damage, message, tiny):
    with pytest.raises(InputError, match=f"^mine.safetensors .*{message}"):
        from_bytes(damage(to_bytes(tiny("default"))), "mine.safetensors")


def test_the_cause_of_a_refusal_can_be_translated(tiny):
    with pytest.raises(InputError) as raised:
        from_bytes(with_settings(to_bytes(tiny("linear")), lambda settings: settings["intents"].pop()), "mine")
    assert raised.value.message.values["cause"].template == "its intents do not match its weights."


def test_no_byte_of_a_file_can_change_unnoticed(tiny):
    data, random = to_bytes(tiny("linear")), np.random.default_rng(0)
    header = 8 + int.from_bytes(data[:8], "little")
    for at in [*range(header), *random.integers(header, len(data), 200).tolist(), len(data) - 1]:
        for bit in (0, random.integers(1, 8)):
            with pytest.raises(InputError, match=r"^mine "):
                from_bytes(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :], "mine", device="cpu")


def test_a_file_records_the_dialogues_that_were_learned(tiny):
    data = to_bytes(tiny("default"))
    expected = sorted({content_key(one.turns) for one in toy_dialogues() if one.split != "test"})
    assert learned_keys(data).tolist() == from_bytes(data, "mine").learned.tolist() == expected
    assert learned_keys(FORMAT_1.read_bytes()) is None


def test_a_model_of_format_1_can_be_saved_again_with_the_same_answers():
    old, turns = gisnn.load(FORMAT_1), ["放一首歌", "嗯", "父亲"]
    again = from_bytes(to_bytes(old), "mine")
    assert again.predict(turns) == old.predict(turns)
    assert again.learned is old.learned is None


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.safetensors cannot be read: No such file"):
        gisnn.load(tmp_path / "absent.safetensors")


def test_the_library_needs_neither_the_app_nor_a_database(tiny, tmp_path):
    tiny("default").save(tmp_path / "model")
    script = (
        "import sys, gisnn.inference.model_file; assert 'torch' not in sys.modules;"
        "print(gisnn.load(sys.argv[1]).explain(['我想听歌', '父亲']).intent);"
        "assert not {'streamlit', 'sqlalchemy', 'db'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "music\n"), done.stderr


@pytest.mark.parametrize("turns", [[], "", ["我想听歌", " "], [["nested"]], None, [Turn("好的", "assistant")]])
def test_there_must_be_something_to_classify(turns, tiny):
    with pytest.raises(InputError, match=r"nothing to classify|A turn"):
        tiny("default").predict(turns)
