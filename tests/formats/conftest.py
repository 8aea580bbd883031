import io
import json

import pytest
from openpyxl import Workbook

from gisnn.formats import ReadOptions, read


@pytest.fixture(scope="session")
def reading():
    """Read a file given as bytes, as text, or as a list of JSON records."""

    def read_content(content, name="a.csv", **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        data = content.encode() if isinstance(content, str) else content
        return read(data, name, ReadOptions(**options))

    return read_content


@pytest.fixture(scope="session")
def said(reading):
    """The (text, intent) pairs of each dialogue in a file that must have no problems."""

    def read_pairs(*args, **options):
        result = reading(*args, **options)
        result.require_clean()
        return [[(turn.text, turn.intent) for turn in dialogue.turns] for dialogue in result.dialogues]

    return read_pairs


@pytest.fixture(scope="session")
def workbook():
    def build(**sheets):
        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        out = io.BytesIO()
        book.save(out)
        return out.getvalue()

    return build
