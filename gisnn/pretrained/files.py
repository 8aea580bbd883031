"""Finds an encoder's files in a folder or on the Hugging Face hub, and pins them.

Only settings, vocabularies and safetensors weights are downloaded, so neither code nor a pickle arrives.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.progress import Progress, silent

POOLING = "1_Pooling/config.json"
_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
_SETTINGS = ("config.json", "model.safetensors.index.json", "tokenizer_config.json", "special_tokens_map.json", POOLING)
_TOKENIZER = ("tokenizer.json",)
_VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt", "added_tokens.json")  # read where there is no tokenizer.json
_DOWNLOADED = [*_SETTINGS, *_TOKENIZER, *_VOCABULARIES, *_WEIGHTS]
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Pin:
    """A Pin says exactly which encoder is meant. Two copies of one encoder have the same `digest`."""

    name: str  # on the hub, or the last part of a folder's path
    revision: str | None  # the commit on the hub, or None for a folder
    digest: str  # the SHA-256 of `files_in` its folder
    width: int  # of its vectors
    size: int  # of its files, in bytes

    def __post_init__(self) -> None:
        """A pin may come from an uploaded file, so nothing in it may lead to a path or to another host."""
        from_hub = self.revision is not None
        well_formed = not from_hub or (
            _HUB_NAME.fullmatch(self.name) and re.fullmatch("[0-9a-f]{40}", self.revision or "")
        )
        counts = all(isinstance(count, int) and count > 0 for count in (self.width, self.size))
        if not (well_formed and counts and isinstance(self.name, str) and re.fullmatch("[0-9a-f]{64}", self.digest)):
            raise InputError("its encoder is not named properly.")

    @property
    def source(self) -> str | None:
        """Gives what `fetch` takes to download this very encoder, or None if it came from a folder."""
        return self.revision and f"{self.name}@{self.revision}"


def is_installed() -> bool:
    """Says whether the extra that encoders need is there, without importing it."""
    return find_spec("transformers") is not None


def require_extra() -> None:
    if not is_installed():
        raise InputError('An encoder needs an extra: run pip install ".[encoder]" in the clone.')


def fetch(source: str | Path, progress: Progress = silent) -> tuple[Pin, Path]:
    """Gives the pin and the folder of an encoder, which is downloaded unless this machine has it.

    `source` is a folder, or a name on the hub with an optional `@revision`.
    """
    require_extra()
    if folder := _folder(source):
        return pin_of(folder, folder.resolve().name), folder
    name, revision = hub_name(source)
    folder = _cached(name, revision) or _download(name, revision, progress)
    return pin_of(folder, name, folder.name), folder


def download_size(source: str | Path) -> int:
    """Counts the bytes that `fetch` would download. It asks the hub, unless this machine has the encoder."""
    require_extra()
    if _folder(source) or _cached(*hub_name(source)):
        return 0
    return sum(file.file_size for file in _listing(*hub_name(source)) if file.will_download)


def locate(source: str | Path) -> Path | None:
    """Gives the folder in which `fetch` would find the encoder without a download, if any. It uses no network."""
    return _folder(source) or (_cached(*hub_name(source)) if is_installed() else None)


def files_in(folder: Path) -> list[Path]:
    """Lists the files that make up the encoder. A folder with copies of just these has the same digest."""
    vocabulary = _matching(folder, _TOKENIZER) or _matching(folder, _VOCABULARIES)
    return sorted(_matching(folder, (*_SETTINGS, *_WEIGHTS)) + vocabulary, key=Path.as_posix)


def pin_of(folder: Path, name: str, revision: str | None = None) -> Pin:
    if lack := _lack(folder):
        raise InputError("{name} is not an encoder that can be used: {cause}", name=name, cause=lack)
    digest, files = sha256(), files_in(folder)
    try:
        for path in files:
            with path.open("rb") as file:
                digest.update(path.relative_to(folder).as_posix().encode() + file_digest(file, "sha256").digest())
        config = json.loads((folder / "config.json").read_bytes())
        width = config.get("hidden_size") or config["dim"]
        return Pin(name, revision, digest.hexdigest(), width, sum(path.stat().st_size for path in files))
    except (OSError, ValueError, LookupError, AttributeError) as error:
        cause = error.strerror if isinstance(error, OSError) else Message("its config.json is not a text encoder's.")
        raise InputError("{name} is not an encoder that can be used: {cause}", name=name, cause=cause) from error


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]


def _lack(folder: Path) -> Message | None:
    if not (folder / "config.json").is_file():
        return Message("it has no config.json.")
    if not _matching(folder, _WEIGHTS):
        return Message("it has no model.safetensors. Weights in other formats can run code, so they are never read.")
    if not _matching(folder, _TOKENIZER + _VOCABULARIES):
        return Message("it has neither a tokenizer.json nor a vocab.txt.")
    return None


def _folder(source: str | Path) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):  # a name that no path can have
        if str(source).strip() and (folder := Path(source).expanduser()).is_dir():
            return folder.absolute()
    return None


def hub_name(source: str | Path) -> tuple[str, str | None]:
    """Splits a name on the hub from its optional `@revision`, and refuses anything else."""
    name, _, revision = str(source).partition("@")
    if not _HUB_NAME.fullmatch(name) or (revision and not _HUB_NAME.fullmatch(revision)):
        raise InputError(
            "{name!r} is neither a folder nor an encoder's name on the Hugging Face hub, such as "
            "google-bert/bert-base-chinese.",
            name=str(source),
        )
    return name, revision or None


def _cached(name: str, revision: str | None) -> Path | None:
    """Gives a copy in the cache only if it is known to be whole, since one that lacks a file has another digest."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    try:
        get_cached_repo_tree(name, revision=revision)
        return Path(snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED, local_files_only=True))
    except (OSError, ValueError, errors.CachedRepoTreeNotFoundError):
        return None


