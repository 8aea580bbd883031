import json
import pickle
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from gisnn import InputError
from gisnn.storage import from_bytes, to_bytes
from tests.conftest import ROOT


def with_settings(data, change):
    size = int.from_bytes(data[:8], "little")
    settings = json.loads(json.loads(data[8 : 8 + size])["__metadata__"]["gisnn"])
    change(settings)
    return safetensors.torch.save(safetensors.torch.load(data), {"gisnn": json.dumps(settings)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "not a model file, or is cut short"),
        (lambda data: b"", "not a model file"),
        (lambda data: pickle.dumps({"weights": 1}), "not a model file"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "do not match their checksum"),
        (lambda data: safetensors.torch.save({"x": torch.ones(1)}), "some other program"),
        (lambda data: with_settings(data, lambda s: s.update(format=2)), "format is 2.*Upgrade"),
        (lambda data: with_settings(data, lambda s: s["recipe"].update(hidden=10**6)), "size mismatch"),
        (lambda data: with_settings(data, lambda s: s["intents"].pop()), "intents do not match"),
        (lambda data: with_settings(data, lambda s: s.pop("sizes")), "sizes"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(damage, message, tiny):
    with pytest.raises(InputError, match=f"^mine.safetensors .*{message}"):
        from_bytes(damage(to_bytes(tiny("default"))), "mine.safetensors")


def test_the_library_needs_neither_the_app_nor_a_database(tiny, tmp_path):
    tiny("default").save(tmp_path / "model")
    script = (
        "import sys, gisnn; assert 'torch' not in sys.modules;"
        "print(gisnn.load(sys.argv[1]).explain(['我想听歌', '父亲']).intent);"
        "assert not {'streamlit', 'sqlalchemy', 'db'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "music\n"), done.stderr


@pytest.mark.parametrize("turns", [[], "", ["我想听歌", " "], [["nested"]]])
def test_there_must_be_something_to_classify(turns, tiny):
    with pytest.raises(InputError, match=r"nothing to classify|A turn is a string"):
        tiny("default").predict(turns)
