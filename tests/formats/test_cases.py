"""Small files of the kinds that people bring give the right turns and labels, or a message that names the cause."""

from pathlib import Path

import pytest

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import WRITE_FORMATS, ReadOptions, read_file, write

CASES = Path(__file__).with_name("cases")
SEVERAL = "a turn takes one intent, but this has"


def told(reading):
    """Each dialogue as its turns, written "text/intent", with ">" before the system's."""
    return [
        [">" * (turn.speaker == "system") + "/".join(filter(None, (turn.text, turn.intent))) for turn in one.turns]
        for one in reading.dialogues
    ]


RESULTS = {  # the dialogues, the start of each problem's cause, and words of the notes
    "kefu.csv": ([["在吗/问候", ">您好亲", "什么时候发货/物流"]], [], "'发送方' is read as the speaker"),
    "direction.csv": ([["where is my parcel/track", ">let me check that for you"]], [], "read as the speaker"),
    "jddc.tsv": ([["什么时候发货", ">今天发出"]], [], "'waiter_send' is read as the speaker"),
    "emptyturn.csv": ([["play jazz/music", "next/music"], ["👍/ack"]], [], "Empty turns passed over: 1."),
    "null_labels.csv": (
        [["play jazz/music"], ["hmm"], ["what"], ["eh"], ["uh"], ["um/None"]],
        [],
        "'None' is read as an intent. If it means no label, list it in --null-labels. Labels read as no label: 4.",
    ),
    "hf_minus1.jsonl": ([["play jazz/0"], ["call home/1"], ["will it rain"]], [], "'-1' is read as no label"),
    "pandas_list.csv": ([["play jazz/music"], ["hmm"]], [SEVERAL], ""),
    "ls_multi.csv": ([["play jazz/music"]], [SEVERAL], ""),
    "doccano_hash_old.csv": ([["play jazz/music"]], [SEVERAL], ""),
    "ls_tax.csv": ([["play jazz/music"], ["call home/phone"]], [], ""),
    "native_toplabel.jsonl": ([["play jazz", "any/music"]], [], "labels their last user turn: 1."),
    "hf.parquet": ([["play jazz/music"], ["call home/phone"]], [], ""),
    "logs.csv.gz": ([["帮我查一下订单到哪了/物流"], ["我想退掉这件衣服/退货"], ["发票怎么开/发票"]], [], ""),
    # The datasets package, version 5.2, wrote these four.
    "datasets_flat.parquet": ([["放首歌/music"], ["嗯"]], [], "are left out: 'audio'"),
    "datasets_messages.parquet": ([["放首歌", ">哪一首", "晴天/music"]], [], ""),
    "datasets_turns.parquet": ([["放首歌/music", ">哪一首", "打给妈妈/phone"]], [], ""),
    "datasets_lists.parquet": ([["放首歌/music", "打给妈妈/phone"]], [], ""),
    "old.xls": ([["放首歌/music", "10086/phone"]], ["the cell B4 holds the error '#DIV/0!'"], "the sheet '数据'"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_a_case_gives_its_result(name):
    dialogues, causes, note = RESULTS[name]
    reading = read_file(CASES / name)
    assert told(reading) == dialogues
    assert len(reading.problems) == len(causes)
    assert all(problem.cause.startswith(cause) for problem, cause in zip(reading.problems, causes, strict=True))
    assert note in " ".join(reading.notes)


def test_an_xls_cell_reads_as_its_author_sees_it():
    [dialogue] = read_file(CASES / "old.xls").dialogues
    assert (dialogue.id, dialogue.turns[0].meta) == ("007", {"time": "2024-03-01T08:01"})


def test_a_taxonomy_gives_the_topic():
    assert read_file(CASES / "ls_tax.csv").topics == {"music": "media"}


def test_options_settle_which_labels_are_intents():
    def intents(name, **options):
        return [one.turns[0].intent for one in read_file(CASES / name, ReadOptions(**options)).dialogues]

    assert intents("null_labels.csv", null_labels="None") == ["music", *[None] * 5]
    assert intents("null_labels.csv", literal_labels=True) == ["music", "NULL", "\\N", "nan", "#N/A", "None"]
    assert intents("doccano_hash_old.csv", literal_labels=True) == ["music", "music#phone"]


@pytest.mark.parametrize("name", ["C#", "#1", "weather#today", "[noise]", "(a, b)", "['unclosed", "{a}"])
def test_a_name_that_only_looks_like_several_is_one_intent(said, name):
    assert said(f"text\tintent\n好\t{name}\n嗯\tC\n", "a.tsv") == [[("好", name)], [("嗯", "C")]]


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_an_intent_named_like_a_marker_survives_an_export(said, format):
    names = ["NULL", "nan", "-1", "\\N", "None", "C#", "a", "a#b", "['a']", "[]"]
    written = write([Dialogue([Turn("好", intent=name)]) for name in names], format)
    assert said(written.data, "a" + WRITE_FORMATS[format].extension) == [[("好", name)] for name in names]


def test_a_dialogues_own_metadata_named_intent_survives_an_export(reading):
    dialogues = [Dialogue([Turn("好")], meta={"intent": "a", "label": "b"})]
    assert reading(write(dialogues, "native").data, "a.jsonl").dialogues == dialogues


@pytest.mark.parametrize(
    ("content", "column", "option"),
    [
        ("session,direction,text\n1,inbound,a\n1,inbound,b\n2,outbound,c\n", "direction", "--speaker-column"),
        ("session,接收方,text\n1,客服,a\n1,买家,b\n", "接收方", "--speaker-column"),
        ("session,from,text\n1,li,a\n1,wang,b\n", "from", "--speaker-column"),
        ("text,人工标签\na,x\n", "人工标签", "--intent-column"),
        ("text,label,label_text\na,0,x\n", "label_text", "--intent-column"),
        ("visit_no,text\n1,a\n1,b\n", "visit_no", "--dialogue-column"),
    ],
)
def test_an_unused_column_is_pointed_out_and_not_guessed(reading, content, column, option):
    result = reading(content)
    assert any(repr(column) in note and option in note for note in result.notes)
    assert column not in result.mapping.values()


def test_empty_turns_leave_no_gap_in_the_numbers_and_no_dialogue_without_a_sample(reading):
    result = reading("session,turn,text,intent\n1,1,a,x\n1,2, ,x\n1,3,b,x\n2,1,,\n")
    assert (told(result), result.notes) == ([["a/x", "b/x"]], ["Empty turns passed over: 2."])
    assert told(reading([{"history": ["a"], "text": None}, {"history": ["", "a"], "text": "b"}], "a.jsonl")) == [
        ["a", "b"]
    ]


def test_a_spreadsheets_serial_dates_are_pointed_out(reading):
    assert "format them as dates" in reading("text,intent,time\na,x,45366.33\n").notes[0]
