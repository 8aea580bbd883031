"""Finds the sample that each row of a file of predictions is for."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from db.models.about import FileRead
from db.queries.coverage import StoredTurns
from gisnn.messages import Message
from gisnn.outside.files import Predicted

Numbering = Literal["position", "imported", "from-one"]

NUMBERINGS: dict[Numbering, Message] = {
    "position": Message("from 0, the system's turns included"),
    "imported": Message("as the imported file numbered them"),
    "from-one": Message("from 1, the system's turns included"),
}
REASONS = {
    "dialogue": Message("no dialogue has that id"),
    "turn": Message("the dialogue has no such turn"),
    "which": Message("the dialogue has several samples, and the row names no turn"),
    "history": Message("the turn is the system's, or history only"),
    "text": Message("the sample has another text"),
    "repeat": Message("a later row is for the same sample"),
}
_WHOLE = re.compile(r"(?<=\d)\.0+$")  # as pandas writes whole numbers in a column with gaps


@dataclass(frozen=True)
class Matched:
    rows: dict[int, int]  # the row for each sample, by turn id
    unmatched: dict[str, int]  # how many rows have each of the REASONS
    examples: dict[str, str]  # the id and the turn of the first row with each
    numbering: Numbering


def match(found: Predicted, stored: StoredTurns, numbering: Numbering | None = None) -> Matched:
    """Turns count from 0 unless the rows leave no doubt that they count otherwise.

    That is so where the imported file's own numbers fit more rows, or where counting from 1 fits them all.
    """
    ids = _dialogue_ids(found, stored)
    best = _match(found, stored, ids, numbering or "position")
    if numbering or not _misfits(best) or all(turn is None for turn in found.turns):
        return best
    if any(number is not None for _, _, number, *_ in stored.turns):
        best = min(best, _match(found, stored, ids, "imported"), key=_misfits)
    if _misfits(best) and 0 not in found.turns and not _misfits(other := _match(found, stored, ids, "from-one")):
        return other
    return best


def unmatched_sentences(file: FileRead) -> list[str]:
    """Says, for each reason, how many of a file's rows were left out."""
    return [
        Message("Bad rows that were skipped: {count:,}.", count=count)
        if reason == "bad"
        else Message(
            "Rows left out because {reason}: {count:,}, such as {example!r}.",
            reason=REASONS.get(reason, reason),
            count=count,
            example=file.examples.get(reason, ""),
        )
        for reason, count in file.unmatched.items()
    ]


def _misfits(matched: Matched) -> int:
    return sum(matched.unmatched.get(reason, 0) for reason in ("turn", "history", "text"))


def _dialogue_ids(found: Predicted, stored: StoredTurns) -> list[int | None]:
    """A dialogue goes by its name, or by the id that its file gave it if that names no other."""
    renamed = Counter(file_id for *_, file_id in stored.dialogues if file_id)
    known = {file_id: id for id, _, file_id in stored.dialogues if file_id and renamed[file_id] == 1}
    known |= {name: id for id, name, _ in stored.dialogues}
    return [known.get(id) or known.get(_WHOLE.sub("", id)) for id in found.ids]


def _match(found: Predicted, stored: StoredTurns, ids: list[int | None], numbering: Numbering) -> Matched:
    at, shift = (2, 0) if numbering == "imported" else (1, int(numbering == "from-one"))
    # A user's turn and the reply to it may share a number, so the samples come last and win.
    numbered = [turn for is_sample in (0, 1) for turn in stored.turns if turn[4] == is_sample and turn[at] is not None]
    turns = {(turn[0], turn[at] + shift): turn for turn in numbered}
    unnumbered = _unnumbered(found, stored, ids) if None in found.turns else {}
    rows, reasons, examples = dict[int, int](), Counter[str](), dict[str, str]()
    for row, (id, number, text) in enumerate(zip(ids, found.turns, found.texts, strict=True)):
        turn = unnumbered.get(row) if number is None else turns.get((id, number))
        if turn is None:
            reason = "dialogue" if id is None else "which" if number is None else "turn"
        elif not turn[4]:
            reason = "history"
        elif text is not None and text.strip() not in (turn[5].strip(), stored.heard.get(turn[3], "").strip()):
            reason = "text"
        else:
            is_repeat, rows[turn[3]] = turn[3] in rows, row
            if not is_repeat:
                continue
            reason = "repeat"
        reasons[reason] += 1
        examples.setdefault(reason, f"id {found.ids[row]}" + f", turn {number}" * (number is not None))
    return Matched(rows, dict(reasons), examples, numbering)


def _unnumbered(found: Predicted, stored: StoredTurns, ids: list[int | None]) -> dict[int, tuple]:
    """Gives the turn of each row that names none.

    A dialogue's rows are its samples in order if they are as many. Otherwise a row goes by its text.
    """
    samples, rows, turns = defaultdict(list), defaultdict(list), dict[int, tuple]()
    for turn in stored.turns:
        if turn[4]:
            samples[turn[0]].append(turn)
    for row, (id, number) in enumerate(zip(ids, found.turns, strict=True)):
        if id is not None and number is None:
            rows[id].append(row)
    for id, own in rows.items():
        if len(own) == len(samples[id]):
            turns.update(zip(own, samples[id], strict=True))
            continue
        for row in own:
            fitting = [one for one in samples[id] if len(samples[id]) == 1 or one[5] == found.texts[row]]
            if len(fitting) == 1:
                turns[row] = fitting[0]
    return turns
