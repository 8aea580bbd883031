"""Judges whether an utterance is fit to be shown as an example: not vulgar, not private, and not garbled."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_UNFIT = re.compile(
    r"\d{7}|[零幺一二三四五六七八九]{7}|\w@\w+\.\w"  # a telephone number or an e-mail address
    r"|[操草肏艹日干][你他她泥尼]|[你他她尼][妈玛娘][的个逼比]|[妈傻煞沙二装牛][逼比屄bB]|妈的|尼玛|卧槽|[我卧]操|你妹|你大爷|去死|滚"
    r"|王八|混蛋|笨蛋|白痴|弱智|智障|神经病|有病|傻|蠢|贱|骚|屌|屁|屎|婊|嫖|妓|鸡巴|做爱|性爱|强奸|色情|黄片|毛片|裸"
    r"|(?<![a-z])(fuck|shit|bitch|cunt|dick(?![a-z])|asshole|bastard|damn|idiot|stupid|porn|sex|wtf|sb(?![a-z]))",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[a-z]+|\d+|\w")
_ENDS = re.compile(r"^\W+|\W+$")
_FAMILIAR = 3  # texts that must hold some wording
_SELDOM = 0.08


def is_unfit(text: str) -> bool:
    """Says whether the text holds a swear word, an insult, a telephone number or an e-mail address."""
    return bool(_UNFIT.search(text))


class Wording:
    """Knows which tokens follow one another in some texts. A token is a Chinese character, a word or a number."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = set(texts)
        self._all = "\n".join(distinct).lower()
        self._texts_with = Counter(pair for text in distinct for pair in set(_pairs(text)))
        self._uses: Counter[str] = Counter()
        for (token, _following), count in self._texts_with.items():
            self._uses[token] += count

    def oddness(self, text: str) -> float:
        """Gives the share of the text's pairs of tokens that few texts have, or that it repeats, from 0 to 1.

        A recogniser's errors and a speaker's stammers both make such pairs. The text's two ends count as tokens.
        """
        pairs = _pairs(text)
        return 1 - sum(self._texts_with[pair] >= _FAMILIAR for pair in set(pairs)) / len(pairs)

    def is_cut_off(self, text: str) -> bool:
        """Says whether the text ends in a common token that seldom ends a text."""
        ending = _pairs(text)[-1]
        return self._texts_with[ending] < _SELDOM * self._uses[ending[0]] - 1

    def is_common(self, text: str) -> bool:
        """Says whether the whole text, less the punctuation at its ends, occurs in several texts."""
        return self._all.count(_ENDS.sub("", text).lower()) >= _FAMILIAR


def _pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(["", *_TOKEN.findall(text.lower()), ""]))
