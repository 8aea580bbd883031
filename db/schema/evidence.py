"""Defines the tables of what the analysis finds about samples, apart from any run."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, Table, Text

from db.schema.base import metadata, part_of

# This is what is known of a sample apart from any run. A part is null until it has been worked out.
evidence = Table(
    "evidence",
    metadata,
    part_of("turn", primary_key=True),
    # These are as in `predictions`, but from cross-validation. Where they are set, they stand in for a run's own.
    Column("fair_intent_id", Integer),
    Column("alone_intent_id", Integer),
    Column("gain", Float),
    Column("loss", Float),
    Column("suggested_intent_id", Integer),  # the likeliest true label; see analysis.diagnosis.suspects
    Column("suggested_belief", Float),
    Column("judged_intent_id", Integer),  # the label when it was analysed
    Column("doubt", Float),  # the chance that this label is wrong
    Column("mended_text", Text),  # with a likelier word of near-equal sound, which changes the answer
    Column("mended_intent_id", Integer),
    Column("familiarity", Float),  # likeness to the nearest training text, from 0 to 1
    Column("rare", Boolean),  # true if it has a character that training hardly had
    Column("map_x", Float),
    Column("map_y", Float),
    Column("neighbours", JSON(none_as_null=True)),  # [turn id, likeness] of the nearest training samples
)

analyses = Table(
    "analyses",
    metadata,
    part_of("dataset", primary_key=True),
    Column("state", JSON, nullable=False),  # see db.models.about.EvidenceState
)

# Twins are samples with the same words after the same history. Those with no twin have no row.
twins = Table(
    "twins",
    metadata,
    part_of("turn", primary_key=True),
    Column("first_turn_id", Integer, nullable=False),  # names the group
    Index(None, "first_turn_id"),
)
