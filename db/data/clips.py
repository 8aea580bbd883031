"""Reads the clips of turns."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select

from db.queries.expressions import inlined, parts
from db.schema.audio import clips, turn_clips
from db.workspace.store import Store

ADDRESS = "clips/"
"""A clip is at this and its digest. The address is relative to a page's, so it holds under any base path."""


class StoredClip(NamedTuple):
    content_type: str
    decoded: bool
    data: bytes


def clips_of(connection: Connection, turn_ids: Collection[int]) -> dict[int, str]:
    """Gives the address of the clip of each of these turns that has one."""
    return {id: ADDRESS + digest for id, digest in digests_of(connection, turn_ids).items()}


def clip_addresses(store: Store, turn_ids: Collection[int]) -> dict[int, str]:
    """Does what `clips_of` does, in a transaction of its own."""
    with store.read() as connection:
        return clips_of(connection, turn_ids)


def digests_of(connection: Connection, turn_ids: Collection[int]) -> dict[int, str]:
    """Gives the digest of the clip of each of these turns that has one."""
    query = select(turn_clips.c.turn_id, clips.c.digest).join_from(turn_clips, clips).order_by(turn_clips.c.id)
    found: dict[int, str] = {}
    for part in parts(list(turn_ids)):
        found.update(connection.execute(query.where(turn_clips.c.turn_id.in_(inlined(part)))).all())
    return found


def stored_clip(store: Store, digest: str) -> StoredClip | None:
    rows = store.rows(select(*clips.c[StoredClip._fields]).filter_by(digest=digest))
    return StoredClip(*rows[0]) if rows else None
