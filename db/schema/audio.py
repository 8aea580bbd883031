"""Defines the tables of clips. A turn's `audio` and `nbest` themselves are in its metadata."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Text

from db.schema.base import numbered_table, part_of

# A clip is here once, whichever turns of whichever datasets have it, and for as long as one does.
clips = numbered_table(
    "clips",
    Column("digest", Text, nullable=False, unique=True),  # of its data
    Column("content_type", Text, nullable=False),  # as it is served
    Column("decoded", Boolean, nullable=False),  # whether it is served as WAV, since browsers cannot play it as it is
    Column("data", LargeBinary, nullable=False),  # the file as it came
)

# Each import that gave a turn a clip has a row, which goes when it is undone. The turn has the clip of its last row.
turn_clips = numbered_table(
    "turn_clips",
    part_of("turn"),
    Column("clip_id", Integer, ForeignKey("clips.id"), nullable=False),
    Column("import_id", Integer),  # null where the turn has outlasted the import that brought both
    Index(None, "turn_id"),
    Index(None, "clip_id"),
    Index(None, "import_id"),
)

# A turn has rows here once a later import has changed its `audio` or `nbest`. Its metadata is their sum, in order.
audio_keys = numbered_table(
    "audio_keys",
    part_of("turn"),
    Column("import_id", Integer),  # null in the first row, which has what the turn came with
    Column("given", JSON, nullable=False),  # by key
    Index(None, "turn_id"),
)
