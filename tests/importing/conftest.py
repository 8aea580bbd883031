from pathlib import Path

import pytest

from db.data.datasets import dataset_named
from db.data.dialogues import stored_dialogues
from db.importing import import_dialogues
from gisnn.dialogue import Dialogue, Turn

LOGS = Path(__file__).with_name("logs")


def said(*turns, id=None, split=None, start=None, times=()):
    """A dialogue from turns written as "text" or "text/intent"."""
    made = [Turn(text, intent=intent or None) for text, _, intent in (turn.partition("/") for turn in turns)]
    for at, turn in enumerate(made):
        turn.number = None if start is None else start + at
        turn.meta = {"time": times[at]} if times else {}
    return Dialogue(made, id, split)


def add(store, *dialogues, name="file.csv", **options):
    return import_dialogues(store, "default", [(name, list(dialogues))], **options)


def stored(store):
    return [one.dialogue for one in stored_dialogues(dataset_named(store, "default"))]


def written(store):
    """The dataset's dialogues, each as `said` takes it."""
    return [["/".join(filter(None, (turn.text, turn.intent))) for turn in one.turns] for one in stored(store)]


def outcome(result):
    return result.added, result.extended, result.relabelled, result.unchanged


@pytest.fixture
def load(gisnn, store):
    """Imports one of the small logs by command."""
    return lambda name, *options: gisnn("import", LOGS / name, *options)
