"""Defines the tables of labelling: annotators' actions and reservations, the settings, and the learning curve."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Table, Text

from db.schema.base import Moment, Wording, metadata, now, numbered_table, part_of

# This holds the name of each browser that has been given one; see db.labelling.browsers.
browsers = Table("browsers", metadata, Column("key", Text, primary_key=True), Column("name", Text, nullable=False))

# This holds all that the labelling page sent. It is the receipt, the undo stack, and the record of flags and mends.
actions = numbered_table(
    "actions",
    part_of("dataset"),
    Column("event", Text, nullable=False, unique=True),  # chosen by the sender, so that a repeat does nothing
    Column("kind", Text, nullable=False),  # see db.labelling.actions.Action
    Column("annotator", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("item", Integer),  # the sample that was on screen
    Column("turn_id", Integer),  # the turn acted on
    Column("text", Text),  # a flag's note, or a mended text
    Column("before", Text),  # the text that a mend replaced
    Column("label_ids", JSON(none_as_null=True)),
    Column("label_mark", Integer),  # the log's last entry when a flag was raised; a later label answers it
    Column("passes", Boolean, nullable=False),  # whether the queue has moved past the item
    Column("stands", Boolean, nullable=False),  # neither undone nor refused
    Column("refusal", Wording),
    Column("created_at", Moment, nullable=False, default=now),
    Column("span_entry", Integer),  # the entry that it added to the span log
    Index(None, "turn_id"),
    Index(None, "dataset_id", "queue", "annotator"),
)

# These are the samples reserved for each annotator's page, which nobody else is given meanwhile.
reservations = Table(
    "reservations",
    metadata,
    part_of("dataset", primary_key=True),
    Column("annotator", Text, primary_key=True),
    Column("reservation", Text, primary_key=True),  # see db.labelling.queues.Queue
    Column("turn_id", Integer, primary_key=True),
    Column("place", Integer, nullable=False),
    Column("run", Integer),  # the run that was active when it was reserved
    Column("renewed_at", Moment, nullable=False, default=now),
    Index(None, "turn_id"),
)

labelling_settings = Table(
    "labelling_settings",
    metadata,
    part_of("dataset", primary_key=True),
    Column("overlap", Integer, nullable=False),
    Column("opinions", Integer, nullable=False),
    Column("retrain_every", Integer, nullable=False),
)

curves = Table(
    "curves",
    metadata,
    part_of("dataset", primary_key=True),
    Column("split", Text, nullable=False),
    Column("judged_on", Integer, nullable=False),
    Column("sizes", JSON, nullable=False),
    Column("accuracies", JSON, nullable=False),
    Column("encoder", Text),  # the name of the one whose vectors the models had
)
