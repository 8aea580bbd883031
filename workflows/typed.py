"""Adds a dialogue that somebody has typed."""

import re

from db.access import Role
from db.datasets import all_datasets
from db.store import Store
from gisnn import formats
from gisnn.dialogue import Dialogue, Split, Turn, fingerprints
from gisnn.errors import InputError
from workflows.transfer import import_readings

_SPEAKER = re.compile(r"\s*(?:(system|系统)|user|用户)\s*[:：]", re.IGNORECASE)


def turns_of(lines: list[str]) -> list[Turn]:
    """A line a turn. The system's begin with "system:" or "系统：", and blank ones are left out."""
    turns = []
    for line in lines:
        prefix = _SPEAKER.match(line)
        if text := line[prefix.end() if prefix else 0 :].strip():
            turns.append(Turn(text, "system" if prefix and prefix[1] else "user"))
    return turns


def add_dialogue(store: Store, dataset_name: str, lines: list[str], split: Split = "train") -> str:
    """Gives the dialogue's id. The same lines are added only once. An annotator may add to a dataset that exists."""
    turns = turns_of(lines)
    if not any(turn.is_sample for turn in turns):
        raise InputError("A dialogue needs at least one turn of the user's.")
    name = f"typed-{fingerprints([Dialogue(turns)])[0][:10]}"
    written = formats.write([Dialogue(turns, name, split)], "native")  # read as a file is, so the same limits hold
    role: Role = "annotator" if any(one.name == dataset_name for one in all_datasets(store)) else "admin"
    import_readings(store, dataset_name, [formats.read(written.data, "typed.jsonl")], role=role)
    return name
