"""A scan in ranges gives what one plain query does, however much of the dataset the run has scored."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from db.data import intents
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import actions, labels
from db.models.runs import chosen_run
from db.queries import counts, samples, scans
from db.queries.filtering import Filter
from db.queries.scans import unscored_after
from gisnn.dialogue import Dialogue, Turn
from tests.toy import toy_dialogues
from workflows import processes
from workflows.data import transfer
from workflows.models.runs import model_of
from workflows.models.scoring import score_missing
from workflows.models.training import train_run

FILTERS = st.builds(
    Filter,
    outcome=st.sampled_from([None, "right", "unlabelled"]),
    splits=st.sampled_from([(), ("test",)]),
    text=st.sampled_from(["", "歌", "天气", "OK", "100%"]),
    regex=st.booleans(),
    shift=st.sampled_from([None, "yes"]),
)


@pytest.fixture
def patchy(trained, monkeypatch):
    """Another dataset's turns lie among its own, its last dialogues are unscored, and a range is a few turns."""
    monkeypatch.setattr(scans, "_LEAST", 7)
    monkeypatch.setattr(scans, "THREADS", 5)
    import_dialogues(trained.store, "other", [("toy", toy_dialogues(20))])
    later = [Dialogue([Turn(text), Turn("哪个", "system"), Turn("父亲")]) for text in ("ok 歌", "100%", "100\uffff分")]
    import_dialogues(trained.store, "default", [("later", later * 5)])
    return trained


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(filter=FILTERS, order=st.sampled_from(list(samples.ORDERS)), size=st.integers(40, 200))
@pytest.mark.both_databases
def test_the_pages_of_a_list_add_up_to_it(patchy, filter, order, size):
    run = chosen_run(patchy)
    whole = samples.find(patchy, run, filter, order=order)
    pages = [samples.find(patchy, run, filter, order=order, offset=at, limit=size) for at in range(0, 400, size)]
    assert samples.count(patchy, run, filter, order) == len(whole)
    assert [one.turn_id for page in pages for one in page] == [one.turn_id for one in whole]
    judged = Counter((one.label, one.judged) for one in whole if one.label and one.judged)
    assert counts.pairs(patchy, run, filter) == judged


@pytest.mark.both_databases
def test_a_search_covers_the_history_across_the_edge_of_a_range(patchy):
    assert [samples.count(patchy, None, Filter(text=text)) for text in ("OK", "0%", "0_")] == [10, 10, 0]
    assert samples.count(patchy, None, Filter(text="^100.分$", regex=True)) == 10


@pytest.mark.both_databases
def test_a_remembered_answer_ends_with_any_label(trained):
    run = chosen_run(trained)
    new = Filter(labels=(intents.add(trained, "new"),))
    assert samples.count(trained, run, new) == 0
    labels.record(trained, 1, "new", annotator="ann")
    assert samples.count(trained, run, new) == 1


@pytest.mark.both_databases
def test_a_history_turn_that_a_file_makes_a_sample_is_listed_and_then_scored(toy):
    def add(target):
        import_dialogues(toy.store, "default", [("file", [Dialogue([Turn("放歌", target=target), Turn("父亲")], "x")])])

    def listed():
        return [one.judged for one in samples.find(toy, run, Filter(phrase="放歌"), order="gate_low", limit=500)]

    add(False)
    run = train_run(toy, "linear")
    before = len(listed())
    add(True)
    assert listed()[before:] == [None]
    score_missing(toy, run)
    assert (listed()[before:], unscored_after(toy, run)) == (["music"], None)


@pytest.mark.both_databases
def test_a_text_mended_during_a_training_is_scored_as_it_is_now(toy):
    turn = dialogue_named(toy, "d0").turn_ids[0]

    def mend(_share, step):
        if step == "Saving":
            actions.mend(toy, turn, "从没说过的话", annotator="ann")

    run = train_run(toy, "linear", progress=mend)
    assert samples.sample_at(toy, run, turn).predicted is None
    expected = model_of(toy, run).predict(["从没说过的话"])
    scored = samples.sample_at(toy, score_missing(toy, run), turn)
    assert scored.confidence == pytest.approx(expected.probabilities[expected.intent], abs=1e-5)


@pytest.mark.both_databases
def test_a_large_export_is_the_same_from_another_process(trained, monkeypatch):
    monkeypatch.setattr(processes, "MANY_TURNS", 1)
    options = {"run": chosen_run(trained), "predictions": True, "filter": Filter(text="歌")}
    assert processes.apart(trained, transfer.export, "csv", **options) == transfer.export(trained, "csv", **options)
