"""Defines the tables of what the analysis finds about samples, apart from any run."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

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
    Column("misleading_intent_id", Integer),  # where the history draws the linear models, away from its label
    # The rest is counted in the training split, and needs no model. See analysis.causes.
    Column("earlier_turn_id", Integer),  # the earlier user turn that bears most on it
    Column("earlier_intent_id", Integer),  # that turn's label, or else what its words read as
    Column("context_intent_id", Integer),  # the intent that only the history gives it
    Column("witness_turn_id", Integer),  # a training sample with nearly the same words, and their commonest label
    Column("second_witness_turn_id", Integer),  # one with their next label, if that is common too
    Column("cued_intent_id", Integer),  # its label, if a word outside `new_name` points to that
    Column("word_intent_id", Integer),  # the intent that `word` points to
    Column("phrase_intent_id", Integer),  # the intent that training has for `phrase`
    Column("name_part_intent_id", Integer),  # the intent whose names have `name_part`
    Column("scarce_intent_id", Integer),  # its label, if training had few samples of that
    Column("overlap_intent_id", Integer),  # two intents that overlap, and that it lies between
    Column("second_overlap_intent_id", Integer),
    Column("word", Text),  # the word or phrase in it that points most strongly to one intent
    Column("phrase", Text),  # words that make up most of it, and that other training texts have too
    Column("name_part", Text),  # the longest of its words, where most of them are parts of names in training
    Column("new_name", Text),  # a name in it that neither training nor a name list has
    Column("meant_name", Text),  # a known name that sounds like `new_name`
    Column("unseen", Text),  # words in it that training lacks, where they make up most of it
    Column("figures", JSON(none_as_null=True)),  # the counts behind these; it is null until they have been sought
)

analyses = Table(
    "analyses",
    metadata,
    part_of("dataset", primary_key=True),
    Column("state", JSON, nullable=False),  # see db.models.about.EvidenceState
)

# These are arrays that an analysis keeps, so that a correction need not work them out again.
analysis_arrays = Table(
    "analysis_arrays",
    metadata,
    part_of("dataset", primary_key=True),
    Column("part", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Twins are samples with the same words after the same history. Those with no twin have no row.
twins = Table(
    "twins",
    metadata,
    part_of("turn", primary_key=True),
    Column("first_turn_id", Integer, nullable=False),  # names the group
    Index(None, "first_turn_id"),
)
