from html import unescape
from re import findall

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
