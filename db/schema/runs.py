"""Defines the tables of runs, what they predict, and the evidence about samples."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from db.schema.base import Moment, metadata, now, numbered_table, part_of

runs = numbered_table(
    "runs",
    part_of("dataset"),
    Column("model", Text, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("intent_ids", JSON, nullable=False),  # of the model's outputs; merged intents repeat
    Column("about", JSON, nullable=False),  # see db.models.about
    Column("capabilities", JSON),  # see gisnn.predictor
    Column("label_mark", Integer, nullable=False),  # the last log entry that it saw
    Column("turn_mark", Integer, nullable=False),  # it has scored every sample up to this turn
    Column("created_at", Moment, nullable=False, default=now),
)

weights = Table("weights", metadata, part_of("run", primary_key=True), Column("file", LargeBinary, nullable=False))

predictions = Table(
    "predictions",
    metadata,
    part_of("run", primary_key=True),
    # No foreign key: checking one would scan this table for each turn deleted. The rows go with their run.
    Column("turn_id", Integer, primary_key=True),
    Column("intent_id", Integer, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("gate", Float),
    Column("shift", Float),
    Column("seen_intent_id", Integer),  # the turn's label when the run was trained
    # These come from a model that never saw the sample: the run itself or, in the training split, the
    # cross-validation of its own analysis. See analysis.diagnosis.kinds.
    Column("fair_intent_id", Integer),
    Column("alone_intent_id", Integer),
    Column("gain", Float),
    Column("loss", Float),
    Column("fair_confidence", Float),
    Column("before_intent_id", Integer),  # how the run reads the previous user turn
    sqlite_with_rowid=False,
)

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

# This is what a behavioural test did to a sample, where that changed the run's answer.
failures = Table(
    "failures",
    metadata,
    part_of("run", primary_key=True),
    Column("test", Text, primary_key=True),
    Column("turn_id", Integer, primary_key=True),
    Column("text", Text, nullable=False),  # the changed turn, or the last turn of the changed history
    Column("intent_id", Integer, nullable=False),
)

# Twins are samples with the same words after the same history. Those with no twin have no row.
twins = Table(
    "twins",
    metadata,
    part_of("turn", primary_key=True),
    Column("first_turn_id", Integer, nullable=False),  # names the group
    Index(None, "first_turn_id"),
)

# This records each change to what a model reads, so that work begun before it can tell; see db.queries.freshness.
edits = numbered_table(
    "edits",
    part_of("dataset"),
    Column("turn_id", Integer),  # null where turns were deleted. It has no foreign key, since it may outlive its turn
    Index(None, "dataset_id", "id"),
)

slices = numbered_table(
    "slices",
    part_of("dataset"),
    Column("name", Text, nullable=False),
    Column("filter", JSON, nullable=False),  # with places in `intent_ids` for intents, so that it follows a merge
    Column("intent_ids", JSON, nullable=False),
    UniqueConstraint("dataset_id", "name"),
)
