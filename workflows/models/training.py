"""Trains a model on a dataset and stores it as a run."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from db.data.datasets import Dataset, intent_topics
from db.data.dialogues import snapshot
from db.data.lexicons import digest_of, read_lexicons, save_lexicons
from db.encoders.files import tidy
from db.models import runs
from db.models.about import About, record_from
from db.models.pruning import prune
from db.models.runs import Run
from gisnn.messages import Message
from gisnn.pretrained import Pretrained
from gisnn.progress import Progress, portion, silent
from gisnn.recipes import recipe_named
from workflows.discovery.shortfalls import shortfalls
from workflows.encoders.choosing import choice_of, teacher_named
from workflows.encoders.training import readied
from workflows.models.runs import device_setting, own_model_of
from workflows.models.scoring import measurements, store_run
from workflows.serving.guard import guard_run

_MAX_DRIFT = 0.1  # of the training samples, changed since the last training from scratch
_MAX_CONTINUATIONS = 5


def train_run(
    dataset: Dataset,
    model: str = "default",
    *,
    seed: int | None = None,
    epochs: int | None = None,
    lexicons: dict[str, list[str]] | None = None,
    encoder: str | None = None,
    fine_tune: bool | None = None,
    teacher: str | None = None,
    from_scratch: bool = False,
    activate: bool = True,
    automatic: bool = False,
    share: float = 1,
    device: str | None = None,
    progress: Progress = silent,
) -> Run:
    """Trains and stores a run. `lexicons` join the dataset's name lists, and a model that takes lists uses them all.

    `encoder` is a name, a folder or "none"; without it the active run's is kept to. See `choosing.choice_of`.
    After a few changed labels the default model continues from the active run, unless a setting is given.
    A `share` below 1 trains on that share of the dialogues, and still scores them all.
    An `automatic` run is one that nobody asked for. It replaces the oldest such runs that nothing needs.
    """
    began = time.monotonic()
    recipe = recipe_named(model)
    recipe = replace(recipe, epochs=epochs or recipe.epochs)
    progress(0, Message("Starting"))
    from gisnn.inference.model import to_bytes
    from gisnn.training import WarmStart, check_encoder_use, train

    choice, device = choice_of(dataset, model, encoder, fine_tune, teacher), device_setting(device)
    fine_tune = check_encoder_use(recipe, bool(choice.source), choice.fine_tune, device)
    taken = snapshot(dataset)
    lists = (read_lexicons(dataset) if "names" in recipe.grams else {}) | (lexicons or {})
    with readied(dataset, choice, taken, fine_tune=fine_tune, device=device, progress=progress) as ready:
        start = None
        lineage: dict[str, Any] = {}
        if model == "default" and not (from_scratch or epochs or teacher or fine_tune) and seed is None:
            earlier, changed, lineage = _continuation(dataset, ready.encoder)
            if earlier:
                start = WarmStart(own_model_of(dataset, earlier, device), np.isin(taken.turn_ids, changed))
        trained = train(
            taken.corpus.select(taken.corpus.drawn(share)) if share < 1 else taken.corpus,
            recipe,
            seed=seed or lineage.get("continuations", 0),
            device=device,
            lexicons=dict(sorted(lists.items())),
            topics=intent_topics(dataset),
            shortfalls=shortfalls(dataset, taken),
            encoder=ready.encoder,
            fine_tune=fine_tune,
            teacher=teacher_named(dataset.store, teacher),
            start=start,
            progress=portion(ready.progress, 0, 0.85),
        )
        ready.progress(0.85, Message("Measuring attention and the gate"))
        found = trained.about | ready.about | measurements(trained, taken.corpus)
        found |= lineage if trained.about.get("continued") else {}
        found |= {"lexicons": sorted(lists), "lexicon_digest": digest_of(lists), "automatic": automatic}
        about = record_from(About, found | {"seconds": time.monotonic() - began})
        file, step = to_bytes(trained), portion(ready.progress, 0.92, 1)
        run = store_run(dataset, trained, taken, name=model, about=about, file=file, activate=activate, progress=step)
    if lexicons:
        save_lexicons(dataset, lexicons)
    if activate:
        run = guard_run(dataset, run, device=device, progress=progress)
    if automatic:
        prune(dataset)
    if activate:  # Any other run is part of an analysis, beside which a training of the dataset may be going on.
        tidy(dataset.store, trained=dataset.id)
    return run


def _continuation(dataset: Dataset, encoder: Pretrained | None) -> tuple[Run | None, list[int], dict[str, Any]]:
    """Gives the run to continue from, if any; the turns relabelled since; and what the new run records of that.

    An imported run never qualifies: it may have been trained on this dataset's test split. Nor does one that was held
    back from serving, or its continuations would all be held back too.
    """
    run, held = runs.active_run(dataset), [id for id, one in runs.verdicts_of(dataset).items() if one.outcome == "held"]
    if not run or run.about.fine_tuned or (run.about.encoder or {}).get("digest") != (encoder and encoder.pin.digest):
        return None, [], {}
    if run.model == "default" and not run.about.imported and run.id not in held:
        changed = list(runs.changed_since(dataset, run))
        drift, continuations = run.about.drift + len(changed), run.about.continuations + 1
        if changed and drift <= _MAX_DRIFT * (run.about.samples or 0) and continuations <= _MAX_CONTINUATIONS:
            return run, changed, {"continued_from": run.id, "drift": drift, "continuations": continuations}
    return None, [], {}
