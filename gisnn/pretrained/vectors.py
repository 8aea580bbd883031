"""Gives each text one vector from an unchanged encoder, which reads each distinct text only once.

The vector is all that a frozen model takes from its encoder, so it is all that is kept: two bytes for each of its
numbers. The states of a turn's tokens would take about ten times as much.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Protocol

import numpy as np
from cachetools import FIFOCache
from numpy.typing import NDArray

from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.pretrained.files import Pin, fetch, locate, require_extra
from gisnn.progress import Progress, silent

if TYPE_CHECKING:
    from gisnn.pretrained.transformer import Transformer

_STORED = np.dtype("<f2")
_TEXTS_TOGETHER = 1024  # between reports of progress, and between writes to the cache
_MOST_REMEMBERED = 256_000_000  # bytes


class VectorCache(Protocol):
    """A VectorCache keeps the vectors of one encoder by text. It may decline any, and threads may share it."""

    def read(self, texts: Sequence[str]) -> Sequence[bytes | None]:
        """Gives what was written for each of these distinct texts, or None."""
        ...

    def write(self, texts: Sequence[str], vectors: Sequence[bytes]) -> None: ...


class MemoryCache:
    """A MemoryCache keeps the latest vectors for as long as it lives."""

    def __init__(self) -> None:
        self._vectors, self._lock = FIFOCache[str, bytes](_MOST_REMEMBERED, len), Lock()

    def read(self, texts: Sequence[str]) -> list[bytes | None]:
        with self._lock:
            return [self._vectors.get(text) for text in texts]

    def write(self, texts: Sequence[str], vectors: Sequence[bytes]) -> None:
        with self._lock:
            self._vectors.update(zip(texts, vectors, strict=True))


@dataclass(frozen=True)
class Pretrained:
    """This is a pinned encoder. Its `folder` is asked for, and its weights loaded, only when a text is not cached."""

    pin: Pin
    folder: Callable[[], AbstractContextManager[Path]]
    cache: VectorCache = field(default_factory=MemoryCache)

    def vectors(
        self, texts: Sequence[str], *, device: str | None = None, progress: Progress = silent
    ) -> NDArray[np.float16]:
        """Gives [texts, `pin.width`]. Each vector has unit length."""
        distinct = list(dict.fromkeys(texts))
        kept = dict(zip(distinct, self.cache.read(distinct), strict=True))
        missing = [text for text, vector in kept.items() if vector is None]
        for start in range(0, len(missing), _TEXTS_TOGETHER):
            progress(start / len(missing), Message("Encoding {count:,} texts", count=len(missing)))
            some = missing[start : start + _TEXTS_TOGETHER]
            found = [vector.tobytes() for vector in self.shared(device).vectors(some).astype(_STORED)]
            self.cache.write(some, found)
            kept.update(zip(some, found, strict=True))
        joined = bytearray().join([kept[text] or b"" for text in texts])
        return np.frombuffer(joined, _STORED).reshape(len(texts), self.pin.width)

    def shared(self, device: str | None) -> "Transformer":
        """Gives the one copy of the unchanged encoder that this process has on that device."""
        require_extra()
        from gisnn.pretrained.transformer import shared_transformer

        return shared_transformer(self, device)


def open_encoder(source: str | Path, progress: Progress = silent) -> Pretrained:
    """Opens what `fetch` finds or downloads."""
    pin, folder = fetch(source, progress)
    return Pretrained(pin, lambda: nullcontext(folder))


def open_pinned(pin: Pin, source: str | Path | None = None, progress: Progress = silent) -> Pretrained:
    """Opens the encoder that a model file names.

    Without a `source` it must be in the Hugging Face cache: a file's word alone starts no download and opens no
    folder. A `source` is a folder with a copy, or a name on the hub. The pin's own name means the pinned revision.
    """
    require_extra()
    if source is None:
        folder = locate(pin.source) if pin.source else None
        if not folder:
            raise missing_encoder(pin)
        return Pretrained(pin, lambda: nullcontext(folder))
    found, copy = fetch(
        pin.source if pin.source and source == pin.name and not Path(source).is_dir() else source, progress
    )
    if found.digest != pin.digest:
        raise InputError(
            "{source} is not the encoder that the model was trained with, which is {name} with the digest {digest}.",
            source=str(source),
            name=pin.source or pin.name,
            digest=pin.digest[:12],
        )
    return Pretrained(pin, lambda: nullcontext(copy))


def missing_encoder(pin: Pin) -> InputError:
    if pin.source:
        return InputError(
            "The model needs the encoder {name} (revision {revision}, {megabytes:,.0f} MB), which is not on this "
            "machine. Give that name as its encoder to download it, or give the folder of a copy.",
            name=pin.name,
            revision=(pin.revision or "")[:12],
            megabytes=pin.size / 1e6,
        )
    return InputError(
        "The model needs the encoder from a folder named {name!r} (digest {digest}, {megabytes:,.0f} MB). Give a copy "
        "of that folder as its encoder.",
        name=pin.name,
        digest=pin.digest[:12],
        megabytes=pin.size / 1e6,
    )
