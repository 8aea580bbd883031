"""Where models run."""

import torch

from gisnn.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """The named device or, by default, CUDA when there is one and the CPU otherwise."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    choices = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if name is None or name == "auto":
        name = "cuda" if gpus else "cpu"
    if name not in choices:
        raise InputError(f"This machine has no device {name!r}. Choose from: {', '.join(choices)}.")
    return torch.device(name)


def device_title(device: torch.device) -> str:
    return f"GPU ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 for training, where the hardware has it. Stored probabilities never use it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
