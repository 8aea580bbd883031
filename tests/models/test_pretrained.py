"""A pretrained encoder is found, pinned and refused as it should be, and reads packed turns as it would each alone."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import torch

from gisnn import InputError
from gisnn.pretrained import Pin, fetch, files_in, hub_name, language_of, open_encoder, recommend
from gisnn.pretrained.pieces import Pieces, packed
from gisnn.pretrained.transformer import Transformer
from gisnn.text.keys import spans
from gisnn.text.tokens import tokenize
from tests.conftest import ROOT
from tests.encoders import tiny_encoder

transformers = pytest.importorskip("transformers")

TEXTS = ["放一首歌", "", "Play ＭＰ3 歌", "[SEP] 歌 \ud800🎵", " ", "歌 " * 300, "一" * 600]
COMMIT = "ab" * 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Path(tiny_encoder(tmp_path_factory.mktemp("encoder"), ["放一首歌[]"]))


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def loaded(folder, device="cpu"):
    return Transformer.load(open_encoder(folder), torch.device(device))


def test_packing_overlaps_nothing_and_leaves_few_places_empty():
    for seed in range(20):
        lengths = np.random.default_rng(seed).geometric(0.15, 200) + 2
        starts, (rows, width) = packed(lengths)
        assert len(set(spans(starts, lengths).tolist())) == lengths.sum() > 0.93 * rows * width
        assert (starts % width + lengths <= width).all() and starts.max() < rows * width


def test_each_token_is_linked_to_the_pieces_of_its_own_characters(folder):
    tokenizer, tokens = loaded(folder).tokenizer, tokenize(TEXTS[:4])
    pieces = Pieces.of(tokenizer, tokens)
    linked = [""] * pieces.tokens
    for piece, token in pieces.links.T:
        linked[token] += tokenizer.id_to_token(pieces.ids[piece]).removeprefix("##")
    assert linked == [*"放一首歌", "", "play", "mp", "3", "歌", "[", "sep", "]", "歌", "", "[UNK]"]


@pytest.mark.parametrize("family", ["Bert", "Roberta", "MPNet", "DistilBert", "Electra"])
def test_a_packed_text_is_read_as_it_would_be_alone(family, copy, device):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    sizes |= {"vocab_size": 100, "max_position_embeddings": 64, "initializer_range": 0.2}
    plain = transformers.AutoModel.from_config(getattr(transformers, f"{family}Config")(**sizes)).eval()
    plain.save_pretrained(copy)
    tokenizer = transformers.AutoTokenizer.from_pretrained(copy)
    tokenizer.save_pretrained(copy)
    (copy / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    found = open_encoder(copy).vectors(TEXTS, device=device)
    assert np.allclose(np.linalg.norm(found.astype(float), axis=1), 1, atol=0.01)
    for at, text in ((0, "放一首歌"), (2, "play mp3 歌")):
        alone = plain(input_ids=tokenizer(text, return_tensors="pt")["input_ids"]).last_hidden_state[0].mean(0)
        np.testing.assert_allclose(found[at], (alone / alone.norm()).detach(), atol=0.02)


def test_an_absent_token_leaves_no_trace(folder):
    transformer = loaded(folder)
    states, vectors = transformer.read(["放一首歌", "放一首一"], torch.tensor([1.0, 1, 1, 0] * 2))
    torch.testing.assert_close(vectors[0], vectors[1], atol=1e-3, rtol=0)
    torch.testing.assert_close(states[:3], states[4:7], atol=0.02, rtol=0)
    assert (transformer.read(["放一首歌", "放一首一"])[1].diff(dim=0)).abs().max() > 0.03


def test_a_cached_text_needs_no_encoder_and_gets_the_same_vector(folder):
    encoder = open_encoder(folder)
    first = encoder.vectors(["歌", "放", "歌"])
    absent = replace(encoder, pin=replace(encoder.pin, digest="0" * 64), folder=pytest.fail)
    np.testing.assert_array_equal(absent.vectors(["放", "歌"]), first[1:])
    assert absent.vectors([]).shape == (0, 32)


def test_the_digest_follows_the_files_and_not_their_place(folder, copy):
    (copy / "README.md").write_text("not read")
    encoder = open_encoder(copy)
    assert (encoder.pin.name, encoder.pin.digest) == ("copy", fetch(folder)[0].digest)
    tiny_encoder(copy, ["放一首歌[]"], seed=1)
    with pytest.raises(InputError, match="have changed since it was pinned"):
        Transformer.load(encoder, torch.device("cpu"))


def _edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def _bring_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    _edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "model.safetensors").rename(at / "pytorch_model.bin"), "no model.safetensors"),
        (lambda at: (at / "model.safetensors").write_bytes(b"cut short"), "header"),
        (lambda at: (at / "config.json").write_text("[]"), "not a text encoder's"),
        (lambda at: (at / "tokenizer.json").unlink(), "neither a tokenizer.json"),
        (lambda at: (at / "tokenizer.json").write_text("{}"), ""),
        (lambda at: (at / "tokenizer.json").rename(at / "vocab.txt").write_text(""), "vocabulary is damaged"),
        (lambda at: _edit_config(at, num_hidden_layers=2), "weights are missing"),
        (lambda at: _edit_config(at, num_hidden_layers="two"), "num_hidden_layers"),
        (lambda at: _edit_config(at, is_decoder=True), "packed turns"),
        (_bring_code, "custom code"),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(damage, message, copy):
    damage(copy)
    with pytest.raises(InputError, match=f"^copy is not an encoder that can be used: .*{message}"):
        loaded(copy)
    assert not (copy / "ran").exists()


@pytest.mark.parametrize("name", ["", "no/such/folder", "../absent", "https://example.invalid/a", "a/b@../c"])
def test_what_is_neither_a_folder_nor_a_name_is_refused(name):
    with pytest.raises(InputError, match="neither a folder nor"):
        fetch(name)


@pytest.mark.parametrize(("name", "revision"), [("../up", COMMIT), ("/etc", COMMIT), ("a/b", "main"), ("a/b", "../c")])
def test_a_pin_cannot_lead_anywhere(name, revision):
    with pytest.raises(InputError, match="not named properly"):
        Pin(name, revision, "0" * 64, 32, 1)


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r'pip install "\.\[encoder\]"'):
        fetch(folder)


@pytest.fixture
def hub(folder):
    """Serves the tiny encoder as own/tiny, beside a pickle and code, and as own/cut without its weights' bytes."""
    files = {path.name: path.read_bytes() for path in files_in(folder)} | {"pytorch_model.bin": b"x", "own.py": b"x"}
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(path := self.path.partition("?")[0])
            status, headers, name = 200, {"X-Repo-Commit": COMMIT}, path.rpartition("/")[2]
            if "/own/tiny" not in path and "/own/cut" not in path:
                status, headers, body = 404, {"X-Error-Code": "RepoNotFound"}, b""
            elif "/tree/" in path:
                listed = [(name, len(data), sha1(data).hexdigest()) for name, data in files.items()]
                body = json.dumps([{"type": "file", "path": a, "size": b, "oid": c} for a, b, c in listed]).encode()
            elif path.startswith("/api/"):
                body = json.dumps({"id": "own/tiny", "sha": COMMIT}).encode()
            elif (self.command, name) == ("GET", "model.safetensors") and "/own/cut" in path:
                status, body = 403, b""
            else:
                body, headers["ETag"] = files[name], sha1(files[name]).hexdigest()
            self.send_response(status)
            for header in (headers | {"Content-Length": len(body)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


_DOWNLOADING = """
import json, sys
from dataclasses import replace
from huggingface_hub import hf_hub_download
from gisnn import InputError
from gisnn.pretrained import *

def refusal(work, *arguments):
    try:
        work(*arguments)
    except (InputError, InterruptedError) as error:
        return str(error)

def cancel(share, step):
    if share > 0:
        raise InterruptedError("Cancelled")

wanted, shares = replace(fetch(sys.argv[1])[0], name="own/tiny", revision=sys.argv[2]), []
found = {"needs": refusal(open_pinned, wanted), "size": download_size("own/tiny")}
found |= {"cancelled": refusal(fetch, "own/tiny", cancel)}
for name in ("config.json", "model.safetensors", "tokenizer.json"):  # as another program might leave the cache
    hf_hub_download("own/tiny", name)
found |= {"after": locate("own/tiny")}
pin, _ = fetch("own/tiny", lambda share, step: shares.append(share))
found |= {"same": pin == wanted == open_pinned(wanted).pin, "shares": shares, "left": download_size("own/tiny")}
found |= {name: refusal(fetch, f"own/{name}") for name in ("cut", "absent")}
print(json.dumps(found | {"imported": sorted({"torch", "transformers"} & set(sys.modules))}))
"""


def test_a_download_goes_to_hf_endpoint_with_progress_and_takes_no_pickle(hub, folder, tmp_path):
    address, asked = hub
    own = {
        name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY") and "HF_" not in name
    }
    own |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
    program = [sys.executable, "-c", _DOWNLOADING, folder, COMMIT]
    found = json.loads(subprocess.run(program, env=own, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)
    assert "needs the encoder own/tiny (revision abababababab" in found["needs"]
    assert (found["size"], found["left"]) == (fetch(folder)[0].size, 0)
    assert (found["cancelled"], found["after"], found["same"], found["imported"]) == ("Cancelled", None, True, [])
    assert found["shares"] == sorted(found["shares"]) and found["shares"][-1] == 1
    assert "could not be downloaded" in found["cut"] and "has no encoder 'own/absent'" in found["absent"]
    assert not [path for path in asked if path.endswith((".bin", ".py"))]


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["放一首歌", "播放 yesterday once more", "你好"], "zh"),
        (["How do I reset my PIN?", "card not working"], "en"),
        (["Wie ist das Wetter morgen", "Spiele ein Lied"], "other"),
        (["音楽を再生して", "明日の天気は"], "other"),
        (["放一首歌", "play the song for me"], "other"),
        ([], "other"),
    ],
)
def test_each_language_has_a_recommendation(texts, language):
    assert language_of(texts) == language
    assert all(hub_name(recommend(language, fine_tune=tuned)[0].name) for tuned in (False, True))
