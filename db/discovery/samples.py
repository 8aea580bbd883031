"""Gives the rule by which a filter lists a group's samples."""

from sqlalchemy import ColumnElement, select

from db.queries.expressions import unindexed
from db.schema.data import turns
from db.schema.discovery import group_samples


def in_group(group_id: int) -> ColumnElement[bool]:
    """Is true of the samples that a group was found with, those of the test split included."""
    return unindexed(turns.c.id).in_(select(group_samples.c.turn_id).where(group_samples.c.group_id == group_id))
