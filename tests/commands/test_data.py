import csv
import json
import threading
from dataclasses import replace
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from db.data.datasets import all_datasets, dataset_named
from db.data.dialogues import stored_dialogues
from db.queries.counts import dataset_size
from db.workspace.store import Store
from gisnn.data.downloads import CORPORA, Download
from gisnn.formats import WRITE_FORMATS
from tests.toy import write_lines

AWKWARD = ["第一行\n第二行", '他说"好"', "时间: 三点", "#话题", "- 开头", "=1+1"]


def dialogues_in(path):
    return [stored.dialogue for stored in stored_dialogues(dataset_named(Store(path), "default"))]


def test_one_bad_row_stops_the_import_unless_the_good_are_chosen(gisnn, store, tmp_path):
    file = tmp_path / "rows.jsonl"
    file.write_text(
        '{"turns": [{"text": "好"}]}\n{"turns": [{"text": "好\\ud83d"}]}\n{"turns": [{"text": "行"}]}\n', "utf-8"
    )
    refused = gisnn("import", file)
    assert (refused.code, "rows.jsonl, line 2" in refused.err, "--skip-bad" in refused.err) == (1, True, True)
    assert all_datasets(store) == []
    assert gisnn("import", file, "--skip-bad").out == "Added 2 dialogues; 0 already there; 1 refused.\n"
    assert gisnn("export", tmp_path / "out.jsonl").code == 0


def test_a_bad_second_file_keeps_the_first_out_too(gisnn, store, tmp_path):
    good = write_lines(tmp_path / "good.jsonl", [{"turns": [{"text": "好"}]}])
    assert gisnn("import", good, tmp_path / "missing.csv").code == 1
    assert all_datasets(store) == []


def test_columns_are_guessed_shown_and_can_be_chosen(gisnn, store, tmp_path):
    file = tmp_path / "日志.csv"
    file.write_bytes(
        "会话ID;文本;意图;大类\r\n7;我想听一首歌; 点歌 ;娱乐\r\n7;换成别的歌曲;切歌;娱乐\r\n".encode("gbk")
    )
    preview = gisnn("import", file, "--dry-run").out
    assert "--intent-column '意图'" in preview and "Would add 1 dialogues" in preview
    assert all_datasets(store) == []
    gisnn("import", file, "--intent-column", "大类", "--split", "test")
    (dialogue,) = dialogues_in(store.backend.location)
    assert (dialogue.id, dialogue.split, [turn.intent for turn in dialogue.turns]) == ("7", "test", ["娱乐", "娱乐"])


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_each_export_imports_again_and_adds_nothing_at_home(format, gisnn, store, tmp_path):
    records = [{"turns": [{"text": text, "intent": f"意图{at}"}]} for at, text in enumerate(AWKWARD)]
    gisnn("import", write_lines(tmp_path / "in.jsonl", records))
    file = tmp_path / f"out{WRITE_FORMATS[format].extension}"
    assert gisnn("export", file, "--format", format).code == 0
    assert gisnn("import", file, "--db", tmp_path / "other.db").code == 0
    assert [(one.turns[0].text, one.turns[0].intent) for one in dialogues_in(tmp_path / "other.db")] == [
        (text, f"意图{at}") for at, text in enumerate(AWKWARD)
    ]
    assert gisnn("import", file).out.startswith("Added 0 dialogues; 6 already there")


@pytest.mark.both_databases
def test_native_round_trips_everything(gisnn, store, tmp_path):
    turns = [
        {"text": "点歌", "target": False, "asr": {"score": 0.5}},
        {"text": "哪首？", "speaker": "system"},
        {"text": "父亲", "intent": "call", "time": "2017-12-30T12:37"},
    ]
    gisnn("import", write_lines(tmp_path / "in.jsonl", [{"id": "d", "split": "val", "车型": "甲", "turns": turns}]))
    gisnn("label", "d", 2, "music", "--new", "--annotator", "小李")
    gisnn("export", tmp_path / "out.jsonl")
    exported = json.loads((tmp_path / "out.jsonl").read_text("utf-8"))
    assert [label["annotator"] for label in exported["turns"][2].pop("labels")] == ["小李"]
    assert exported == {"id": "d", "split": "val", "车型": "甲", "turns": [*turns[:2], turns[2] | {"intent": "music"}]}
    gisnn("import", tmp_path / "out.jsonl", "--db", tmp_path / "other.db")
    assert dialogues_in(tmp_path / "other.db") == dialogues_in(store.backend.location)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.json"])
def test_who_gave_which_label_survives(name, gisnn, toy, tmp_path):
    gisnn("label", "d0", 1, "weather", "--annotator", "小李")
    gisnn("export", tmp_path / name)
    gisnn("import", tmp_path / name, "--db", tmp_path / "other.db")
    turn = dialogues_in(tmp_path / "other.db")[0].turns[1]
    assert (turn.intent, [(label.annotator, label.intent) for label in turn.labels]) == (
        "weather",
        [("小李", "weather")],
    )


