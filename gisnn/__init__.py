"""Classifies the intents of multi-turn dialogues with Gated-ISNN.

>>> model = gisnn.load("model.safetensors")
>>> model.predict(["点一首筷子兄弟的歌", "父亲"]).intent
'music'
"""

from pathlib import Path
from typing import TYPE_CHECKING

from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.frames import import_frame, samples
from gisnn.spans import Span

if TYPE_CHECKING:
    from gisnn.inference.model import Model

__all__ = ["Dialogue", "InputError", "Span", "Turn", "import_frame", "load", "samples"]


def load(path: str | Path, *, device: str | None = None, encoder: str | Path | None = None) -> "Model":
    """Reads a model file onto `device`: by default the GPU, or the CPU where there is none.

    If the model has a pretrained encoder that is not in the Hugging Face cache, `encoder` is its name, which lets it be
    downloaded, or the folder of a copy.
    """
    from gisnn.inference.model import from_bytes  # torch is imported only by those who need a model
    from gisnn.pretrained import open_pinned

    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError("The model file {path} cannot be read: {cause}.", path=path, cause=error.strerror) from error
    return from_bytes(data, str(path), device=device, encoders=lambda pin: open_pinned(pin, encoder))
