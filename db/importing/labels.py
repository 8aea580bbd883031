"""Compares the labels that a file gives a turn with those that the log has for it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from gisnn.dialogue import Turn

Statement = tuple[int, str | None, datetime | None]
"""A Statement is an entry that an import logs: the intent's id, and the annotator and time if the file has them."""


class Logged(NamedTuple):
    id: int
    intent_id: int | None
    annotator: str | None
    source: str
    undoes: int | None
    name: str | None  # the annotator's today, where a browser has been named


class Restated(NamedTuple):
    new: list[Statement]
    held: list[int]  # imported entries that the file has too
    by_person: bool  # whether a person's label stands, which no import overrides


def statements(turn: Turn, intents: Mapping[str, int]) -> list[Statement]:
    """Gives the entries that a new turn brings, its current label last."""
    stated: list[Statement] = [(intents[label.intent], label.annotator, label.time) for label in turn.labels]
    if turn.intent is not None and (not stated or stated[-1][0] != intents[turn.intent]):
        stated.append((intents[turn.intent], None, None))
    return stated


def restate(turn: Turn, intents: Mapping[str, int], log: Sequence[Logged], current: int | None) -> Restated:
    """Gives the entries that make the file's label the latest imported one.

    What an export only repeats of people's work here is not logged again, so that they can still change or undo it.
    """
    undone = {entry.undoes for entry in log}
    standing = [entry for entry in log if entry.undoes is None and entry.id not in undone]
    imported = [entry for entry in standing if entry.source == "import"]
    known = {(entry.intent_id, entry.annotator): entry.id for entry in imported}
    given = {
        (entry.intent_id, who) for entry in log if entry.source == "person" for who in (entry.annotator, entry.name)
    }
    named: list[Statement] = [(intents[label.intent], label.annotator, label.time) for label in turn.labels]
    new = [one for one in named if one[:2] not in known and one[:2] not in given]
    held = [known[one[:2]] for one in named if one[:2] in known]
    given_here = len(imported) < len(standing)
    if turn.intent is not None:
        wanted, latest = intents[turn.intent], new[-1][0] if new else imported[-1].intent_id if imported else None
        echoes = (given_here and wanted == current) or any(one[0] == wanted and one[:2] in given for one in named)
        if wanted != latest and not echoes:
            new.append((wanted, None, None))
        elif wanted == latest and not new:
            held.append(imported[-1].id)
    return Restated(new, held, any(entry.source == "person" for entry in standing))
