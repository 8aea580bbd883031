"""Decides which of a file's dialogues are stored already, and what must be asked. docs/data.md gives the rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from db.data.imports import Import
from db.importing.by_id import ById, Match, count_up, is_same_turn, match_ids
from db.importing.by_order import ByOrder
from db.importing.outcomes import Doubt, TreatAs
from db.importing.shapes import reread_imports, reshaped_imports
from db.importing.stored import Keys, Stored
from gisnn.dialogue import SPLITS, Dialogue
from gisnn.errors import InputError
from gisnn.formats.reading import Problem, worded
from gisnn.messages import Message


@dataclass
class Recognition:
    """A Recognition matches a file's dialogues with stored ones. Every dialogue without a match is new."""

    file: str
    found: Sequence[Dialogue]
    keys: Keys
    stored: Stored
    treat_as: TreatAs | None
    again: Sequence[Import]  # those whose files had these very ids, texts and times

    def __post_init__(self) -> None:
        self.matches: dict[int, Match] = {}
        self.revised: set[int] = set()  # the matches whose texts replace the stored ones
        self.doubtful: set[int] = set()
        self.doubt: Doubt | None = None
        self.by_order = 0
        if len(self.stored.ids):
            self._recognise()

    def _recognise(self) -> None:
        by_id = match_ids(self.found, self.keys, self.stored, again=self.again)
        self.matches = by_id.matches
        if len(self.matches) == len(self.found):
            return
        chance = sum(by_id.by_text.values())
        if self.treat_as == "continued":
            self._continue(by_id, by_chance=chance <= len(by_id.conflicts) + 1)
        rest = [one for at, one in enumerate(self.found) if at not in self.matches]
        if self.treat_as != "new" and (earlier := self._read_differently(rest, by_id)):
            ids = ", ".join(f"{one.id} ({one.file})" if one.file else str(one.id) for one in earlier)
            question = Message("import {ids} has brought these turns already, grouped or read differently.", ids=ids)
            self._ask(question, ("new",), set(range(len(self.found))) - set(self.matches), earlier)
            return
        if by_id.conflicts and self.treat_as in (None, "new") and count_up(self.found) and self._ignore_ids(by_id):
            return
        if self.treat_as == "new" and by_id.conflicts and chance <= len(by_id.conflicts):
            self._unmatch(by_id.by_text)
        anonymous = not any(one.id for one in rest)
        self._take(self._search(self.matches, anonymous=anonymous), anonymous=anonymous)
        conflicts = {at: other for at, other in by_id.conflicts.items() if at not in self.matches}
        if self.treat_as == "revised":
            self._revise(conflicts)
        elif conflicts and not self.treat_as:
            question = Message(
                "ids that are taken by dialogues with other turns: {count:,}, such as {id!r}. No turn number or time "
                "shows how they belong together.",
                count=len(conflicts),
                id=self.found[min(conflicts)].id,
            )
            self._ask(question, ("continued", "revised", "new"), conflicts)

    def _read_differently(self, rest: Sequence[Dialogue], by_id: ById) -> list[Import]:
        reshaped = reshaped_imports(rest, self.file, self.stored)
        return reshaped or (reread_imports(self.found, self.file, self.stored, by_id.conflicts) if rest else [])

    def _ignore_ids(self, by_id: ById) -> bool:
        """Goes by order alone if the rows were numbered again, or another file counts from 1 too. Says if it did."""
        ordered = self._search({at: one for at, one in self.matches.items() if one.offset}, anonymous=True)
        renumbered = any(at in ordered.sure for at in by_id.conflicts) and len(ordered.sure) > len(self.matches)
        if not renumbered and 2 * len(self.matches) > len(by_id.conflicts):  # only a few texts have changed
            return False
        self._unmatch(by_id.by_text | ordered.sure)
        self._take(ordered, anonymous=True)
        return True

    def _unmatch(self, places: Collection[int]) -> None:
        self.matches = {at: one for at, one in self.matches.items() if at not in places}

    def _continue(self, by_id: ById, *, by_chance: bool) -> None:
        """Appends the dialogues to the stored ones. A turn that reads like its dialogue's first is appended too."""
        ends = by_id.conflicts | {at: by_id.latest[at] for at in by_id.by_text if by_chance}
        self.stored.load(ends.values())
        taken = {match.stored for at, match in self.matches.items() if at not in ends}
        for at, other in sorted(ends.items()):
            if other in taken:
                cause = Message("two dialogues have the id {id!r}. Join them in the file.", id=self.found[at].id)
                raise InputError(Problem(self.file, cause).message)
            self.matches[at] = Match(other, len(self.stored.turns(other)))
            taken.add(other)

    def _search(self, known: dict[int, Match], *, anonymous: bool) -> ByOrder:
        ordered = ByOrder(self.found, self.keys, self.stored)
        new = np.delete(np.arange(len(self.found)), list(known))
        old = np.delete(np.arange(len(self.stored.ids)), [one.stored for one in known.values()])
        if len(new):
            ordered.search(new, old, timed=anonymous, told_same=anonymous and self.treat_as == "revised")
        return ordered

    def _take(self, ordered: ByOrder, *, anonymous: bool) -> None:
        """Takes what the order has shown. Dialogues with ids of their own are new unless it leaves no doubt."""
        pairs, doubtful, edited = ordered.sure, ordered.doubtful, ordered.edited
        if not anonymous:  # and a test set is kept whole, since the scores say how much of it repeats training
            test = SPLITS.index("test")
            found, splits = self.found, self.stored.splits
            pairs = {at: to for at, to in pairs.items() if found[at].split != "test" or splits[to] == test}
            doubtful = edited = {}
        elif len(doubtful) + len(self.matches) == len(self.found) and self.treat_as != "new" and self._same(doubtful):
            pairs, doubtful = doubtful, {}
        taken = {match.stored for match in self.matches.values()}
        added = {at: Match(other) for at, other in pairs.items() if at not in self.matches and other not in taken}
        self.matches |= added
        self.by_order, edited = len(added), {at: other for at, other in edited.items() if at not in self.matches}
        if self.treat_as == "revised":
            taken.update(pairs.values())
            self._revise({at: other for at, other in edited.items() if other not in taken})
        elif self.treat_as != "new" and doubtful:
            question = Message(
                "rows that read like stored ones: {count:,}. No id or time shows whether they are the same rows.",
                count=len(doubtful),
            )
            self._ask(question, ("revised", "new"), doubtful)
        elif self.treat_as != "new" and edited:
            question = Message(
                "rows that have other words than the stored row in their place: {count:,}, such as {text!r}.",
                count=len(edited),
                text=self.found[min(edited)].turns[0].text[:40],
            )
            self._ask(question, ("revised", "new"), edited)

    def _same(self, pairs: dict[int, int]) -> bool:
        """Says whether a short file has an earlier one's rows and labels, and so is that file again."""
        return (bool(self.again) or len(self.found) == len(self.stored.ids)) and all(
            new.intent in (None, old.intent, imported)
            for at, other in pairs.items()
            for new, old, imported in zip(
                self.found[at].turns, self.stored.turns(other), self.stored.imported_labels(other), strict=False
            )
        )

    def _revise(self, pairs: dict[int, int]) -> None:
        self.stored.load(pairs.values())
        for at, other in pairs.items():
            said, stored = self.found[at].turns, self.stored.turns(other)
            changed = [(new, old) for new, old in zip(said, stored, strict=False) if not is_same_turn(new, old)]
            moved = {new.heard for new, old in changed if new.heard != old.heard} & {old.heard for _, old in changed}
            if moved or any(new.speaker != old.speaker for new, old in changed) or (said[0].number or 0) > 1:
                cause = worded(
                    "the dialogue that begins {text!r} has gained, lost or moved a turn, so its labels would fall on "
                    "other words. Undo the earlier import first, or give {--treat-as new}.",
                    text=said[0].text[:40],
                )
                raise InputError(Problem(self.file, cause).message)
            self.matches[at] = Match(other)
            self.revised.add(at)

    def _ask(
        self, question: str, answers: tuple[TreatAs, ...], about: Collection[int], old: Sequence[Import] = ()
    ) -> None:
        self.doubt = Doubt(Problem(self.file, question).message, answers, tuple(old))
        self.doubtful.update(about)
