"""Finds the wording in the source. `python -m tests.drawing.wording` lists what has no translation yet."""

import ast
import json
import re
from pathlib import Path

from jinja2 import Environment, nodes

from drawing.language import MESSAGES, catalog

ROOT = Path(__file__).parents[2]
_LOWER_LAYERS = ("gisnn", "db", "workflows", "analysis", "web")
_NEVER_ON_A_PAGE = (
    "db/migrations",
    "db/workspace/restoring.py",
    "db/queries/expressions.py",
    "db/backends/postgresql.py",
    "web/api.py",
    "workflows/models/reproduction.py",
)
# Pinyin, Chinese, patterns, SQL and headers
_NOT_PROSE = re.compile(r"[\u00c0-\u01ff\u4e00-\u9fff\\]|^[A-Z]{4,} [A-Za-z_*(]|frame-ancestors")


def _trees(*folders):
    paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))]
    return [(path.relative_to(ROOT).as_posix(), ast.parse(path.read_bytes())) for path in paths]


def _is_marking(node):
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "_"


def _is_pattern(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func) in ("re.compile", "re.search")


def _is_exports(node):
    return isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == "__all__"


def marked():
    """(file, message, names of the values given) for each `_()`. The message is None unless it is a literal."""
    for name, tree in [("app.py", ast.parse((ROOT / "app.py").read_bytes())), *_trees("pages", "drawing", "workflows")]:
        for call in filter(_is_marking, ast.walk(tree)):
            yield name, getattr(call.args[0], "value", None), {keyword.arg for keyword in call.keywords}
    for path in sorted((ROOT / "drawing/templates").rglob("*.html")):
        for call in Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", None) == "_":
                yield path.name, getattr(call.args[0], "value", None), {keyword.key for keyword in call.kwargs}


def from_below():
    """(file, message) for each piece of prose in the lower layers. An f-string's fields become {a}, {b} and so on."""
    for name, tree in _trees(*_LOWER_LAYERS):
        if not name.startswith(_NEVER_ON_A_PAGE):
            yield from ((name, message) for message in _prose(tree))


def _prose(node):
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if docstring or _is_marking(node) or isinstance(node, ast.Assert) or _is_exports(node) or _is_pattern(node):
        return
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts, letters = getattr(node, "values", [node]), iter("abcdefghijklmnop")
        fixed = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
        text = "".join(
            str(part.value).replace("{", "{{").replace("}", "}}")
            if isinstance(part, ast.Constant)
            else f"{{{next(letters)}}}"
            for part in parts
        )
        worded = " " in text.strip() or re.fullmatch(r"[A-Z][a-z]+(ing|s)", text)
        if worded and re.search(r"[a-z]{2}", "".join(fixed)) and not _NOT_PROSE.search(text):
            yield from (line for line in text.split("\n") if re.search(r"[a-z]{2}", line))
        children = [part.value for part in parts if isinstance(part, ast.FormattedValue)]
    else:
        hints = [getattr(node, name, None) for name in ("annotation", "returns")]
        children = [child for child in ast.iter_child_nodes(node) if child not in hints]
    for child in children:
        yield from _prose(child)


def unused(language):
    """The translations of marked messages that the source no longer has."""
    return sorted(set(catalog(language)) - {message for _name, message, _given in marked()})


def missing(language):
    """By file, the messages that the language lacks. Those of the lower layers belong in its messages.json."""
    gaps = {}
    for name, message, _given in marked():
        if message not in catalog(language):
            gaps.setdefault(name, {})[message] = ""
    for name, message in from_below():
        if message not in catalog(language, from_below=True):
            gaps.setdefault(f"{name} (for {MESSAGES})", {})[message] = ""
    return gaps


if __name__ == "__main__":
    print(json.dumps(missing("zh"), ensure_ascii=False, indent=2))
