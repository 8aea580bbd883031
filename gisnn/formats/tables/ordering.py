"""Puts the rows of a dialogue in the order in which they were said."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC
from itertools import pairwise
from typing import Any

from gisnn.formats.reading import worded
from gisnn.formats.source import Place, Source
from gisnn.formats.times import DAY, LONG_PAUSE, date_orders, parse_time, seconds_of
from gisnn.formats.values import Refusal, as_name, shown

_TURN_NUMBER = re.compile(r"(?:第|turn|t)?[\s_-]*(\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.0*)?\s*[轮句]?", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,20}(\.\d+)?")
_SERIAL = re.compile(r"[45]\d{4}(\.\d+)?")  # days since 1900, for the years from 2009 on
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?")


def turn_number(value: Any) -> int:
    text = as_name(value, "turn number") or ""
    number = _TURN_NUMBER.fullmatch(text)
    if not number:
        raise Refusal(
            "the turn number {text} is not a whole number. Correct it, or keep the file's order with "
            "{--turn-column none}.",
            text=shown(text),
        )
    return int(number[1].replace(",", ""))


def settle_date_order(source: Source, times: list[tuple[Place, str]], *, needed: bool) -> str | None:
    """Says whether day or month comes first, from the option or from all the (place, time) pairs of a file."""
    if source.options.date_order:
        return source.options.date_order
    orders, example = date_orders(time for _, time in times)
    if example is None or len(orders) == 1:
        return orders[0] if example else None
    date = shown(example)
    doubt = worded("the date {date} may have the day or the month first. Give {--date-order dmy} or mdy.", date=date)
    if needed:
        raise source.error(doubt, next(place for place, time in times if time == example))
    source.note("Times are kept as written, because {doubt}", doubt=doubt)
    return None


def note_serials(source: Source, times: list[tuple[Place, Any]]) -> None:
    """Points out times that a spreadsheet has saved as numbers of days. They sort rightly, but name no date."""
    if times and all(_SERIAL.fullmatch(str(time)) for _, time in times):
        source.note(
            "Times such as {time} are kept as written. If they are a spreadsheet's dates, format them as dates there.",
            time=shown(times[0][1]),
        )


def by_number(source: Source, numbers: list[int], speakers: list[str]) -> list[int]:
    """Gives the positions of a dialogue's rows, in the order of their turn numbers.

    A user's turn and the system's may share a number, but then only the file says which came first.
    """
    distinct = len(set(numbers))
    if distinct < len(numbers):
        in_pairs = len(set(zip(numbers, speakers, strict=True))) == len(numbers)
        if not in_pairs or numbers != sorted(numbers):
            raise Refusal("two rows have the same turn number. Correct it, or give {--turn-column none}.")
    if max(numbers) - min(numbers) >= distinct:
        source.note_count("Dialogues with gaps in their turn numbers, whose history may be incomplete")
    return sorted(range(len(numbers)), key=numbers.__getitem__)


def by_time(source: Source, times: list[Any], date_order: str | None) -> list[int]:
    """Gives the positions of a dialogue's rows, in the order of their times."""
    positions = list(range(len(times)))
    texts = [as_name(time, "time") or "" for time in times]
    moments = [_seconds(text, date_order) for text in texts]
    known = [moment for moment in moments if moment is not None]
    if len(known) < len(times) and len(times) > 1:
        source.note_count("Dialogues kept in the file's order because a time is missing or unreadable")
    if known == sorted(known):
        return positions
    # Without dates, a dialogue that crosses midnight looks out of order.
    crosses_midnight = any(map(_CLOCK.fullmatch, texts)) and max(known) - min(known) > 12 * 3600
    if len(set(known)) < len(times) or crosses_midnight:
        raise Refusal(
            "its rows are not in the order of their times, and the times do not settle the order. Give "
            "{--turn-column}, or keep the file's order with {--time-column none}."
        )
    source.note_count("Dialogues whose rows were put in the order of their times")
    return sorted(positions, key=known.__getitem__)


def days_of(times: Sequence[Any], numbers: Sequence[int | None]) -> list[list[int]]:
    """Gives the positions of one id's rows in groups, cut wherever a new day begins after a long pause.

    There is one group if a time is unknown, or if turn numbers show that the rows belong together.
    """
    moments, whole = [seconds_of(time) or 0 for time in times], [list(range(len(times)))]
    if len(moments) < 2 or not all(moments) or max(moments) - min(moments) <= LONG_PAUSE:
        return whole
    order = sorted(whole[0], key=moments.__getitem__)
    days = [order[:1]]
    for before, at in pairwise(order):
        if moments[at] - moments[before] > LONG_PAUSE and moments[before] // DAY != moments[at] // DAY:
            days.append([])
        days[-1].append(at)
    numbered = [[number for at in day if (number := numbers[at]) is not None] for day in days]
    if any(later and min(later) > max(earlier) for earlier, later in pairwise(numbered)):
        return whole
    return [sorted(day) for day in days]


def ids_restart(dates: Sequence[Sequence[Any]]) -> bool:
    """Says whether ids are used again each day, given the first time in each of each id's days.

    A few sessions go on after a long pause. Where half of a day's ids come back, it is the ids that are reused.
    """
    days = Counter((seconds_of(time) or 0) // DAY for own in dates for time in own)
    possible = sum(min(days[one], days[other]) for one, other in pairwise(sorted(days)))
    return 2 * sum(len(own) - 1 for own in dates) >= max(possible, 1)


def _seconds(text: str, date_order: str | None) -> float | None:
    if _NUMBER.fullmatch(text):  # a Unix time, a spreadsheet's serial or an offset: all sort alike
        return float(text)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(float, clock.groups("0"))
        return hours * 3600 + minutes * 60 + seconds
    time = parse_time(text, date_order) if text else None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else None
