"""Gives the rules by which a filter lists a fix's samples."""

from sqlalchemy import ColumnElement, select

from db.queries.expressions import unindexed
from db.schema.data import turns
from db.schema.fixes import fix_samples


def aimed_at(fix_id: int) -> ColumnElement[bool]:
    """Is true of the errors that a fix aims at, as they were when its plan was made."""
    return _among(fix_id, work=False)


def worked_on(fix_id: int) -> ColumnElement[bool]:
    """Is true of the samples that a fix would have labelled or reviewed."""
    return _among(fix_id, work=True)


def _among(fix_id: int, *, work: bool) -> ColumnElement[bool]:
    own = select(fix_samples.c.turn_id).where(fix_samples.c.fix_id == fix_id, fix_samples.c.is_work == work)
    return unindexed(turns.c.id).in_(own)
