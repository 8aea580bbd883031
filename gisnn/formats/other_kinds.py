"""Recognises the kinds of file that hold no dialogues that we can read, such as a PDF, an image or a database."""

import codecs
import re

from gisnn.formats.audio.paths import suffix_of
from gisnn.formats.reading import FileError
from gisnn.formats.source import Source

_HEAD_BYTES = 4_096
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_TEXT_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PRINTABLE_KINDS = (b"%PDF-", b"{\\rtf")
# These zip archives are documents. Each is known by a file that it holds.
_ZIPPED_KINDS = {"word/document.xml": ".docx", "ppt/presentation.xml": ".pptx", "xl/workbook.bin": ".xlsb"}
_ZIPPED_KINDS |= {"META-INF/manifest.xml": "OpenDocument", "META-INF/container.xml": ".epub"}


def refuse_binary(source: Source) -> None:
    """Raises if the file is of a known kind that is not text.

    A text may begin as such a file does, with BM or ID3, so only one with control characters is looked up.
    """
    head = source.data[:_HEAD_BYTES]
    if head.startswith(_PRINTABLE_KINDS) or (_CONTROL.search(head) and not head.startswith(_TEXT_MARKS)):
        import puremagic

        try:
            kinds = puremagic.magic_string(source.data, f"file{source.suffix}")
        except puremagic.PureError:
            return
        if kind := next((one.extension for one in kinds if one.extension and one.byte_match.strip(b"\0")), None):
            raise _not_read(source, kind)


def refuse_document(source: Source) -> None:
    """Raises if a zip archive is an office document of a kind that is not read."""
    for name, kind in _ZIPPED_KINDS.items():
        if name in source.listing.namelist():
            raise _not_read(source, kind)


def _not_read(source: Source, kind: str) -> FileError:
    if suffix_of(f"clip{kind}"):
        return source.error("it is a clip. Put the clips in a zip archive, and import that.")
    return source.error(
        "it is a file of a kind that is not read ({kind}). Save the dialogues as CSV, Excel, Parquet or JSON.",
        kind=kind,
    )
