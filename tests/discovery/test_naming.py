"""A group's name is made of whole words and phrases that other texts lack."""

import pytest

from analysis.discovery.naming import Name, Namer

USUAL = [f"{start}{end}" for start in ("播放", "导航到", "给我放", "我要去") for end in "甲乙丙丁戊己庚辛"]
USUAL += [f"How do I {verb} my {thing}?" for verb in ("find", "use", "stop") for thing in ("card", "pin", "app")]


@pytest.mark.parametrize(
    ("texts", "phrases"),
    [
        (["打电话给妈妈", "打电话", "请打电话给138", "给老王打电话", "呼叫139", "呼叫小李"], ("打电话", "呼叫")),
        (["下一首", "下一曲", "放下一首", "下一首吧", "换下一曲", "请下一首"], ("下一首", "下一曲")),
        (["How do I top up by cheque?", "Can I top up?", "My top up failed", "TOP UP now"], ("top up",)),
        (["How do I find an ATM?", "Which ATM is free?", "The ATM didn't work", "It didn't open, the ATM"], ("ATM",)),
    ],
)
def test_phrases_are_whole_and_telling(texts, phrases):
    assert Namer.of(USUAL * 5 + texts).name(texts) == Name(phrases, 1)


def test_texts_that_share_nothing_are_named_by_the_first():
    name = Namer.of(USUAL).name(["word " * 30, "春", "夏", "秋"])
    assert name == Name((("word " * 8)[:39] + "…",), 0.25)
