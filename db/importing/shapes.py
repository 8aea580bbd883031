"""Finds the imports that have brought a file's turns already, grouped or read differently."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import func, select

from db.data.imports import Import, among
from db.importing.stored import Stored
from db.queries.expressions import unindexed
from db.schema.data import turns
from gisnn.data.overlap import Counted, likeness
from gisnn.dialogue import Dialogue

_PROBES = 2000
_BEYOND_CHANCE = 20  # turns


def reread_imports(found: Sequence[Dialogue], file: str, stored: Stored, conflicts: Mapping[int, int]) -> list[Import]:
    """Gives the imports that took these turns for another speaker's, or left their labels in their texts.

    `conflicts` pairs the file's dialogues with the stored ones that have their ids but other turns.
    """
    stored.load(conflicts.values())
    owners = {int(stored.owners[to]) for at, to in conflicts.items() if _only_speakers_differ(found[at], stored, to)}
    ours = [turn for one in found for turn in one.turns]

    def has_them(one: Import) -> bool:
        if one.turns != len(ours) or one.turns < 2 or (one.file != file and one.turns < _BEYOND_CHANCE):
            return False
        query = select(*turns.c["text", "speaker"]).where(among(turns.c.id, one.own_turns)).order_by(turns.c.id)
        for limit in (_BEYOND_CHANCE, None):  # the first few rule out nearly every import
            pairs = list(zip(ours, stored.connection.execute(query.limit(limit)).all(), strict=False))
            if not all(new.text in old.text for new, old in pairs):
                return False
        return any(new.speaker != old.speaker for new, old in pairs) or all(new.text != old.text for new, old in pairs)

    return [one for one in stored.imports if one.id in owners or has_them(one)]


def _only_speakers_differ(dialogue: Dialogue, stored: Stored, at: int) -> bool:
    pairs = list(zip(dialogue.turns, stored.turns(at), strict=False))
    return all(new.heard == old.heard for new, old in pairs) and any(new.speaker != old.speaker for new, old in pairs)


def reshaped_imports(found: Sequence[Dialogue], file: str, stored: Stored) -> list[Import]:
    """Looks up some of the file's rare texts first, so that only a likely import is read whole."""
    if not found or not stored.imports:
        return []
    size = sum(len(one.turns) for one in found)
    samples = [(turn.text, one, at) for one in found for at, turn in enumerate(one.turns) if turn.target]
    counts = Counter([text for text, _, _ in samples])
    rare = [sample for sample in samples if counts[sample[0]] == 1]
    probes = {text: (one, at) for text, one, at in rare[:: len(rare) // _PROBES + 1]}
    peer = turns.alias()
    length = select(func.count()).where(peer.c.dialogue_id == turns.c.dialogue_id).scalar_subquery()
    query = select(*turns.c["id", "text", "position", "speaker"], length.label("length"))
    query = query.where(unindexed(turns.c.dataset_id) == stored.dataset_id, turns.c.text.in_(probes))
    hits = stored.connection.execute(query).all()
    owners = stored.owners_of(np.array([hit.id for hit in hits], np.int64)).tolist()
    repeated = Counter(zip(owners, [hit.text for hit in hits], strict=True))
    met: Counter[int] = Counter()
    moved: Counter[int] = Counter()
    for owner, hit in zip(owners, hits, strict=True):
        if repeated[owner, hit.text] == 1:
            one, at = probes[hit.text]
            met[owner] += 1
            moved[owner] += (hit.position, hit.speaker) != (at, one.turns[at].speaker) or hit.length > len(one.turns)

    def is_likely(one: Import) -> bool:
        expected = len(probes) * min(one.turns / size, 1)
        is_moved = met[one.id] >= max(expected / 2, 2) and 5 * moved[one.id] >= met[one.id]
        return is_moved or (one.turns == size and one.dialogues != len(found))

    def has_the_same_turns(one: Import) -> bool:
        query = select(turns.c.text).where(among(turns.c.id, one.own_turns)).order_by(turns.c.id)
        texts = list(stored.connection.scalars(query))
        ours = [turn.text for dialogue in found for turn in dialogue.turns]
        is_within = ours[: len(texts)] == texts or (one.file == file and not Counter(texts) - Counter(ours))
        if is_within and (one.dialogues == one.turns) != (len(found) == size):  # only one has a dialogue column
            return True
        sides = (Counted.of(np.array(list(map(hash, side)), np.int64)) for side in (counts.elements(), texts))
        return len(texts) >= 20 and likeness(*sides) == "same"

    return [one for one in stored.imports if one.turns > 1 and is_likely(one) and has_the_same_turns(one)]
