"""Defines the tables of the plans of fixes."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from db.schema.base import Moment, metadata, now, numbered_table, part_of

# A dataset's latest plan is the one that is shown. An earlier one stays for those of its fixes that were taken up.
plans = numbered_table(
    "plans",
    part_of("dataset"),
    Column("run_id", Integer, nullable=False),  # no foreign key, since an applied fix outlives the run
    Column("made_from", JSON, nullable=False),  # see db.fixes.records.Source
    Column("created_at", Moment, nullable=False, default=now),
)

# The best fix of a plan has the lowest id.
fixes = numbered_table(
    "fixes",
    part_of("plan"),
    Column("intent_ids", JSON, nullable=False),
    Column("proposal", JSON, nullable=False),  # see db.fixes.records.Proposal
    Column("applied_at", Moment),  # null unless it was applied with a click and has not been undone
    Column("applied_by", Text),
    Column("applied", JSON(none_as_null=True)),  # the ids of the labels that it gave, or the names that it added
    Index(None, "plan_id"),
)

fix_samples = Table(
    "fix_samples",
    metadata,
    Column("fix_id", Integer, ForeignKey("fixes.id", ondelete="CASCADE"), primary_key=True),
    Column("is_work", Boolean, primary_key=True),  # true of a sample to label or review, false of an error aimed at
    part_of("turn", primary_key=True),
    Column("intent_id", Integer),  # its label when the plan was made
    Column("new_intent_id", Integer),  # the label that applying the fix gives it
    Index(None, "turn_id"),
)
