"""Recognises a file's dialogues by their ids.

An id alone proves nothing, since many files number their dialogues from 1. The texts must agree where the two overlap,
or turn numbers or times must show that the file goes on where the stored dialogue ends.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from db.data.imports import Import
from db.importing.stored import Keys, Stored
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.times import LONG_PAUSE, is_moment, seconds_of, times_differ

_COUNTER = re.compile(r"(\D*)(\d{1,9})")
_SHORT_PAUSE = 30 * 60  # seconds
_LEAST_COUNTED = 10  # ids such as d1, d2, …, before they are taken for a count


class Match(NamedTuple):
    """Says that a dialogue of the file is a stored one, from this turn of that one on."""

    stored: int
    offset: int = 0


@dataclass
class ById:
    """ById holds the file's dialogues whose ids are taken, by their places in the file."""

    matches: dict[int, Match] = field(default_factory=dict)
    by_text: dict[int, int] = field(default_factory=dict)  # matches with no number or time: their distinct texts
    conflicts: dict[int, int] = field(default_factory=dict)  # the latest stored dialogue with that id
    latest: dict[int, int] = field(default_factory=dict)  # the same, for them all


def match_ids(found: Sequence[Dialogue], keys: Keys, stored: Stored, *, again: Sequence[Import]) -> ById:
    """Pairs dialogues by equal keys, then by overlap or turn numbers, and last by the pause between them.

    `again` has the imports whose files had these very ids, texts and times.
    """
    result, used, waiting = ById(), set(), []
    ours, theirs = ([one.content.tolist(), one.start.tolist()] if stored.named else [] for one in (keys, stored.keys))
    for at, dialogue in enumerate(found):
        if not (candidates := stored.named.get(dialogue.id or "")):
            continue
        result.latest[at] = max(candidates)
        for other in candidates if _surely_begins(dialogue.turns) else ():
            if ours[0][at] == theirs[0][other] and ours[1][at] == theirs[1][other] and other not in used:
                result.matches[at] = Match(other)
                used.add(other)
                break
        else:
            waiting.append((at, sorted(candidates, reverse=True)))
    stored.load({other for _, candidates in waiting for other in candidates})
    later: dict[int, tuple[Match, float]] = {}  # those that only their times link, each with its pause
    ends = stored.ends_of(again) if waiting else {}
    for at, candidates in waiting:
        said, free = found[at].turns, [other for other in candidates if other not in used]
        offsets = ((other, overlap_at(said, stored.turns(other), end=ends.get(other, 0))) for other in free)
        if match := next((Match(other, offset) for other, offset in offsets if offset is not None), None):
            result.matches[at] = match
        elif not free:  # the file has that id twice, and so two dialogues
            continue
        elif _numbers_go_on(said, earlier := stored.turns(free[0])):
            result.matches[at] = Match(free[0], len(earlier))
        elif found[at].is_row or (pause := _pause(said, earlier)) is None:
            result.conflicts[at] = free[0]
        elif not _numbers_restart(said, earlier):
            later[at] = (Match(free[0], len(earlier)), pause)
        if at in result.matches:
            used.add(result.matches[at].stored)
    for at, match in _going_on(later, len(result.conflicts), found, stored).items():
        if match.stored not in used:
            result.matches[at] = match
            used.add(match.stored)
    if len(result.matches) > len(result.conflicts) + 1:  # too many for their texts to agree by chance
        return result
    for at, match in result.matches.items():
        first = found[at].turns[0]
        if not match.offset and not (keys.start[at] and stored.keys.start[match.stored]) and (first.number or 0) <= 1:
            stored.load([match.stored])
            result.by_text[at] = len({turn.text for turn in found[at].turns[: len(stored.turns(match.stored))]})
    return result


