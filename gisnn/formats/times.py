"""Reads the times of turns, however they are spelled."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from zlib import crc32

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b")
_CHINESE_DATE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?")
_CHINESE_CLOCK = re.compile(r"(\d\d?)[时点](\d\d?)分(?:(\d\d?)秒)?")
_CHINESE_HALF = re.compile(r"([上下])午\s*([\d:]+)")
_UNIX_TIME = re.compile(r"([1-9]\d{9})(\d{3}|\.\d+)?")  # in seconds or milliseconds
_LONGEST = 64
DAY = 86_400
LONG_PAUSE = 6 * 3600
"""This is the number of seconds after which a session is unlikely to go on."""


@lru_cache(maxsize=65_536)
def parse_time(text: str, date_order: str | None = None) -> datetime | None:
    """Gives the moment that `text` names in full. None if it names none, or needs a missing `date_order`."""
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
    defaults, day_first = (datetime(2000, 1, 1), datetime(2004, 3, 3)), bool(year_last) and date_order == "dmy"
    with warnings.catch_warnings(action="ignore"):
        first, second = (parser.parse(text, default=default, dayfirst=day_first) for default in defaults)
    first.utcoffset()  # raises on an impossible zone
    return first if first == second else None


def date_orders(texts: Iterable[str]) -> tuple[list[str], str | None]:
    """Gives the orders of day and month that fit every date, and one date to which the order matters."""
    orders, example = {"dmy", "mdy"}, None
    for text in texts:
        if (date := _YEAR_LAST.search(text)) and int(date[1]) != int(date[2]):
            example = example or text
            orders -= {order for order, month in (("mdy", date[1]), ("dmy", date[2])) if int(month) > 12}
    return sorted(orders), example


@lru_cache(maxsize=65_536)
def standard_time(text: str, date_order: str | None = None) -> str:
    """Gives `text` in ISO 8601, or unchanged if it names no moment."""
    time = parse_time(text, date_order)
    return time.isoformat(timespec="auto" if time.second or time.microsecond else "minutes") if time else text


def seconds_of(time: Any) -> float | None:
    """Gives a turn's time as a Unix time, or None if it names no date. One without a zone is taken to be in UTC."""
    return None if time is None else _seconds(str(time))


@lru_cache(maxsize=65_536)
def _seconds(text: str) -> float | None:
    if unix := _UNIX_TIME.fullmatch(text):
        return float(unix[1])
    time = None if text.replace(".", "").isdecimal() else parse_time(text)
    return time.replace(tzinfo=time.tzinfo or UTC, microsecond=0).timestamp() if time else None


def is_moment(time: Any) -> bool:
    """Says whether a time has a clock as well as a date. A bare date is read as midnight."""
    return bool((seconds_of(time) or 0) % DAY)


def time_key(time: Any) -> int:
    """Gives the Unix time, a negative hash of a time that names no date, or 0 for none. Workspaces store it."""
    if time is None:
        return 0
    seconds = seconds_of(time)
    return int(seconds) if seconds and seconds > 0 else -1 - crc32(str(time).encode())


def times_differ(new: Any, stored: Any) -> bool:
    """Says whether two turns are known to have been said at different times.

    A spreadsheet may have dropped the seconds of the new one.
    """
    if new is None or stored is None or new == stored:
        return False
    ours, theirs = time_key(new), time_key(stored)
    return ours != theirs and (theirs < 0 or ours != theirs - theirs % 60)