def test_a_filtered_export_with_predictions(gisnn, trained, tmp_path):
    gisnn("label", "d9", 1, "other", "--new")
    gisnn("export", tmp_path / "wrong.jsonl", "--outcome", "wrong", "--predictions")
    (dialogue,) = map(json.loads, (tmp_path / "wrong.jsonl").read_text("utf-8").splitlines())
    history, sample = dialogue["turns"]
    assert (dialogue["id"], history["target"], sample["intent"]) == ("d9", False, "other")
    assert sample["predicted"] in ("call", "music", "weather")
    assert 0 <= sample["gate"] <= 1


def test_the_label_log_is_safe_in_a_spreadsheet(gisnn, toy, tmp_path):
    gisnn("label", "d0", 0, "=SUM(A1)", "--new", "--annotator", "li")
    gisnn("export", tmp_path / "log.csv", "--log")
    last = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines()))[-1]
    assert (last["dialogue"], last["annotator"], last["source"]) == ("d0", "li", "person")
    assert last["intent"].endswith("=SUM(A1)") and not last["intent"].startswith("=")


@pytest.mark.only_on("sqlite")
def test_an_export_never_overwrites_the_workspace(gisnn, toy):
    assert "the workspace itself" in gisnn("export", toy.store.backend.path, "--format", "csv").err
    assert dataset_size(toy).dialogues == 150


def test_an_export_replaces_a_file_only_when_told(gisnn, toy, tmp_path):
    (file := tmp_path / "original.csv").write_text("mine")
    assert ("--overwrite" in gisnn("export", file).err, file.read_text()) == (True, "mine")
    assert (gisnn("export", file, "--overwrite").code, "父亲" in file.read_text("utf-8")) == (0, True)


@pytest.mark.parametrize(("option", "choices"), [("--split", "train, val, test"), ("--label", "call, music, weather")])
def test_a_mistyped_filter_exports_nothing_and_lists_the_choices(option, choices, gisnn, toy, tmp_path):
    refused = gisnn("export", tmp_path / "out.csv", option, "tset")
    assert (refused.code, choices in refused.err, (tmp_path / "out.csv").exists()) == (1, True, False)


def test_predictions_leave_the_datas_own_columns_as_they_are(gisnn, trained, tmp_path):
    gisnn("import", write_lines(tmp_path / "in.jsonl", [{"turns": [{"text": "我想听歌", "predicted": "theirs"}]}]))
    assert "gisnn_predicted" in gisnn("export", tmp_path / "out.jsonl", "--predictions").err
    (turn,) = json.loads((tmp_path / "out.jsonl").read_text("utf-8").splitlines()[-1])["turns"]
    assert (turn["predicted"], turn["gisnn_predicted"], "confidence" in turn) == ("theirs", "music", False)


def test_the_sample_is_kept_apart(gisnn, tmp_path):
    assert gisnn("fetch", "sample").out.startswith("Added 1,329")
    file = write_lines(tmp_path / "mine.jsonl", [{"turns": [{"text": "好"}]}])
    assert "built-in dataset" in gisnn("import", file, "--dataset", "sample").err


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Starts a loopback server with one small file in place of CCKS2018's."""
    data = '1,"你好\t2017/1/1 1:00","唱歌\t2017/1/1 1:00","父亲\t2017/1/1 1:01",{"song": "父亲"}\n'.encode()
    corpus = replace(CORPORA["ccks2018"], files=(Download("train.txt", sha256(data).hexdigest()),))
    file = tmp_path / "site" / corpus.origin / "train.txt"
    file.parent.mkdir(parents=True)
    file.write_bytes(data)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setitem(CORPORA, "ccks2018", corpus)
        monkeypatch.setenv("GISNN_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield file
        server.shutdown()


def test_fetch_downloads_once(gisnn, mirror):
    assert gisnn("fetch", "ccks2018").out.startswith("Added 1 dialogues")
    mirror.unlink()
    assert gisnn("fetch", "ccks2018").out.startswith("Added 0 dialogues; 1 already there")


def test_fetch_refuses_a_changed_file_and_says_what_to_do_offline(gisnn, mirror, store):
    mirror.write_text("something else")
    assert "its checksum differs" in gisnn("fetch", "ccks2018").err
    mirror.unlink()
    assert "If this machine is offline, save that file on another" in gisnn("fetch", "ccks2018").err
    assert all_datasets(store) == []


@pytest.mark.parametrize(
    ("name", "dialogues"),
    [
        ("ccks2018/train.txt", 12_000),
        ("ccks2018/unlabelled.txt", 3_000),
        ("nlpcc2018/corpus.train.txt", 4_705),
        ("crosswoz/val.jsonl", 500),
        ("catslu/dev_asr.csv", 1_291),
        ("catslu/dev_man.csv", 1_291),
        ("banking77/train.csv", 10_003),
        ("banking77/test.csv", 3_080),
        ("exports/label_studio.json", 30),
        ("exports/doccano.jsonl", 3),
        ("exports/rasa_nlu.yml", 101),
    ],
)
def test_real_files_import_whole(name, dialogues, gisnn, corpora):
    assert gisnn("import", corpora / name).out == f"Added {dialogues:,} dialogues; 0 already there; 0 refused.\n"