def overlap_at(said: Sequence[Turn], stored: Sequence[Turn], *, end: int = 0) -> int | None:
    """Gives the stored turn at which `said` begins, if the two agree from there until one of them ends.

    `end` is where it ended when the same file was imported before.
    """
    first = said[0]
    if first.number is not None and stored[0].number is not None:
        offsets = [at for at, turn in enumerate(stored) if turn.number == first.number]
        if first.number <= 1 and not (len(said) == 1 and _numbers_go_on(said, stored)):
            offsets.append(0)  # one file may count from 0 and the other from 1
    elif first.number:
        offsets = [at for at in (first.number - 1, first.number) if at < len(stored)]
    else:
        timed = (at for at, turn in enumerate(stored) if "time" in first.meta and "time" in turn.meta)
        offsets = [0, *timed]
    if end >= len(said):
        offsets.insert(0, end - len(said))
    return next((at for at in offsets if all(map(is_same_turn, said, stored[at:]))), None)


def is_same_turn(new: Turn, stored: Turn) -> bool:
    """Says whether two turns are the same. One whose text has been mended is still the same turn."""
    if new.speaker != stored.speaker or (new.text != stored.text and new.heard != stored.heard):
        return False
    return not times_differ(new.meta.get("time"), stored.meta.get("time"))


def count_up(found: Sequence[Dialogue]) -> bool:
    """Says whether the ids count from 0 or 1, as row numbers do. Those mean nothing outside their file."""
    parts = [_COUNTER.fullmatch(one.id or "") for one in found]
    if not all(parts) or len(prefixes := {part[1] for part in parts if part}) > 1:
        return False
    counted = {int(part[2]) for part in parts if part}
    is_dense = min(counted) <= 1 and max(counted) <= 2 * len(counted)
    return is_dense and (prefixes == {""} or len(counted) >= _LEAST_COUNTED)


def _surely_begins(said: Sequence[Turn]) -> bool:
    """Says whether equal keys are proof enough. A lone turn 1 may repeat a stored turn 0."""
    first = said[0]
    return not first.number or (first.number == 1 and len(said) > 1)


def _numbers_go_on(said: Sequence[Turn], stored: Sequence[Turn]) -> bool:
    first, last = said[0].number, stored[-1].number
    if first is None or last is None:  # the stored turns may have been counted from 0 or from 1
        return first is not None and first > 1 and first - len(stored) in (0, 1)
    steps = [(two.number or 0) - (one.number or 0) for own in (said, stored) for one, two in pairwise(own)]
    return 0 < first - last <= max(steps, default=2) or (first == last and said[0].speaker != stored[-1].speaker)


def _numbers_restart(said: Sequence[Turn], stored: Sequence[Turn]) -> bool:
    first, last = said[0].number, stored[-1].number
    return first is not None and first <= (1 if last is None else last)


def _pause(said: Sequence[Turn], stored: Sequence[Turn]) -> float | None:
    """Gives the seconds between the two, or None where the times do not show that one follows the other."""
    start, end = seconds_of(said[0].meta.get("time")), seconds_of(stored[-1].meta.get("time"))
    if start is None or end is None or start < end:
        return None
    return start - end if start > end or is_moment(said[0].meta["time"]) else None  # a bare date shows no order


def _going_on(
    later: dict[int, tuple[Match, float]], conflicts: int, found: Sequence[Dialogue], stored: Stored
) -> dict[int, Match]:
    """Gives those of the later dialogues that continue a stored one.

    A few sessions go on after a long pause. Where most ids come back that way, or at odds with the stored times, it is
    the ids that are used again. Then only a short pause links two dialogues, and none does if the times fall at random.
    """
    if not later:
        return {}
    longest = _SHORT_PAUSE if count_up(found) else LONG_PAUSE
    paused = sum(pause > longest for _, pause in later.values())
    owners = np.unique(stored.owners[[match.stored for match, _ in later.values()]])
    possible = min(len(found), max(int((stored.owners == owner).sum()) for owner in owners))
    if 2 * (paused + conflicts) < possible or not paused:
        return {at: match for at, (match, _) in later.items()}
    return {at: match for at, (match, pause) in later.items() if pause <= _SHORT_PAUSE and 10 * conflicts <= paused}
