"""Puts a sample filter into words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from drawing.intents import IntentStyles
from drawing.language import _
from drawing.terms import history_titles, kind_choices, slot_error_titles, split_titles, test_titles, twin_titles

_OPEN_ENDED = 99_999


@dataclass(frozen=True)
class Names:
    """Holds the names of the things that a filter gives by id."""

    intents: Mapping[int, str]
    slices: Mapping[int, str]
    imports: Mapping[int, str | None]  # each one's file, if that is known
    styles: IntentStyles

    def intent(self, id: int) -> str:
        return self.styles.title(self.intents[id]) if id in self.intents else _("(no such intent)")

    def brought(self, id: int) -> str:
        """Names an import by its id and its file, since daily files often share a name."""
        if id not in self.imports:
            return _("Import {id}: no samples", id=id)
        file = self.imports[id]
        return _("Import {id}: {file}", id=id, file=file) if file else _("Earlier imports")

    def slice(self, id: int) -> str:
        return _("Slice: {name}", name=self.slices[id]) if id in self.slices else _("A slice that has been deleted")


def shift_titles() -> dict[str, str]:
    return {"no": _("The intent stays"), "yes": _("The intent shifts")}


def topic_shift_titles() -> dict[str, str]:
    return {"no": _("Follow-up"), "yes": _("Topic shift")}


def annotated_titles() -> dict[str, str]:
    return {"no": _("Spans not annotated"), "yes": _("Spans annotated")}


def describe(fields: Mapping[str, Any], known: Names) -> dict[str, str]:
    """Gives a phrase for each field of `db.queries.filtering.Filter` that is given."""

    def intents(ids: tuple[int, ...]) -> str:
        return " / ".join(dict.fromkeys(map(known.intent, ids)))

    outcomes = {"wrong": _("Wrong"), "right": _("Right"), "unlabelled": _("Unlabelled")}
    phrases: dict[str, Callable[[Any], str]] = {
        "slice": known.slice,
        "outcome": outcomes.__getitem__,
        "labelled": lambda _on: _("Labelled"),
        "scored": lambda _on: _("Labelled and scored"),
        "corrected": lambda _on: _("Corrected since import"),
        "labels": lambda ids: _("Label: {names}", names=intents(ids)),
        "topics": lambda names: _("Topic: {names}", names=" / ".join(map(known.styles.topic_title, names))),
        "predicted": lambda ids: _("Prediction: {names}", names=intents(ids)),
        "before": lambda ids: _("After: {names}", names=intents(ids)),
        "splits": lambda names: " / ".join(split_titles()[name] for name in names),
        "imports": lambda ids: " / ".join(map(known.brought, ids)),
        "kinds": lambda names: " / ".join(kind_choices()[name] for name in names),
        "history": lambda use: history_titles()[use],
        "confidence": lambda span: _("Confidence {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "gated": lambda _on: _("Has a gate value"),
        "gate": lambda span: _("Gate value {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "text": lambda text: _("Dialogue has “{text}”", text=text),
        "regex": lambda _on: _("Regex"),
        "phrase": lambda text: _("Turn has “{text}”", text=text),
        "length": lambda span: _("Characters: {span}", span=_counts(*span)),
        "depth": lambda span: _("History turns: {span}", span=_counts(*span)),
        "shift": lambda shift: shift_titles()[shift],
        "topic_shift": lambda shift: topic_shift_titles()[shift],
        "unlike": lambda _on: _("Unlike anything in training"),
        "rare": lambda _on: _("Has a rare character"),
        "meta": " = ".join,
        "twins": lambda name: _("A contradiction not yet reviewed") if name == "unreviewed" else twin_titles()[name],
        "failed": lambda test: _("Fails: {test}", test=test_titles()[test]),
        "area": lambda _corners: _("An area of the map"),
        "fixed_since": lambda run: _("Fixed since run {run}", run=run),
        "broken_since": lambda run: _("Broken since run {run}", run=run),
        "by_history": lambda _on: _("Rests on the history"),
        "fix": lambda id: _("Errors that fix {id} aims at", id=id),
        "fix_work": lambda id: _("Samples of fix {id}", id=id),
        "annotated": lambda known: annotated_titles()[known],
        "slots": lambda names: _("Slot: {names}", names=" / ".join(names)),
        "slots_judged": lambda _on: _("Spans annotated and scored"),
        "slot_errors": _slot_errors,
        "frame": lambda outcome: _("Intent and spans right") if outcome == "right" else _("Intent or spans wrong"),
    }
    return {field: phrases[field](value) for field, value in fields.items()}


def _slot_errors(kinds: tuple[str, ...]) -> str:
    titles = slot_error_titles()
    if titles.keys() == set(kinds):
        return _("Has a slot error")
    return _("Slot error: {kinds}", kinds=" / ".join(titles[kind] for kind in kinds))


def _counts(low: int, high: int) -> str:
    return f"{low}+" if high >= _OPEN_ENDED else str(low) if low == high else f"{low}–{high}"
