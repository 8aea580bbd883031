"""Holds what the writers share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.messages import Message


@dataclass(frozen=True)
class Written:
    """Written holds a file's bytes. `left_out` has a sentence for each thing in the data that they do not hold."""

    data: bytes
    left_out: list[str] = field(default_factory=list)


def with_ids(dialogues: list[Dialogue]) -> Iterator[tuple[str, Dialogue]]:
    """Gives each dialogue with an id that no other has, for formats in which only the id joins its turns."""
    given = {dialogue.id for dialogue in dialogues}
    used = set()
    for number, dialogue in enumerate(dialogues, 1):
        name = dialogue.id or str(number)
        while name in used or (name != dialogue.id and name in given):
            name = f"{name}-{number}"
        used.add(name)
        yield name, dialogue


def count_turns(dialogues: list[Dialogue], what: str, applies: Callable[[Turn], Any]) -> list[str]:
    """Gives the sentence "<what>: <count>.", or none where it applies to no turn."""
    count = sum(1 for dialogue in dialogues for turn in dialogue.turns if applies(turn))
    return [Message("{what}: {count:,}.", what=Message(what), count=count)] if count else []
