"""Tests that an outside model is explained by its own answers, with turns and characters removed."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisnn.dialogue import Turn
from gisnn.outside.answers import answer_of
from gisnn.outside.model import OutsideModel
from gisnn.outside.origin import Origin
from gisnn.outside.removal import MAX_REMOVALS
from tests.outside_runs import add_function_run
from workflows.demo.demo_run import DemoRun
from workflows.outside.showing import shown_model


def planted(*, history=2, confidence=True):
    """Gives a model for which each 歌 adds 3 to music's log-odds and 话 takes 1, and the questions put to it."""
    asked = []

    def ask(questions):
        asked.extend(questions)
        odds = [3 * text.count("歌") - text.count("话") - 0.5 for text in map("".join, questions)]
        found = [answer_of({"music": 1 / (1 + math.exp(-one)), "call": 1 / (1 + math.exp(one))}) for one in odds]
        return found if confidence else [answer_of(one.name) for one in found]

    return OutsideModel(Origin("python", "planted", history=history), ask, confidence=confidence), asked


def test_each_character_gets_what_the_model_gives_it_and_unread_turns_nothing():
    result = planted(history=1)[0].explain(["唱歌", "电话", "放首歌"])
    unread, earlier, current = result.turns
    assert (result.intent, result.gate, result.attribution.method) == ("music", None, "removal")
    assert (unread.read, unread.attribution, unread.removal) == (False, None, None)
    assert earlier.attribution == pytest.approx([0, -1])
    assert current.attribution == pytest.approx([0, 0, 3])
    assert current.attention is None
    assert earlier.removal == pytest.approx(result.without_history["music"] - result.probabilities["music"])
    assert earlier.removal > 0


def test_without_confidences_only_a_changed_answer_is_shown():
    earlier, current = planted(confidence=False)[0].explain(["听歌", "父亲话"]).turns
    assert (earlier.attribution, earlier.intent_without, earlier.removal) == ([0, 1], "call", None)
    assert current.attribution == [0, 0, 0]


@given(st.lists(st.text("歌话父 a", min_size=1, max_size=150).filter(str.strip), min_size=1, max_size=4))
def test_the_questions_are_bounded_and_never_have_an_empty_turn(texts):
    model, asked = planted()
    result = model.explain(texts)
    assert ["".join(turn.tokens) for turn in result.turns] == texts
    assert all(turn.strip() for question in asked for turn in question)
    assert len(asked) <= 2 * MAX_REMOVALS + 8


def test_the_command_gives_no_probability_that_the_model_did_not(toy, gisnn):
    add_function_run(toy, "names_only")
    (result,) = gisnn("explain", "打个电话", "父亲", "--json").lines
    assert (result["intent"], result["probabilities"], result["without_history"]) == ("call", None, None)
    assert result["turns"][0]["intent_without"] == "music"
    assert "1.000" not in gisnn("explain", "打个电话", "父亲").out.split("\n\n")[0]


def test_pages_ask_a_question_once_and_the_demo_shows_no_made_up_confidence(toy):
    run = add_function_run(toy, "names_only")
    shown_model(toy, run).explain(["打个电话", "父亲"])
    again = shown_model(toy, run)
    again.ask = None
    assert again.explain(["打个电话", "父亲"]).intent == "call"
    scene = DemoRun(toy, run).timeline([Turn("打个电话"), Turn("父亲")])
    assert "the history settled it" in scene
    assert "100%" not in scene


def test_a_runs_threshold_reaches_its_explanations(toy, gisnn):
    add_function_run(toy)
    assert "under_threshold" not in gisnn("explain", "打个电话", "--json").lines[0]
    assert gisnn("model", "threshold", "0.5").code == 0
    assert [gisnn("explain", text, "--json").lines[0]["under_threshold"] for text in ("打个电话", "父亲")] == [
        False,
        True,
    ]
