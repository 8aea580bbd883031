"""Spans: the characters of a turn that fill a slot, such as a singer's name."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from gisnn.errors import InputError

MAX_SPANS = 100
"""A turn has at most this many spans."""


@dataclass(frozen=True, slots=True)
class Span:
    """A Span marks `text[start:end]`, counted in code points, as filling the slot `label`.

    `value` is what the name should have been, where that is known and is not what the text says.
    """

    start: int
    end: int
    label: str
    value: str | None = None

    def as_json(self) -> dict[str, Any]:
        """Gives the span as the native format writes it."""
        return {"start": self.start, "end": self.end, "label": self.label} | (
            {"value": self.value} if self.value else {}
        )


Spans = tuple[Span, ...]
"""These are a turn's spans, in the order of the text. An empty tuple says that the turn has none."""


def checked_spans(text: str, spans: Iterable[Span]) -> Spans:
    """Puts the spans in order, and refuses any that are empty, lie outside the text or overlap."""
    ordered = tuple(sorted(spans, key=lambda span: span.start))
    if len(ordered) > MAX_SPANS:
        raise InputError("A turn has at most {most} spans, not {count:,}.", most=MAX_SPANS, count=len(ordered))
    for span in ordered:
        if not 0 <= span.start < span.end <= len(text):
            values = {"start": span.start, "end": span.end, "length": len(text)}
            raise InputError("The span from {start} to {end} is not within the {length} characters.", **values)
    for first, second in pairwise(ordered):
        if second.start < first.end:
            one, other = text[first.start : first.end], text[second.start : second.end]
            raise InputError("The spans {one!r} and {other!r} overlap.", one=one[:40], other=other[:40])
    return ordered


def moved_spans(old: str, new: str, spans: Spans) -> Spans | None:
    """Places the spans of the text `old` in the text `new` that it was mended to.

    A span keeps to its characters, and takes in what replaced any of them. One whose characters were all deleted
    goes. Where a change runs across a span's edge so that its place is in doubt, the result is None: not annotated.
    """
    if old == new or not spans:
        return spans
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()

    def place(at: int, *, is_end: bool) -> int | None:
        for kind, first, last, start, end in changes:
            if first < at <= last if is_end else first <= at < last:
                if at == (last if is_end else first):
                    return end if is_end else start
                if kind == "delete":
                    return start
                return start + at - first if last - first == end - start else None
        return None

    moved: list[Span] = []
    for span in spans:
        start, end = place(span.start, is_end=False), place(span.end, is_end=True)
        if meant := _value_near(new, span, start, end):
            start, end = meant
        if start is None or end is None or (moved and start < moved[-1].end):
            return None
        if start < end:
            same = new[start:end] == old[span.start : span.end]
            moved.append(Span(start, end, span.label, span.value if same else None))
    return tuple(moved)


def _value_near(text: str, span: Span, start: int | None, end: int | None) -> tuple[int, int] | None:
    """Finds the span's value in the mended text, where it covers the span's place or that place is unknown."""
    if not span.value:
        return None
    at = text.find(span.value, max((start or 0) - len(span.value), 0))
    covers = start is None or end is None or (at < max(end, start + 1) and start < at + len(span.value))
    return (at, at + len(span.value)) if at >= 0 and covers else None
