"""A sample filter in words."""

from collections.abc import Callable, Mapping
from typing import Any

from drawing.language import _
from drawing.terms import kind_choices, split_titles, test_titles, twin_titles

_OPEN_ENDED = 99_999


def describe(fields: Mapping[str, Any]) -> dict[str, str]:
    """A phrase for each field of `db.filtering.Filter` that is given."""
    outcomes = {"wrong": _("Wrong"), "right": _("Right"), "unlabelled": _("Unlabelled")}
    phrases: dict[str, Callable[[Any], str]] = {
        "outcome": outcomes.__getitem__,
        "labels": lambda names: _("Label: {names}", names=" / ".join(names)),
        "predicted": lambda names: _("Prediction: {names}", names=" / ".join(names)),
        "before": lambda names: _("After: {names}", names=" / ".join(names)),
        "splits": lambda names: " / ".join(split_titles()[name] for name in names),
        "kinds": lambda names: " / ".join(kind_choices()[name] for name in names),
        "confidence": lambda span: _("Confidence {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "gate": lambda span: _("Gate value {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "text": lambda text: _("Dialogue has “{text}”", text=text),
        "regex": lambda _on: _("Regex"),
        "phrase": lambda text: _("Turn has “{text}”", text=text),
        "length": lambda span: _("Characters: {span}", span=_counts(*span)),
        "depth": lambda span: _("History turns: {span}", span=_counts(*span)),
        "shift": lambda shift: _("The intent shifts") if shift == "yes" else _("The intent stays"),
        "rare": lambda _on: _("Has a rare character"),
        "meta": " = ".join,
        "twins": lambda name: twin_titles()[name],
        "failed": lambda test: _("Fails: {test}", test=test_titles()[test]),
        "area": lambda _corners: _("An area of the map"),
        "fixed_since": lambda run: _("Fixed since run {run}", run=run),
        "broken_since": lambda run: _("Broken since run {run}", run=run),
    }
    return {field: phrases[field](value) for field, value in fields.items()}


def _counts(low: int, high: int) -> str:
    return f"{low}+" if high >= _OPEN_ENDED else str(low) if low == high else f"{low}–{high}"
