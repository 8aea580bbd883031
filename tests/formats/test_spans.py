"""Spans are read from every format that has them, and come back from every export."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import WRITE_FORMATS, read, write
from gisnn.spans import Span

TEXT = "😀放杨宗伟的洋葱"
SINGER, SONG = Span(2, 5, "singer", "杨宗纬"), Span(6, 8, "song")
TURNS = [Turn(TEXT, intent="a", spans=(SINGER, SONG)), Turn("停", intent="b", spans=()), Turn("放稻香", intent="a")]
SHAPES = {"together": [Dialogue(TURNS, "d")], "apart": [Dialogue([turn], turn.text) for turn in TURNS]}


def spans(reading):
    reading.require_clean()
    return [turn.spans for dialogue in reading.dialogues for turn in dialogue.turns]


def by_text(dialogues):
    return {turn.text: (turn.spans, turn.meta.get("spans")) for dialogue in dialogues for turn in dialogue.turns}


def again(dialogues, format):
    reading = read(write(dialogues, format).data, "export" + WRITE_FORMATS[format].extension)
    reading.require_clean()
    return reading.dialogues


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_an_export_keeps_values_and_tells_none_from_not_annotated(format, shape):
    assert by_text(again(SHAPES[shape], format)) == by_text(SHAPES[shape])


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_an_export_without_spans_says_nothing_of_them(format):
    plain = [Dialogue([replace(turn, spans=None) for turn in TURNS], "d")]
    assert by_text(again(plain, format)) == by_text(plain)
    assert b"spans" not in write(plain, format).data


pieces = st.sampled_from(["晴天", "😀", " ", "[", "](x)", "}", "\n", "\r\n", '"', "=", "${x}", "\\u0041", ":"])
names = st.lists(pieces, min_size=1, max_size=2).map(lambda parts: "<" + "".join(parts) + ">")


@st.composite
def marked_turns(draw):
    text, found = draw(pieces), []
    for words in draw(st.lists(pieces, min_size=1, max_size=3)):
        slot = draw(st.just("song") | names)
        found.append(Span(len(text), len(text := text + words), slot, draw(st.none() | names)))
        text += draw(st.just("") | pieces)
    return Turn(text if text.strip() else text + "吧", intent="a", spans=tuple(found))


@pytest.mark.parametrize("format", sorted(WRITE_FORMATS.keys() - {"excel", "parquet"}))
@settings(max_examples=25)
@given(turns=st.lists(marked_turns(), min_size=1, max_size=2, unique_by=lambda turn: turn.text))
def test_awkward_texts_and_names_keep_their_spans(format, turns):
    assert by_text(again([Dialogue(turns, "d")], format)) == by_text([Dialogue(turns)])


@pytest.mark.parametrize("format", ["native", "parquet", "label-studio", "doccano", "prodigy"])
def test_metadata_named_spans_stands_beside_real_ones(format):
    dialogues = [Dialogue([replace(turn, meta={"spans": ["theirs"]}) for turn in TURNS], "d")]
    assert by_text(again(dialogues, format)) == by_text(dialogues)


def test_rasa_gets_marks_and_is_told_what_they_cannot_hold():
    bracketed = Turn("[笑]放晴天", intent="a", spans=(Span(4, 6, "song"),))
    written = write([Dialogue([*TURNS, bracketed, Turn("洋葱", spans=(Span(0, 2, "song"),))])], "rasa")
    assert '放[杨宗伟]{"entity": "singer", "value": "杨宗纬"}的[洋葱](song)' in written.data.decode().replace("\\", "")
    assert [sentence for sentence in written.left_out if "pans" in sentence or "entities" in sentence] == [
        "Spans of turns that are not labelled samples: 1.",
        "Turns that are not annotated, which Rasa itself takes to have no entities: 1.",
        "Turns whose spans Rasa's marks cannot hold, so only an import reads them: 1.",
    ]


@pytest.mark.parametrize("other", [[[2, 5, "singer"]], "singer", [SONG.as_json() | {"score": 0.5}], {"song": 1}])
def test_spans_of_another_shape_stay_metadata(reading, other):
    for records in ([{"turns": [{"text": TEXT, "spans": other}]}], [{"text": TEXT, "spans": other}]):
        result = reading(records, "a.jsonl")
        assert by_text(result.dialogues) == {TEXT: (None, other)}
        assert "Turns whose 'spans' are kept as metadata, since they have another shape: 1." in result.notes


def test_a_table_has_spans_as_json_or_as_pandas_prints_them(reading):
    assert spans(reading(f'text,Spans\n{TEXT},"{[SONG.as_json() | {"end": 8.0}]}"\n停,[]\n嗯,\n')) == [
        (SONG,),
        (),
        None,
    ]


def in_each_format(*given):
    own = [{"start": start, "end": end, "label": label} for start, end, label in given]
    results = [{"value": one | {"labels": [one["label"]]}} for one in own]
    examples = [{"text": "放杨宗伟的歌", "entities": [one | {"entity": one["label"]} for one in own]}]
    return [
        {"turns": [{"text": "放杨宗伟的歌", "spans": own}]},
        {"text": "放杨宗伟的歌", "spans": json.dumps(own)},
        {"text": "放杨宗伟的歌", "spans": own, "answer": "accept"},
        {"text": "放杨宗伟的歌", "cats": [], "entities": given},
        {"data": {"text": "放杨宗伟的歌"}, "annotations": [{"result": results}]},
        {"rasa_nlu_data": {"common_examples": examples}},
    ]


@pytest.mark.parametrize(
    ("given", "causes"),
    [
        ([(1, 4, "singer"), (3, 6, "song")], ["'杨宗伟' and '伟的歌' overlap"]),
        ([(4, 7, "song")], ["4 to 7 is not within the 6 characters", "4 to 7 does not fit"]),
        ([(-1, 2, "song")], ["-1 to 2"]),
        ([(1, 4, " ")], ["needs a slot's name"]),
        ([(1, 4, "a\0")], ["needs a slot's name"]),
        ([(1, 4, "a" * 201)], ["over the limit"]),
    ],
)
def test_a_bad_span_is_a_bad_record(reading, given, causes):
    for record in in_each_format(*given):
        (problem,) = reading([record], "a.jsonl").problems
        assert any(cause in problem.cause for cause in causes), record


@pytest.mark.parametrize("record", in_each_format()[2:])
def test_a_tools_file_without_any_entity_annotates_nothing(reading, record):
    assert spans(reading([record], "a.jsonl")) == [None]


def test_rasas_examples_without_marks_have_none_only_beside_marked_ones(reading):
    plain = "## intent:a\n- 停\n"
    assert spans(reading(plain, "a.md")) == [None]
    marked = '- 😀放[杨宗伟](singer:杨宗纬)的[洋葱][{"entity": "song", "value": "洋葱"}, {"entity": "food"}]'
    assert spans(reading(plain + marked, "a.md")) == [(), (SINGER, SONG)]


def test_nlpcc_gives_what_was_meant_and_keeps_what_has_no_place(reading):
    rows = [
        f"1\t {TEXT}\ta\t😀放<singer>杨宗伟||杨宗纬</singer>的<song>洋葱</song>",
        "1\t错错错的错错错\ta\t错错错的<song>错错错</song>",
        "1\t停\tb\t停",
        "1\t停\tb",
        "1\t放稻香\ta\t放<song>晴天</song>",
    ]
    result = reading("\n".join(rows), "a.txt")
    shifted = (Span(3, 6, "singer", "杨宗纬"), Span(7, 9, "song"))
    assert spans(result) == [shifted, (Span(4, 7, "song"),), (), None, None]
    assert [turn.meta for turn in result.dialogues[0].turns] == [{}] * 4 + [{"slots": {"song": ["晴天"]}}]


def test_ccks_annotates_a_turn_wholly_or_not_at_all(reading):
    labelled = [
        ("韩红的天路", '{"song": "天路", "artist": "韩红"}'),
        ("放首歌", '{"code":"RANDOM"}'),
        ("你好", '{"code":"No-music"}'),
        ("英文的天路", '{"song": "天路", "language": "en"}'),
        ("天路天路", '{"song": "天路"}'),
        ("一条天路", '{"song": "天路", "lyrics": "一条天路"}'),
    ]
    rows = [f'{n},"嗯\t","啊\t","{text}\t",{label}' for n, (text, label) in enumerate(labelled)]
    found = spans(reading("\n".join(rows), "a.txt"))
    assert found[2::3] == [(Span(0, 2, "artist"), Span(3, 5, "song")), (), (), None, None, None]
    assert set(found[::3] + found[1::3]) == {None}


def test_doccanos_unworked_examples_are_not_annotated(reading):
    records = [(TEXT, ["a"], [[6, 8, "song"]]), ("停", ["b"], []), ("放稻香", [], [])]
    rows = [{"text": text, "cats": cats, "entities": entities} for text, cats, entities in records]
    assert spans(reading(rows, "a.jsonl")) == [(SONG,), (), None]


def test_an_edit_in_either_of_doccanos_projects_comes_back(reading):
    first, *rest = map(json.loads, write(SHAPES["together"], "doccano").data.splitlines())
    assert first["entities"] == [[3, 6, "singer"], [7, 9, "song"]]
    for edit in ({"cats": ["c"]}, {"label": ["c"]}):
        result = reading([first | edit | {"entities": first["entities"][:1]}, *rest], "a.jsonl")
        assert result.dialogues[0].turns == [Turn(TEXT, intent="c", spans=(SINGER,)), *TURNS[1:]]


@pytest.mark.parametrize("shape", SHAPES)
def test_an_edit_in_label_studio_comes_back_under_its_authors_name(reading, shape):
    tasks = json.loads(write(SHAPES[shape], "label-studio").data)
    annotation = tasks[0]["annotations"][-1]
    annotation |= {"result": annotation["result"][:-1], "completed_by": 7, "updated_at": "2024-03-01T08:00:00Z"}
    edited, *rest = spans(reading(tasks, "a.json"))
    assert [edited, *rest] == [(SINGER,), (), None]
    assert (edited.annotator, edited.time) == ("7", datetime(2024, 3, 1, 8, tzinfo=UTC))


def test_prodigy_gives_only_spans_that_somebody_marked_in_full(reading):
    def task(text, view, answer="accept", **more):
        return {"text": text, "_input_hash": len(text), "_view_id": view, "answer": answer} | more

    first = [{"start": 0, "end": 1, "label": "x"}]
    tasks = [
        task(TEXT, "ner_manual", spans=[SONG.as_json()], tokens=[{}], _annotator_id="li"),
        task(TEXT, "classification", label="a", _annotator_id="wu"),
        task("停", "ner_manual"),
        task("稻香", "ner_manual", "reject", spans=first),
        task("放稻香", "ner", spans=first),
        task("来首稻香", "classification", label="a", spans=[first[0] | {"pattern": 3}]),
    ]
    result = reading(tasks, "a.jsonl")
    assert spans(result) == [(SONG,), (), None, None, None]
    (turn,) = result.dialogues[0].turns
    assert (turn.intent, turn.labels[0].annotator, turn.spans.annotator) == ("a", "wu", "li")
