"""Groups a dataset's imports into batches. A batch is the files of one go, which share their time."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from db.data.datasets import Dataset
from db.data.imports import Import, all_imports


@dataclass(frozen=True)
class Batch:
    imports: list[Import]
    earlier: list[Import]

    @property
    def id(self) -> int:
        return self.imports[0].id

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(one.id for one in self.imports)

    @property
    def time(self) -> datetime:
        return self.imports[0].time

    @property
    def turns(self) -> int:
        return sum(one.turns for one in self.imports)

    @property
    def only_extends(self) -> bool:
        """Says whether all its turns continue dialogues that were there before."""
        return not any(one.dialogues for one in self.imports)


def later_batches(dataset: Dataset) -> list[Batch]:
    """Gives the batches that have something before them, the oldest first. An import that added no turn is in none."""
    batches, earlier = [], list[Import]()
    for _, group in groupby((one for one in all_imports(dataset) if one.own_turns), lambda one: one.time):
        batches.append(Batch(list(group), earlier))
        earlier = [*earlier, *batches[-1].imports]
    return batches[1:]
