"""What comes out of writing a file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.values import listed
from gisnn.messages import Message


@dataclass(frozen=True)
class Written:
    """A file's bytes. `left_out` has a sentence for each thing in the data that they do not hold."""

    data: bytes
    left_out: list[str] = field(default_factory=list)


def with_ids(dialogues: list[Dialogue]) -> Iterator[tuple[str, Dialogue]]:
    """Each dialogue with an id that no other has, for formats in which only the id joins its turns."""
    given = {dialogue.id for dialogue in dialogues}
    used = set()
    for number, dialogue in enumerate(dialogues, 1):
        name = dialogue.id or str(number)
        while name in used or (name != dialogue.id and name in given):
            name = f"{name}-{number}"
        used.add(name)
        yield name, dialogue


def count_turns(dialogues: list[Dialogue], what: str, applies: Callable[[Turn], Any]) -> list[str]:
    """The sentence "<what>: <count>.", or none where it applies to no turn."""
    count = sum(1 for dialogue in dialogues for turn in dialogue.turns if applies(turn))
    return [f"{what}: {count:,}."] if count else []


def metadata_left_out(dialogues: list[Dialogue]) -> list[str]:
    keys = {key for dialogue in dialogues for key in dialogue.meta}
    keys |= {key for dialogue in dialogues for turn in dialogue.turns for key in turn.meta}
    return [Message("Metadata: {keys}.", keys=listed(sorted(keys)))] if keys else []
