"""Groups intents into topics. An intent without one is its own topic."""

import re
from collections.abc import Iterable, Mapping

_BEFORE_MARK = re.compile(r"[^./]+(?=[./].)")


def default_topic(intent: str) -> str:
    """Gives the part of the name before its first `.` or `/`, or the whole name if it has neither."""
    found = _BEFORE_MARK.match(intent)
    return found[0] if found else intent


def topic_groups(intents: Iterable[str], topics: Mapping[str, str]) -> list[int]:
    """Numbers each intent's topic in order of first appearance. An intent not in `topics` has its default topic."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(topics.get(intent) or default_topic(intent), len(numbers)) for intent in intents]
