"""Trains a model on a corpus. The test split is dropped before anything is learned."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import torch

from gisnn.data.corpus import TEST, Corpus, corpus_keys
from gisnn.errors import InputError
from gisnn.inference.devices import choose_device, enough_memory
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from gisnn.recipes import Recipe
from gisnn.text.keys import distinct
from gisnn.training.calibration import calibrate_shift
from gisnn.training.data import prepare
from gisnn.training.default import WarmStart, train_default, train_linear
from gisnn.training.names import span_values
from gisnn.training.paper import train_network, train_trees

__all__ = ["WarmStart", "train"]


@enough_memory()
def train(
    corpus: Corpus,
    recipe: Recipe,
    *,
    seed: int = 0,
    device: str | None = None,
    lexicons: Mapping[str, Iterable[str]] | None = None,
    topics: Mapping[str, str] | None = None,
    teacher: str | None = None,
    start: WarmStart | None = None,
    slots: bool = True,
    progress: Progress = silent,
) -> Model:
    """Learns from the training split; the validation split chooses the epoch and calibrates.

    `lexicons` are name lists by title. `topics` gives intents' topics, where they are not the default ones.
    `teacher` and `start` are for the default model. It also learns the slots of the user turns that have spans,
    unless `slots` is false.
    """
    if lexicons and "names" not in recipe.grams:
        raise InputError(
            "{model} does not use name lists. Train the default model, or leave them out.", model=recipe.title
        )
    if teacher and recipe.network != "default":
        raise InputError(
            "{model} does not use a teacher. Train the default model, or leave it out.", model=recipe.title
        )
    place = choose_device(device)
    torch.manual_seed(seed)
    progress(0, Message("Reading the text"))
    if not slots or recipe.network != "default":
        corpus = replace(corpus, spans={})
    visible = corpus.split != TEST
    lists = {title: list(names) for title, names in (lexicons or {}).items()}
    data = prepare(corpus.select(visible), recipe, lists, place, seed, topics)
    if recipe.network == "default":
        start = WarmStart(start.model, start.changed[visible]) if start else None
        model = train_default(data, teacher_name=teacher, start=start, progress=progress)
    elif recipe.network == "linear":
        model = train_linear(data)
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
    inherited = [] if model.learned is None else [model.learned]
    model.learned = distinct(np.concatenate([corpus_keys(data.corpus), *inherited]))
    model.about |= {"seed": seed, "samples": len(data.all_rows), "device": place.type}
    return model
