"""Reads and checks the parts of a model file that need no torch: its settings, checksum and dialogue keys.

From format 2 on, the settings hold a SHA-256 of the whole file, taken with zeros in the checksum's own place.
"""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np

from gisnn.errors import InputError
from gisnn.text.keys import Ints

FORMAT = 3
BLANK_CHECKSUM = {"file_sha256": "0" * 64}
"""This goes first in the settings of a file that is then passed to `with_checksum`."""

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


def learned_keys(data: bytes) -> Ints | None:
    """Gives `Model.learned` from the bytes of a model file that loads, or None if the file does not record it."""
    header, start = _header(data)
    if "learned" not in header:
        return None
    first, last = header["learned"]["data_offsets"]
    return np.frombuffer(data[start + first : start + last], "<i8")


def prefixed(prefix: str, arrays: Mapping[str, _Array]) -> dict[str, _Array]:
    """Names the arrays of one part of a model as its file does."""
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, _Array]) -> dict[str, _Array]:
    """Picks out the arrays that `prefixed` named."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _header(data: bytes) -> tuple[dict[str, Any], int]:
    """Gives the safetensors header, and the place where the arrays begin."""
    start = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:start]), start
