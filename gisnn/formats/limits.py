"""Sets what a file may hold. Each limit lies well above real use, and input past it is refused."""

MEGABYTE = 1024 * 1024

FILE_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE
LINES = 5_000_000
COLUMNS = 1_000
NESTING = 32
YAML_ALIAS_GROWTH = 1_000_000  # characters and values that aliases may add
TURN_CHARACTERS = 30_000  # an Excel cell holds 32,767
NAME_CHARACTERS = 200  # an id, an intent or an annotator
DIALOGUE_TURNS = 2_000
PROBLEMS = 10_000
