"""Puts wording into the reader's language, with gettext.

Pages and templates mark their wording with `_`, `ngettext` and `pgettext`. The layers below them do not know the
reader, so they make a `gisnn.messages.Message`, and the page passes it to `translated`. Only templates are looked up.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from gisnn.errors import InputError
from gisnn.messages import Message

LANGUAGES = {"en": "English", "zh": "简体中文"}
TAGS = {"en": "en", "zh": "zh-Hans"}
COOKIE = "gisnn-language"  # remembers a choice made with the switch
CATALOGS = Path(__file__).with_name("translations")

_spoken: ContextVar[str | None] = ContextVar("language", default=None)
_reader: Callable[[], str] | None = None


def _(template: str, /, **values: Any) -> str:
    """Translates a literal template and fills in its `{fields}`. If a value is HTML, so is the result."""
    return _filled(_catalog(current()).gettext(template), values)


def ngettext(singular: str, plural: str, count: int, /, **values: Any) -> str:
    """Does as `_` does, with the template that suits the number. That number fills the field `{count}`."""
    return _filled(_catalog(current()).ngettext(singular, plural, abs(count)), values | {"count": count})


def pgettext(context: str, template: str, /, **values: Any) -> str:
    """Does as `_` does, for English that needs another translation in this context."""
    return _filled(_catalog(current()).pgettext(context, template), values)


def translated(text: str | InputError, shown: Callable[[Any], Any] = lambda value: value) -> str:
    """Translates a Message or an error. Any other text may be a user's, and stays as it is.

    Each value that is not a Message passes through `shown`, so that a page can word some values in its own way.
    """
    message = text.message if isinstance(text, InputError) else text
    if not isinstance(message, Message):
        return message
    values = {
        name: translated(value, shown) if isinstance(value, Message) else shown(value)
        for name, value in message.values.items()
    }
    return _(message.template, **values) if message else ""


def current() -> str:
    """Gives the code of the reader's language."""
    return _spoken.get() or (_reader() if _reader else "en")


def follow(reader: Callable[[], str]) -> None:
    """Has `reader` asked for the language each time from now on, so that one process can serve many people."""
    global _reader
    _reader = reader


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Uses that language within the block."""
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def for_locale(locale: str | None) -> str:
    """Gives the language for a browser's or a system's locale, such as zh-CN or zh_TW.UTF-8."""
    language = re.split(r"[-_.]", locale or "")[0].lower()
    return language if language in LANGUAGES else "en"


@cache
def _catalog(language: str) -> NullTranslations:
    """Compiles the language's PO file in memory, so that no compiled copy can fall behind it."""
    if language == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (CATALOGS / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))


def _filled(wording: str, values: dict[str, Any]) -> str:
    if any(isinstance(value, Markup) for value in values.values()):
        wording = escape(wording)
    return wording.format(
        **{name: translated(one) if isinstance(one, Message) else one for name, one in values.items()}
    )
