"""Prepares spans for the templates: it cuts a text at them, and says which are wrong and how."""

from dataclasses import dataclass

from drawing.terms import slot_error_titles
from gisnn.spans import Span, Spans


@dataclass(frozen=True)
class Piece:
    """A Piece is a stretch of a turn's text: a span if it has a slot, and otherwise what lies between spans."""

    text: str
    slot: str | None = None
    value: str | None = None  # the name meant
    error: str | None = None  # see `db.queries.slot_errors`

    @property
    def error_title(self) -> str:
        return slot_error_titles()[self.error] if self.error else ""


def pieces(text: str, spans: Spans, against: Spans | None = None, alone: str = "spurious") -> list[Piece]:
    """Cuts the text at its spans. They are judged `against` the other side's, if those are given.

    `alone` is the error of a span that none of those overlaps: "spurious" or, for labelled spans, "missed".
    """
    found, at = [], 0
    for span in spans:
        error = None if against is None else _error(span, against, alone)
        found += [Piece(text[at : span.start]), Piece(text[span.start : span.end], span.label, span.value, error)]
        at = span.end
    return [piece for piece in (*found, Piece(text[at:])) if piece.text]


def fillers(text: str, predicted: Spans, labelled: Spans | None = None) -> list[Piece]:
    """Gives the predicted spans, and after them the labelled ones that were missed."""
    missed = [piece for piece in pieces(text, labelled or (), predicted, "missed") if piece.error == "missed"]
    return [piece for piece in pieces(text, predicted, labelled) if piece.slot] + missed


def _error(span: Span, others: Spans, alone: str) -> str | None:
    other = next((one for one in others if one.start < span.end and span.start < one.end), None)
    if other is None:
        return alone
    if (other.start, other.end) != (span.start, span.end):
        return "wrong_boundary"
    return None if other.label == span.label else "wrong_slot"
