"""Defines the tables of runs and what they predict."""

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
    Column("confidence", Float),  # null where an outside model does not say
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
    # For an outside model, which of its own names it gave with and without history: a place in `About.outputs`, from 1.
    Column("output", Integer),
    Column("alone_output", Integer),
    sqlite_with_rowid=False,
)

# These are a run's answers for the user turns that are no samples. A turn may lack one, and the model is then asked.
history_answers = Table(
    "history_answers",
    metadata,
    part_of("run", primary_key=True),
    Column("turn_id", Integer, primary_key=True),  # it has no foreign key, as in `predictions`
    Column("intent_id", Integer, nullable=False),
    sqlite_with_rowid=False,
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
