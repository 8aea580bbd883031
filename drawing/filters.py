"""Puts a sample filter into words."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from drawing.intents import IntentStyles
from drawing.language import _, ngettext
from drawing.terms import history_titles, kind_choices, slot_error_titles, split_titles, test_titles, twin_titles
from gisnn.data.metadata import in_groups
from gisnn.messages import shortened

OF_KEY = "meta:"
"""With this before it, a metadata key stands in place of a field's name."""

_OPEN_ENDED = 99_999
_NAMED = 3  # imports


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
    """Gives a phrase for each field of `db.queries.filtering.Filter` that is given, and for each metadata key."""

    def intents(ids: tuple[int, ...]) -> str:
        return " / ".join(dict.fromkeys(map(known.intent, ids)))

    def imports(ids: tuple[int, ...]) -> str:
        if len(ids) <= _NAMED:
            return " / ".join(map(known.brought, ids))
        return _("{count:,} imports, from {first} to {last}", count=len(ids), first=min(ids), last=max(ids))

    def searched(text: str) -> str:
        return _("Turn has “{text}”", text=text) if "current_turn" in fields else _("Dialogue has “{text}”", text=text)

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
        "imports": imports,
        "ids": lambda ids: ngettext("{count:,} chosen sample", "{count:,} chosen samples", len(ids)),
        "kinds": lambda names: " / ".join(kind_choices()[name] for name in names),
        "history": lambda use: history_titles()[use],
        "confidence": lambda span: _("Confidence {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "gated": lambda _on: _("Has a gate value"),
        "gate": lambda span: _("Gate value {low:.2f}–{high:.2f}", low=span[0], high=span[1]),
        "text": searched,
        "regex": lambda _on: _("Regex"),
        "pinyin": lambda _on: _("By pinyin"),
        "current_turn": lambda _on: _("Current turn only"),
        "phrase": lambda text: _("Turn has “{text}”", text=text),
        "length": lambda span: _("Characters: {span}", span=_counts(*span)),
        "depth": lambda span: _("History turns: {span}", span=_counts(*span)),
        "shift": lambda shift: shift_titles()[shift],
        "predicted_shift": lambda shift: _("A shift is predicted") if shift == "yes" else _("No shift is predicted"),
        "topic_shift": lambda shift: topic_shift_titles()[shift],
        "unlike": lambda _on: _("Unlike anything in training"),
        "rare": lambda _on: _("Has a rare character"),
        "twins": lambda name: _("A contradiction not yet reviewed") if name == "unreviewed" else twin_titles()[name],
        "failed": lambda test: _("Fails: {test}", test=test_titles()[test]),
        "area": lambda _corners: _("An area of the map"),
        "fixed_since": lambda run: _("Fixed since run {run}", run=run),
        "broken_since": lambda run: _("Broken since run {run}", run=run),
        "by_history": lambda _on: _("Rests on the history"),
        "fix": lambda id: _("Errors that fix {id} aims at", id=id),
        "fix_work": lambda id: _("Samples of fix {id}", id=id),
        "group": lambda id: _("In group {id} of Discover", id=id),
        "annotated": lambda known: annotated_titles()[known],
        "slots": lambda names: _("Slot: {names}", names=" / ".join(names)),
        "slots_judged": lambda _on: _("Spans annotated and scored"),
        "slot_errors": _slot_errors,
        "frame": lambda outcome: _("Intent and spans right") if outcome == "right" else _("Intent or spans wrong"),
    }
    told = {field: phrases[field](value) for field, value in fields.items() if not field.startswith("meta")}
    if "text" in told:
        told.pop("current_turn", None)
    return told | {f"{OF_KEY}{key}": f"{shortened(key)} {words}" for key, words in _metadata(fields).items()}


def range_words(low: str, high: str) -> str:
    """Words a range of metadata, either end of which may be empty."""
    if low and high:
        return low if low == high else _("{low} to {high}", low=low, high=high)
    return f"≥ {low}" if low else f"≤ {high}"


def _metadata(fields: Mapping[str, Any]) -> dict[str, str]:
    """Gives, by key, the words that follow the key's name."""
    wanted = defaultdict(list)
    for key, value in in_groups(fields.get("meta", ()), 2):
        wanted[key].append(shortened(value))
    for key, low, high in in_groups(fields.get("meta_range", ()), 3):
        wanted[key].append(range_words(low, high))
    for key in fields.get("meta_missing", ()):
        wanted[key].append(_("(no value)"))
    open_ended = {key for key, *ends in in_groups(fields.get("meta_range", ()), 3) if not all(ends)}
    signs = {key: "" if key in open_ended and len(own) == 1 else "= " for key, own in wanted.items()}
    return {key: signs[key] + " / ".join(own) for key, own in wanted.items()}


def _slot_errors(kinds: tuple[str, ...]) -> str:
    titles = slot_error_titles()
    if titles.keys() == set(kinds):
        return _("Has a slot error")
    return _("Slot error: {kinds}", kinds=" / ".join(titles[kind] for kind in kinds))


def _counts(low: int, high: int) -> str:
    return f"{low}+" if high >= _OPEN_ENDED else str(low) if low == high else f"{low}–{high}"
