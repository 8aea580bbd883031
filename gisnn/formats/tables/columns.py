"""Decides which column of a table, or key of a flat record, holds what."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from gisnn.formats.reading import NO_COLUMN, Option, ReadOptions
from gisnn.formats.source import Source
from gisnn.formats.values import listed, shown, split_commas
from gisnn.messages import Message

Chosen = dict[str, str | None]  # the column for each purpose
# By purpose, the usual names as `plain_name` gives them. The first is ours, and wins over the others.
_NAMES = {
    "text": "text utterance utterances utt uttr query sentence transcript content message question data "
    "文本 话语 内容 句子 语句 问题 问句 语料 文本内容 对话内容 消息 消息内容 用户输入",
    "intent": "intent intents label labels category class cats intentname intentlabel "
    "意图 标签 类别 分类 意图标签 意图名称 意图类别",
    "dialogue": "dialogueid dialogid sessionid conversationid convid chatid dialogue dialog session "
    "conversation 对话id 会话id 对话编号 会话编号 对话 会话",
    "turn": "turn turnid turnindex turnidx turnno turnnumber 轮次 轮数 轮次编号",
    "speaker": "speaker role author sender 角色 说话人 发言人",
    "time": "time timestamp datetime createdat date 时间 时间戳 发送时间 日期",
    "split": "split 划分 数据划分 数据集划分",
    "target": "target",
    "annotator": "annotator 标注人 标注员 标注者",
}
# These are guessed only where no column has one of the names above.
_RARER_NAMES = {
    "dialogue": "callid callsid threadid ticketid interactionid sessionkey 通话id 通话编号 呼叫id 工单id 工单号"
}
_PURPOSES = {
    name: purpose for known in (_RARER_NAMES, _NAMES) for purpose, names in known.items() for name in names.split()
}
_NOUNS = {"text": Message("text"), "dialogue": Message("dialogue"), "turn": Message("turn")}  # as_name has the rest
_LIKE_AN_ID = re.compile(r".*(id|key|no|number|session|call|号|码|会话|对话)")
_NO_DIALOGUE = re.compile(r"intent|label|class|category|意图|标签|类别|分类")
_LIKE_A_LABEL = re.compile(
    r"(intent|label|category|class|意图|标签|类别|分类)(s|name|text|str|名称|名)?$|^(tags?|gold)$"
)
_WIDE = re.compile(r"(?:uttr|utt|utterance|turn|text|query|sentence|句子|话语|文本|轮次)(\d{1,4})|第(\d{1,4})[轮句]")
_CHINESE_DIGITS = str.maketrans("一二三四五六七八九", "123456789")


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """Gives a column's name without case, width, separators, or the " (2)" that marks a repeated name."""
    return re.sub(r"[\s_\-*:\ufeff\u200b]| \(\d+\)$", "", unicodedata.normalize("NFKC", column).casefold())


@lru_cache(1024)  # A reader asks about the same few keys in every record.
def purpose_of(column: str) -> str | None:
    return "wide" if _wide_number(column) is not None else _PURPOSES.get(plain_name(column))


def may_hold_labels(column: str) -> bool:
    return purpose_of(column) == "intent" or bool(_LIKE_A_LABEL.search(plain_name(column)))


def may_join_rows(column: str) -> bool:
    """Says whether a column's name could be that of a dialogue's id."""
    name = plain_name(column)
    return purpose_of(column) == "dialogue" or bool(_LIKE_AN_ID.fullmatch(name) and not _NO_DIALOGUE.search(name))


def has_text_column(columns: Iterable[str]) -> bool:
    return any(purpose_of(column) == "text" for column in columns)


def _wide_number(column: str) -> int | None:
    match = _WIDE.fullmatch(plain_name(column).translate(_CHINESE_DIGITS))
    return int(match[1] or match[2]) if match else None


def count_known(cells: Iterable[str], options: ReadOptions) -> int:
    """Counts the cells that read as column names: usual ones, or ones that the options give."""
    given = [getattr(options, f"{purpose}_column") or "" for purpose in _NAMES]
    names = {plain_name(name) for name in [*given, *split_commas(options.wide_columns or "")]}
    names = {name for name in names - {"", NO_COLUMN} if not name.isdecimal()}
    return sum(1 for cell in cells if len(cell) < 100 and (purpose_of(cell) or plain_name(cell) in names))


def find_column(source: Source, columns: list[str], wanted: str, option: str) -> str:
    """Gives the column that an option names, by its name or its position from 1."""
    if wanted in columns:
        return wanted
    for number, column in enumerate(columns, 1):
        if plain_name(wanted) in (plain_name(column), str(number)):
            return column
    given = Message("{option} {value}", option=Option(option), value=shown(wanted))
    raise source.error("{given} is not among the columns: {columns}.", given=given, columns=listed(columns))


def guess_column(source: Source, columns: list[str], purpose: str) -> str | None:
    """Gives the column with a usual name for this purpose. Between two equally good ones the user must choose."""
    usual = _NAMES[purpose].split()
    found = [column for column in columns if plain_name(column) in usual]
    found = found or [column for column in columns if plain_name(column) in _RARER_NAMES.get(purpose, "").split()][:1]
    if purpose == "time":  # a wrong choice cannot go unnoticed: see the check for equal times in ordering
        return min(found, key=lambda column: usual.index(plain_name(column)), default=None)
    found = [column for column in found if plain_name(column) == usual[0]] or found
    if len(found) > 1:
        noun, option = _NOUNS.get(purpose, Message(purpose)), Option(f"--{purpose}-column")
        choice = Message("the {noun} could be in any of {columns}.", noun=noun, columns=listed(found))
        raise source.error("{cause} Choose with {option}.", cause=choice, option=option)
    return found[0] if found else None


def choose_columns(source: Source, columns: list[str], known: dict[str, str]) -> Chosen:
    """Gives the column of each purpose: the user's choice, else what the format has `known`, else a guess."""
    source.reading.columns = columns
    chosen: Chosen = dict(known)
    for purpose in _NAMES:
        wanted = getattr(source.options, f"{purpose}_column")
        if wanted is not None:
            is_none = wanted.casefold() in ("", NO_COLUMN) and wanted not in columns
            chosen[purpose] = None if is_none else find_column(source, columns, wanted, f"--{purpose}-column")
    free = [column for column in columns if column not in chosen.values()]
    if source.options.wide_columns not in (None, "", NO_COLUMN):
        chosen["text"] = None
    for purpose in _NAMES:
        if purpose not in chosen:
            chosen[purpose] = guess_column(source, free, purpose)
        source.reading.mapping[f"{purpose}_column"] = chosen[purpose]
    return chosen


def choose_wide_columns(source: Source, columns: list[str], text: str | None) -> list[str]:
    """Gives the columns that hold a dialogue's turns side by side, oldest first. A long table has none."""
    wanted = source.options.wide_columns
    if wanted is not None:
        names = [] if wanted.casefold() == NO_COLUMN else split_commas(wanted)
        return [find_column(source, columns, name, "--wide-columns") for name in names]
    numbered = sorted((number, c) for c in columns if (number := _wide_number(c)) is not None)
    wide = [column for _, column in numbered]
    if len(wide) < 2 or source.options.text_column not in (None, NO_COLUMN):
        return []
    if text or len({number for number, _ in numbered}) < len(wide):
        raise source.error(
            "the turns could be in any of {columns}. List them in order with {--wide-columns}, or choose one with "
            "{--text-column}.",
            columns=listed([*wide, text] if text else wide),
        )
    return wide
