"""Chooses where models run, and shares the work out there."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

from gisnn.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """Gives the named device or, by default, CUDA when there is a card that torch supports, and else the CPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    choices = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if name is None or name == "auto":
        name = "cuda" if gpus and _runs_kernels("cuda") else "cpu"
    if name not in choices:
        raise InputError(
            "This machine has no device {name!r}. Choose from: {choices}.", name=name, choices=", ".join(choices)
        )
    if name != "cpu" and not _runs_kernels(name):
        raise InputError("This build of PyTorch does not support the GPU. Install one that does, or use --device cpu.")
    return torch.device(name)


def fine_tunes_on(device: str | None) -> bool:
    """Says whether an encoder is fine-tuned on this device unless somebody says otherwise."""
    return choose_device(device).type == "cuda"


def _runs_kernels(gpu: str) -> bool:
    """Says whether the card is no older than the oldest that this build of torch has code for."""
    built = [int(found[1]) for name in torch.cuda.get_arch_list() if (found := re.match(r"[a-z]+_(\d+)", name))]
    major, minor = torch.cuda.get_device_capability(gpu)
    return 10 * major + minor >= min(built, default=0)


def device_title(device: torch.device) -> str:
    return f"GPU ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


@contextmanager
def enough_memory() -> Iterator[None]:
    """Reports a lack of memory as an InputError. Torch, CUDA, cuBLAS and the CPU each word it differently."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, MemoryError) or re.search("can't allocate memory", str(error)):
            raise InputError("This machine ran out of memory. Close other programs, or use less data.") from error
        if isinstance(error, torch.OutOfMemoryError) or re.search("out of memory|ALLOC(ATION)?_FAILED", str(error)):
            raise InputError("The GPU ran out of memory. Free some, or choose another with --device.") from error
        raise


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> torch.autocast:
    """Computes in bfloat16 where the hardware has it. In scoring, only a pretrained encoder does."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def in_parts(work: Callable[[slice], None], count: int, device: torch.device) -> None:
    """Calls `work` on slices that cover `count` samples, so that memory stays bounded.

    On a CPU the slices run side by side, one torch thread each: these networks are too small to share one
    operation among cores, and this way reading the text is shared too.
    """
    threads = torch.get_num_threads()
    size = 16_384 if device.type == "cuda" else min(max(-(-count // threads), 256), 2048)
    parts = [slice(start, start + size) for start in range(0, count, size)]
    if device.type == "cuda" or min(threads, len(parts)) < 2:
        for part in parts:
            work(part)
        return
    try:
        with ThreadPoolExecutor(min(threads, 16), initializer=_one_thread) as pool:
            list(pool.map(work, parts))
    finally:
        torch.set_num_threads(threads)


def _one_thread() -> None:
    torch.get_num_threads()  # a thread takes the process's setting at its first call; from then on it has its own
    torch.set_num_threads(1)
