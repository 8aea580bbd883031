"""Makes a small dataset with slots and a run that has learned them, and gives turns their spans."""

import pytest
from sqlalchemy import select

from db.data.datasets import dataset_named
from db.data.dialogues import stored_dialogues
from db.importing import import_dialogues
from db.labelling import spans
from db.schema.data import turns
from gisnn import Dialogue, Span, Turn
from tests.models.test_slots import dialogues
from tests.templates import filled, template
from workflows.models.training import train_run

PLANTED = {
    "missed": Turn("你好", intent="other", spans=(Span(0, 2, "singer"),)),
    "spurious": Turn("导航去西湖", intent="route", spans=()),
    "wrong_boundary": Turn("放王菲的歌", intent="music", spans=(Span(1, 5, "singer", "<b>王妃"),)),
    "wrong_slot": Turn("放周杰伦的歌", intent="music", spans=(Span(1, 4, "place"),)),
}
"""Each is a test dialogue, named after the error that its labelled spans make of the run's sound answer."""


def annotate(dataset, given):
    """Logs a person's spans for each turn id."""
    with dataset.store.write() as connection:
        spans.ensure_slots(connection, dataset.id, {span.label for own in given.values() for span in own})
        for turn in connection.execute(select(turns).where(turns.c.id.in_(given))).all():
            spans.append(connection, dataset.id, turn, given[turn.id], annotator="ann")


def add_annotated(store, made):
    """Imports the dialogues, and then gives their spans as a person would."""
    bare = [Dialogue([Turn(turn.text, intent=turn.intent) for turn in one.turns], one.id, one.split) for one in made]
    import_dialogues(store, "default", [("made", bare)])
    dataset = dataset_named(store, "default")
    ids = {stored.dialogue.id: stored.turn_ids for stored in stored_dialogues(dataset)}
    pairs = (pair for one in made for pair in zip(ids[one.id], one.turns, strict=True))
    annotate(dataset, {id: turn.spans for id, turn in pairs if turn.spans is not None})
    return dataset


def _fill(store):
    made = [
        Dialogue(one.turns, f"d{number}", "test" if number >= 110 else one.split)
        for number, one in enumerate(dialogues())
    ]
    made += [Dialogue([turn], name, "test") for name, turn in PLANTED.items()]
    train_run(add_annotated(store, [*made, Dialogue([Turn("我想听王菲的歌", intent="music")], "bare", "test")]))


@pytest.fixture
def slotted(tmp_path_factory, store):
    """Gives a dataset whose test split has 30 turns with 20 sound spans, the PLANTED ones, and one not annotated."""
    return filled(store, template(tmp_path_factory, "slotted", _fill), "default")
