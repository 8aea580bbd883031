"""The times of turns, however they are spelled."""

import re
import warnings
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b")
_CHINESE_DATE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?")
_CHINESE_CLOCK = re.compile(r"(\d\d?)[时点](\d\d?)分(?:(\d\d?)秒)?")
_CHINESE_HALF = re.compile(r"([上下])午\s*([\d:]+)")
_LONGEST = 64


@lru_cache(maxsize=65_536)
def parse_time(text: str, date_order: str | None = None) -> datetime | None:
    """The moment that `text` names in full. None if it names none, or needs a missing `date_order`."""
    try:
        if parts := _YEAR_FIRST.fullmatch(text):
            year, month, day, hour, minute, second = map(int, parts.groups("0"))
            return datetime(year, month, day, hour, minute, second)
        return _parse_freely(text, date_order) if len(text) <= _LONGEST else None
    except (ValueError, ArithmeticError):
        return None


def _parse_freely(text: str, date_order: str | None) -> datetime | None:
    if text[4:5] == "-" and text[10:11] == "T":
        return datetime.fromisoformat(text)
    from dateutil import parser

    text = _CHINESE_DATE.sub(r"\1-\2-\3 ", text.replace("：", ":"))
    text = _CHINESE_CLOCK.sub(lambda clock: ":".join(part.zfill(2) for part in clock.groups("0")), text)
    text = _CHINESE_HALF.sub(lambda half: f"{half[2]} {'AM' if half[1] == '上' else 'PM'}", text)
    year_last = _YEAR_LAST.search(text)
    if year_last and not date_order and int(year_last[1]) != int(year_last[2]):
        return None
    # The parser fills a missing year, month or day from its default, so two defaults reveal a gap.
    with warnings.catch_warnings(action="ignore"):
        first, second = (
            parser.parse(text, default=default, dayfirst=bool(year_last) and date_order == "dmy")
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    first.utcoffset()  # raises on an impossible zone
    return first if first == second else None


def date_orders(texts: Iterable[str]) -> tuple[list[str], str | None]:
    """The orders of day and month that fit every date, and one date to which the order matters."""
    orders, example = {"dmy", "mdy"}, None
    for text in texts:
        if (date := _YEAR_LAST.search(text)) and int(date[1]) != int(date[2]):
            example = example or text
            orders -= {order for order, month in (("mdy", date[1]), ("dmy", date[2])) if int(month) > 12}
    return sorted(orders), example


@lru_cache(maxsize=65_536)
def standard_time(text: str, date_order: str | None = None) -> str:
    """`text` in ISO 8601, or unchanged if it names no moment."""
    time = parse_time(text, date_order)
    if time is None:
        return text
    return time.isoformat(timespec="auto" if time.second or time.microsecond else "minutes")
