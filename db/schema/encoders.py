"""Defines the tables of pretrained encoders, the vectors that they gave, and model files too large for one value."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from db.schema.base import metadata, numbered_table, part_of

PART_BYTES = 2**23
"""A file is stored in parts of this size. Both databases refuse a value of a gigabyte, and copy a large one slowly."""

# An unchanged encoder is here once, whichever datasets' runs use it.
encoders = numbered_table(
    "encoders",
    Column("digest", Text, nullable=False, unique=True),  # of its files
    Column("whole", Boolean, nullable=False),  # false until the last part has been stored
)

encoder_parts = Table(
    "encoder_parts",
    metadata,
    part_of("encoder", primary_key=True),
    Column("file", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A text is here once for each dataset and encoder. It belongs to one of the turns that have it, and goes when that
# turn is deleted or mended. The texts that measuring a run's attention makes up belong to no turn.
vectors = Table(
    "vectors",
    metadata,
    part_of("dataset", primary_key=True),
    part_of("encoder", primary_key=True),
    Column("key", BigInteger, primary_key=True),  # a hash of the text
    Column("turn_id", Integer, ForeignKey("turns.id", ondelete="CASCADE")),
    Column("data", LargeBinary, nullable=False),
    Index(None, "turn_id"),
)

# These are the parts of a model file after the first, which is in `weights`.
weight_parts = Table(
    "weight_parts",
    metadata,
    part_of("run", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
