"""Tells which tool wrote a file, from the names in a zip archive, the start of a text or the keys of JSON records."""

import re
from collections import Counter
from pathlib import PurePath
from typing import Any

from gisnn.dialogue import SPLITS
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import delimited
from gisnn.formats.tools import argilla, chat, line_files, prodigy
from gisnn.formats.tools.platforms import dialogflow, luis_watson, rasa, schema_guided
from gisnn.formats.tools.shapes import member_names

ZIP = b"PK\x03\x04"
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_RECORDS_POLLED = 100
_RASA_KEY = re.compile(r"^(nlu|stories):\s*$", re.MULTILINE)
_DOCCANO_HEADER = re.compile(r"id,text,.*\bComments\b")
_DOCCANO_START = re.compile(r'\[?\{"id": ?\d+, ?"(?:text|data)": ?"[^"]*"|id,(?:text|data),.*\n.[^,]*,[^,]*')
_HEAD = 50_000  # bytes or characters


def archive_format(source: Source) -> str | None:
    """Gives the tool whose export this zip archive plainly is. Its reader takes the archive whole."""
    names = member_names(source)
    if dialogflow.is_agent(names):
        return "dialogflow"
    return "doccano" if _is_doccano_zip(source, names) else None


def _is_doccano_zip(source: Source, names: list[str]) -> bool:
    """Says whether the archive holds only `all.jsonl` or the like, or a file for each annotator."""
    paths = [PurePath(name) for name in names]
    if not names or any(
        path.suffix not in (".jsonl", ".json", ".csv") or path.stem in (*SPLITS, "dev") for path in paths
    ):
        return False
    heads = []
    for name in names:
        with source.unpacking("zip archive"), source.archive.open(name) as file:
            heads.append(file.read(_HEAD).decode("utf-8-sig", "replace"))
    heads = [head for head in heads if head.strip("[] \n")]  # an annotator may have confirmed nothing
    if heads and all(_DOCCANO_HEADER.match(head) or '"Comments":' in head for head in heads):
        return True
    # Versions before 1.8 have no comments, but every annotator's file starts with the same example.
    starts = {found and found[0] for found in map(_DOCCANO_START.match, heads)}
    return len(starts) == 1 and None not in starts and (len(heads) > 1 or paths[0].stem == "all")


def text_format(source: Source, head: str) -> str | None:
    """Gives the tool whose file starts with `head`, which is not JSON. With None, it is a table or plain text."""
    if source.suffix in (".yml", ".yaml") or (source.suffix not in (".csv", ".tsv") and is_rasa_markdown(source)):
        return "rasa"
    if _DOCCANO_HEADER.match(head):
        return "doccano"
    if line_files.looks_like_fasttext(head):
        format = "fasttext"
    elif line_files.CCKS_START.search(head):
        format = "ccks2018"
    elif line_files.looks_like_nlpcc(head):
        format = "nlpcc2018"
    elif source.suffix not in (".csv", ".tsv") and _RASA_KEY.search(head):
        format = "rasa"
    else:
        return None
    return None if delimited.has_header(source) else format


def is_rasa_markdown(source: Source) -> bool:
    text = source.text if source.suffix in (".md", ".markdown") else source.text[:_HEAD]
    return (
        source.suffix not in (".yml", ".yaml")
        and bool(rasa.MARKDOWN_SECTION.search(text))
        and not _RASA_KEY.search(text)
    )


def records_format(records: list[Record]) -> str:
    """Gives the format that most of the first records have, so that one bad record cannot decide."""
    votes = Counter(_record_format(record) for _, record in records[:_RECORDS_POLLED] if isinstance(record, dict))
    # One record shows these. A rejected label must never be read as a plain one, and few examples have entities.
    if marked := next((format for format in ("prodigy", "luis") if format in votes), None):
        return marked
    return max(votes, key=lambda format: (votes[format], format != "records"), default="records")


def _record_format(record: dict[str, Any]) -> str:
    if "turns" in record:
        return "schema-guided" if schema_guided.is_dialogue(record) else "native"
    if luis_watson.is_luis(record):
        return "luis"
    if luis_watson.is_watson(record):
        return "watson"
    if dialogflow.is_part(record):
        return "dialogflow"
    if argilla.is_record(record):
        return "argilla"
    if rasa.JSON_KEY in record:
        return "rasa"
    if isinstance(record.get("data"), dict):
        return "label-studio"
    if "text" not in record and chat.message_list(record):
        return "chat"
    if "annotation_id" in record:
        return "label-studio"
    if prodigy.is_task(record):
        return "prodigy"
    is_doccano = "Comments" in record or "cats" in record or isinstance(record.get("label"), list)
    return "doccano" if is_doccano else "records"
