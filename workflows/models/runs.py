"""Loads a run's model once for all users, and moves models between workspaces."""

import gc
import os
from dataclasses import asdict, replace
from functools import cache, partial
from importlib import import_module
from threading import Condition
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from db.data.datasets import Dataset, all_datasets, checked_name, intent_topics
from db.data.intents import all_intents
from db.models import predictions, runs
from db.models.about import About
from db.models.predictions import activate, delete_run
from db.models.pruning import keep
from db.models.runs import Run
from db.queries.counts import label_counts
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from gisnn.recipes import recipe_named
from workflows.encoders.keeping import encoder_for_import, encoder_for_runs, store_encoder
from workflows.outside.calling import predictor_of

if TYPE_CHECKING:
    from gisnn.inference.model import Model
    from gisnn.outside.model import OutsideModel

_INTENTS_NAMED = 8


def device_setting(device: str | None = None) -> str | None:
    return device or os.environ.get("GISNN_DEVICE") or None


def model_of(dataset: Dataset, run: Run, device: str | None = None) -> "Model | OutsideModel":
    """Gives any callable run's model, which answers with the names that its intents have today.

    It raises an InputError for a file of predictions, and for an outside model that has not been allowed here.
    """
    if run.about.outside:
        return predictor_of(dataset, run, device_setting(device))
    return own_model_of(dataset, run, device)


def own_model_of(dataset: Dataset, run: Run, device: str | None = None) -> "Model":
    """Gives the model of a run that is not an outside one, with today's names and topics."""
    if run.about.outside:
        raise InputError("Run {run} is an outside model, whose weights the workspace does not have.", run=run.id)
    stored = _load(dataset, run, device_setting(device))
    return replace(
        stored, outputs=runs.run_intents(dataset, run), topics=intent_topics(dataset), threshold=run.about.threshold
    )


# After a restore an id may mean another run, so its time is part of the key.
@cached(
    LRUCache(6),
    lambda dataset, run, device: (dataset.store.backend.title, run.id, run.created_at, device),
    condition=Condition(),
)
def _load(dataset: Dataset, run: Run, device: str | None) -> "Model":
    from gisnn.inference.model import from_bytes

    data, name = runs.model_file(dataset.store, run.id), Message("Run {id}", id=run.id)
    return from_bytes(data, name, device=device, encoders=partial(encoder_for_runs, dataset))


def export_model(dataset: Dataset, run: Run) -> bytes:
    from gisnn.inference.model import to_bytes

    dataset.store.require("admin")
    data = to_bytes(own_model_of(dataset, run, "cpu"))
    keep(dataset, run)
    return data


def import_model(
    store: Store,
    dataset_name: str,
    data: bytes,
    file_name: str,
    *,
    encoder: str | None = None,
    progress: Progress = silent,
) -> int:
    """Adds the model as a run, not yet scored. The dataset is made if it is new.

    A model that knows the intents of fewer than half of the dataset's labels is refused. It takes over from an active
    run only if it knows them all. `encoder` says where to get its pretrained encoder, if the workspace lacks that.
    """
    import numpy as np

    from gisnn.inference.model import from_bytes

    store.require("admin")
    find_encoder = cache(partial(encoder_for_import, store, source=encoder, progress=progress))
    model = from_bytes(data, file_name, device="cpu", encoders=find_encoder)
    intents = [checked_name(intent, Message("An intent")) for intent in model.outputs]
    dataset = next((one for one in all_datasets(store) if one.name == dataset_name), None)
    known, labels = _labels_within(dataset, intents) if dataset else (0, 0)
    if 2 * known < labels:
        listed = ", ".join(model.intents[:_INTENTS_NAMED]) + (", …" if len(model.intents) > _INTENTS_NAMED else "")
        raise InputError(
            "{file_name} is a model of other intents ({listed}), which cover {known:,} of the {labels:,} labels in "
            "{dataset_name!r}. Import it into another dataset, or rename these intents to match.",
            file_name=file_name,
            listed=listed,
            known=known,
            labels=labels,
            dataset_name=dataset_name,
        )
    about = About(imported=True, lexicons=model.encoder.name_lists, threshold=model.threshold)
    if pin := model.encoder.pin:
        store_encoder(store, find_encoder(pin), progress)
        about = replace(about, encoder=asdict(pin), fine_tuned=model.encoder.fine_tuned)
    return predictions.save_run(
        store,
        dataset_name,
        model=recipe_named(model.recipe.name).name,
        intents=intents,
        capabilities=model.capabilities,
        about=about,
        file=data,
        scored={"turn_id": np.zeros(0, np.int64)},
        label_mark=0,
        edit_mark=0,
        activate=known == labels,
    )


def _labels_within(dataset: Dataset, intents: list[str]) -> tuple[int, int]:
    """Counts the dataset's labels that have one of these names, now or formerly, and all of its labels."""
    ids = {one.id for one in all_intents(dataset) if not {one.name, *one.former_names}.isdisjoint(intents)}
    sizes = label_counts(dataset)
    return sum(size for id, size in sizes.items() if id in ids), sum(sizes.values())


def warm_up() -> None:
    """Imports torch and captum in a server before a page needs them."""
    import torch

    torch.set_num_threads(1)  # one dialogue is too little to share out, and a training may want the other cores
    import analysis.labelling.alike  # which loads scikit-learn
    from gisnn.text import pinyin, searching, tokens

    pinyin.sounds(tokens.tokenize([""]))
    searching.has_pinyin("a")  # which builds the table of syllables
    for name in ("captum.attr", "pandas", "plotly.graph_objects", "pyarrow.compute"):
        import_module(name)
    gc.collect()
    gc.freeze()  # Otherwise each full collection walks these libraries, and some click waits a fifth of a second.


def device_in_use() -> str:
    from gisnn.inference.devices import choose_device, device_title

    return device_title(choose_device(device_setting()))
