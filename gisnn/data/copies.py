"""Tells which dialogues are copies of each other, and chooses splits that keep copies together.

Workspaces and model files store these keys, so the way in which they are computed must never change.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from gisnn.dialogue import Dialogue, Split, Turn

_COMMAND_BYTES = 30  # ten Chinese characters, or thirty Latin letters
_RARE_OPENING = 10  # dialogues


def key_of(text: str) -> int:
    """Gives a hash that fits a signed 64-bit column."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def content_key(turns: Iterable[Turn]) -> int:
    """Gives the same number for dialogues in which the same words were heard, whatever their ids and labels."""
    return key_of("\0".join([turn.speaker[0] + turn.heard for turn in turns]))


def opening_key(turns: Iterable[Turn]) -> int:
    """Gives a hash of the first user turn, which stays the same as a dialogue grows."""
    for turn in turns:
        if turn.speaker == "user":
            return key_of("u" + turn.heard)
    return 0


def choose_splits(
    dialogues: Sequence[Dialogue], keys: Sequence[tuple[int, int]], stored: Iterable[tuple[int, int, Split]] = ()
) -> list[Split]:
    """Gives each dialogue its own split, or else that of its copies, or else one drawn 7:1:2 by a hash.

    `keys` has each dialogue's content key and opening key. `stored` has both keys and the split of each earlier
    dialogue that shares a key with one of these. Dialogues with the same rare opening may grow into copies, so they
    share a split too. A short command that many people say is spread over the splits, beginning with training.
    """
    placed = [*stored, *((*own, one.split) for one, own in zip(dialogues, keys, strict=True) if one.split)]
    by_content = {content: split for content, _, split in reversed(placed)}
    by_opening = {opening: split for _, opening, split in reversed(placed)}
    trained = {content for content, _, split in placed if split == "train"}
    waiting = [own for one, own in zip(dialogues, keys, strict=True) if not one.split]
    copies, openings = (Counter([row[at] for row in (*placed, *waiting)]) for at in (0, 1))
    seen = Counter([content for content, _, _ in placed])
    splits: list[Split] = []
    for dialogue, (content, opening) in zip(dialogues, keys, strict=True):
        if not (split := dialogue.split):
            if _is_common_command(dialogue, copies[content]):
                seen[content] += 1
                split = _drawn(dialogue, f"{content} {seen[content]}") if content in trained else "train"
            else:
                shared = by_content.get(content) or (openings[opening] <= _RARE_OPENING and by_opening.get(opening))
                split = by_content[content] = shared or _drawn(dialogue, str(content))
                by_opening.setdefault(opening, split)
            if split == "train":
                trained.add(content)
        splits.append(split)
    return splits


def _is_common_command(dialogue: Dialogue, copies: int) -> bool:
    """One short turn is a common command from 3 copies on, two turns from 12, and three turns from 27."""
    if copies < 3:
        return False
    said = [turn.text for turn in dialogue.turns if turn.speaker == "user"]
    return copies >= 3 * len(said) ** 2 and len("".join(said).encode()) <= _COMMAND_BYTES


def _drawn(dialogue: Dialogue, otherwise: str) -> Split:
    tenth = key_of(f"{dialogue.id}\0{dialogue.turns[0].heard}" if dialogue.id else otherwise) % 2**64 % 10
    return "train" if tenth < 7 else "val" if tenth < 8 else "test"