def _listing(name: str, revision: str | None) -> list[Any]:
    from huggingface_hub import snapshot_download

    with _reaching(name):
        return snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED, dry_run=True, tqdm_class=_bar())


def _download(name: str, revision: str | None, progress: Progress) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    progress(0, Message("Looking up {name}", name=name))
    wanted = [file for file in _listing(name, revision) if file.will_download]
    total, done = max(sum(file.file_size for file in wanted), 1), 0
    step = Message("Downloading {name} ({megabytes:,.0f} MB)", name=name, megabytes=total / 1e6)
    stops: list[Exception] = []

    def report(count: int) -> None:
        try:
            progress(min((done + count) / total, 1), step)
        except Exception as error:  # it cancels the work, and is no failure of the download
            stops.append(error)
            raise

    for file in wanted:
        try:
            with _reaching(name):
                hf_hub_download(name, file.filename, revision=file.commit_hash, tqdm_class=_bar(report))
        finally:
            if stops:
                raise stops[0] from None
        done += file.file_size
    with _reaching(name):
        # This finds every file in place, and records the revision for the times when there is no network.
        return Path(snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED, tqdm_class=_bar()))


def _bar(report: Callable[[int], None] | None = None) -> Any:
    """Gives a class of progress bar that draws nothing, and calls `report` with its count."""
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if report:
                report(self.n)

    return Bar


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except Exception as error:  # the hub's client, its HTTP library and its Xet library share no class of error
        cause = error.__cause__ or error
        if isinstance(cause, errors.RepositoryNotFoundError | errors.RevisionNotFoundError):
            raise InputError(
                "The hub has no encoder {name!r} at that revision, or keeps it private. Check the name, or give the "
                "folder of a downloaded copy.",
                name=name,
            ) from error
        raise InputError(
            "The encoder {name!r} could not be downloaded ({cause}). Check the network, set HF_ENDPOINT to a mirror "
            "of the hub, or give the folder of a downloaded copy.",
            name=name,
            cause=getattr(cause, "strerror", None) or type(cause).__name__,
        ) from error
