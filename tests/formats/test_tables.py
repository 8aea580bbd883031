from datetime import datetime

import pytest

from gisnn.dialogue import Label
from gisnn.errors import InputError
from gisnn.formats import FileError

CLEAN = "dialogue_id,text,intent\nd1,查一下话费,话费\nd1,那流量呢,流量\nd2,放首歌,音乐\n"
DIALOGUES = [[("查一下话费", "话费"), ("那流量呢", "流量")], [("放首歌", "音乐")]]
BODY = CLEAN.partition("\n")[2]

AS_SAVED = {
    "gbk": CLEAN.encode("gbk"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "semicolons": CLEAN.replace(",", ";"),
    "full-width commas": CLEAN.replace(",", "，"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": '三月 "客服" 日志,,\n导出时间,2024-03-01\n\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "header case": "Dialogue ID,TEXT,Intent\n" + BODY,
    "chinese header": "会话ID,话语,意图\n" + BODY,
    "padded cells": CLEAN.replace(",", " , "),
    "padded label": CLEAN.replace(",流量", ",　流量 "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "joined files": CLEAN.replace("d2", "\ufeffdialogue_id,text,intent\nd2"),
    "interleaved": "dialogue_id,text,intent\nd1,查一下话费,话费\nd2,放首歌,音乐\nd1,那流量呢,流量\n",
    "numbered": "session,turn,text,label\n1,10,那流量呢,流量\n2,1,放首歌,音乐\n1,9,查一下话费,话费\n",
}


@pytest.mark.parametrize("name", ["a.csv", "a.TXT"])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(said, form, name):
    assert said(AS_SAVED[form], name) == DIALOGUES


def test_cells_are_text(said):
    words = ["001", "NA", "null", "1e5", "no", " spaced "]
    table = "text,intent\n" + "".join(f"{word},{word}\n" for word in words)
    assert said(table) == [[(word, word.strip())] for word in words]


def test_the_mapping_and_the_other_columns_are_kept(reading):
    result = reading("Query,Label,role,split,channel\n你好,greet,客户,dev,app\n")
    (dialogue,) = result.dialogues
    assert result.columns == ["Query", "Label", "role", "split", "channel"]
    assert (result.mapping["text_column"], result.mapping["time_column"]) == ("Query", None)
    assert (dialogue.id, dialogue.split, dialogue.turns[0].meta) == (None, "val", {"channel": "app"})


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024/3/9 9:30", "2024/3/13 8:00"),
        ("09.03.2024 09:30", "13.03.2024 08:00"),
        ("3/9/2024 9:30 AM", "3/13/2024 8:00 AM"),
        ("9 Mar 2024 09:30", "13 Mar 2024 08:00"),
        ("2024年3月9日 上午9:30", "2024年3月13日8点00分"),
    ],
)
def test_rows_are_ordered_by_time_however_it_is_spelled(reading, earlier, later):
    (dialogue,) = reading(f"session_id,text,time\n1,后,{later}\n1,先,{earlier}\n").dialogues
    assert [(turn.text, turn.meta["time"]) for turn in dialogue.turns] == [
        ("先", "2024-03-09T09:30"),
        ("后", "2024-03-13T08:00"),
    ]


AMBIGUOUS = {
    "--date-order": (
        "session,text,time\n1,b,01/02/2024\n1,a,02/01/2024\n",
        {"date_order": "dmy"},
        [[("a", None), ("b", None)]],
    ),
    "--intent-column": ("text,label,category\na,x,y\n", {"intent_column": "CATEGORY"}, [[("a", "y")]]),
    "--target-column": ("text,target\na,1\n", {"intent_column": "target"}, [[("a", "1")]]),
    "--text-column": ("问法,结果\na,x\n", {"text_column": "问法", "intent_column": "结果"}, [[("a", "x")]]),
    "--header-row 0": ("x\ta\n", {"header_row": 0, "text_column": "2", "intent_column": "1"}, [[("a", "x")]]),
    "--dialogue-column none": (
        "id,text\n1,a\n1,b\n",
        {"dialogue_column": "none"},
        [[("a", None)], [("b", None)]],
    ),
    "--dialogue-column": (
        "call,turn,text\n1,1,a\n1,2,b\n",
        {"dialogue_column": "call"},
        [[("a", None), ("b", None)]],
    ),
    "--wide-columns": (
        "turn1,turn2,text\na,b,c\n",
        {"wide_columns": "turn2,text"},
        [[("b", None), ("c", None)]],
    ),
    "--fill-down": ("session,text\n1,a\n,b\n", {"fill_down": True}, [[("a", None), ("b", None)]]),
    "--user-speakers": ("session,role,text\n1,甲,a\n", {"user_speakers": "甲"}, [[("a", None)]]),
    "--literal-quotes": ('text\tlabel\n"晴天"好听\tx\n', {"literal_quotes": True}, [[('"晴天"好听', "x")]]),
    "--turn-column none": (
        "session,turn,text\n1,1,a\n1,1,b\n",
        {"turn_column": "none"},
        [[("a", None), ("b", None)]],
    ),
    "--time-column none": (
        "session,text,time\n1,a,23:59\n1,b,0:01\n",
        {"time_column": "none"},
        [[("a", None), ("b", None)]],
    ),
}


@pytest.mark.parametrize("option", AMBIGUOUS)
def test_an_ambiguity_names_the_option_that_settles_it(said, option):
    table, options, expected = AMBIGUOUS[option]
    with pytest.raises(InputError, match=option):
        said(table)
    assert said(table, **options) == expected


def test_a_failed_guess_still_tells_a_preview_the_columns(reading):
    with pytest.raises(FileError) as caught:
        reading("问法,结果\na,x\n")
    assert (caught.value.reading.format, caught.value.reading.columns) == ("csv", ["问法", "结果"])


def test_a_column_that_is_not_there_lists_the_choices(reading):
    with pytest.raises(InputError, match="--text-column 'txt' is not among the columns: 'dialogue_id', 'text'"):
        reading(CLEAN, text_column="txt")


def test_one_bad_row_among_three_is_named_and_the_others_are_kept(reading):
    result = reading('text,intent\n"两\n行",a\n\0,b\n好,c\n')
    assert [dialogue.turns[0].intent for dialogue in result.dialogues] == ["a", "c"]
    with pytest.raises(InputError, match=r"^a.csv, line 4: .* holds a NUL character, .*\. Remove it\.$"):
        result.require_clean()


@pytest.mark.parametrize(
    "row", ["d1,查,['a' 'b']", "d1,查,话费,多余", ",查,话费", 'd1,"查"一下,话费', "1.2E+17,查,话费"]
)
def test_a_bad_turn_refuses_its_whole_dialogue(reading, row):
    result = reading(CLEAN.replace("d1,查一下话费,话费", row))
    assert [dialogue.id for dialogue in result.dialogues] == ["d2"]
    assert result.problems[0].place == "line 2"


def test_a_dialogue_is_never_in_two_splits(reading):
    (problem,) = reading("session,text,split\n1,a,train\n1,b,test\n").problems
    assert str(problem) == "line 2: dialogue '1': its rows are in different splits, 'test', 'train'. Give it one."


def test_an_open_quote_does_not_swallow_rows_silently(reading):
    with pytest.raises(InputError, match="line 2: a quoted cell is not closed"):
        reading('text,intent\n"a,x\nb,y\n')


def test_an_unquoted_comma_is_text_only_where_the_intent_proves_it(reading):
    result = reading("text,intent\n你好,greet\n放歌,music\n喂,在吗,greet\n唱,music,greet\n走,吧,new\n")
    assert [dialogue.turns[0].text for dialogue in result.dialogues] == ["你好", "放歌", "喂,在吗"]
    assert [problem.place for problem in result.problems] == ["line 5", "line 6"]
    assert result.notes == ["Texts that hold ',' without quotes, read as one cell: 1, the first in line 4."]


def test_a_short_row_is_unlabelled_and_pointed_out(reading):
    result = reading("text,intent\n你好,greet\n放歌\n")
    assert [dialogue.turns[0].intent for dialogue in result.dialogues] == ["greet", None]
    assert result.notes[0].endswith("taken as empty: 1, the first in line 3.")


def test_a_lone_column_is_not_split(said):
    assert said("text\nyes, please\ntext\n") == [[("yes, please", None)], [("text", None)]]


def test_a_wide_row_is_a_sample_with_its_history(reading):
    first, second = reading("id,uttr2,uttr1,uttr10,label\n7,b,a,c,x\n8,,,d,y\n").dialogues
    assert [(turn.text, turn.intent, turn.target) for turn in first.turns] == [
        ("a", None, False),
        ("b", None, False),
        ("c", "x", True),
    ]
    assert (first.id, [turn.text for turn in second.turns]) == ("7", ["d"])


def test_rows_of_several_annotators_are_one_turn(reading):
    (dialogue,) = reading("session,turn,text,intent,annotator\n1,0,a,x,li\n1,0,a,y,wu\n").dialogues
    (turn,) = dialogue.turns
    assert (turn.intent, turn.labels) == ("y", (Label("x", "li"), Label("y", "wu")))


def test_intents_that_differ_only_in_typing_are_pointed_out(reading):
    (note,) = reading("text,intent\na,music\nb,Music\n").notes
    assert note.endswith("kept apart: 'Music', 'music'.")


def test_excel_cells_read_as_their_author_sees_them(reading, workbook):
    rows = [
        ["三月日志"],
        [],
        ["对话ID", "文本", "意图", "时间"],
        [1.0, 10086, 3, datetime(2024, 3, 9, 9, 31)],
        [1, "=1+1", None, datetime(2024, 3, 9, 9, 30)],
        [2, "查话费", "#N/A"],
    ]
    result = reading(workbook(说明=[["请勿修改"]], 数据=rows), "a.xlsx")
    (dialogue,) = result.dialogues
    assert [(turn.text, turn.intent) for turn in dialogue.turns] == [("=1+1", None), ("10086", "3")]
    assert list(map(str, result.problems)) == ["row 6: the cell C6 holds the error '#N/A'. Correct it."]
    assert result.sheets == ["说明", "数据"]


def test_several_sheets_of_data_need_a_choice(said, workbook):
    data = workbook(train=[["text"], ["a"]], test=[["text"], ["b"]])
    with pytest.raises(InputError, match=r"'train', 'test'\. Choose one with --sheet"):
        said(data, "a.xlsx")
    assert said(data, "a.xlsx", sheet="test") == [[("b", None)]]
