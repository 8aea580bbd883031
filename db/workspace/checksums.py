"""Keeps a checksum of a whole backup in two fields of the SQLite header that the workspace does not use.

The application id marks a file as checked, and the user version holds the CRC-32 of all its other bytes. A mark with
one damaged byte still counts. A backup made before these checksums has zeros there, and so does a workspace in use.
"""

from pathlib import Path
from zlib import crc32

from gisnn.errors import InputError

_MARK, _MARK_AT, _SUM_AT, _HEADER = b"GISN", 68, 60, 100


def add_checksum(path: Path) -> None:
    """Marks the file and writes its checksum. No connection to the file may be open."""
    with path.open("rb+") as file:
        file.seek(_MARK_AT)
        file.write(_MARK)
        file.flush()
        file.seek(_SUM_AT)
        file.write(_checksum(path))


def require_whole(path: Path) -> bool:
    """Refuses a marked file that does not match its checksum. Says whether the file has one."""
    with path.open("rb") as file:
        header = file.read(_HEADER)
    is_marked = sum(one == other for one, other in zip(header[_MARK_AT:], _MARK, strict=False)) >= len(_MARK) - 1
    if is_marked and header[_SUM_AT : _SUM_AT + 4] != _checksum(path):
        raise InputError(
            "{path} is damaged, or has been changed: it does not match its checksum. Use another copy.", path=path
        )
    return is_marked


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        header = file.read(_HEADER)
        total = crc32(header[:_SUM_AT] + header[_SUM_AT + 4 :])
        while block := file.read(2**20):
            total = crc32(block, total)
    return total.to_bytes(4)
