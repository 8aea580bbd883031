"""Stores a run's model file, in parts if it is large, and reads all or some of it."""

from sqlalchemy import Connection, LargeBinary, func, insert, select

from db.schema.encoders import PART_BYTES, weight_parts
from db.schema.runs import weights


def add_file(connection: Connection, run_id: int, file: bytes) -> None:
    connection.execute(insert(weights).values(run_id=run_id, file=file[:PART_BYTES]))
    for position, start in enumerate(range(PART_BYTES, len(file), PART_BYTES)):
        row = {"run_id": run_id, "position": position, "data": file[start : start + PART_BYTES]}
        connection.execute(insert(weight_parts), row)


def file_of(connection: Connection, run_id: int, start: int = 0, end: int | None = None) -> bytes | None:
    """Gives the bytes of the run's file from `start` to `end`, or None if it has none. It reads no other part."""
    cut = func.substr(weights.c.file, start + 1, *([] if end is None else [max(end - start, 0)]), type_=LargeBinary)
    if not (first := connection.execute(select(cut, func.length(weights.c.file)).filter_by(run_id=run_id)).first()):
        return None
    sizes = select(weight_parts.c.position, func.length(weight_parts.c.data)).filter_by(run_id=run_id)
    found, reached = [first[0] or b""], first[1]
    for position, size in connection.execute(sizes.order_by(weight_parts.c.position)).all():
        if start < reached + size and (end is None or end > reached):
            part = connection.scalar(select(weight_parts.c.data).filter_by(run_id=run_id, position=position))
            found.append(part[max(start - reached, 0) : None if end is None else end - reached])
        reached += size
    return b"".join(found)
