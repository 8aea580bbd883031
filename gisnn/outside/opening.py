"""Opens the way to ask an outside model of any kind. Opening runs its code, so it is for an allowed model only."""


from gisnn.errors import InputError
from gisnn.outside import functions
from gisnn.outside.model import Ask
from gisnn.outside.origin import Access, Origin

WHOLE_HISTORY = 16
"""A model that takes turns is given this many earlier ones unless its owner says otherwise, as many as ours read."""


def function_origin(address: str, access: Access, form: str | None = None, history: int | None = None) -> Origin:
    """Imports the function to see what it takes. One that takes a text gets no history unless it is asked for."""
    model = functions.load(address, access.folder or ".")
    form = form or functions.takes(model)
    usual = WHOLE_HISTORY if form in ("turns", "dialogues") else 0
    return Origin("python", address, form, usual if history is None else history, timeout=300)


def asking(origin: Origin, access: Access, *, device: str | None = None, patient: bool = True) -> Ask:
    """Gives the way to ask the model. One that is not `patient` has somebody waiting, and gives up sooner."""
    if origin.kind == "python":
        return functions.asking(functions.load(origin.address, access.folder or "."), origin)
    raise InputError("{model} cannot be called.", model=origin.address)
