"""Topics, which group intents. An intent without one is its own topic."""

import re

_BEFORE_MARK = re.compile(r"[^./]+(?=[./].)")


def default_topic(intent: str) -> str:
    """Gives the part of the name before its first `.` or `/`, or the whole name if it has neither."""
    found = _BEFORE_MARK.match(intent)
    return found[0] if found else intent
