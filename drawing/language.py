"""All wording that people see passes through `_`, or through `translated` if a lower layer wrote it.

A language's catalog is every JSON file in translations/LANGUAGE, from English to that language. In a translation,
`{field!t}` marks a value that is wording itself, and `{field!n}` one that can only be a number.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Any

from markupsafe import Markup, escape

LANGUAGES = {"en": "English", "zh": "简体中文"}
TAGS = {"en": "en", "zh": "zh-Hans"}
COOKIE = "gisnn-language"  # remembers a choice made with the switch
CATALOGS = Path(__file__).with_name("translations")
MESSAGES = "messages.json"
"""The catalog file for text from the lower layers. Its entries are matched against finished text."""

_MARK = re.compile(r"\{(\w+)!([tn])\}")
_QUOTED_OR_JOINT = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|“[^”]*”)|([:,] |(?<=[.。]) )""")
_WIDE = {": ": "：", ", ": "，", " ": ""}
_LONGEST_LINE, _MOST_CLAUSES = 4000, 12

_spoken: ContextVar[str | None] = ContextVar("language", default=None)
_reader: Callable[[], str] | None = None


def _(message: str, **values: Any) -> str:
    """The message in the reader's language, with its `{fields}` filled in. `message` is always a literal.

    Where one English word needs two translations, a suffix tells them apart: "Label##page".
    `one` is the English for when the value `count` is 1. If a value is HTML, so is the result.
    """
    english = values["one"] if "one" in values and values.get("count") == 1 else message.partition("##")[0]
    wording = catalog(current()).get(message) or english
    return _filled(wording, values) if "{" in wording else wording


def translated(text: str) -> str:
    """Finished English text, such as an InputError's, in the reader's language. What is not known stays as it is."""
    if (language := current()) == "en":
        return text
    return "\n".join(line if len(line) > _LONGEST_LINE else _line(line, language) for line in text.split("\n"))


def current() -> str:
    return _spoken.get() or (_reader() if _reader else "en")


def follow(reader: Callable[[], str]) -> None:
    """From now on, `reader` is asked for the language each time. So one process can serve many people."""
    global _reader
    _reader = reader


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def for_locale(locale: str | None) -> str:
    """The language for a browser's or a system's locale, such as zh-CN or zh_TW.UTF-8."""
    language = re.split(r"[-_.]", locale or "")[0].lower()
    return language if language in LANGUAGES else "en"


@cache
def catalog(language: str, *, from_below: bool = False) -> dict[str, str]:
    paths = [path for path in sorted((CATALOGS / language).glob("*.json")) if (path.name == MESSAGES) == from_below]
    return {english: wording for path in paths for english, wording in json.loads(path.read_bytes()).items()}


def _filled(wording: str, values: dict[str, Any]) -> str:
    if "!" in wording:
        values = values | {name: translated(values[name]) for name, mark in _MARK.findall(wording) if mark == "t"}
        wording = _MARK.sub(r"{\1}", wording)
    if any(isinstance(value, Markup) for value in values.values()):
        wording = escape(wording)
    return wording.format(**values)


@cache
def _patterns(language: str) -> list[tuple[list[str], re.Pattern[str], str]]:
    """Each message's fixed parts, the pattern that it makes, and its translation."""
    found = []
    for english, wording in catalog(language, from_below=True).items():
        numbers = {name for name, mark in _MARK.findall(wording) if mark == "n"}
        parts = [(fixed, name) for fixed, name, *_rest in Formatter().parse(english.strip(" :,"))]
        pattern = "".join(
            re.escape(fixed) + (f"(?P<{name}>{'[0-9,.]+' if name in numbers else '.*?'})" if name else "")
            for fixed, name in parts
        )
        found.append(([fixed for fixed, _name in parts], re.compile(pattern), wording))
    return found


@lru_cache(maxsize=2048)
def _line(line: str, language: str) -> str:
    """Messages are joined, as in "FILE, line 3: CAUSE". Takes the cuts that leave the most known wording."""
    known = [entry for entry in _patterns(language) if all(fixed in line for fixed in entry[0])]
    if not known:
        return line
    joints = [match.span(1) for match in _QUOTED_OR_JOINT.finditer(line) if match[1]]
    if len(joints) > 2 * _MOST_CLAUSES:  # the middle of so long a line is a list of values
        joints = joints[:_MOST_CLAUSES] + joints[-_MOST_CLAUSES:]
    starts, ends = [0, *(end for _start, end in joints)], [*(start for start, _end in joints), len(line)]

    def rendering(clause: str) -> tuple[int, str]:
        matches = [
            (sum(map(len, fixed)), found, wording)
            for fixed, pattern, wording in known
            if (found := pattern.fullmatch(clause))
        ]
        if not matches:
            return 0, clause
        size, found, wording = max(matches, key=lambda match: match[0])
        return size, _filled(wording, found.groupdict())

    best = [(0, "")]  # for the first n clauses: how much of them is known, and their translation
    for end in ends:
        options = []
        for first, (score, head) in enumerate(best):
            size, text = rendering(line[starts[first] : end])
            joint = line[ends[first - 1] : starts[first]] if first else ""
            options.append((score + size, head + (_WIDE[joint] if joint and (size or score) else joint) + text))
        best.append(max(options, key=lambda option: option[0]))
    return best[-1][1]
