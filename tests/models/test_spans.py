"""Spans are checked, and keep to their characters when a text is mended."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisnn import InputError, Span
from gisnn.spans import checked_spans, moved_spans

TEXT = "放杨宗伟的洋葱"
SPANS = (Span(1, 4, "singer", "杨宗纬"), Span(5, 7, "song"))


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([Span(5, 8, "a")], "not within"),
        ([Span(2, 2, "a")], "not within"),
        ([Span(3, 5, "a"), Span(1, 4, "b")], "overlap"),
    ],
)
def test_bad_spans_are_refused(spans, cause):
    with pytest.raises(InputError, match=cause):
        checked_spans(TEXT, spans)


@pytest.mark.parametrize(
    ("new", "names"),
    [
        ("放杨宗纬的洋葱", [("杨宗纬", None), ("洋葱", None)]),
        ("请播放杨宗伟唱的洋葱吧", [("杨宗伟", "杨宗纬"), ("洋葱", None)]),
        ("放杨宗伟的", [("杨宗伟", "杨宗纬")]),
        ("放杨宗伟的空白格", [("杨宗伟", "杨宗纬"), ("空白格", None)]),
        ("听杨宗纬得洋葱", [("杨宗纬", None), ("洋葱", None)]),
    ],
)
def test_spans_follow_a_mend(new, names):
    assert [(new[one.start : one.end], one.value) for one in moved_spans(TEXT, new, SPANS)] == names


def test_a_value_that_adds_a_character_at_the_edge_is_taken_in():
    assert moved_spans("放小幸吧", "放小幸运吧", (Span(1, 3, "song", "小幸运"),)) == (Span(1, 4, "song"),)


def test_a_rewritten_text_is_no_longer_annotated():
    assert moved_spans(TEXT, "今天天气", SPANS) is None


@given(st.text("放杨宗伟纬的洋葱😀", min_size=1, max_size=12))
def test_moved_spans_are_always_valid(new):
    moved = moved_spans(TEXT, new, SPANS)
    assert moved is None or checked_spans(new, moved) == moved
