"""Defines the tables of Discover: the last discovery, and the groups of samples that may be a new intent."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, Table, Text

from db.schema.base import Moment, metadata, now, numbered_table, part_of

discoveries = Table(
    "discoveries",
    metadata,
    part_of("dataset", primary_key=True),
    Column("made_from", JSON, nullable=False),  # see db.discovery.records.Source
    Column("created_at", Moment, nullable=False, default=now),
)

# A discovery replaces the open groups. Those that were accepted or dismissed stay.
groups = numbered_table(
    "groups",
    part_of("dataset"),
    Column("place", Integer, nullable=False),  # the likeliest has the lowest
    Column("phrases", JSON, nullable=False),
    Column("kind", Text, nullable=False),  # see db.discovery.records.Kind
    Column("nearest", Integer),  # an intent's id; under this name it does not count as a use of that intent
    Column("labelled_alike", Integer, nullable=False),  # see db.discovery.records.Group
    Column("expected_alike", Float, nullable=False),
    Column("label_mark", Integer, nullable=False),  # a sample that is labelled after this entry no longer waits
    Column("dismissed_by", Text),
    Column("dismissed_at", Moment),
    Column("bulk_action", Integer),  # the group counts as accepted for as long as that action stands
    Index(None, "dataset_id"),
)

group_samples = Table(
    "group_samples",
    metadata,
    part_of("group", primary_key=True),
    part_of("turn", primary_key=True),
    Column("place", Integer, nullable=False),  # the most typical has the lowest
    Column("typical", Boolean, nullable=False),
    Column("edge", Boolean, nullable=False),  # whether it is less like the others, and so worth a look
    Column("by_history", Boolean, nullable=False),  # whether it is there because of the turn before it
    Column("joined", Boolean, nullable=False),  # whether it came to the group after that was dismissed
    Index(None, "turn_id"),
)
