"""What the demo says of a dialogue follows from the model's answers."""

from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from analysis.flows import Worth, flows
from analysis.steps import Step, steps
from drawing.language import speaking
from drawing.templating import render
from gisnn.dialogue import Turn
from gisnn.results import Scores
from gisnn.text.pinyin import spelling
from workflows import picture, probing
from workflows.scoring import scores_of


def step(share, alone, *, gate=0.9, before="a", label=None):
    """`share` and `alone` are the probabilities of "a". The rest goes to "b"."""
    without = None if alone is None else {"a": alone, "b": 1 - alone}
    return Step(Turn("嗯", intent=label), [], {"a": share, "b": 1 - share}, without, gate, before)


@pytest.mark.parametrize(
    ("told", "happening", "words"),
    [
        (step(0.9, None, before=None, gate=None), "first", "first turn"),
        (step(0.9, 0.2), "settled", "would be taken for b, but the history settled it as a."),
        (step(0.9, 0.2, before="b", gate=0.2), "settled", "The little that the gate let in"),
        (step(0.95, 0.55), "confirmed", "is only 55% sure"),
        (step(0.9, 0.9, before="b", gate=0.1), "set_aside", "from b to a, and the model set the history aside."),
        (step(0.9, 0.9, before="b"), "shift", "though the gate stayed open"),
        (step(0.9, 0.9, before="b", gate=None), "shift", "The topic changed from b to a."),
        (step(0.9, 0.8), "stayed", "the words alone say so too"),
        (step(0.55, 0.45), "stayed", "only just tipped"),
        (step(0.9, 0.2, label="b"), "misled", "Wrong: the words alone give b"),
        (step(0.9, 0.9, before="b", gate=0.1, label="b"), "wrong", "Wrong: the model says a, but the label is b."),
        (Step(Turn("嗯"), [], {"a": 0.36, "b": 0.32, "c": 0.32}, None, None, None), "unsure", "at only 36%"),
    ],
)
def test_the_sentence_follows_the_evidence(told, happening, words):
    assert told.happening == happening
    drawn = render("what_if", step=told, original=None, recipe={"history": 6}, colours=dict.fromkeys("abc", "#000"))
    assert words in drawn.striptags()


@given(st.lists(st.sampled_from(["user", "system"]), max_size=8), st.integers(1, 9))
def test_each_step_has_its_own_turn_and_replies(speakers, last):
    turns = [Turn(str(at), speaker) for at, speaker in enumerate([*speakers, "user"])]
    users = [turn for turn in turns if turn.speaker == "user"][-last:]
    shares, nothing = np.ones((len(users), 1), np.float32), np.full(len(users), np.nan, np.float32)
    told = steps(turns, Scores(["a"], shares, nothing, nothing, shares), slice(None))
    assert [one.turn for one in told] == users
    covered = [turn for one in told for turn in [*one.replies, one.turn]]
    assert covered == turns[-len(covered) :]
    assert all(turn.speaker == "system" for one in told for turn in one.replies)


def test_steps_are_the_models_own_predictions(stage):
    turns = [Turn("点一首筷子兄弟的歌"), Turn("哪一首？", "system"), Turn("父亲"), Turn("明天会下雨吗")]
    told = stage.steps(turns)
    for one, end in zip(told, (1, 3, 4), strict=True):
        predicted = stage.model.predict(turns[:end])
        assert one.probabilities == pytest.approx(predicted.probabilities, abs=1e-5)
        assert one.gate == pytest.approx(predicted.gate, abs=1e-5)
    assert [one.shifted for one in told] == [False, False, True]
    assert stage.steps(turns, 1)[0].before == "music"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_typed_text_stays_text(stage, language):
    text = '<img src=x>{a}"'
    with speaking(language):
        for dialogues in ([[Turn("放首歌"), Turn(text)]], [[Turn(text), Turn(text)], [Turn(text)]]):
            drawn = stage.scene(dialogues)
            assert isinstance(drawn, Markup) and "<img" not in drawn and text in unescape(drawn)


def test_opening_the_gate_lets_the_history_decide(stage):
    sweep = probing.gate_sweep(stage, [Turn("点一首筷子兄弟的歌"), Turn("父亲")])
    assert [one.gate for one in sweep] == pytest.approx(probing.GATE_SETTINGS, abs=1e-6)
    assert sweep[-1].probabilities["music"] > sweep[0].probabilities["music"] + 0.2


def test_a_slip_keeps_the_sound_and_its_control_does_not(stage):
    ear = probing.ear_of(stage)
    slips = probing.slips_of(stage, [Turn("你好"), Turn("ok 给妈妈打电话")], ear)
    assert len(slips) > 3
    for slip in slips:
        hearings, at = (slip.said, slip.alike, slip.unlike), slip.place
        assert len({one.text[at] for one in hearings}) == 3
        assert len({one.text[:at] + one.text[at + 1 :] for one in hearings}) == 1
        assert slip.alike.share == pytest.approx(
            stage.model.predict(["你好", slip.alike.text]).probabilities[slip.said.intent], abs=1e-5
        )
    finals = [[spelling(one.pinyin[slip.place])[1] for one in (slip.said, slip.alike, slip.unlike)] for slip in slips]
    assert np.mean([said == alike != unlike for said, alike, unlike in finals]) > 0.8  # a few have two readings
    assert probing.slips_of(stage, [Turn("play a song")], ear) == []


def test_flows_count_shifts_and_judge_only_what_is_asked():
    before, after, predicted, alone = (np.array(list(row)) for row in ("aaaab", "abbab", "aabbb", "bbbbb"))
    judged, inferred = np.array([1, 1, 1, 0, 1], bool), np.array([0, 0, 0, 1, 0], bool)
    found = flows(before, after, inferred=inferred, judged=judged, predicted=predicted, alone=alone)
    assert (found.shifts, found.shift_rate, found.inferred) == ({("a", "b"): 2}, 0.4, 0.2)
    assert (found.at_shifts, found.elsewhere) == (Worth(2, 0.5, 1.0), Worth(2, 1.0, 0.5))


def test_the_big_picture_is_of_the_test_split_and_thins_a_large_dataset(stage, monkeypatch):
    whole = picture.big_picture(stage)
    shifts, elsewhere = whole.flows.at_shifts, whole.flows.elsewhere
    assert whole.every == 1 and shifts.count + elsewhere.count < scores_of(stage.dataset, stage.run).n
    assert elsewhere.with_history > elsewhere.without_history + 0.1
    monkeypatch.setattr(picture, "MAX_TURNS", 2000)
    part = picture.big_picture(stage)
    assert part.every > 1 and part.flows.total * part.every == pytest.approx(whole.flows.total, rel=0.15)
    assert part.flows.shift_rate == pytest.approx(whole.flows.shift_rate, abs=0.06)


def test_a_sound_alikes_own_meaning_is_not_credited_to_the_pinyin():
    def slip(*shares):
        return probing.Slip(0, *(probing.Hearing("个", ["gè"], "music", share, share) for share in shares))

    assert slip(0.9, 0.8, 0.3).carried
    assert not slip(0.3, 0.9, 0.3).carried
