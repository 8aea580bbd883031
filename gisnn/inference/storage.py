"""A model as one safetensors file, with its settings as JSON in the header. Nothing is ever unpickled."""

import json
from dataclasses import asdict
from hashlib import sha256
from importlib.metadata import version

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError

from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.inference.devices import choose_device, enough_memory
from gisnn.inference.model import Model
from gisnn.inference.model_file import BLANK_CHECKSUM, FORMAT, checked_settings, with_checksum
from gisnn.messages import Message
from gisnn.networks import build
from gisnn.networks.base import Sizes
from gisnn.recipes import Recipe
from gisnn.text.vocabulary import Vocabulary


def to_bytes(model: Model) -> bytes:
    vocabulary = model.vocabulary
    arrays = {f"table.{name}": table for name, table in vocabulary.tables.items()}
    arrays |= {f"lexicon.{at}": table for at, table in enumerate(vocabulary.lexicons.values())}
    arrays |= {} if model.learned is None else {"learned": model.learned}
    tensors = {name: torch.from_numpy(array) for name, array in (arrays | {"rarity": vocabulary.rarity}).items()}
    tensors |= {f"network.{name}": value.cpu().contiguous() for name, value in model.network.state_dict().items()}
    settings = BLANK_CHECKSUM | {
        "format": FORMAT,
        "recipe": asdict(model.recipe),
        "sizes": asdict(model.sizes),
        "intents": model.outputs,
        "lexicons": list(vocabulary.lexicons),
        "shift_weights": model.shift_weights,
        "about": model.about,
        "topics": {intent: model.topic_of(intent) for intent in model.intents},
        "trained_groups": model.trained_groups,
        "pypinyin": version("pypinyin"),
    }
    return with_checksum(safetensors.torch.save(tensors, {"gisnn": json.dumps(settings, ensure_ascii=False)}))


@enough_memory()
def from_bytes(data: bytes, name: str, *, device: str | None = None) -> Model:
    """`name` is the file's, for messages."""
    place = choose_device(device)
    try:
        tensors = safetensors.torch.load(data)
    except (SafetensorError, KeyError) as error:  # the second for a type of array that torch lacks
        raise InputError(
            "{name} is not a model file, or is cut short ({error}). Export it again.", name=name, error=error
        ) from error
    settings = checked_settings(data, name)
    try:
        model = _assemble(settings, tensors)
    except (
        ValueError,
        KeyError,
        IndexError,
        TypeError,
        AttributeError,
        RuntimeError,
        AssertionError,
    ) as error:
        cause = str(error).strip().splitlines()[-1:] or [type(error).__name__]
        raise InputError("{name} cannot be used: {strip}", name=name, strip=cause[0].strip()) from error
    model.network.to(place)
    return model


def _assemble(settings: dict, tensors: dict[str, torch.Tensor]) -> Model:
    if settings["format"] == 1 and settings["sha256"] != _digest(tensors):
        raise ValueError(Message("its weights do not match their checksum, so it is damaged. Export it again."))

    def under(prefix: str) -> dict[str, torch.Tensor]:
        return {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}

    recipe = Recipe(**settings["recipe"] | {"grams": tuple(settings["recipe"]["grams"])})
    sizes = Sizes(**settings["sizes"])
    with torch.device("meta"):  # nothing is allocated on the settings' word alone
        network = build(recipe, sizes)
    network.load_state_dict(under("network."), assign=True)
    vocabulary = Vocabulary(
        {key: table.numpy() for key, table in under("table.").items()},
        tensors["rarity"].numpy(),
        {title: tensors[f"lexicon.{at}"].numpy() for at, title in enumerate(settings["lexicons"])},
    )
    intents = [str(intent) for intent in settings["intents"]]
    if len(intents) != sizes.intents:
        raise ValueError(Message("its intents do not match its weights."))
    network.eval().requires_grad_(False)
    model = Model(recipe, intents, vocabulary, sizes, network, settings["shift_weights"], dict(settings["about"]))
    model.topics, model.trained_groups = dict(settings.get("topics", {})), list(settings.get("trained_groups", []))
    model.learned = tensors["learned"].numpy() if "learned" in tensors else None
    trial = model.score(Corpus.from_dialogues([Dialogue([Turn("a"), Turn("b")])]), np.array([1]))
    if not np.isfinite(trial.probabilities).all():
        raise ValueError(Message("its weights are not numbers."))
    return model


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    """Gives the checksum of format 1, which covers the arrays and not the header."""
    digest = sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().data)
    return digest.hexdigest()
