import json

import pytest

from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.spans import Span


def ccks_row(label, stray=""):
    return f'4,"放首歌\t2018/1/3 9:06","换一首\t2018/1/3 9:07{stray}","晴天, 快\t2018/1/3 9:08"{label}\n'


def test_native_keeps_other_keys_as_metadata(reading):
    turns = [
        {"text": "点歌", "target": False},
        {"speaker": "system", "text": "哪首"},
        {"text": "父亲", "n": 1},
    ]
    result = reading([{"id": 5, "split": "test", "turns": turns, "city": "沪"}], "a.jsonl")
    expected = [Turn("点歌", target=False), Turn("哪首", "system"), Turn("父亲", meta={"n": 1})]
    assert (result.format, result.dialogues) == ("native", [Dialogue(expected, "5", "test", {"city": "沪"})])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"turns": [{"text": "好"}', "not valid JSON"),
        ('{"turns": [{"text": "好"}, {"said": "好"}]}', "in turn 1, the text is missing or empty."),
        ('{"turns": []}', "the dialogue has no turns."),
        ('{"turn": []}', "the key 'turns' is missing. The keys are 'turn'."),
        ('{"turns": ["好"], "split": "all"}', "the split 'all' must be train, val or test."),
        ('{"turns": ["好\\ud83d"]}', "'好\\ud83d' holds half of a character"),
        ('{"turns": ["好"], "note": {"\\u0000": 1}}', "'\\x00' holds a NUL character"),
        ('{"turns": ["好"], "score": 1e999}', "a number is too large"),
    ],
)
def test_a_bad_line_is_refused_alone(reading, line, cause):
    good = '{"turns": ["好"]}'
    result = reading(f"{good}\n{line}\n{good}\n", "a.jsonl")
    (problem,) = result.problems
    assert (len(result.dialogues), problem.place) == (2, "line 2")
    assert problem.cause.startswith(cause)


def test_a_lone_surrogate_in_a_flat_record_is_caught_with_its_line(reading):
    with pytest.raises(InputError, match=r"a.jsonl, line 2: '好\\ud83d' holds half of a character"):
        reading([{"text": "好"}, {"text": "好\ud83d"}], "a.jsonl").require_clean()


def test_nan_is_a_gap(reading):
    result = reading('{"text": "好", "label": NaN, "score": NaN}\n{"text": "嗯", "label": 3.0}', "a.jsonl")
    assert [dialogue.turns for dialogue in result.dialogues] == [[Turn("好")], [Turn("嗯", intent="3")]]


RECORDS = [{"query": "a", "label": "x"}, {"query": "b", "label": "y"}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 2, "data": RECORDS}),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        "\ufeff" + ",\r\n\r\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_json_records_in_any_layout(said, text):
    assert said(text, "a.txt") == [[("a", "x")], [("b", "y")]]


def test_an_array_that_is_cut_short_is_refused_whole(reading):
    with pytest.raises(InputError, match=r"line 9: not valid JSON \(The file ends before"):
        reading(json.dumps(RECORDS, indent=2).removesuffix("\n]"), "a.json")


def test_a_list_of_history_beside_the_text(said):
    assert said([{"history": ["a", "b"], "text": "c", "label": "x"}]) == [[("a", None), ("b", None), ("c", "x")]]


@pytest.mark.parametrize(
    ("row", "intent", "meta"),
    [
        (ccks_row(',{"song": "阴天"}'), "music", {"slots": {"song": ["阴天"]}}),
        (
            ccks_row(',{"tag ": "a","tag":"b",song": "c"}'),
            "music",
            {"slots": {"tag": ["a", "b"], "song": ["c"]}},
        ),
        (ccks_row(',{"code":"RANDOM"}', stray="\t0"), "music", {"code": "RANDOM"}),
        (ccks_row(',{"code":"code":"No-music"}'), "other", {}),
        (ccks_row("", stray='\t{"code":"No-music"}'), None, {}),
    ],
)
def test_ccks(reading, row, intent, meta):
    turns = [
        Turn("放首歌", target=False, meta={"time": "2018-01-03T09:06"}),
        Turn("换一首", target=False, meta={"time": "2018-01-03T09:07"}),
        Turn("晴天, 快", intent=intent, meta={"time": "2018-01-03T09:08"} | meta),
    ]
    assert reading(row, "a.txt", format="ccks2018").dialogues == [Dialogue(turns, "4")]


def test_a_ccks_label_that_says_nothing_is_refused(reading):
    (problem,) = reading(ccks_row(',{"code":"?"}'), "a.csv").problems
    assert "neither slots nor the code" in problem.cause


def test_nlpcc(reading):
    result = reading("7\t放晴天\tplay\t放<song>晴天</song>\n7\t停\tstop\t停\n\n8\t走\tgo\t走\n8 坏\n", "a.txt")
    turns = [Turn("放晴天", intent="play", spans=(Span(1, 3, "song"),)), Turn("停", intent="stop", spans=())]
    assert (result.format, result.dialogues) == ("nlpcc2018", [Dialogue(turns, "7")])
    assert [problem.place for problem in result.problems] == ["line 5"]


def test_plain_text_keeps_repeats_and_commas(said):
    lines = ["时间", "[笑]好, 好", "好", "好"]
    assert said("\r\n\r\n".join(lines), "a.txt") == [[(line, None)] for line in lines]


@pytest.mark.parametrize("text", ["标题\n放歌\tmusic\n几点\tclock\n", "放歌,music\n唱歌,music\n"])
def test_labels_in_a_text_file_are_not_taken_for_part_of_the_utterance(reading, text):
    with pytest.raises(InputError, match=r"--header-row 0.*--format text"):
        reading(text, "a.txt")
