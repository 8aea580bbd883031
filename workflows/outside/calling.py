"""Makes a run of a model that can be called, and asks it about the samples that it lacks."""

import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from threading import Condition
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from platformdirs import user_cache_path

from analysis.diagnosis.kinds import context_evidence
from db.data.datasets import Dataset, intent_ids, intent_names, renamed_intents, unknown_intent
from db.data.dialogues import Snapshot, snapshot
from db.models import outside
from db.models.allowances import earlier_access
from db.models.predictions import Columns
from db.models.runs import Run, chosen_run, run_intents
from db.queries.coverage import answered, first_text
from gisnn.errors import InputError
from gisnn.messages import Message, sentences
from gisnn.outside import opening
from gisnn.outside.answers import NO_INTENT
from gisnn.outside.journal import Journal
from gisnn.outside.model import Ask, ModelError, OutsideModel, Said, questions_at
from gisnn.outside.origin import Access, Origin
from gisnn.progress import Progress, silent
from gisnn.text.keys import Ints
from workflows.outside.changes import first_change, require_same_model
from workflows.outside.files import run_name

_TOGETHER = 16_384


def add_model(
    dataset: Dataset,
    name: str,
    origin: Origin,
    access: Access,
    *,
    mapping: Mapping[str, str] | None = None,
    activate: bool = False,
    device: str | None = None,
    progress: Progress = silent,
) -> Run:
    """Asks the model about every sample, and only then adds its run. Calling this is its owner's allowance."""
    dataset.store.require("admin")
    began, name, taken, known = time.monotonic(), run_name(name), snapshot(dataset), intent_ids(dataset)
    mapping = mapping or {}
    if not len(rows := np.flatnonzero(taken.corpus.target)):
        raise InputError("The dataset {dataset!r} has no sample to ask the model about.", dataset=dataset.name)
    for own, intent in mapping.items():
        if intent not in (*known, own, ""):
            raise unknown_intent(dataset, intent, intent_names(dataset).values())
    journal = _journal(dataset, origin, access)
    model = OutsideModel(origin, opening.asking(origin, access, device=device), kept=journal)
    scored = _asked(model, journal, taken, rows, progress)
    if model.outputs == [NO_INTENT]:
        journal.clear()
        raise ModelError("{model} named no intent for any sample.", model=origin.address)
    progress(1, Message("Saving"))
    id = outside.add_run(
        dataset,
        name,
        replace(origin, key=secrets.token_hex(16)),
        model.outputs,
        scored,
        taken.edit_mark,
        mapping=mapping,
        seconds=time.monotonic() - began,
        access=access,
        activate=activate,
    )
    journal.clear()
    return chosen_run(dataset, id)


def ask_missing(
    dataset: Dataset, run: Run, *scope: Any, device: str | None = None, progress: Progress = silent
) -> None:
    """Stores the answers that the run lacks in the dialogues that `scope` selects. The others stay as they are.

    It raises a ModelError, and stores nothing, if the model fails or is no longer the one that gave the others.
    """
    origin, access = _allowed(dataset, run)
    taken = snapshot(dataset, *scope)
    rows = np.flatnonzero(taken.corpus.target & ~np.isin(taken.turn_ids, answered(dataset, run, *scope)))
    journal = _journal(dataset, origin, access, taken.turn_ids[rows[:1]].tolist())
    model = OutsideModel(origin, _asking(origin, access, device, True), kept=journal)
    if len(rows):
        require_same_model(dataset, run, model)
    scored = _asked(model, journal, taken, rows, progress)
    outside.add_answers(dataset, run, model.outputs, scored, taken.edit_mark)
    journal.clear()


def predictor_of(dataset: Dataset, run: Run, device: str | None = None) -> OutsideModel:
    """Gives the run's model, which answers with the names that its intents have today."""
    origin, access = _allowed(dataset, run)
    run, renamed = chosen_run(dataset, run.id), renamed_intents(dataset)
    renamed |= dict(zip(run.about.outputs, run_intents(dataset, run), strict=False))
    ask = _asking(origin, access, device, False)
    return OutsideModel(
        origin, ask, list(run.about.outputs), renamed, run.capabilities.confidence, threshold=run.about.threshold
    )


