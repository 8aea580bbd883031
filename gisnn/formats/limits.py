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

CLIP_BYTES = 20 * MEGABYTE  # ten minutes of speech as WAV at 16 kHz
DECODED_CLIP_BYTES = 4 * CLIP_BYTES
ALL_CLIPS_BYTES = 20_000 * MEGABYTE  # in one import
CLIP_FILES = 1_000_000  # in one zip archive or folder
CLIP_GROWTH = 20  # how many times its own size a zip archive may unpack to, once that is over UNPACKED_BYTES
