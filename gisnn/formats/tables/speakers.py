"""Reads the speaker from columns that give it in another way: a sender, a direction or a flag."""

import re
from collections.abc import Callable, Collection
from typing import Any

from gisnn.dialogue import Speaker
from gisnn.formats import values
from gisnn.formats.tables.columns import plain_name

_SENDER = re.compile(
    r"(speaker|sender|author|actor|participant|from|who|party|side|sentby|talker)(type|role|name)?|(user|message)?role"
    r"|(发送|发言|说话|讲话|发话)[方者人](类型|角色|身份)?|消息来源|身份|角色类型"
)
_DIRECTION = re.compile(r"(message|msg)?direction|(消息)?方向")
_SYSTEM_FLAG = re.compile(r"(is|from|by)(agent|bot|system|staff|robot)|(waiter|agent)sen[dt]|是否(客服|坐席)(发送)?")
_USER_FLAG = re.compile(r"(is|from|by)(user|customer|client)|(is)?(inbound|incoming)|是否(用户|客户)(发送)?")
_IN, _OUT = ("inbound", "incoming", "in", "received", "接收"), ("outbound", "outgoing", "out", "sent", "发送")
_YES, _NO = ("1", "1.0", "true", "yes", "y", "是"), ("0", "0.0", "false", "no", "n", "否")
_MOST_PARTIES = 5


def _words(column: str) -> dict[str, str]:
    """Gives the words that name a speaker in this column alone."""
    name = plain_name(column)
    for pattern, user, system in ((_DIRECTION, _IN, _OUT), (_USER_FLAG, _YES, _NO), (_SYSTEM_FLAG, _NO, _YES)):
        if pattern.fullmatch(name):
            return dict.fromkeys(user, "user") | dict.fromkeys(system, "system")
    return {}


def reader(column: str, user_speakers: str | None) -> Callable[[Any], Speaker]:
    """Gives the function that reads this column's cells."""
    if user_speakers or not (words := _words(column)):
        return lambda cell: values.as_speaker(cell, user_speakers)
    return lambda cell: values.as_speaker(words.get(values.folded(str(cell).strip()), cell), None)


def is_named_so(column: str) -> bool:
    return bool(_words(column) or _SENDER.fullmatch(plain_name(column)))


def is_direction(column: str) -> bool:
    return bool(_DIRECTION.fullmatch(plain_name(column)))


def are_known(column: str, cells: Collection[str]) -> bool:
    """Says whether the column has cells, and each of them names the user or the system."""
    words = _words(column)
    return bool(cells) and all(values.folded(cell) in words or values.is_speaker(cell) for cell in cells)


def may_be(column: str, cells: Collection[str]) -> bool:
    """Says whether a column's name, or its few distinct cells, suggest the speaker."""
    has_a_party = len(cells) <= _MOST_PARTIES and any(map(values.is_speaker, cells))
    return len(cells) > 1 and (is_named_so(column) or has_a_party)
