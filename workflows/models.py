"""A run's model: loaded once for all users, and moved between workspaces."""

import gc
import os
from dataclasses import replace
from importlib import import_module
from threading import Condition
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from db import predictions, runs
from db.datasets import Dataset, checked_name
from db.runs import Run
from db.store import Store
from gisnn.recipes import recipe_named

if TYPE_CHECKING:
    from gisnn.model import Model


def device_setting(device: str | None = None) -> str | None:
    return device or os.environ.get("GISNN_DEVICE") or None


def model_of(dataset: Dataset, run: Run, device: str | None = None) -> "Model":
    """It answers with the names that its intents have today."""
    return replace(_load(dataset.store, run, device_setting(device)), outputs=runs.run_intents(dataset, run))


# After a restore an id may mean another run, so its time is part of the key.
@cached(
    LRUCache(6), lambda store, run, device: (store.backend.title, run.id, run.created_at, device), condition=Condition()
)
def _load(store: Store, run: Run, device: str | None) -> "Model":
    from gisnn.storage import from_bytes

    return from_bytes(runs.model_file(store, run.id), f"Run {run.id}", device=device)


def export_model(dataset: Dataset, run: Run) -> bytes:
    from gisnn.storage import to_bytes

    dataset.store.require("admin")
    return to_bytes(model_of(dataset, run, "cpu"))


def import_model(store: Store, dataset_name: str, data: bytes, file_name: str) -> int:
    """Adds the model as the active run, not yet scored. The dataset is made if it is new."""
    import numpy as np

    from gisnn.storage import from_bytes

    store.require("admin")
    model = from_bytes(data, file_name, device="cpu")
    intents = [checked_name(intent, "An intent") for intent in model.outputs]
    return predictions.save_run(
        store,
        dataset_name,
        model=recipe_named(model.recipe.name).name,
        intents=intents,
        about={"imported": True, "lexicons": list(model.vocabulary.lexicons)},
        file=data,
        scored={"turn_id": np.zeros(0, np.int64)},
        label_mark=0,
        action_mark=0,
        activate=True,
    )


def warm_up() -> None:
    """For a server: imports torch and captum before a page needs them."""
    import torch

    torch.set_num_threads(1)  # one dialogue is too little to share out, and a training may want the other cores
    from gisnn.text import pinyin, tokens

    pinyin.sounds(tokens.tokenize([""]))
    for name in ("captum.attr", "pandas", "plotly.graph_objects", "pyarrow.compute"):
        import_module(name)
    gc.collect()
    gc.freeze()  # or each full collection walks these libraries, and some click waits a fifth of a second


def device_in_use() -> str:
    from gisnn.devices import choose_device, device_title

    return device_title(choose_device(device_setting()))
