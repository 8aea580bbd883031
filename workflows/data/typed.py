"""Adds a dialogue that somebody has typed."""

import re

from db.data.datasets import SAMPLE, all_datasets
from db.importing import add_typed
from db.workspace.access import Role
from db.workspace.store import Store
from gisnn.data.copies import content_key
from gisnn.dialogue import Dialogue, Split, Turn
from gisnn.errors import InputError
from gisnn.formats.values import Refusal, check_dialogue
from workflows.data.transfer import sample_is_apart

_SPEAKER = re.compile(r"\s*(?:(system|系统)|user|用户)\s*[:：]", re.IGNORECASE)


def typed_turns(lines: list[str]) -> list[Turn]:
    """Reads a turn from each line. The system's begin with "system:" or "系统：", and blank ones are left out."""
    turns = []
    for line in lines:
        prefix = _SPEAKER.match(line)
        if text := line[prefix.end() if prefix else 0 :].strip():
            turns.append(Turn(text, "system" if prefix and prefix[1] else "user"))
    return turns


def add_dialogue(store: Store, dataset_name: str, lines: list[str], split: Split = "train") -> str:
    """Gives the dialogue's id. The same lines are added only once. An annotator may add to a dataset that exists."""
    turns = typed_turns(lines)
    if not any(turn.is_sample for turn in turns):
        raise InputError("A dialogue needs at least one turn of the user's.")
    if dataset_name == SAMPLE:
        raise sample_is_apart()
    dialogue = Dialogue(turns, None, split)
    try:
        check_dialogue(dialogue)
    except Refusal as refusal:
        raise InputError("The dialogue cannot be added: {refusal}", refusal=refusal.message) from None
    dialogue.id = name = f"typed-{content_key(turns) % 16**10:010x}"
    role: Role = "annotator" if any(one.name == dataset_name for one in all_datasets(store)) else "admin"
    add_typed(store, dataset_name, dialogue, role=role)
    return name
