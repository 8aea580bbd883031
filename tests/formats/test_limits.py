import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisnn.errors import InputError
from gisnn.formats import ReadOptions, limits, read_file
from gisnn.formats.source import Source

ALIASES = "a0: &a0 [xxxxxxxxxx]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
REFUSED = {
    "it is empty": (b"", "a.csv"),
    "it holds no dialogues": ("text,intent\n", "a.csv"),
    "Save it as .xlsx": (b"\xd0\xcf\x11\xe0 old", "a.xls"),
    "not a readable zip archive or Excel workbook": (b"PK\x03\x04 cut", "a.xlsx"),
    "its format is not known. Give --format: native, csv": ("<p>hello</p>", "a.html"),
    "give its --encoding": (bytes(range(255, 0, -1)), "a.csv"),
    "30,001 characters; the limit is 30,000": ("text\n" + "好" * 30_001, "a.csv"),
    "2,001 turns; the limit is 2,000": ("session,text\n" + "1,好\n" * 2_001, "a.csv"),
    "more columns than the limit of 1,000": ("text" + ",x" * 1_000, "a.csv"),
    "metadata is nested deeper than the limit of 32": (
        '{"text":"a","m":' + "[" * 40 + "]" * 40 + "}",
        "a.json",
    ),
    "JSON is nested deeper": ("[" * 100_000, "a.json"),
    "YAML is nested deeper": ("nlu: " + "[" * 40 + "]" * 40, "a.yml"),
    "aliases add more than the limit": (ALIASES, "a.yml"),
    "More than 10,000 records are bad": ("x\n" * 10_001, "a.jsonl"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused_by_name(said, message):
    content, name = REFUSED[message]
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        said(content, name)


@pytest.mark.parametrize(("limit", "message"), [("FILE_BYTES", "larger than"), ("UNPACKED_BYTES", "unpacks to")])
def test_sizes_are_checked_before_reading(reading, workbook, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1_000)
    with pytest.raises(InputError, match=message):
        reading(workbook(data=[["text"], ["a"]]), "a.xlsx")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "xml"}, "--format 'xml' must be one of: native, csv"),
        ({"encoding": "gbkk"}, "--encoding 'gbkk' is unknown"),
        ({"encoding": "ascii"}, "it is not in ascii"),
        ({"delimiter": "::"}, "must be one character"),
        ({"header_row": 9}, "--header-row 9 names no line"),
        ({"date_order": "ymd"}, "must be dmy or mdy"),
    ],
)
def test_a_bad_option_is_named(reading, options, message):
    with pytest.raises(InputError, match=message):
        reading("text\n好\n", **options)


@pytest.mark.parametrize("text", ["去邵伯湖", "啊啊啊啊", "5€", "€5", "high歌", "é"])
def test_one_short_line_of_utf_8_is_not_taken_for_another_encoding(said, text):
    assert said(f'{{"turns": [{{"text": "{text}", "intent": "a"}}]}}\n', "a.jsonl") == [[(text, "a")]]


@given(
    st.text(
        st.characters(codec="utf-8", categories=["L", "N", "S", "Cf"], include_characters="\x1b\x07"),
        min_size=1,
        max_size=4,
    ),
    st.integers(0, 30_000),
)
def test_utf_8_is_read_as_utf_8_however_little_of_it_is_not_ascii(text, rows_before):
    source = Source(f"text,intent\n{'plain,a' * rows_before}{text},a\n".encode(), "a.csv", ReadOptions())
    assert source.text.endswith(f"{text},a\n")


def test_an_encoding_can_be_given(said):
    assert said("text\n查話費\n".encode("big5"), encoding="big5") == [[("查話費", None)]]


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_file(tmp_path / "gone.csv")


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, gisnn.formats; print({'torch', 'pandas', 'pyarrow', 'openpyxl', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).strip() == b"set()"
