"""Gives the functions that write and read model files."""

from gisnn.inference.model import from_bytes, to_bytes
from gisnn.inference.model_file import FORMAT

__all__ = ["FORMAT", "from_bytes", "to_bytes"]
