"""Tells which tool wrote a file, from the names in a zip archive, the start of a text or the keys of JSON records."""

import re
from collections import Counter
from typing import Any

from gisnn.formats.source import Record, Source
from gisnn.formats.tables import delimited
from gisnn.formats.tools import annotation_tools, chat, line_files, rasa

ZIP = b"PK\x03\x04"
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_RECORDS_POLLED = 100
_RASA_KEY = re.compile(r"^(nlu|stories):\s*$", re.MULTILINE)
_DOCCANO_HEADER = re.compile(r"id,text,.*\bComments\b")


def archive_format(source: Source) -> str | None:
    """Gives the tool whose export this zip archive plainly is. Its reader takes the archive whole."""
    return None


def text_format(source: Source, head: str) -> str | None:
    """Gives the tool whose file starts with `head`, which is not JSON. With None, it is a table or plain text."""
    if source.suffix in (".yml", ".yaml"):
        return "rasa"
    if _DOCCANO_HEADER.match(head):
        return "doccano"
    if line_files.CCKS_START.search(head):
        format = "ccks2018"
    elif line_files.looks_like_nlpcc(head):
        format = "nlpcc2018"
    elif source.suffix not in (".csv", ".tsv") and _RASA_KEY.search(head):
        format = "rasa"
    else:
        return None
    return None if delimited.has_header(source) else format


def records_format(records: list[Record]) -> str:
    """Gives the format that most of the first records have, so that one bad record cannot decide."""
    votes = Counter(_record_format(record) for _, record in records[:_RECORDS_POLLED] if isinstance(record, dict))
    if len(votes) > 1 and "prodigy" in votes:  # a rejected label must never be read as a plain one
        return "prodigy"
    return max(votes, key=lambda format: (votes[format], format != "records"), default="records")


def _record_format(record: dict[str, Any]) -> str:
    if "turns" in record:
        return "native"
    if rasa.JSON_KEY in record:
        return "rasa"
    if isinstance(record.get("data"), dict):
        return "label-studio"
    if "text" not in record and chat.message_list(record):
        return "chat"
    if "annotation_id" in record:
        return "label-studio"
    if annotation_tools.is_prodigy(record):
        return "prodigy"
    is_doccano = "Comments" in record or "cats" in record or isinstance(record.get("label"), list)
    return "doccano" if is_doccano else "records"
