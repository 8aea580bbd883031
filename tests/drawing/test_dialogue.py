from dataclasses import replace
from html import unescape
from re import findall

import pytest
from markupsafe import Markup

from drawing.dialogue import dialogue_html
from drawing.intents import IntentStyles
from gisnn.dialogue import Turn
from gisnn.results import Explanation, TurnExplanation


def test_the_parts_of_an_emoji_share_one_shade():
    tokens = ["订", "𠮷", "👨", "\u200d", "👩", "<"]
    told = TurnExplanation("user", tokens, [""] * 6, [[]] * 6, True, [0.3, 0.05, 0.2, 0.2, 0.2, 0.05], None, None)
    explanation = Explanation("a", {"a": 1.0}, None, None, None, None, [told], None)
    drawn = dialogue_html([Turn("".join(tokens))], explanation, colours=IntentStyles({"a": "a"}))
    spans = [(unescape(text), shade) for shade, text in findall(r'--w:([\d.]+)" data-tip="[^"]*">([^<]*)', drawn)]
    assert spans == [("订", "0.5"), ("𠮷", "0.08"), ("👨\u200d👩", "1.0"), ("<", "0.08")]


def test_evenly_spread_attention_stays_pale():
    told = TurnExplanation("user", list("我想听首歌"), [""] * 5, [[]] * 5, True, [0.2] * 5, None, None)
    explanation = Explanation("a", {"a": 1.0}, None, None, None, None, [told], None)
    drawn = dialogue_html([Turn("我想听首歌")], explanation, colours=IntentStyles({"a": "a"}))
    assert findall(r'--w:([\d.]+)" data-tip', drawn) == ["0.4"] * 5


PLAY, NEXT, OPEN = "music.play", "music.next", "map.open"
STYLES = IntentStyles({PLAY: "music", NEXT: "music", OPEN: "map"}, {OPEN: {"en": "Open <the> map"}})


def read(text, **values):
    count = len(text)
    return replace(TurnExplanation("user", list(text), [""] * count, [[]] * count, True, None, None, None), **values)


def said(label=None, *, colours=STYLES, gate_spread=(), verdict=None, **values):
    """Gives the words of the view of a dialogue whose first turn decides the answer."""
    told = [
        read("放歌", removal=-0.62, intent_without=OPEN),
        read("嗯", removal=0.001, intent_without=NEXT),
        read("换"),
    ]
    found, alone = {PLAY: 0.1, NEXT: 0.8, OPEN: 0.1}, {PLAY: 0.1, NEXT: 0.3, OPEN: 0.6}
    explanation = replace(Explanation(NEXT, found, 0.6, 0.9, [0.6] * 128, alone, told, None, 0.1), **values)
    turns = [Turn("放歌"), Turn("嗯"), Turn("换", intent=label)]
    return dialogue_html(turns, explanation, colours=colours, gate_spread=gate_spread, verdict=verdict).striptags()


def test_each_history_turn_has_the_effect_of_its_removal():
    assert "User 放歌 Without this turn: Open <the> map −62 User 嗯 0 Current turn" in said()


def test_the_gate_is_placed_among_the_datasets_values():
    assert "50% are lower, 20% about the same and 30% higher" in said(gate_spread=[4, 1, 2, 3])
    assert "70% are lower, 30% about the same and 0% higher" in said(gate_spread=[4, 1, 2, 3], gate=1.0)
    assert "are lower" not in said()


def test_a_follow_up_is_told_from_a_topic_shift_only_where_there_are_topics():
    assert "follow-up, with another intent" in said()
    assert "follow-up, with the same intent" in said(shift=0.2)
    assert "Read as a topic shift" in said(topic_shift=0.7)
    plain = said(colours=IntentStyles({name: name for name in STYLES})).lower()
    assert "shift90%" in plain and "topic" not in plain and "follow-up" not in plain


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        ({"label": NEXT}, "The history helped"),
        ({"label": OPEN}, "The history misled"),
        ({"label": PLAY}, "Without the history"),
        ({"label": None}, "Without the history"),
        ({"label": NEXT, "verdict": Markup("Learned")}, "Without the history"),
        ({"label": NEXT, "probabilities": {PLAY: 0.2, NEXT: 0.45, OPEN: 0.35}}, "Without the history"),
    ],
)
def test_the_history_helped_or_misled_only_by_the_one_rule(values, sentence):
    assert findall("The history helped|The history misled|Without the history", said(**values)) == [sentence]


def test_the_end_of_a_long_turn_has_no_weight_and_is_said_to_be_unread():
    told = read("放歌", tokens=["放", "歌吧好"], pinyin=["fàng", "gē ba hǎo"], attention=[0.5, 0.5], unread=2)
    explanation = Explanation(PLAY, {PLAY: 1.0}, None, None, None, None, [told], None)
    drawn = dialogue_html([Turn("放歌吧好")], explanation, colours=STYLES)
    assert 'data-tip="gē · 0.50">歌</span><span class="g-cut">吧好</span>' in drawn
    assert "does not read the last 2 characters" in drawn


def test_a_view_without_the_pages_script_has_no_dead_buttons():
    turns = [Turn("放一手歌", meta={"audio": "1.wav", "nbest": ["放一首歌"]})]
    drawn = dialogue_html(turns, None, colours=IntentStyles({}))
    assert "放一手歌" in drawn and "<button" not in drawn and "1.wav" not in drawn
