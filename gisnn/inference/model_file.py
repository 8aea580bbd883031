"""Reads and checks the parts of a model file that need no torch: its settings, checksum and dialogue keys.

From format 2 on, the settings hold a SHA-256 of the whole file, taken with zeros in the checksum's own place.
"""

import json
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np

from gisnn.errors import InputError
from gisnn.pretrained import Pin
from gisnn.text.keys import Ints

FORMAT = 4
BLANK_CHECKSUM = {"file_sha256": "0" * 64}
"""This goes first in the settings of a file that is then passed to `with_checksum`."""

Readable = bytes | Callable[[int, int], bytes]
"""This is a model file's bytes, or a function that gives those from a start to an end, so that the rest stay unread."""

_BLANK = BLANK_CHECKSUM["file_sha256"].encode()
_Array = TypeVar("_Array")


def with_checksum(data: bytes) -> bytes:
    """Fills in the blank checksum."""
    return data.replace(_BLANK, sha256(data).hexdigest().encode(), 1)


def checked_settings(data: bytes, name: str) -> dict[str, Any]:
    """Gives the settings of a safetensors file, if it is a whole model of a known format. `name` is for messages."""
    metadata = _header(data)[0].get("__metadata__") or {}
    if "gisnn" not in metadata:
        raise InputError("{name} holds weights of some other program. Use a file from `gisnn model export`.", name=name)
    damaged = InputError("{name} is damaged: its contents do not match their checksum. Export it again.", name=name)
    try:
        settings = json.loads(metadata["gisnn"])
        number, stated = settings["format"], str(settings.get("file_sha256", "")).encode()
    except (ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if (stated or number != 1) and sha256(data.replace(stated, _BLANK, 1)).hexdigest().encode() != stated:
        raise damaged
    if number not in range(1, FORMAT + 1):
        raise InputError(
            "{name} has model format {number}, and this version reads up to {newest}. Upgrade gisnn.",
            name=name,
            number=number,
            newest=FORMAT,
        )
    return settings


def learned_keys(file: Readable, name: str = "learned") -> Ints | None:
    """Gives `Model.learned` or `Model.validated` from a model file that loads, or None if it does not record that."""
    header, start = _header(file)
    if name not in header:
        return None
    first, last = header[name]["data_offsets"]
    return np.frombuffer(_part(file, start + first, start + last), "<i8")


def encoder_pin(file: Readable) -> Pin | None:
    """Names the pretrained encoder that a model file needs, if any. The file must be one that loads."""
    pin = json.loads(_header(file)[0]["__metadata__"]["gisnn"]).get("encoder")
    return Pin(**pin) if pin else None


def prefixed(prefix: str, arrays: Mapping[str, _Array]) -> dict[str, _Array]:
    """Names the arrays of one part of a model as its file does."""
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, _Array]) -> dict[str, _Array]:
    """Picks out the arrays that `prefixed` named."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _part(file: Readable, start: int, end: int) -> bytes:
    return file(start, end) if callable(file) else file[start:end]


def _header(file: Readable) -> tuple[dict[str, Any], int]:
    """Gives the safetensors header, and the place where the arrays begin."""
    start = 8 + int.from_bytes(_part(file, 0, 8), "little")
    return json.loads(_part(file, 8, start)), start
