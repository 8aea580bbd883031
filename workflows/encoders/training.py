"""Readies the encoder of a training, and clears it away if the training fails and no run uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from db.data.datasets import Dataset
from db.data.dialogues import Snapshot
from db.encoders.files import tidy
from db.serving.cases import all_cases
from gisnn.pretrained import Pretrained
from gisnn.progress import Progress, portion
from workflows.encoders.choosing import Choice
from workflows.encoders.keeping import store_encoder, with_kept_vectors


@dataclass(frozen=True)
class Readied:
    """This is a training's encoder, if it has one, and the progress that is left for the training itself."""

    progress: Progress
    encoder: Pretrained | None = None
    fine_tune: bool = False

    @property
    def about(self) -> dict[str, Any]:
        return {"encoder": self.encoder and asdict(self.encoder.pin), "fine_tuned": self.fine_tune}


class _Stages:
    """Shares a progress out among steps that often have nothing to do. One that never reports takes no share."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.reached = progress, 0.0

    def next(self, share: float) -> Progress:
        """Gives the progress of a step that takes this share of what is left."""
        start = self.reached
        end = start + share * (1 - start)

        def report(done: float, step: str) -> None:
            self.reached = end
            portion(self.progress, start, end)(done, step)

        return report


@contextmanager
def readied(
    dataset: Dataset, choice: Choice, taken: Snapshot, *, fine_tune: bool, device: str | None, progress: Progress
) -> Iterator[Readied]:
    """Downloads and stores the encoder as needed and, if it stays frozen, encodes the texts that are new."""
    if not choice.source:
        yield Readied(progress)
        return
    stages = _Stages(progress)
    try:
        encoder = choice.open(dataset.store, stages.next(0.3))
        assert encoder
        store_encoder(dataset.store, encoder, stages.next(0.05))
        if fine_tune:
            yield Readied(stages.next(1), encoder, True)
            return
        encoder, cache = with_kept_vectors(dataset, encoder, taken, device=device, progress=stages.next(0.6))
        encoder.vectors([turn.text for case in all_cases(dataset) for turn in case.turns], device=device)
        yield Readied(stages.next(1), encoder)
        cache.drop_unasked()
    except BaseException:
        tidy(dataset.store, trained=dataset.id)
        raise
