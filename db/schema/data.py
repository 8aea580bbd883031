"""Defines the tables of datasets, their dialogues and their labels."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text, UniqueConstraint
from sqlalchemy.sql import ColumnElement, func, literal_column

from db.schema.base import Moment, intent_column, metadata, now, numbered_table, part_of

datasets = numbered_table(
    "datasets",
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False, default=now),
)

intents = Table(
    "intents",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("name", Text, nullable=False),
    Column("description", Text),
    Column("digit", Integer),  # the key that gives it
    Column("archived", Boolean),
    # Set on a former name: one that was merged or renamed away. The log and users' files may still use it.
    Column("merged_intent_id", Integer),
    Column("topic", Text),  # null where it follows the name; see gisnn.data.topics
    Column("display_names", JSON(none_as_null=True)),  # by language
    UniqueConstraint("dataset_id", "name"),
)

dialogues = Table(
    "dialogues",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("name", Text, nullable=False),  # the file's id for it, made unique
    Column("meta", JSON(none_as_null=True)),
    Column("extended", Boolean),  # true where a later import has left a gap in its turns' ids, and otherwise null
    Column("file_id", Text),  # the file's id, where `name` is not that
    # The rest is never null. It repeats what the turns say, so that a file is compared without reading them.
    Column("split", Text),
    Column("first_turn", Integer),
    Column("content_key", BigInteger),  # see db.importing.stored.Keys
    Column("opening_key", BigInteger),
    Column("start_key", BigInteger),
    UniqueConstraint("dataset_id", "name"),
)
_extended = dialogues.c.extended.is_not(None)
Index("ix_dialogues_extended", dialogues.c.dataset_id, sqlite_where=_extended, postgresql_where=_extended)
_renamed = dialogues.c.file_id.is_not(None)
Index("ix_dialogues_file_id", *dialogues.c["dataset_id", "file_id"], sqlite_where=_renamed, postgresql_where=_renamed)

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),  # rises through a dialogue, with a gap where an import extended it
    part_of("dataset"),
    part_of("dialogue"),
    Column("position", Integer, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("target", Boolean, nullable=False),
    Column("split", Text, nullable=False),  # its dialogue's
    intent_column("intent_id"),  # the current label, kept in step with the log
    intent_column("imported_intent_id"),  # the first label that a file gave
    Column("meta", JSON(none_as_null=True)),
    Column("number", BigInteger),  # in its file's column of turn numbers
    UniqueConstraint("dialogue_id", "position"),
    Index(None, "dataset_id"),
)

# This is a text without case, commas, spaces, closing punctuation or final particles.
# An index needs its constants written out.
words: ColumnElement[str] = func.lower(func.rtrim(turns.c.text, literal_column("'。？！，、~～….?!, 吧啊呀呢嘛哦啦'")))
for _mark in "，, ":
    words = func.replace(words, literal_column(f"'{_mark}'"), literal_column("''"))
first_words = func.substr(words, literal_column("1"), literal_column("100"))
_unlabelled = turns.c.intent_id.is_(None) & turns.c.target
turns.append_constraint(
    Index("ix_turns_first_words", first_words, sqlite_where=_unlabelled, postgresql_where=_unlabelled)
)

# The log is append-only: a trigger refuses updates, and deletes while the turn exists.
labels = numbered_table(
    "labels",
    part_of("turn"),
    intent_column("intent_id"),  # null in an entry that undoes another
    Column("undoes", Integer),
    Column("source", Text, nullable=False),  # "import", "person", or "fix" where a model chose it; see db.fixes
    Column("annotator", Text),
    intent_column("suggested_intent_id"),
    Column("event", Text, unique=True),  # chosen by the writer, so that a repeated write does nothing
    Column("created_at", Moment, default=now),  # null where a file did not say
    Column("basis", Text),  # "blind" if given without seeing others' labels, "settles" if it ends a disagreement
    Column("promotes", Boolean),  # whether it made a history turn a sample
    Index(None, "turn_id"),
)

lexicons = Table(
    "lexicons",
    metadata,
    part_of("dataset", primary_key=True),
    Column("title", Text, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("names", Text, nullable=False),  # one a line
)

topics = Table(
    "topics",
    metadata,
    part_of("dataset", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("display_names", JSON, nullable=False),  # by language
)

imports = numbered_table(
    "imports",
    part_of("dataset"),
    Column("file", Text),  # null for all that was imported before imports were recorded
    Column("digest", BigInteger),  # of the file's ids, texts and times
    Column("created_at", Moment, nullable=False, default=now),
    Column("undone_at", Moment),
    Column("replaces_since", Moment),  # when the first of the imports that it replaced was made
    Column("dialogues", Integer, nullable=False),  # how many begin with one of its own turns
    Column("last_turn", Integer, nullable=False),  # no id up to this is given to a turn again
    Column("own_turns", JSON, nullable=False),
    Column("own_labels", JSON, nullable=False),
    Column("held_turns", JSON, nullable=False),  # those of earlier imports that its file had too
    Column("held_labels", JSON, nullable=False),
    Column("new_intents", JSON, nullable=False),  # ids, which do not follow a merge
    Column("promoted", JSON, nullable=False),  # ranges of history turns that it made samples
    Column("revised", JSON, nullable=False),  # [turn id, text before, text after]
)

# A pin's id is in its address, which must never come to mean another pin.
pins = numbered_table(
    "pins",
    part_of("dataset"),
    Column("position", Integer, nullable=False),
    Column("caption", Text, nullable=False),
    Column("source", Text),  # the address of the stored samples that it shows or continues, whose labels count
    Column("dialogues", JSON, nullable=False),  # one, or two side by side; each a list of [speaker, text]
    Column("intent_ids", JSON, nullable=False),  # an item for each of those turns; 0 where it has no label
)
