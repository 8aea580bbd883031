"""A turn's `audio` and `nbest` in tables and in native files."""

import json

import pandas as pd
import pytest

from gisnn import formats
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import ReadOptions
from gisnn.formats.audio.keys import alternatives, clip_path

BOTH = {"audio": "c/1.wav", "nbest": ["放哥", "方格"]}


def metas(text, name="a.csv", **options):
    reading = formats.read(text.encode(), name, ReadOptions(**options))
    reading.require_clean()
    return [turn.meta for one in reading.dialogues for turn in one.turns]


@pytest.mark.parametrize(
    "table",
    [
        'text,audio,nbest\n放歌,c/1.wav,"[""放哥"", ""方格""]"',
        "text,Audio,N-best\n放歌, c/1.wav ,\"['放哥', '方格']\"",
        "text,audio_filepath,alternatives\n放歌,c/1.wav,['放哥' '方格']",
        "文本,录音文件,识别候选\n放歌,c/1.wav,放哥|方格",
        "text,wav,asr_nbest\n放歌,c/1.wav,放哥 || 方格",
        'text,path,nbest\n放歌,c/1.wav,"放哥\n方格"',
        "text,file_name,nbest\n放歌,c/1.wav,放哥；方格",
        'text,音频,nbest\n放歌,c/1.wav,"放哥,方格"',
        "text,nbest_2,audio,nbest_1,nbest_3\n放歌,方格,c/1.wav,放哥,",
    ],
)
def test_the_columns_are_read_as_people_save_them(table):
    assert metas(table) == [BOTH]


def test_a_comma_within_the_turns_own_words_parts_no_alternatives():
    assert metas("text,nbest\n好，放歌,好，放哥\n停,听") == [{"nbest": ["好，放哥"]}, {"nbest": ["听"]}]
    assert metas("text,nbest\n放ACDC,放AC/DC" + "\n停,听" * 4)[0] == {"nbest": ["放AC/DC"]}


def test_other_columns_and_other_shapes_stay_metadata():
    assert metas("text,path,voice,song\n放歌,/home,female,1.mp3") == [
        {"path": "/home", "voice": "female", "song": "1.mp3"}
    ]
    table = 'text,audio,nbest\n放歌,NULL,5\n停,,"[{""text"": ""听""}]"'
    assert metas(table) == [{"nbest": "5"}, {"nbest": '[{"text": "听"}]'}]


def test_options_name_the_columns():
    table = "text,audio,f,a,b\n放歌,yes,c/1.wav,放哥,方格"
    assert metas(table, audio_column="f", nbest_column="a,b") == [BOTH | {"audio (2)": "yes"}]
    assert metas("text,wav\n放歌,1.wav", audio_column="none") == [{"wav": "1.wav"}]


def test_a_frame_has_them_too():
    frame = pd.DataFrame([{"text": "放歌"} | BOTH, {"text": "停"}])
    assert [one.turns[0].meta for one in formats.read_frame(frame, "frame").dialogues] == [BOTH, {}]


def test_a_native_value_of_another_shape_is_kept_and_said_to_be_metadata():
    other = {"audio": {"rate": 8000}, "nbest": [{"text": "放哥", "score": 0.4}]}
    reading = formats.read(json.dumps({"turns": [{"text": "放歌"} | other]}).encode(), "a.jsonl")
    meta = reading.dialogues[0].turns[0].meta
    assert (meta, clip_path(meta), alternatives(meta)) == (other, None, [])
    assert [note.partition(" is only metadata")[0] for note in reading.notes] == [
        f"Turns whose {key!r}" for key in other
    ]


def test_the_text_that_earlier_releases_kept_of_a_cell_gives_alternatives():
    assert alternatives({"nbest": '["放哥", " ", "放哥", "方格"]'}) == BOTH["nbest"]


@pytest.mark.parametrize("format", ["native", "csv", "excel", "parquet"])
def test_an_export_keeps_both(format):
    said = [Turn("放歌", meta=BOTH), Turn("停", meta={"nbest": ["a|b"]}), Turn("好")]
    written = formats.write([Dialogue(said, "d")], format)
    again = formats.read(written.data, "a" + formats.WRITE_FORMATS[format].extension)
    assert (again.dialogues[0].turns, written.left_out) == (said, [])
