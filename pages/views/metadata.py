"""Prepares metadata to be shown beside a dialogue, with each value leading to the list of the samples that have it."""

import re
from collections.abc import Mapping
from itertools import islice
from urllib.parse import urlencode

from db.data.datasets import Dataset
from db.queries.filtering import sharing
from drawing.dialogue import Fact
from gisnn.messages import shortened
from pages.views.explore.filters import encoded

_MOST_KEYS = 40
_LONGEST_LINKED = 80
_LONGEST_SHOWN = 300
_MEASUREMENT = re.compile(r"-?0\.\d+|-?\d{1,6}\.\d{3,}")


def linked(dataset: Dataset, metadata: Mapping[str, str], run: int | None = None) -> list[Fact]:
    """Gives the facts in the file's order. A long text or a measurement, which few samples would share, has no link."""
    page = "explore?" + urlencode({"dataset": dataset.name} | ({"run": run} if run else {}))
    found = []
    for key, value in islice(metadata.items(), _MOST_KEYS):
        listed = max(len(key), len(value)) <= _LONGEST_LINKED and not _MEASUREMENT.fullmatch(value)
        shown = value if len(value) <= _LONGEST_SHOWN else f"{value[:_LONGEST_SHOWN]}…"
        link = f"{page}&{encoded(sharing(key, value))}" if listed else None
        found.append(Fact(shortened(key), shown, link))
    return found
