"""Renders the templates. Everything put into one is escaped, so users' text stays text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from drawing.language import _, ngettext, pgettext, translated
from drawing.spans import fillers, pieces

_HERE = Path(__file__).parent
_environment = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals |= {"_": _, "ngettext": ngettext, "pgettext": pgettext, "fillers": fillers, "pieces": pieces}
_environment.filters["translated"] = translated
_environment.filters["percent"] = lambda share: f"{share:.0%}"
_environment.filters["fixed"] = lambda value, places=2: "–" if value is None else f"{value:.{places}f}"
# A long intent, such as navigation.cancel_navigation, may wrap after its dots and underscores.
_environment.filters["breakable"] = lambda name: Markup("<wbr>").join(re.split(r"(?<=[._/])", name))


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment.get_template(f"{template}.html").render(values))


def compile_templates() -> None:
    """Compiles them all, which a page would otherwise wait for the first time that it needs each."""
    for name in _environment.list_templates():
        _environment.get_template(name)


@cache
def stylesheet() -> str:
    """Joins all the styles. Colours are mixed from the text's own, so one sheet serves light and dark."""
    return "".join(path.read_text("utf-8") for path in sorted(_HERE.glob("styles/*.css")))
