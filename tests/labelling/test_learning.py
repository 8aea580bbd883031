import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.labelling.informative import informative
from db.labelling import labels
from db.labelling.queues import Queue
from db.labelling.settings import Settings, curve_of
from db.models.runs import active_run
from gisnn.errors import InputError
from tests.labelling.seat import Seat, turns_by_id
from workflows import jobs
from workflows.labelling import exchange
from workflows.labelling.curve import last_doubling, learning_curve
from workflows.labelling.retraining import gain_of, retrain_if_due
from workflows.models.training import train_run


@pytest.fixture
def started(monkeypatch):
    """Jobs are recorded, and fail at once."""
    tasks = []

    def start(dataset, task, **options):
        tasks.append(task)
        with pytest.raises(InputError), jobs.in_this_process(dataset, task, lambda *_: None, **options):
            raise InputError("Failed.")

    monkeypatch.setattr(jobs, "start", start)
    return tasks


def test_training_starts_once_there_are_two_intents_and_does_not_loop_on_failure(bare, started):
    seat, due = Seat(bare, name="informative"), []
    for intent in "aaaabaaab":
        seat.do("label", intent)
        due.append(retrain_if_due(bare, None, Settings(retrain_every=3)))
    assert [at for at, one in enumerate(due) if one] == [4, 7] and started == ["train", "train"]


@pytest.mark.both_databases
def test_a_model_that_somebody_chose_is_not_replaced(trained, started):
    chosen = train_run(trained, "linear", activate=False)
    labels.record(trained, 1, "weather", annotator="ann")
    assert not retrain_if_due(trained, chosen, Settings(retrain_every=1))
    assert not retrain_if_due(trained, active_run(trained), Settings(retrain_every=0))
    assert retrain_if_due(trained, active_run(trained), Settings(retrain_every=1))


def test_the_gain_compares_two_runs_on_the_same_test_samples(bare):
    def teach(wanted):
        for id, turn in turns_by_id(bare).items():
            if turn.is_sample and not turn.intent and wanted(number := int(turn.text[1:-1])):
                labels.record(bare, id, "high" if number >= 200 else "low", annotator="ann", new_intent=True)
        return train_run(bare, "linear")

    assert gain_of(bare, first := teach(lambda number: number in (120, 211))) is None
    gain = gain_of(bare, teach(lambda number: number % 10 in (0, 1, 9)))
    assert (gain.earlier.id, gain.more_labels, gain.scores.n) == (first.id, 58, 30)
    assert gain.more_accuracy == pytest.approx(gain.scores.accuracy - gain_of(bare, first).scores.accuracy)
    assert gain.more_accuracy > 0


@pytest.mark.both_databases
def test_the_curve_rises_and_then_flattens_on_an_easy_task(toy):
    curve = learning_curve(toy)
    assert curve == curve_of(toy) and (curve.split, curve.judged_on, curve.sizes) == (
        "test",
        60,
        [13, 26, 52, 105, 210],
    )
    assert sum(curve.accuracies[0]) / 3 < 0.9 < curve.accuracies[-1][0]
    assert abs(last_doubling(curve)[0]) < 0.05


def test_the_curve_says_what_it_lacks(bare):
    with pytest.raises(InputError, match="needs 20 labels"):
        learning_curve(bare)


def test_the_picks_are_doubtful_typical_and_varied():
    texts = ["放一首歌", "放一首歌", "放一首歌吧", "打个电话", "给他打个电话", "嗯哼", "今天天气"]
    picks = informative([0.5, 0.5, 0.5, 0.55, 0.55, 0.5, 0.99], texts, 3)
    assert picks[0] == 0 and picks[1] in (3, 4) and picks[2] == 5


@given(
    st.lists(st.tuples(st.none() | st.floats(0, 1), st.text(max_size=6)), min_size=1, max_size=12), st.integers(0, 15)
)
def test_no_candidate_is_picked_twice(candidates, count):
    picks = informative(*zip(*candidates, strict=True), count)
    assert len(picks) == len(set(picks)) == min(count, len(candidates))


def test_a_team_changes_over_to_a_new_run_one_page_at_a_time(trained, monkeypatch):
    monkeypatch.setattr(exchange, "_changed_over", {})
    old, new = active_run(trained), train_run(trained, "linear")
    serving = exchange.serving_for(trained, new, "ann", Queue())
    assert [exchange.run_to_serve(serving, earlier).id for earlier in (old, old, new, None)] == [2, 1, 2, 2]
    exchange._changed_over.clear()
    assert exchange.run_to_serve(serving, old).id == 2
