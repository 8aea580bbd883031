"""Keeps each unchanged encoder's files once, for as long as a run of any dataset uses them."""

from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection, ScalarSelect, delete, insert, select, update

from db.schema.data import datasets
from db.schema.encoders import PART_BYTES, encoder_parts, encoders, vectors
from db.schema.runs import runs
from db.schema.workspace import jobs
from db.workspace.jobs import OPEN
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.pretrained import Pin
from gisnn.progress import Progress

_digest_of_run = runs.c.about["encoder", "digest"].as_string()


def id_of(digest: str) -> ScalarSelect[int]:
    """Selects an encoder's id. A restore may change that, so only the digest is ever remembered."""
    return select(encoders.c.id).filter_by(digest=digest).scalar_subquery()


def has_encoder(store: Store, digest: str) -> bool:
    return bool(store.scalar(select(encoders.c.whole).filter_by(digest=digest)))


def stored_pins(store: Store) -> list[Pin]:
    """Gives the encoders that the workspace's runs use, the latest used first."""
    query = select(runs.c.about["encoder"]).join_from(runs, encoders, encoders.c.digest == _digest_of_run)
    pins = [Pin(**fields) for (fields,) in store.rows(query.where(encoders.c.whole).order_by(runs.c.id.desc()))]
    return list(dict.fromkeys(pins))


def add_encoder(store: Store, pin: Pin, folder: Path, files: Iterable[Path], progress: Progress) -> None:
    """Stores the files. Each part has a transaction of its own, so nobody's label waits for them all."""
    with store.write(revises=False) as connection:
        id = connection.scalar(select(id_of(pin.digest)))
        id = id or connection.scalar(insert(encoders).values(digest=pin.digest, whole=False).returning(encoders.c.id))
    done = 0
    for path in files:
        with path.open("rb") as file:
            for position in range(max(-(-path.stat().st_size // PART_BYTES), 1)):
                data = file.read(PART_BYTES)
                progress(min(done / pin.size, 1), Message("Storing {name} in the workspace", name=pin.name))
                key = {"encoder_id": id, "file": path.relative_to(folder).as_posix(), "position": position}
                with store.write(revises=False) as connection:
                    connection.execute(delete(encoder_parts).filter_by(**key))  # an earlier attempt may have left it
                    connection.execute(insert(encoder_parts), key | {"data": data})
                done += len(data)


def mark_whole(store: Store, digest: str) -> None:
    with store.write(revises=False) as connection:
        connection.execute(update(encoders).filter_by(digest=digest).values(whole=True))


def unpack(store: Store, pin: Pin, folder: Path) -> None:
    """Writes the encoder's files into an empty folder."""
    own = select(encoder_parts).where(encoder_parts.c.encoder_id == id_of(pin.digest))
    own = own.order_by(encoder_parts.c.file, encoder_parts.c.position).execution_options(yield_per=1)
    with store.read() as connection:
        for part in connection.execute(own):
            path = (folder / part.file).resolve()
            if not path.is_relative_to(folder.resolve()):  # A restored backup may come from anywhere.
                raise InputError("The workspace's copy of the encoder {name} is damaged.", name=pin.name)
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write(part.data)


def drop_unused(connection: Connection, *, trained: int | None = None) -> None:
    """Deletes the vectors of an encoder that no run of their dataset uses, and the encoders that no run uses at all.

    A training needs both before it has a run, so they wait for it, unless it is that of the dataset just `trained`.
    """
    if not (digests := connection.scalars(select(encoders.c.digest)).all()):
        return
    training = set(connection.scalars(select(jobs.c.dataset_id).where(jobs.c.task == "train", jobs.c.status.in_(OPEN))))
    training -= {trained}
    uses = connection.execute(select(_digest_of_run, runs.c.dataset_id).distinct()).all()
    for digest in digests:
        if not (users := {dataset_id for used, dataset_id in uses if used == digest} | training):
            connection.execute(delete(encoders).filter_by(digest=digest))
            continue
        own = vectors.c.encoder_id == id_of(digest)
        idle = select(datasets.c.id).where(datasets.c.id.not_in(users))
        connection.execute(delete(vectors).where(own, vectors.c.dataset_id.in_(idle)))


def tidy(store: Store, *, trained: int | None = None) -> None:
    """Does `drop_unused` in a transaction of its own."""
    with store.write(revises=False) as connection:
        drop_unused(connection, trained=trained)
