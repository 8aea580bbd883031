import pytest
from sqlalchemy import func, select

from db.data.clips import digests_of, stored_clip
from db.data.datasets import dataset_named
from db.data.dialogues import stored_dialogues
from db.schema.audio import clips
from tests.sounds import zipped


def stored_turns(store, dataset="default"):
    every = stored_dialogues(dataset_named(store, dataset))
    return {id: turn for one in every for id, turn in zip(one.turn_ids, one.dialogue.turns, strict=True)}


def heard(store, dataset="default"):
    """The data of each turn's clip, or None, by the turn's text."""
    turns = stored_turns(store, dataset)
    with store.read() as connection:
        digests = digests_of(connection, turns)
    return {turn.text: stored_clip(store, digests[id]).data if id in digests else None for id, turn in turns.items()}


def metas(store, dataset="default"):
    return {turn.text: turn.meta for turn in stored_turns(store, dataset).values()}


def clip_count(store):
    return store.scalar(select(func.count()).select_from(clips))


@pytest.fixture
def load(gisnn, store, tmp_path):
    """Imports a file of that name by command. A dictionary of files is zipped."""

    def run(name, content, *options):
        (path := tmp_path / name).write_bytes(zipped(content) if isinstance(content, dict) else content)
        outcome = gisnn("import", path, *options)
        return outcome.code, outcome.out + outcome.err

    return run
