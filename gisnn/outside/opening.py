"""Describes an outside model of any kind, and opens the way to ask it. That runs its code, so it needs an allowance."""

from dataclasses import replace
from pathlib import Path

from gisnn.errors import InputError
from gisnn.outside import functions
from gisnn.outside.model import Ask
from gisnn.outside.origin import HIDDEN, Access, Origin
from gisnn.progress import Progress, silent

WHOLE_HISTORY = 16
"""A model that takes turns is given this many earlier ones unless its owner says otherwise, as many as ours read."""

_WAITED_SECONDS = 30


def function_origin(address: str, access: Access, form: str | None = None, history: int | None = None) -> Origin:
    """Imports the function to see what it takes. One that takes a text gets no history unless it is asked for."""
    model = functions.load(address, access.folder or ".")
    form = form or functions.takes(model)
    usual = WHOLE_HISTORY if form in ("turns", "dialogues") else 0
    return Origin("python", address, form, usual if history is None else history, timeout=300)


def server_origin(url: str, token: str | None = None, api: str | None = None) -> tuple[Origin, Access]:
    """Rasa's API takes one text, and so gets no history unless it is asked for."""
    from gisnn.outside.servers import public_url, whole_url

    url, api = whole_url(url, api)
    origin = Origin("url", public_url(url), api, WHOLE_HISTORY if api == "gisnn" else 0, batch=64, timeout=10)
    return origin, Access(url=url, token=token)


def classifier_origin(source: str, progress: Progress = silent) -> tuple[Origin, Access]:
    """Finds the classifier in a folder or on the hub, from where it is downloaded, and pins its files."""
    from gisnn.pretrained.files import fetch

    pin, folder = fetch(source, progress)
    return Origin("hf", pin.source or pin.name, "texts", digest=pin.digest), Access(folder=str(folder))


def found_again(origin: Origin, earlier: Access, given: Access, progress: Progress = silent) -> tuple[Origin, Access]:
    """Gives what it takes to call a stored run's model, from what its owner has `given` now or gave `earlier`."""
    if origin.kind == "python":
        return origin, Access(folder=given.folder or earlier.folder or str(Path.cwd()))
    if origin.kind == "hf":
        folder = given.folder or (earlier.folder if earlier.folder and Path(earlier.folder).is_dir() else None)
        if not folder and "@" not in origin.address:
            raise InputError("Give the folder of {model} with --folder.", model=origin.address)
        found, access = classifier_origin(folder or origin.address, progress)
        if found.digest != origin.digest:
            raise InputError("{folder} holds another model than the run's.", folder=access.folder)
        return origin, access
    if HIDDEN in (url := given.url or earlier.url or origin.address):
        raise InputError("A workspace keeps no secret, so it has only {url}. Give it whole with --url.", url=url)
    found, access = server_origin(url, given.token, origin.form)
    is_same = found.address.split("/")[:3] == origin.address.split("/")[:3]  # an old token goes to no other server
    token = given.token or (earlier.token if is_same else None)
    return replace(origin, address=found.address), replace(access, token=token)


def asking(origin: Origin, access: Access, *, device: str | None = None, patient: bool = True) -> Ask:
    """Gives the way to ask the model. One that is not `patient` has somebody waiting, and gives up sooner."""
    if origin.kind == "python":
        bounded = origin if patient else replace(origin, timeout=min(origin.timeout, _WAITED_SECONDS))
        return functions.asking(functions.load(origin.address, access.folder or "."), bounded)
    if origin.kind == "url":
        from gisnn.outside.servers import Server

        return Server(origin, access, patient=patient)
    from gisnn.outside.classifiers import Classifier

    return Classifier(origin, Path(access.folder or "."), device)
