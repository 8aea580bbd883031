"""Tests the answer to "where does one run beat the other, and is it the history?"."""

import pytest

from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from tests.headless import HeadlessPage
from tests.outside_runs import add_file_run, add_function_run, prediction_rows
from tests.toy import ELLIPTICAL
from workflows.models.comparison import compare

HELD_OUT = Filter(scored=True)


@pytest.mark.both_databases
def test_a_lead_over_a_model_without_history_is_put_down_to_the_history(trained):
    ours, theirs = active_run(trained), add_file_run(trained, activate=False)
    found, mirrored = compare(trained, ours, theirs, HELD_OUT), compare(trained, theirs, ours, HELD_OUT)
    assert [run.id for run in found.ranked] == [run.id for run in mirrored.ranked] == [ours.id, theirs.id]
    assert found.history == mirrored.history == "mostly"
    assert found.intents_won(1) == mirrored.intents_won(-1) != []
    assert (found.by_history.fixed, found.by_history.broken) == (mirrored.by_history.broken, mirrored.by_history.fixed)
    decided = samples.find(trained, ours, Filter(fixed_since=theirs.id, by_history=True))
    assert [one.text for one in decided] == [ELLIPTICAL] * found.by_history.fixed


def test_a_lead_on_full_commands_is_not_the_history(trained, monkeypatch):
    ours = active_run(trained)
    said = samples.find(trained, ours, Filter(splits=("val", "test")))
    rows = [(one.dialogue, one.turn, "call" if one.label == "weather" else one.label) for one in said]
    theirs = add_file_run(trained, rows, confidence=False, activate=False, name="<b>theirs")
    text = HeadlessPage(trained.store, f"/models?tab=compare&run={theirs.id}&against={ours.id}", monkeypatch).text
    assert f"Run {ours.id} (Default) beats run {theirs.id} (<b>theirs) by" in text
    assert "It gains most on weather (+" in text and "It is not the history." in text


def test_the_history_is_no_lead_over_a_model_that_reads_it_too(trained):
    found = compare(trained, active_run(trained), add_function_run(trained, activate=False), HELD_OUT)
    assert found.whole.fixed > 0 == found.by_history.fixed


def test_only_samples_that_both_have_answered_are_compared(trained):
    ours, rows = active_run(trained), prediction_rows(trained, splits=["test"])
    theirs = add_file_run(trained, rows[:25], activate=False)
    for pair in ((ours, theirs), (theirs, ours)):
        found = compare(trained, *pair, Filter(splits=("test",), scored=True))
        assert (found.whole.samples, found.unanswered) == (25, len(rows) - 25)
