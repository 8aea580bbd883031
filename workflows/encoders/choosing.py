"""Works out which encoder a training is to use, and what a page may offer."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from db.data.datasets import Dataset
from db.encoders.files import stored_pins
from db.encoders.texts import first_texts
from db.models.runs import Run, active_run
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.pretrained import Pin, Pretrained, download_size, hub_name, language_of, locate, open_encoder
from gisnn.pretrained.recommended import Language
from gisnn.progress import Progress
from workflows.encoders.keeping import pin_of_run, stored_encoder
from workflows.models.runs import device_setting

NO_ENCODER = "none"
_BY_DIGEST = "sha256:"


@dataclass(frozen=True)
class Choice:
    """A Choice is the encoder of a training: one that the workspace has, or else a name on the hub or a folder."""

    source: Pin | str | None = None
    fine_tune: bool | None = None  # None leaves it to the device
    kept_from: Run | None = None  # the active run, where the encoder was not named

    def open(self, store: Store, progress: Progress) -> Pretrained | None:
        if isinstance(self.source, Pin):
            return stored_encoder(store, self.source)
        return open_encoder(self.source, progress) if self.source else None


def choice_of(
    dataset: Dataset, model: str, encoder: str | None, fine_tune: bool | None, teacher: str | None = None
) -> Choice:
    """Reads a training's options. With no `encoder` named, a model keeps to the active run's, frozen or fine-tuned.

    A teacher is the way to a small model, so with one nothing is kept to.
    """
    if encoder is None:
        run = active_run(dataset)
        if run and (pin := pin_of_run(run)) and model in ("default", run.model) and not teacher:
            return Choice(pin, run.about.fine_tuned if fine_tune is None else fine_tune, run)
        return Choice(None, fine_tune)
    if not encoder.strip():
        raise InputError("The encoder's name is empty. To train without one, give {none!r}.", none=NO_ENCODER)
    if encoder.lower() == NO_ENCODER:
        return Choice(None, fine_tune)
    return Choice(stored_as(dataset.store, encoder) or encoder, fine_tune)


def teacher_named(store: Store, teacher: str | None) -> Pretrained | str | None:
    """Gives the workspace's encoder of that name, if it has one. Any other teacher is used and not kept."""
    return stored_encoder(store, pin) if teacher and (pin := stored_as(store, teacher)) else teacher


def stored_as(store: Store, source: str) -> Pin | None:
    """Finds the workspace's encoder of that name, so that a name stays at the revision that it was first used at.

    A folder that exists is always read, since its files may have changed.
    """
    pins = stored_pins(store)
    if source.startswith(_BY_DIGEST):
        if found := next((pin for pin in pins if option_for(pin) == source), None):
            return found
        raise InputError("That encoder has been deleted with its last run. Choose it again.")
    found = _named(pins, source)
    return found if found and not Path(source).is_dir() else None


def _named(pins: list[Pin], name: str) -> Pin | None:
    return next((pin for pin in pins if name in (pin.name, pin.source)), None)


def stored_encoders(store: Store) -> list[Pin]:
    """Gives each encoder that the workspace has once, though its runs may know it by several names."""
    return list({pin.digest: pin for pin in reversed(stored_pins(store))}.values())[::-1]


def option_for(pin: Pin) -> str:
    """Gives what names exactly this stored encoder in a training's options."""
    return _BY_DIGEST + pin.digest


def typed_source(store: Store, typed: str) -> str:
    """Gives the option for what was typed into a page.

    An admin of a shared workspace need not be a user of the server, so there a page opens none of its folders.
    """
    store.require("admin")
    if not may_name_folders(store):
        try:
            name, revision = hub_name(typed)
        except InputError as error:
            raise InputError(
                "Give a name on the Hugging Face hub, such as google-bert/bert-base-chinese. For a folder on the "
                "server, run `gisnn train --encoder FOLDER` there once, and it will be in this list."
            ) from error
        pin = _named(stored_pins(store), typed)
        return option_for(pin) if pin else f"{name}@{revision or 'main'}"  # With a revision it is no folder's name.
    return option_for(pin) if (pin := stored_as(store, typed)) else typed


def may_name_folders(store: Store) -> bool:
    """Says whether the visitor is a user of this machine, as anybody is who reaches a workspace without accounts."""
    return not (store.visitor and store.visitor.name)


def bytes_to_download(source: str) -> int:
    """Asks the hub how much an option would download, unless the workspace or this machine has the encoder."""
    return 0 if source.startswith(_BY_DIGEST) or source.lower() == NO_ENCODER else download_size(source)


def is_at_hand(name: str) -> bool:
    """Says whether this machine has downloaded the encoder. It uses no network."""
    return locate(name) is not None


def download_notice(name: str, size: float) -> str:
    host = urlsplit(os.environ.get("HF_ENDPOINT", "")).hostname or "huggingface.co"
    return Message(
        "Training first downloads {name} ({megabytes:,.0f} MB) from {host}, and keeps a copy in the workspace.",
        name=name,
        megabytes=max(size / 1e6, 1),
        host=host,
    )


def fine_tunes_by_default() -> bool:
    from gisnn.inference.devices import fine_tunes_on

    return fine_tunes_on(device_setting())


def language_in(dataset: Dataset) -> Language:
    return language_of(first_texts(dataset))
