"""Spans are logged, undone, kept right through a mend, and reach exports and training."""

import pytest
from sqlalchemy import delete, select, update
from sqlalchemy.exc import DatabaseError

from db.data.dialogues import dialogue_named, snapshot
from db.labelling import actions, spans
from db.schema.data import turns
from db.schema.spans import span_log
from gisnn import InputError, Span


def give(dataset, turn_id, *given, annotator="ann"):
    with dataset.store.write() as connection:
        turn = connection.execute(select(turns).filter_by(id=turn_id)).one()
        return spans.append(connection, dataset.id, turn, given, annotator=annotator)


def current(dataset):
    turn = dialogue_named(dataset, "d0").dialogue.turns[0]
    return turn.spans and [(turn.text[one.start : one.end], one.label, one.value) for one in turn.spans]


@pytest.fixture
def singing(toy):
    spans.add_slot(toy, "singer")
    actions.mend(toy, 1, "放杨宗伟的歌", annotator="ann")
    return toy


def test_the_latest_entry_counts_and_only_its_annotator_undoes_it(singing):
    assert current(singing) is None
    give(singing, 1, Span(1, 4, "singer"))
    none = give(singing, 1, annotator="bo")
    for annotator, expected in (("ann", ()), ("bo", [("杨宗伟", "singer", None)])):
        with singing.store.write() as connection:
            spans.take_back(connection, none, annotator=annotator)
        assert current(singing) == expected
    assert snapshot(singing).corpus.spans == {0: (Span(1, 4, "singer"),)}


def test_spans_follow_a_mend_and_come_back_with_the_text(singing):
    give(singing, 1, Span(1, 4, "singer", "杨宗纬"))
    for text, expected in [
        ("请播放杨宗纬的歌", [("杨宗纬", "singer", None)]),
        ("今天天气", None),
        ("放杨宗伟的歌", [("杨宗伟", "singer", "杨宗纬")]),
    ]:
        actions.mend(singing, 1, text, annotator="bo")
        assert current(singing) == expected


def test_bad_spans_and_the_removal_of_a_slot_in_use_are_refused(singing):
    give(singing, 1, Span(1, 4, "singer"))
    for span, cause in ((Span(1, 40, "singer"), "not within"), (Span(1, 2, "song"), "no slot 'song'")):
        with pytest.raises(InputError, match=cause):
            give(singing, 1, span)
    with pytest.raises(InputError, match="has spans"):
        spans.remove_slot(singing, "singer")
    assert current(singing) == [("杨宗伟", "singer", None)]


@pytest.mark.parametrize("change", [delete(span_log), update(span_log).values(annotator="bo")])
def test_the_log_cannot_be_rewritten(singing, change):
    give(singing, 1)
    with pytest.raises((DatabaseError, InputError), match="append-only"), singing.store.write() as connection:
        connection.execute(change)
