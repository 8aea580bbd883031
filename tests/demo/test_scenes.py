"""What the demo says of a dialogue follows from the model's answers."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from analysis.demo.flows import Answers, Worth, flows
from analysis.demo.steps import Step, steps
from analysis.diagnosis.kinds import context_evidence
from db.queries.counts import by_cause
from db.queries.filtering import Filter
from drawing.flows import diagram
from drawing.intents import IntentStyles
from drawing.language import speaking
from drawing.templating import render
from gisnn import history
from gisnn.dialogue import Turn
from gisnn.predictor import Capabilities
from gisnn.results import Scores
from gisnn.text.pinyin import spelling
from workflows.demo import experiments, flow_summary, stories
from workflows.models import what_if
from workflows.models.scoring import scores_of
from workflows.models.what_if import Change


def step(share, alone, *, gate=0.9, before="a", label=None):
    """`share` and `alone` are the probabilities of "a". The rest goes to "b"."""
    without = None if alone is None else {"a": alone, "b": 1 - alone}
    return Step(Turn("嗯", intent=label), [], {"a": share, "b": 1 - share}, without, gate, before)


def scores(intents, shares, gates):
    return Scores(intents, shares, gates, gates, shares, topic_shift=gates, unread=np.zeros(len(shares), int))


def drawn(told, colours=None, network="default"):
    """Gives the timeline of these steps."""
    colours = colours or IntentStyles({name: name for name in "abc"})
    can, run = Capabilities(6, gate=True, gate_follows_topics=network == "default"), {"model": "default"}
    return render("demo/scene", steps=told, held=[], earlier=0, capabilities=can, run=run, colours=colours)


def sentences(page):
    return [Markup(one).striptags() for one in re.findall(r'role="status"><i.*?</i>(.*?)</p>', page, re.DOTALL)]


@pytest.mark.parametrize(
    ("told", "happening", "words"),
    [
        (step(0.9, None, before=None, gate=None), "unaided", "first turn"),
        (
            step(0.9, 0.2),
            "settled",
            "A follow-up on a. Alone, 嗯 would be taken for b, but the history settled it as a.",
        ),
        (step(0.9, 0.2, before="b", gate=0.2), "settled", "The little that the gate let in"),
        (step(0.66, 0.4), "settled", "the history settled it"),
        (step(0.64, 0.4), "tipped", "only just tipped"),
        (step(0.95, 0.55), "confirmed", "is a too, and the history raises that from 55% to 95%"),
        (step(0.9, 0.9, before="b", gate=0.1), "set_aside", "from b to a, and the model set the history aside."),
        (step(0.6, 0.9, before="b", gate=0.1), "unaided", "A shift from b to a. The words alone give a."),
        (step(0.9, 0.9, before="b"), "unaided", "A shift from b to a. The words alone give a."),
        (step(0.9, 0.8), "unaided", "A follow-up on a. The words alone give a."),
        (replace(step(0.9, 0.9, before="b", gate=0.0), held=True), "unaided", "held at 0.00. A shift from b to a. The"),
        (step(0.66, 0.4, label="b"), "misled", "Wrong: the words alone give b"),
        (step(0.64, 0.4, label="b"), "wrong", "Wrong: the model says a, but the label is b."),
        (Step(Turn("嗯"), [], {"a": 0.36, "b": 0.32, "c": 0.32}, None, None, None), "unsure", "at only 36%"),
    ],
)
def test_the_sentence_follows_the_evidence(told, happening, words):
    assert told.happening == happening
    page = drawn([told])
    assert words in sentences(page)[0] and "topic" not in page.lower()  # these intents have no topics


@given(st.data())
def test_a_step_and_the_stored_kinds_have_one_rule(data):
    weights = st.lists(st.integers(1, 40), min_size=3, max_size=3)
    shares, alone = (np.array([row]) / sum(row) for row in (data.draw(weights), data.draw(weights)))
    label, found = data.draw(st.integers(0, 2)), context_evidence(shares, alone)
    named = [dict(zip("abc", row[0].tolist(), strict=True)) for row in (shares, alone)]
    happening = Step(Turn("嗯", intent="abc"[label]), [], *named, 0.5, "a").happening
    answers = label, found["fair_intent_id"], found["alone_intent_id"]
    assert (happening == "settled") == history.helped(*answers, found["gain"])[0]
    assert (happening == "misled") == history.misled(*answers, found["loss"])[0]


def test_a_new_intent_of_the_same_topic_is_a_follow_up_in_the_drawing_and_in_the_sentence():
    names = ["music.play", "music.next", "map.go", "map.cancel"]
    colours = IntentStyles(
        {name: name.partition(".")[0] for name in names}, {"music.next": {"en": "Next song"}}, {"map": {"en": "Maps"}}
    )
    shares, gates = np.eye(4, dtype=np.float32), np.array([np.nan, 0.9, 0.1, 0.9], np.float32)
    told = steps([Turn(name) for name in names], scores(names, shares, gates), slice(None), colours.topic)
    assert [sentences(drawn(told[:end], colours))[0] for end in (2, 3, 4)] == [
        "A follow-up on music. The words alone give Next song.",
        "A topic shift from music to Maps, and the model set the history aside.",
        "A follow-up on Maps. The words alone give map.cancel.",
    ]
    assert re.findall(r"</span> ([\w -]+)</em>", drawn(told, colours)) == ["Follow-up", "Topic shift", "Follow-up"]
    shut = [replace(told[1], gate=0.2)]
    assert ["earlier version" in drawn(shut, colours, network) for network in ("blend", "default")] == [True, False]


def test_no_shift_is_marked_between_equal_answers_whatever_their_labels(demo_run):
    (turns,) = stories.at_address(demo_run.dataset, "1:s0139", []).dialogues
    first, second = demo_run.steps(turns)
    assert first.right is False and first.intent == second.intent
    page = demo_run.timeline(turns)
    assert "g-shifted" not in page and sentences(page)[0].startswith("A follow-up on music.")


def test_each_held_gate_has_its_own_sentence(demo_run):
    turns = [Turn("选取联系人"), Turn("父亲")]
    if demo_run.steps(turns)[-1].happening != "settled":  # alone, 父亲 has one of its two meanings
        turns[0] = Turn("点一首筷子兄弟的歌")
    held = experiments.gate_sweep(demo_run, turns)
    own, shut, *_between, opened = sentences(demo_run.timeline(turns, held=held))
    assert "the history settled it" in own and "the history settled it" in opened
    assert shut.startswith("The gate is held at 0.00.") and "settled" not in shut
    assert {one.before for one in held} == {demo_run.steps(turns)[0].intent}


def test_a_change_has_the_answer_that_the_dialogue_view_gives(demo_run):
    window = demo_run.model.recipe.history
    turns = [
        Turn("导航去机场", intent="navigation"),
        *[Turn("你好")] * (window - 1),
        Turn("放首歌"),
        Turn("取消", intent="music"),
    ]
    explained, places = demo_run.model.explain(turns, attribution=False), what_if.history_read(demo_run.model, turns)
    own, *without = demo_run.answers(turns, [Change(), *(Change(left_out=[at]) for at in places)])
    moved = [one.probabilities[own.intent] - own.confidence for one in without]
    assert moved == pytest.approx([explained.turns[at].removal for at in places], abs=1e-4)
    assert own.turn.intent == "music" and {one.turn.intent for one in without} == {None}
    reworded = what_if.changed(demo_run.model, turns, Change(reworded={1: Turn("嗯")}))
    assert [turn.intent for turn in reworded if turn.intent] == ["navigation"]


def test_another_history_is_one_that_changes_the_answer(demo_run):
    turns = [Turn("点一首筷子兄弟的歌"), Turn("父亲")]
    labelled = [Turn("选取联系人"), Turn("父亲", intent="call")]
    others = experiments.other_histories(
        demo_run, turns, [turns, [Turn("我想听歌"), Turn("晴天", intent="music")], labelled]
    )
    assert others[0] == labelled and len(others) == 3
    assert all(one[-1] == Turn("父亲") for one in others[1:])


@given(st.lists(st.sampled_from(["user", "system"]), max_size=8), st.integers(1, 9))
def test_each_step_has_its_own_turn_and_replies(speakers, last):
    turns = [Turn(str(at), speaker) for at, speaker in enumerate([*speakers, "user"])]
    users = [turn for turn in turns if turn.speaker == "user"][-last:]
    shares, nothing = np.ones((len(users), 1), np.float32), np.full(len(users), np.nan, np.float32)
    told = steps(turns, scores(["a"], shares, nothing), slice(None))
    assert [one.turn for one in told] == users
    covered = [turn for one in told for turn in [*one.replies, one.turn]]
    assert covered == turns[-len(covered) :]
    assert all(turn.speaker == "system" for one in told for turn in one.replies)


def test_steps_are_the_models_own_predictions(demo_run):
    turns = [Turn("点一首筷子兄弟的歌"), Turn("哪一首？", "system"), Turn("父亲"), Turn("明天会下雨吗")]
    told = demo_run.steps(turns)
    for one, end in zip(told, (1, 3, 4), strict=True):
        predicted = demo_run.model.predict(turns[:end])
        assert one.probabilities == pytest.approx(predicted.probabilities, abs=1e-5)
        assert one.gate == pytest.approx(predicted.gate, abs=1e-5)
    assert [one.move for one in told] == [None, "follow_up", "shift"]
    assert demo_run.steps(turns, 1)[0].before == "music"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_typed_text_stays_text(demo_run, language):
    text = '<img src=x>{a}"'
    with speaking(language):
        for dialogues in ([[Turn("放首歌"), Turn(text)]], [[Turn(text), Turn(text)], [Turn(text)]]):
            page = demo_run.scene(dialogues)
            assert isinstance(page, Markup) and "<img" not in page and text in unescape(page)


def test_opening_the_gate_lets_the_history_decide(demo_run):
    sweep = experiments.gate_sweep(demo_run, [Turn("点一首筷子兄弟的歌"), Turn("父亲")])
    assert [one.gate for one in sweep] == pytest.approx(experiments.GATE_SETTINGS, abs=1e-6)
    assert sweep[-1].probabilities["music"] > sweep[0].probabilities["music"] + 0.2


def test_a_recognition_error_keeps_the_sound_and_its_control_does_not(demo_run):
    ear = experiments.ear_of(demo_run)
    errors = experiments.recognition_errors_of(demo_run, [Turn("你好"), Turn("ok 给妈妈打电话")], ear)
    assert len(errors) > 3
    for error in errors:
        hearings, at = (error.said, error.alike, error.unlike), error.place
        assert len({one.text[at] for one in hearings}) == 3
        assert len({one.text[:at] + one.text[at + 1 :] for one in hearings}) == 1
        assert error.alike.share == pytest.approx(
            demo_run.model.predict(["你好", error.alike.text]).probabilities[error.said.intent], abs=1e-5
        )
    finals = [
        [spelling(one.pinyin[error.place])[1] for one in (error.said, error.alike, error.unlike)] for error in errors
    ]
    assert np.mean([said == alike != unlike for said, alike, unlike in finals]) > 0.8  # a few have two readings
    assert experiments.recognition_errors_of(demo_run, [Turn("play a song")], ear) == []


def test_flows_count_shifts_and_judge_only_what_is_asked():
    before, after, predicted, alone = (np.array(list(row)) for row in ("aaaab", "abbab", "aabbb", "bbbbb"))
    judged, inferred = np.array([1, 1, 1, 0, 1], bool), np.array([0, 0, 0, 1, 0], bool)
    moved = np.array([0.3, 0.2, 0.3, 0.3, 0.3])
    asked = {"inferred": inferred, "judged": judged, "answers": Answers(predicted, alone, moved, moved)}
    found = flows(before, after, **asked)
    assert (found.topic_shifts, found.shift_rate, found.inferred) == ({("a", "b"): 2}, 0.4, 0.2)
    assert (found.at_topic_shifts, found.at_follow_ups) == (Worth(2, 0.5, 1.0, 0, 0), Worth(2, 1.0, 0.5, 1, 0))
    one_topic = flows(before, after, **asked, topic_of=lambda intent: "all")
    assert (one_topic.shift_rate, one_topic.topic_shift_rate, one_topic.at_follow_ups.count) == (0.4, 0, 4)


def test_the_flow_diagram_keeps_every_turn_and_a_topics_intents_together():
    colours = IntentStyles({f"{topic}.{at}": topic for at in range(7) for topic in "ab"})
    pairs = {
        (before, after): 99 - 7 * at - to
        for at, before in enumerate(colours)
        for to, after in enumerate(["a.0", "b.0"])
    }
    found = diagram(pairs, colours)
    assert [sum(node.count for node in side) for side in found.sides] == [sum(pairs.values())] * 2
    assert [node.intent and node.intent[0] for node in found.sides[0]] == [*"aaaaaabbbbb", None]
    shifts = sum(count for (before, after), count in pairs.items() if before[0] != after[0])
    assert sum(band.count for band in found.bands if band.shift) == shifts


def test_the_flow_summary_is_of_the_test_split_and_thins_a_large_dataset(demo_run, monkeypatch):
    whole = flow_summary.summarise_flows(demo_run)
    shifts, elsewhere = whole.flows.at_topic_shifts, whole.flows.at_follow_ups
    assert whole.every == 1 and shifts.count + elsewhere.count < scores_of(demo_run.dataset, demo_run.run).n
    assert elsewhere.with_history > elsewhere.without_history + 0.1
    kinds = by_cause(demo_run.dataset, demo_run.run, Filter(splits=("test",)))[1]  # before an analysis, by the same run
    assert shifts.helped + elsewhere.helped == kinds["needs_context"].samples > 0
    assert shifts.misled + elsewhere.misled == kinds["misled_by_context"].samples
    monkeypatch.setattr(flow_summary, "MAX_TURNS", 2000)
    part = flow_summary.summarise_flows(demo_run)
    assert part.every > 1 and part.flows.total * part.every == pytest.approx(whole.flows.total, rel=0.15)
    assert part.flows.shift_rate == pytest.approx(whole.flows.shift_rate, abs=0.06)


def test_a_sound_alikes_own_meaning_is_not_credited_to_the_pinyin():
    def misheard(*shares):
        return experiments.RecognitionError(
            0, *(experiments.Hearing("个", ["gè"], "music", share, share) for share in shares)
        )

    assert misheard(0.9, 0.8, 0.3).carried
    assert not misheard(0.3, 0.9, 0.3).carried
