"""Trains a model on a corpus. The test split is dropped before anything is learned."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gisnn.data.corpus import TEST, VAL, Corpus, corpus_keys
from gisnn.errors import InputError
from gisnn.inference.devices import choose_device, enough_memory, fine_tunes_on
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.pretrained import Pretrained, open_encoder
from gisnn.progress import Progress, portion, silent
from gisnn.recipes import Recipe
from gisnn.text.keys import distinct
from gisnn.training.calibration import calibrate_shift
from gisnn.training.data import TrainingData, prepare
from gisnn.training.default import WarmStart, train_default, train_linear
from gisnn.training.encoders import with_fine_tuned, with_frozen
from gisnn.training.names import span_values
from gisnn.training.paper import train_network, train_trees

__all__ = ["WarmStart", "check_encoder_use", "train"]


@enough_memory()
def train(
    corpus: Corpus,
    recipe: Recipe,
    *,
    seed: int = 0,
    device: str | None = None,
    lexicons: Mapping[str, Iterable[str]] | None = None,
    topics: Mapping[str, str] | None = None,
    shortfalls: Mapping[str, int] | None = None,
    encoder: str | Path | Pretrained | None = None,
    fine_tune: bool | None = None,
    teacher: str | Path | Pretrained | None = None,
    start: WarmStart | None = None,
    slots: bool = True,
    progress: Progress = silent,
) -> Model:
    """Learns from the training split; the validation split chooses the epoch and calibrates.

    `lexicons` are name lists by title. `topics` gives intents' topics, where they are not the default ones.
    `shortfalls` says how many training samples each new intent lacks. See `gisnn.training.new_intents`.

    The rest is for the default model. It learns the slots of the user turns that have spans, unless `slots` is false.
    `encoder` is a pretrained one to put under it: a name on the Hugging Face hub, or a folder. It is fine-tuned on a
    GPU and frozen on a CPU, unless `fine_tune` says otherwise. A `teacher` is such an encoder too, but the model that
    is fine-tuned with it only teaches this one. The linear model takes a frozen encoder too.
    """
    if lexicons and "names" not in recipe.grams:
        raise InputError(
            "{model} does not use name lists. Train the default model, or leave them out.", model=recipe.title
        )
    if teacher and recipe.network != "default":
        raise InputError(
            "{model} does not use a teacher. Train the default model, or leave it out.", model=recipe.title
        )
    fine_tune = check_encoder_use(recipe, bool(encoder), fine_tune, device)
    place = choose_device(device)
    torch.manual_seed(seed)
    progress(0, Message("Reading the text"))
    if not slots or recipe.network != "default":
        corpus = replace(corpus, spans={})
    visible = corpus.split != TEST
    lists = {title: list(names) for title, names in (lexicons or {}).items()}
    data = prepare(corpus.select(visible), recipe, lists, place, seed, topics)
    data = replace(data, shortfalls=shortfalls or {})
    if recipe.network == "default":
        start = WarmStart(start.model, start.changed[visible]) if start else None
        model = _train_with_encoders(data, encoder, fine_tune, teacher, start, progress)
    elif recipe.network == "linear":
        model = train_linear(with_frozen(data, _opened(encoder, progress), progress) if encoder else data)
    elif recipe.network == "trees":
        model = train_trees(data, progress)
    else:
        model = train_network(data, progress)
    if model.slots:
        progress(1, Message("Indexing names"))
        model.values = span_values(data.corpus, lists)
    model.network.to(place).eval().requires_grad_(False)
    if not all(weight.isfinite().all() for weight in model.network.state_dict().values()):
        raise InputError("Training diverged, so no model was kept. Try another seed, or the CPU.")
    calibrate_shift(model, data.corpus, data.held_out)
    _record_dialogues(model, data)
    model.about |= {"seed": seed, "samples": len(data.all_rows), "device": place.type}
    if pin := model.encoder.pin:
        model.about |= {"encoder": pin.name, "fine_tuned": model.encoder.fine_tuned}
    return model


def check_encoder_use(recipe: Recipe, has_encoder: bool, fine_tune: bool | None, device: str | None) -> bool:
    """Refuses an encoder that the model cannot use, and says whether it is to be fine-tuned."""
    if has_encoder and recipe.network not in (("default",) if fine_tune else ("default", "linear")):
        raise InputError(
            "{model} does not use an encoder. Train the default model, or leave it out.", model=recipe.title
        )
    if fine_tune and not has_encoder:
        raise InputError("There is no encoder to fine-tune. Name one, or leave fine-tuning out.")
    return has_encoder and recipe.network == "default" and (fine_tunes_on(device) if fine_tune is None else fine_tune)


def _opened(source: str | Path | Pretrained, progress: Progress) -> Pretrained:
    return source if isinstance(source, Pretrained) else open_encoder(source, progress)


def _train_with_encoders(
    data: TrainingData,
    encoder: str | Path | Pretrained | None,
    fine_tune: bool,
    teacher: str | Path | Pretrained | None,
    start: WarmStart | None,
    progress: Progress,
) -> Model:
    """Opens both encoders before any long work, so that a mistake in either's name costs none."""
    about: dict[str, Any] = {}
    own, teaching = (_opened(source, portion(progress, 0, 0.05)) if source else None for source in (encoder, teacher))
    progress, taught_by = portion(progress, 0.05, 1) if own or teaching else progress, None
    if teaching:
        step = portion(progress, 0, 0.75, Message("Teacher"))
        scheduled = replace(data, recipe=replace(data.recipe, epochs=0, batch=0))  # those given are the student's
        taught_by = train_default(with_fine_tuned(scheduled, teaching, step), progress=step)
        about["teacher"] = teaching.pin.name if teacher is teaching else str(teacher)
        progress = portion(progress, 0.75, 1)
    if own:
        data = (with_fine_tuned if fine_tune else with_frozen)(data, own, portion(progress, 0, 0.05))
        progress = portion(progress, 0.05, 1)
    model = train_default(data, teacher=taught_by, start=start, progress=progress)
    model.about |= about
    return model


def _record_dialogues(model: Model, data: TrainingData) -> None:
    """Adds the corpus's dialogues to those that the model has from any that it continues."""
    corpus, none = data.corpus, np.zeros(0, np.int64)
    keys, held_out = corpus_keys(corpus), corpus.split[corpus.position == 0] == VAL
    held_out[corpus.dialogue[data.all_rows]] = False  # spared ones are fitted in the end
    learned, validated = (none if earlier is None else earlier for earlier in (model.learned, model.validated))
    taught = np.concatenate([keys[~held_out], np.setdiff1d(learned, validated)])
    model.learned = distinct(np.concatenate([keys, learned]))
    model.validated = np.setdiff1d(model.learned, taught)
