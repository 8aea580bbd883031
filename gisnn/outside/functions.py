"""Asks a Python function, or an object such as a scikit-learn pipeline, that is named as MODULE:NAME."""

import inspect
import re
import sys
import traceback
from collections.abc import Mapping, Sequence
from contextlib import chdir
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any
from zlib import crc32

from gisnn.formats.values import Refusal, shown
from gisnn.messages import Message
from gisnn.outside.answers import Answer, answer_from, answer_of
from gisnn.outside.model import Ask, ModelError, Question, joined
from gisnn.outside.origin import HIDDEN, Origin, Takes
from gisnn.outside.waiting import TooSlow, within

_PARAMETERS: dict[Takes, str] = {
    "text": "text utterance query message sentence",
    "turns": "turns dialogue dialog conversation",
    "dialogues": "dialogues dialogs conversations",
}
_IMPORTING = Lock()
_MAY_BE_SECRET = re.compile(r"(?<=\?)\S+=[^\s'\")]*|(?<=://)[^\s/]+(?=@)")  # a URL's query, and its name and password


def load(address: str, folder: str) -> Any:
    """Imports MODULE:NAME from the folder, or from the installed packages. This runs the module's code."""
    module, _, name = address.rpartition(":")
    if not module or not name:
        raise ModelError("Name the model as MODULE:NAME, such as my_model:pipeline, and not {given!r}.", given=address)
    try:
        with _IMPORTING, chdir(folder := str(Path(folder).absolute())):  # where it looks for its own files
            imported = _imported(module, folder)
    except (Exception, SystemExit) as error:
        where = {"module": module, "folder": folder, "cause": _cause(error)}
        raise ModelError("{module} could not be imported from {folder}: {cause}", **where) from None
    try:
        found = reduce(getattr, name.split("."), imported)
    except AttributeError:
        raise ModelError("The module {module} has nothing named {name}.", module=module, name=name) from None
    if inspect.isclass(found) or not (callable(found) or hasattr(found, "predict")):
        raise ModelError("{model} is neither a function nor an object with a `predict` method.", model=address)
    return found


def takes(model: Any) -> Takes:
    """Tells what a model takes by the name of its first parameter. Any other, such as `X`, means a list of texts."""
    try:
        first = next(iter(inspect.signature(getattr(model, "predict", model)).parameters), "")
    except (TypeError, ValueError):
        return "texts"
    return next((form for form, names in _PARAMETERS.items() if first.lower() in names.split()), "texts")


def asking(model: Any, origin: Origin) -> Ask:
    """Gives the way to ask the model. It is never called from two threads at once, which it may not bear."""
    lock = Lock()

    def call(given: list[Any]) -> list[Answer]:
        with lock:
            if origin.form in ("text", "turns"):
                return [answer_of(_plain(getattr(model, "predict", model)(one))) for one in given]
            return _answers(model, given)

    def ask(questions: Sequence[Question]) -> list[Answer]:
        as_text = origin.form in ("text", "texts")
        given = [joined(question, origin.separator) if as_text else list(question) for question in questions]
        try:
            return within(origin.timeout, lambda: call(given))
        except TooSlow:
            late = Message("{model} gave no answer in {seconds:g} s.", model=origin.address, seconds=origin.timeout)
            raise ModelError("{late} If it is only slow, raise --timeout or lower --batch.", late=late) from None
        except Refusal as refusal:
            cause: str = refusal.message
        except (Exception, SystemExit) as error:
            cause = _cause(error)
        raise ModelError(
            "{model} failed when it was given {what} (see --takes): {cause}",
            model=origin.address,
            what=_GIVEN[origin.form or "texts"],
            cause=cause,
        )

    return ask


_GIVEN = {
    "text": Message("one text"),
    "texts": Message("a list of texts"),
    "turns": Message("one dialogue's turns"),
    "dialogues": Message("a list of dialogues"),
}


def _answers(model: Any, given: list[Any]) -> list[Answer]:
    """A classifier's answer is what its `predict` says, even where `predict_proba` would choose another."""
    results = _plain(getattr(model, "predict", model)(given))
    if isinstance(results, str | bytes | Mapping) or not hasattr(results, "__iter__"):
        raise Refusal("it must return a list with an answer for each, not {value}.", value=shown(results))
    if len(results := list(results)) != len(given):
        raise Refusal("it returned {count:,} answers for {asked:,}.", count=len(results), asked=len(given))
    if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        return [answer_of(_plain(result)) for result in results]
    classes, shares = _plain(model.classes_), _plain(model.predict_proba(given))
    rows = zip(results, shares, strict=True)
    return [answer_from(name, None, dict(zip(classes, row, strict=True))) for name, row in rows]


def _plain(value: Any) -> Any:
    """Turns an array, a tensor or a result such as our own `Prediction` into Python's own types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return vars(value) if hasattr(value, "intent") and hasattr(value, "__dict__") else value


def _imported(module: str, folder: str) -> ModuleType:
    """Imports the folder's own module of that name, even where another has the name in this process."""
    if module.endswith(".py"):
        path = Path(folder, module)
        folder, module = str(path.parent), path.stem
    if folder not in sys.path:
        sys.path.append(folder)
    invalidate_caches()
    top, dot, rest = module.partition(".")
    spec = PathFinder.find_spec(top, [folder])
    if spec is None or spec.origin is None:
        return import_module(module)
    if top in sys.modules and getattr(sys.modules[top], "__file__", None) != spec.origin:
        top = f"{top}_{crc32(spec.origin.encode()):x}"
    if top not in sys.modules:
        own = spec_from_file_location(top, spec.origin, submodule_search_locations=spec.submodule_search_locations)
        assert own and own.loader
        sys.modules[top] = module_from_spec(own)
        try:
            own.loader.exec_module(sys.modules[top])
        except BaseException:
            del sys.modules[top]
            raise
    return import_module(top + dot + rest)


def _cause(error: BaseException) -> str:
    """Gives the exception, with the last line of the model's own code that it passed."""
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename.endswith(".py")]
    own = [one for one in frames if one.filename != __file__ and not one.filename.startswith(sys.base_prefix)]
    own = [one for one in own if "site-packages" not in one.filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {_MAY_BE_SECRET.sub(HIDDEN, str(error)[:300])}{place}"
