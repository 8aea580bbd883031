"""Runs the `gisnn` command, and imports the app's modules without taking their names from the user.

The app's packages, such as `db` and `analysis`, import one another by those plain names. Here they are loaded as
`gisnn._app.db` and so on instead, so that a user's own `db` or `analysis` can be imported in the same process.
"""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_APP = "gisnn._app"
_OWN = ("analysis", "cli", "commands", "db", "drawing", "pages", "web", "workflows")
_PACKAGE = Path(__file__).parent
_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent  # in a wheel, or in a clone


def main() -> None:
    app_module("cli").start()


def app_module(name: str) -> ModuleType:
    """Imports one of the app's modules, such as `workflows.workspace`."""
    return import_module(f"{_APP}.{name}")


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
    own = not level and name.partition(".")[0] in _OWN
    return builtins.__import__(f"{_APP}.{name}" if own else name, globals, locals, fromlist, level)


class _Loader(SourceFileLoader):
    """This runs a module with `_import` behind its import statements."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == _APP:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(_FOLDER)]
            return spec
        found = PathFinder.find_spec(name, path) if name.startswith(f"{_APP}.") else None
        if found and found.origin:
            found.loader = _Loader(name, found.origin)
        return found


sys.meta_path.insert(0, _Finder)
