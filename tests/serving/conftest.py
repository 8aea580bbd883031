from dataclasses import replace

import numpy as np
import pytest

from db.data.dialogues import snapshot
from db.importing import import_dialogues
from db.models.about import About
from db.models.predictions import save_run
from db.models.runs import chosen_run, model_file, run_intents, verdicts_of
from gisnn.dialogue import SPLITS, Dialogue, Turn
from gisnn.inference.model import from_bytes, to_bytes
from workflows.serving.guard import guard_run

VALIDATION = 200
_SWAPS = {"music": "call", "call": "music"}


@pytest.fixture
def validated(trained):
    """Gives the trained toy dataset with enough validation dialogues for the guard, each of one turn."""
    more = [Dialogue([Turn(f"我想听歌{at}", intent="music")], f"v{at}", "val") for at in range(VALIDATION)]
    import_dialogues(trained.store, "default", [("more", more)])
    return trained


def planted_run(dataset, wrong=0, *, split="val", file=None, swapped=False, **about):
    """Saves a run that is wrong on the last so many samples of a split, and less sure of those.

    Its model is run 1's. If that is `swapped`, it answers `call` for music, which the stored answers do not show.
    """
    first, taken = chosen_run(dataset, 1), snapshot(dataset)
    rows, names = np.flatnonzero(taken.corpus.target), run_intents(dataset, first)
    names = [_SWAPS.get(name, name) for name in names] if swapped else names
    answers = np.array([names.index(taken.corpus.intents[label]) for label in taken.corpus.label[rows]])
    missed = np.flatnonzero(taken.corpus.split[rows] == SPLITS.index(split))[::-1][:wrong]
    answers[missed] = (answers[missed] + 1) % len(names)
    sure = np.where(np.isin(np.arange(len(rows)), missed), 0.505, 0.9)
    id = save_run(
        dataset.store,
        dataset.name,
        model="default",
        intents=names,
        capabilities=first.capabilities,
        about=About(**{"seconds": 0, "device": "cpu"} | about),
        file=file or model_file(dataset.store, 1),
        scored={"turn_id": taken.turn_ids[rows], "intent_id": answers, "confidence": sure},
        label_mark=taken.label_mark,
        edit_mark=taken.edit_mark,
        activate=True,
    )
    return chosen_run(dataset, id)


def judged(dataset, *arguments, **options):
    """Plants a run and gives the guard's verdict on it."""
    run = guard_run(dataset, planted_run(dataset, *arguments, **options))
    verdict = verdicts_of(dataset)[run.id]
    assert run.served == (verdict.outcome != "held")
    return verdict


def swapped_model(dataset):
    """Gives run 1's file with two intents' names exchanged, so that it answers `call` for music."""
    model = from_bytes(model_file(dataset.store, 1), "run 1", device="cpu")
    return to_bytes(replace(model, outputs=[_SWAPS.get(name, name) for name in model.outputs]))
