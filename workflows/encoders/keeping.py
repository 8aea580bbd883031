"""Gives models their encoder from the workspace, and keeps there what it makes of the dataset's texts.

A loaded model only reads the kept vectors, so nothing that is typed into a page or sent to the API is stored.
Training, scoring and the learning curve add to them.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from db.data.datasets import Dataset
from db.data.dialogues import Snapshot
from db.encoders import files
from db.encoders.vectors import add_vectors, drop_made_up, read_vectors
from db.models.runs import Run
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message, sentences
from gisnn.pretrained import MemoryCache, Pin, Pretrained, files_in, locate, missing_encoder, open_pinned, require_extra
from gisnn.pretrained.files import pin_of
from gisnn.progress import Progress, portion, silent
from gisnn.text.keys import Floats


class Reading(MemoryCache):
    """This cache reads a dataset's kept vectors, and holds any others in memory."""

    def __init__(self, dataset: Dataset, pin: Pin) -> None:
        super().__init__()
        self.dataset, self.digest = replace(dataset, store=dataset.store.unvisited()), pin.digest

    def read(self, texts: Sequence[str]) -> list[bytes | None]:
        held = super().read(texts)
        kept = iter(self._kept([text for text, vector in zip(texts, held, strict=True) if vector is None]))
        return [next(kept) if vector is None else vector for vector in held]

    def _kept(self, texts: Sequence[str]) -> list[bytes | None]:
        return read_vectors(self.dataset, self.digest, texts) if texts else []


class Keeping(Reading):
    """This cache also stores what is encoded. It is for one piece of work on a snapshot."""

    def __init__(self, dataset: Dataset, pin: Pin, taken: Snapshot) -> None:
        super().__init__(dataset, pin)
        self.turn_ids = dict(
            zip(taken.corpus.texts_at(np.arange(len(taken.turn_ids))), taken.turn_ids.tolist(), strict=True)
        )
        self.edit_mark = taken.edit_mark
        self.made_up: set[str] = set()  # the texts that were asked for, and that no turn has

    def write(self, texts: Sequence[str], vectors: Sequence[bytes]) -> None:
        super().write(texts, vectors)
        added = [(text, self.turn_ids.get(text), vector) for text, vector in zip(texts, vectors, strict=True)]
        add_vectors(self.dataset, self.digest, added, self.edit_mark)

    def drop_unasked(self) -> None:
        """Deletes the vectors that earlier work made up and this work has not needed."""
        drop_made_up(self.dataset, self.digest, besides=self.made_up)

    def _kept(self, texts: Sequence[str]) -> list[bytes | None]:
        self.made_up.update(text for text in texts if text not in self.turn_ids)
        kept = super()._kept(texts)
        found = {text: vector for text, vector in zip(texts, kept, strict=True) if vector}
        super().write(list(found), list(found.values()))
        return kept


def pin_of_run(run: Run | None) -> Pin | None:
    return Pin(**run.about.encoder) if run and run.about.encoder else None


def stored_encoder(store: Store, pin: Pin) -> Pretrained:
    if not files.has_encoder(store, pin.digest):
        raise missing_encoder(pin)
    return Pretrained(pin, partial(_unpacked, store.unvisited(), pin))


def encoder_for_runs(dataset: Dataset, pin: Pin) -> Pretrained:
    """Gives the encoder of one of the dataset's runs, which needs nothing from outside the workspace."""
    return replace(stored_encoder(dataset.store, pin), cache=Reading(dataset, pin))


def encoder_for_import(store: Store, pin: Pin, source: str | None = None, progress: Progress = silent) -> Pretrained:
    """Finds the encoder that a model file names: in the workspace, at `source`, or in the Hugging Face cache."""
    if files.has_encoder(store, pin.digest):
        return stored_encoder(store, pin)
    require_extra()
    if source is None and not (pin.source and locate(pin.source)):
        advice = Message("To do so, run `gisnn model import FILE --encoder NAME_OR_FOLDER`.")
        raise InputError(sentences([missing_encoder(pin).message, advice]))
    return open_pinned(pin, source, progress)


def store_encoder(store: Store, encoder: Pretrained, progress: Progress = silent) -> None:
    """Copies the encoder's files into the workspace, unless it has them."""
    pin = encoder.pin
    if files.has_encoder(store, pin.digest):
        return
    with encoder.folder() as folder:
        files.add_encoder(store, pin, folder, files_in(folder), progress)
        if pin_of(folder, pin.name).digest != pin.digest:
            raise InputError("The files of {name} have changed since it was pinned, so it was not kept.", name=pin.name)
    files.mark_whole(store, pin.digest)


def with_kept_vectors(
    dataset: Dataset, encoder: Pretrained, taken: Snapshot, *, device: str | None = None, progress: Progress = silent
) -> tuple[Pretrained, Keeping]:
    """Encodes those of the snapshot's texts that have no vector yet, and gives the encoder with a cache that keeps."""
    cache = Keeping(dataset, encoder.pin, taken)
    encoder = replace(encoder, cache=cache)
    encoder.vectors(list(cache.turn_ids), device=device, progress=progress)
    return encoder, cache


def keep_vectors(dataset: Dataset, run: Run, taken: Snapshot, device: str | None, progress: Progress) -> Progress:
    """Encodes and keeps the new texts that a run with a frozen encoder is to score, and gives the progress left."""
    if not (pin := pin_of_run(run)) or run.about.fine_tuned:
        return progress
    encoder = stored_encoder(dataset.store, pin)
    with_kept_vectors(dataset, encoder, taken, device=device, progress=portion(progress, 0, 0.8))
    return portion(progress, 0.8, 1)


def kept_vectors(dataset: Dataset, run: Run | None, texts: Sequence[str]) -> Floats | None:
    """Gives unit vectors of the texts from the run's encoder, or None if it has none. It encodes nothing.

    A text that has no kept vector gets zeros.
    """
    if not (pin := pin_of_run(run)):
        return None
    distinct = list(dict.fromkeys(texts))
    kept = {text: one for text, one in zip(distinct, read_vectors(dataset, pin.digest, distinct), strict=True) if one}
    if not kept:
        return None
    encoder = stored_encoder(dataset.store, pin)
    encoder.cache.write(list(kept), list(kept.values()))
    vectors, known = np.zeros((len(texts), pin.width), np.float32), [text in kept for text in texts]
    vectors[known] = encoder.vectors([text for text in texts if text in kept])
    return vectors


@contextmanager
def _unpacked(store: Store, pin: Pin) -> Iterator[Path]:
    with TemporaryDirectory(prefix="gisnn-encoder-", ignore_cleanup_errors=True) as folder:
        try:
            files.unpack(store, pin, Path(folder))
        except OSError as error:
            raise InputError(
                "The encoder {name} needs {megabytes:,.0f} MB in the temporary folder while it is loaded: {cause}.",
                name=pin.name,
                megabytes=pin.size / 1e6,
                cause=error.strerror,
            ) from error
        yield Path(folder)
