"""Reads the clips of turns."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from db.data.datasets import Dataset
from db.queries.expressions import inlined, parts
from db.schema.audio import clips, turn_clips
from db.schema.data import turns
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


def clips_in(dataset: Dataset) -> dict[int, tuple[str, str]]:
    """Gives the digest and the content type of the clip of each of the dataset's turns that has one."""
    query = select(turn_clips.c.turn_id, clips.c.digest, clips.c.content_type).join_from(turn_clips, clips)
    rows = dataset.store.rows(query.where(_is_in(dataset)).order_by(turn_clips.c.id))
    return {id: (digest, content_type) for id, digest, content_type in rows}


def has_clips(dataset: Dataset) -> bool:
    return bool(dataset.store.rows(select(turn_clips.c.id).where(_is_in(dataset)).limit(1)))


def clip_counts(store: Store, import_ids: Collection[int]) -> dict[int, int]:
    """Gives, for those of these imports that brought clips, the number of turns that they gave one."""
    query = select(turn_clips.c.import_id, func.count()).where(turn_clips.c.import_id.in_(import_ids))
    return dict(store.rows(query.group_by(turn_clips.c.import_id)))


def stored_clip(store: Store, digest: str) -> StoredClip | None:
    rows = store.rows(select(*clips.c[StoredClip._fields]).filter_by(digest=digest))
    return StoredClip(*rows[0]) if rows else None


def _is_in(dataset: Dataset) -> ColumnElement[bool]:
    """Is true of the dataset's rows of `turn_clips`. It starts from those, since most datasets have none."""
    return select(turns.c.dataset_id).where(turns.c.id == turn_clips.c.turn_id).scalar_subquery() == dataset.id
