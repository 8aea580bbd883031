"""Loads a Hugging Face model from a folder, from safetensors alone and without running any code that it names."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from gisnn.errors import InputError
from gisnn.pretrained.files import require_extra

FAULTS = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError)
"""These are what a damaged or unsuitable folder makes the libraries raise."""


def cause_of(fault: Exception) -> str:
    """Gives one line that says what a fault was. Our own stays a message that can be translated."""
    return fault.message if isinstance(fault, InputError) else (str(fault).strip() or "?").splitlines()[0]


def load_folder(folder: Path, kind: str = "AutoModel", **options: Any) -> tuple[Any, Any, list[str]]:
    """Gives the model in float32 on the CPU, its tokenizer, and the names of the weights that the folder lacks."""
    require_extra()
    import transformers
    from huggingface_hub.errors import StrictDataclassError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    with torch.random.fork_rng(devices=[]):  # a seed gives the same model, whether or not this one had to be loaded
        try:
            model, report = getattr(transformers, kind).from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **safely, **options
            )
        except StrictDataclassError as error:  # a setting of the wrong type in config.json
            raise ValueError(" ".join(str(error).split())) from error
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    pieces = getattr(getattr(tokenizer, "backend_tokenizer", None), "model", None)
    if pieces and (unknown := getattr(pieces, "unk_token", None)) and pieces.token_to_id(unknown) is None:
        raise InputError("its vocabulary is damaged. Copy or download it again.")
    return model, tokenizer, list(report["missing_keys"])
