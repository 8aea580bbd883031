"""Tests the recogniser's alternatives: what is offered, the model's answers, and taking one outside a queue."""

import time
from random import Random
from threading import Event

import pytest

from db.labelling import labels
from db.labelling.actions import Action
from db.labelling.queues import SPANS, Queue
from db.models.runs import active_run
from db.queries.samples import sample_at
from gisnn.data.alternatives import alternatives_to, differences
from gisnn.dialogue import ORIGINAL
from gisnn.errors import InputError
from tests.labelling.seat import Seat
from tests.labelling.spoken import HEARD, NBEST, add_spoken, sample_id, sample_turn
from tests.outside_runs import add_file_run, add_function_run
from tests.toy import ELLIPTICAL
from workflows.labelling import alternatives
from workflows.labelling.alternatives import BackgroundAnswers, change, mending_of
from workflows.labelling.exchange import serving_for
from workflows.models.runs import model_of


@pytest.fixture
def spoken(trained):
    return add_spoken(trained.store)


def marked(text, other):
    return "".join(f"[{piece}]" if differs else piece for piece, differs in differences(text, other))


def answered(dataset, *names, queue=None, background=None):
    """Asks as the page does, until the answers are there."""
    serving = serving_for(dataset, active_run(dataset), "ann", queue or Queue("order"))
    wanted, background = {sample_id(dataset, name): "basis" for name in names}, background or BackgroundAnswers()
    while not (found := background.exchange(serving, wanted, hurried=False)):
        time.sleep(0.01)
    assert [(one.turn, one.basis) for one in found] == list(wanted.items())
    return [one.answers for one in found]


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("放杨宗伟的歌", "放杨宗纬的歌", "放杨宗[纬]的歌"),
        ("方杨宗伟的歌", "放杨宗纬的歌吧", "[放]杨宗[纬]的歌[吧]"),
        ("好好好", "好好", "好好[]"),
        ("call my mother now", "call my brother now", "call my [brother] now"),
        ("好👨‍👩‍👧", "好👨‍👩‍👦", "好[👨‍👩‍👦]"),
        ("甲" + "好" * 20_000 + "甲", "乙" + "好" * 20_000 + "乙", "[乙" + "好" * 20_000 + "乙]"),
    ],
    ids=range(6),
)
def test_the_differences_are_marked(text, other, expected):
    assert marked(text, other) == expected


def test_the_pieces_join_to_the_alternative_and_some_differ():
    random = Random(0)
    for _ in range(500):
        text, other = ("".join(random.choices("放歌的ab \né", k=random.randrange(9))) for _ in range(2))
        pieces = differences(text, other)
        assert "".join(piece for piece, _ in pieces) == other
        assert any(differs for _, differs in pieces) == (text != other)


def test_the_original_takes_the_place_of_the_alternative_taken():
    def offered(text, **meta):
        return "".join(one.text + "*" * one.is_original for one in alternatives_to(text, meta))

    mended = {ORIGINAL: "甲", "nbest": list("乙甲丙丁")}
    assert offered("甲", nbest=list("乙甲丙丁")) == "乙丙丁"
    assert offered("丙", **mended) == "乙甲*丁"
    assert offered("戊", **mended) == "甲*乙丙丁"
    assert offered("甲", nbest=["甲"]) == offered("甲", nbest=3) == offered("戊", **{ORIGINAL: "甲"}) == ""


@pytest.mark.both_databases
def test_each_reading_is_answered_in_its_own_history(spoken):
    model, found = model_of(spoken, active_run(spoken)), answered(spoken, "w0", "w1")
    assert [answers[ELLIPTICAL][0] for answers in found] == ["call", "music"]
    for before, answers in zip(["打个电话", "我想听歌"], found, strict=True):
        alone = {text: model.predict([before, text]) for text in NBEST}
        assert answers == {
            text: (said.intent, pytest.approx(said.probabilities[said.intent], abs=1e-4))
            for text, said in alone.items()
        }


def test_no_answer_leaves_the_server_where_the_suggestion_does_not(spoken):
    labels.record(spoken, sample_id(spoken, "w1"), "call", annotator="bo")
    for queue, shown in [
        (Queue("order"), [True, False, False]),
        (Queue("order", labelled_too=True), [True, True, False]),
        (Queue(SPANS), [False, False, False]),
    ]:
        assert [bool(answers) for answers in answered(spoken, "w0", "w1", "w9", queue=queue)] == shown


def test_an_outside_model_answers_if_it_can_be_called(spoken):
    add_function_run(spoken, "names_only")
    assert answered(spoken, "w0")[0][ELLIPTICAL] == ("call", None)
    add_file_run(spoken)
    assert answered(spoken, "w0") == [{}]
    assert [one.text for one in Seat(spoken).item.turns[-1].alternatives] == NBEST[1:]


def test_a_request_does_not_wait_for_a_slow_model(spoken, monkeypatch):
    loaded, background = Event(), BackgroundAnswers()
    monkeypatch.setattr(alternatives, "shown_model", lambda *run: loaded.wait(60) and model_of(*run))
    serving = serving_for(spoken, active_run(spoken), "ann", Queue("order"))
    assert background.exchange(serving, {sample_id(spoken, "w0"): "basis"}, hurried=False) == []
    loaded.set()
    assert set(answered(spoken, "w0", background=background)[0]) == set(NBEST)


@pytest.mark.both_databases
def test_a_mend_outside_a_queue_is_scored_and_undone_by_its_annotator(spoken):
    run, turn = active_run(spoken), sample_id(spoken, "w0")
    change(spoken, run, mend := Action("mend", "ann", turn=turn, text="打个电话", shown=HEARD))
    assert sample_at(spoken, run, turn).predicted == "call"
    assert mending_of(spoken, turn, "bo").undoable is None
    mending = mending_of(spoken, turn, "ann")
    assert (mending.undoable, mending.before) == (mend.event, HEARD)
    with pytest.raises(InputError, match="changed meanwhile"):
        change(spoken, run, Action("mend", "bo", turn=turn, text=ELLIPTICAL, shown=HEARD))
    change(spoken, run, Action("undo", "ann", turn=turn, text=mend.event))
    assert sample_turn(spoken, "w0").text == HEARD and sample_at(spoken, run, turn).predicted == "music"
    after = mending_of(spoken, turn, "ann")
    assert after.undoable is None and after.mark > mending.mark
