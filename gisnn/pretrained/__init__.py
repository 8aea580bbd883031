"""Finds, pins and runs pretrained encoders. Importing this needs neither torch nor transformers."""

from gisnn.pretrained.files import Pin, download_size, fetch, files_in, hub_name, is_installed, locate, require_extra
from gisnn.pretrained.recommended import Recommended, language_of, recommend
from gisnn.pretrained.vectors import MemoryCache, Pretrained, VectorCache, missing_encoder, open_encoder, open_pinned

__all__ = [
    "MemoryCache",
    "Pin",
    "Pretrained",
    "Recommended",
    "VectorCache",
    "download_size",
    "fetch",
    "files_in",
    "hub_name",
    "is_installed",
    "language_of",
    "locate",
    "missing_encoder",
    "open_encoder",
    "open_pinned",
    "recommend",
    "require_extra",
]