def allowance_question(run: Run, given: Access) -> str:
    """Says what allowing the run would set going, since its workspace may be somebody else's."""
    origin = _callable_origin(run)
    if origin.kind == "python":
        folder = given.folder or (earlier_access(origin) or Access()).folder or Path.cwd()
        return f"Import {origin.address!r} from {folder}, which runs its code, and call it with this dataset's texts?"
    if origin.kind == "hf":
        return f"Load the classifier {origin.address!r}, and download it if it is on the hub?"
    url = opening.server_origin(given.url)[0].address if given.url else origin.address
    return f"Send this dataset's texts{', and the token,' if given.token else ''} to {url!r}?"


def allow(
    dataset: Dataset,
    run: Run,
    given: Access,
    *,
    timeout: float | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> None:
    """Lets the run's model be called on this machine, if it answers a first question."""
    dataset.store.require("admin")
    origin = _callable_origin(run)
    origin, access = opening.found_again(origin, earlier_access(origin) or Access(), given, progress)
    origin = replace(origin, timeout=timeout or origin.timeout)
    opening.asking(origin, access, device=device)([[Said(first_text(dataset))]])
    outside.allow(dataset, run, origin, access)


def disallow(dataset: Dataset, run: Run) -> None:
    outside.allow(dataset, run, _callable_origin(run), None)


def _callable_origin(run: Run) -> Origin:
    if not run.about.outside or not run.about.outside.callable:
        raise InputError("Run {run} is not a function, a URL or a classifier, so it needs no allowance.", run=run.id)
    return run.about.outside


def why_not_callable(run: Run) -> Message:
    if run.about.outside and run.about.outside.callable:
        return Message(
            "Run {run} shows its stored answers, and {model} is not called until its owner allows that on this "
            "machine, with `gisnn model allow {run}`.",
            run=run.id,
            model=run.about.outside.address,
        )
    return Message("Run {run} is a file of predictions, and has no model to ask.", run=run.id)


def _allowed(dataset: Dataset, run: Run) -> tuple[Origin, Access]:
    origin = run.about.outside
    if not origin or not (access := outside.access_of(dataset, origin)):
        raise ModelError(why_not_callable(run))
    return origin, access


@cached(LRUCache(6), condition=Condition())
def _asking(origin: Origin, access: Access, device: str | None, patient: bool) -> Ask:
    """Loads a model once for all users."""
    return opening.asking(origin, access, device=device, patient=patient)


def _journal(dataset: Dataset, origin: Origin, access: Access, *more: Any) -> Journal:
    """Gives the answers of an earlier try at the same work. The timeout, the batch and the token may have changed."""
    work = [dataset.store.backend.title, dataset.id, asdict(replace(origin, batch=0, timeout=0)), access.folder, more]
    return Journal(user_cache_path("gisnn", False) / "answers" / sha256(json.dumps(work).encode()).hexdigest()[:32])


def _asked(model: OutsideModel, journal: Journal, taken: Snapshot, rows: Ints, progress: Progress) -> Columns:
    """Gives the columns to store, in which an intent is a place in the model's `outputs`."""
    alone, step = model.origin.history > 0, Message("Asking {model}", model=model.origin.title)
    model.on_batch = lambda done, whole: progress(done / whole, step)
    try:
        if journal and first_change(model, questions_at(taken.corpus, rows[:1000], model.origin.history), journal):
            journal.clear()
        answers = model.answers(taken.corpus, rows, alone=alone)
    except ModelError as error:
        if not journal:
            raise
        kept = Message(
            "The {count:,} answers so far are kept, and the next try goes on from there.", count=len(journal)
        )
        raise ModelError(sentences([error.message, kept])) from None
    own, bare, places = answers[: len(rows)], answers[len(rows) :], {name: at for at, name in enumerate(model.outputs)}
    scored = {
        "turn_id": taken.turn_ids[rows],
        "intent_id": np.array([places[answer.name] for answer in own], np.int64),
        "confidence": np.array([answer.confidence for answer in own], float),
    }
    parts = [slice(start, start + _TOGETHER) for start in range(0, len(bare), _TOGETHER)]
    if evidence := [context_evidence(model.probabilities(own[at]), model.probabilities(bare[at])) for at in parts]:
        scored |= {name: np.concatenate([part[name] for part in evidence]) for name in evidence[0]}
        scored["fair_confidence"] = scored["confidence"]
    return scored
