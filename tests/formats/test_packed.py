"""Parquet files, archives, and the kinds of file that are not read."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import wave
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from gisnn.formats import limits, write

CSV = "text,intent\n放首歌,music\n"
SAID = [[("放首歌", "music")]]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def parquet(columns, features=None):
    out = io.BytesIO()
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pq.write_table(pa.table(columns, metadata=metadata), out)
    return out.getvalue()


def test_a_parquet_export_keeps_everything_with_its_types(reading):
    meta = {"n": 1, "share": 0.5, "kinds": ["a"], "mixed": 1, "deep": {"a": [None]}, "big": 2**70}
    first = Turn("放首歌", intent="music", meta=meta, labels=(Label("music", "li", datetime(2024, 3, 1, tzinfo=UTC)),))
    turns = [first, Turn("哪首", "system", meta={"mixed": "1"}), Turn("001", target=False)]
    dialogues = [Dialogue(turns, "007", "test", {"city": "北京"}), Dialogue([Turn("好")], "d2")]
    written = write(dialogues, "parquet")
    assert (reading(written.data, "a.parquet").dialogues, written.left_out) == (dialogues, [])
    assert pq.read_table(io.BytesIO(written.data))["share"].to_pylist() == [0.5, None, None, None]


def test_parquet_cells_of_other_types_become_json_values(reading):
    columns = {
        "text": pa.array(["好"]).dictionary_encode(),
        "label": [3.0],
        "time": pa.array([1_709_280_005_000_000_000], pa.timestamp("ns")),
        "price": [Decimal("1.50")],
        "score": [float("nan")],
        "slots": pa.array([[("city", "北京")]], pa.map_(pa.string(), pa.string())),
        "__index_level_0__": [7],
    }
    [turn] = reading(parquet(columns), "a.parquet").dialogues[0].turns
    assert turn == Turn(
        "好", intent="3", meta={"time": "2024-03-01T08:00:05", "price": "1.50", "slots": {"city": "北京"}}
    )


def test_class_labels_in_a_sequence_as_older_datasets_describe_it(said):
    intent = {"_type": "ClassLabel", "names": ["phone", "music"]}
    features = {"turns": {"_type": "Sequence", "feature": {"text": {"_type": "Value"}, "intent": intent}}}
    assert said(parquet({"turns": [{"text": ["放首歌"], "intent": [1]}]}, features), "a.parquet") == SAID


def test_a_bad_parquet_row_is_named_by_its_number(reading):
    [problem] = reading(parquet({"text": ["a", "b"], "split": ["test", "x"]}), "a.parquet").problems
    assert problem.place == "row 2"


@pytest.mark.parametrize("pack", ["gz", "zip"])
def test_any_file_can_be_packed(said, workbook, pack):
    files = {
        "a.csv": CSV.encode("gbk"),
        "a.jsonl": '{"turns": [{"text": "放首歌", "intent": "music"}]}'.encode(),
        "a.yml": "nlu:\n- intent: music\n  examples: |\n    - 放首歌\n".encode(),
        "a.xlsx": workbook(data=[["text", "intent"], ["放首歌", "music"]]),
        "a.parquet": parquet({"text": ["放首歌"], "intent": ["music"]}),
    }
    for name, data in files.items():
        packed = gzip.compress(data) if pack == "gz" else zipped({name: data, f"__MACOSX/._{name}": b"\0\5\26\7"})
        assert said(packed, f"{name}.{pack}") == SAID, name


def test_several_files_in_a_zip_are_read_together_or_one_by_its_name(reading):
    files = {"d/train.csv": "session,text\n1,a\n", "d/test.csv": "session,text\n1,b\n,c\n", "d/README.md": "# Logs"}
    result = reading(zipped(files | {"d/.DS_Store": "x"}), "a.zip")
    assert [(one.turns[0].text, one.split) for one in result.dialogues] == [("b", "test"), ("a", "train")]
    assert [problem.place for problem in result.problems] == ["d/test.csv, line 3"]
    assert "These files in the archive are passed over: 'd/README.md'." in result.notes
    assert any(note.startswith("Ids that stand in several files") for note in result.notes)
    assert [one.turns[0].text for one in reading(zipped(files), "a.zip", member="d/train.csv").dialogues] == ["a"]


def test_a_name_from_chinese_windows_is_readable(reading):
    data = zipped({"XXXX.csv": CSV}).replace(b"XXXX", "日志".encode("gbk"))
    assert reading(data, "a.zip").members == ["日志.csv"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet"])
def test_the_unpacked_size_is_limited(reading, monkeypatch, name):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    rows = ["好" * 100] * 1_000
    text = "\n".join(["text", *rows]).encode()
    data = {"a.csv.gz": gzip.compress(text), "a.zip": zipped({"a.csv": text}), "a.parquet": parquet({"text": rows})}
    with pytest.raises(InputError, match="it unpacks to more than the limit"):
        reading(data[name], name)


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (gzip.compress(CSV.encode())[:-9], "a.csv.gz", "not a readable .gz file"),
        (parquet({"text": ["a"]})[:-9], "a.parquet", "not a readable Parquet file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a.parquet", "Git LFS pointer"),
        (zipped({"a.png": "x", "b.png": "x"}), "a.zip", "without a file of dialogues. It holds: 'a.png', 'b.png'"),
        (zipped({"b.zip": zipped({"a.csv": CSV})}), "a.zip", "b.zip: it is an archive inside an archive"),
        (zipped({"a.csv": CSV, "b.csv": "x,y\n1,2\n"}), "a.zip", "a.zip, b.csv, line 1: none of"),
    ],
    ids=range(6),
)
def test_a_fault_of_a_packed_file_is_named(reading, data, name, message):
    with pytest.raises(InputError, match=message):
        reading(data, name)


def other_files():
    sound, tar, database = io.BytesIO(), io.BytesIO(), sqlite3.connect(":memory:")
    with wave.open(sound, "wb") as out:
        out.setparams((1, 2, 8000, 0, "NONE", ""))
        out.writeframes(bytes(99))
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    database.execute("create table logs (text)")
    stored = database.serialize()
    database.close()
    return {
        "a.pdf": b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
        "a.docx": zipped({"[Content_Types].xml": "", "word/document.xml": ""}),
        "a.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40),
        "a.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(40) + b"\xff\xd9",
        "a.db": stored,
        "a.pkl": pickle.dumps([{"text": "好"}]),
        "old.pkl": pickle.dumps([{"text": "好"}], 2),
        "a.7z": b"7z\xbc\xaf\x27\x1c\0\4" + bytes(40),
        "a.wav": sound.getvalue(),
        "a.tar.gz": tar.getvalue(),
        "a.csv.bz2": bz2.compress(CSV.encode()),
        "a.csv.xz": lzma.compress(CSV.encode()),
        "a.arrow": b"\xff\xff\xff\xff\x78\0\0\0\x10\0\0\0" + bytes(40),
    }


@pytest.mark.parametrize("name", other_files())
def test_another_kind_of_file_is_told_so_whatever_its_name(reading, name):
    for called in (name, "a.csv"):
        with pytest.raises(InputError, match=r"a kind that is not read|it is not text|it is a clip"):
            reading(other_files()[name], called)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("start", ["BMW", "ID3", "MZ", "PAR1", "GIF89a", "I", "放"])
def test_a_text_that_starts_like_another_kind_is_text(said, start, encoding):
    text = f"{start} is what I said to them"
    assert said(f"{text}\n".encode(encoding), "a.txt") == [[(text, None)]]
