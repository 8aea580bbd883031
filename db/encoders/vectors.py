"""Keeps the vector that an encoder gave each distinct text of a dataset."""

from collections.abc import Collection, Sequence
from hashlib import blake2b

from sqlalchemy import ColumnElement, Connection, delete, select

from db.data.datasets import Dataset
from db.encoders.files import id_of
from db.models.edits import unchanged
from db.queries.expressions import inlined, parts
from db.schema.encoders import vectors

Vector = tuple[str, int | None, bytes]
"""A Vector is a text, a turn that has the text if any does, and the vector's bytes."""


def read_vectors(dataset: Dataset, digest: str, texts: Sequence[str]) -> list[bytes | None]:
    keys = [_key(text) for text in texts]
    with dataset.store.read() as connection:
        found = dict(_rows(connection, dataset, digest, keys, vectors.c.data))
    return [found.get(key) for key in keys]


def add_vectors(dataset: Dataset, digest: str, added: Sequence[Vector], edit_mark: int) -> None:
    """Stores those that are new, except for turns that have been mended or deleted since `edit_mark`."""
    with dataset.store.write(revises=False) as connection:
        if not (encoder_id := connection.scalar(select(id_of(digest)))):
            return
        standing = unchanged(connection, dataset.id, [turn_id or 0 for _, turn_id, _ in added], edit_mark)
        new = {
            _key(text): (turn_id, data)
            for (text, turn_id, data), stands in zip(added, standing, strict=True)
            if stands or not turn_id
        }
        for key, _ in _rows(connection, dataset, digest, list(new), vectors.c.turn_id):
            del new[key]
        rows = [(dataset.id, encoder_id, key, *values) for key, values in new.items()]
        dataset.store.backend.insert_rows(connection, vectors, vectors.c.keys(), rows)


def drop_made_up(dataset: Dataset, digest: str, *, besides: Collection[str]) -> None:
    """Deletes the vectors of texts that belong to no turn."""
    own = (_own(dataset, digest), vectors.c.turn_id.is_(None))
    with dataset.store.write(revises=False) as connection:
        stale = set(connection.scalars(select(vectors.c.key).where(*own))) - {_key(text) for text in besides}
        for some in parts(sorted(stale)):
            connection.execute(delete(vectors).where(*own, vectors.c.key.in_(inlined([*some]))))


def _rows(connection: Connection, dataset: Dataset, digest: str, keys: list[int], value: ColumnElement) -> list[tuple]:
    query = select(vectors.c.key, value).where(_own(dataset, digest))
    found = (connection.execute(query.where(vectors.c.key.in_(inlined([*some])))) for some in parts(sorted(keys)))
    return [(key, value) for rows in found for key, value in rows]


def _own(dataset: Dataset, digest: str) -> ColumnElement[bool]:
    return (vectors.c.dataset_id == dataset.id) & (vectors.c.encoder_id == id_of(digest))


def _key(text: str) -> int:
    """Gives the text's hash. It is stored, so it must never change."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
