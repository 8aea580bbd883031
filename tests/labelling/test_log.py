"""Tests what the label log takes and refuses."""

import pytest
from sqlalchemy import insert, select, update

from db.data.datasets import intent_names
from db.labelling import labels
from db.queries.evidence import is_standing
from db.schema import data
from db.schema.data import turns
from tests.labelling.seat import current_labels


def last_entry(dataset, turn_id):
    with dataset.store.read() as connection:
        return connection.scalar(select(labels.last_entry).select_from(turns).where(turns.c.id == turn_id))


@pytest.mark.both_databases
def test_an_intent_is_made_only_on_purpose(toy):
    before = intent_names(toy)
    for typo in ("mus", "muisc", "Music"):
        with pytest.raises(labels.UnknownIntent, match="Did you mean 'music'"):
            labels.record(toy, 1, typo, annotator="ann")
    assert intent_names(toy) == before
    labels.record(toy, 1, "mus", annotator="ann", new_intent=True)
    assert current_labels(toy)[1] == "mus"


@pytest.mark.both_databases
def test_a_decision_on_an_old_view_does_not_override_a_colleagues(toy):
    shown, seen = current_labels(toy)[1], last_entry(toy, 1)
    labels.record(toy, 1, "theirs", annotator="bo", new_intent=True, seen=seen)
    with pytest.raises(labels.Outdated, match="bo has made this label 'theirs'"):
        labels.record(toy, 1, shown, annotator="ann", seen=seen)
    with pytest.raises(labels.Outdated):
        labels.record(toy, 1, "mine", annotator="ann", new_intent=True, seen=seen)
    assert current_labels(toy)[1] == "theirs" and "mine" not in intent_names(toy).values()

    labels.record(toy, 1, shown, annotator="bo", seen=seen)  # Only bo's own label came between.
    labels.record(toy, 1, shown, annotator="ann", seen=seen)  # It agrees with the current one.
    labels.record(toy, 1, "theirs", annotator="cy", seen=last_entry(toy, 1))
    assert current_labels(toy)[1] == "theirs"


@pytest.mark.both_databases
def test_a_label_stands_until_it_is_undone(toy):
    labels.record(toy, 1, "music", annotator="ann", event="first")
    assert is_standing(toy, "first") and not is_standing(toy, "never given")
    labels.undo(toy, labels.log(toy, 1)[-1].id, annotator="ann")
    assert not is_standing(toy, "first")


def test_an_imported_label_that_is_taken_back_counts_for_nothing(toy):
    with toy.store.write() as connection:
        undoing = {"turn_id": 1, "undoes": last_entry(toy, 1), "source": "import"}
        connection.execute(insert(data.labels).values(undoing))
        connection.execute(update(turns).filter_by(id=1).values(imported_intent_id=None))
        labels.refresh_current(connection, [1])
        assert connection.execute(select(*turns.c["intent_id", "imported_intent_id"]).filter_by(id=1)).one() == (
            None,
            None,
        )
