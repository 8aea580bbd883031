"""Names a group by the phrases that its texts have and others lack."""

from collections import Counter
from collections.abc import Sequence

from gisnn.text.tokens import tokenize


def telling_phrases(texts: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """Gives up to three phrases, the most telling first."""
    inside, outside = _counts(texts), _counts(others)
    worth = {
        phrase: count * count / (count + outside[phrase] * 5) * len(phrase) ** 0.3 for phrase, count in inside.items()
    }
    chosen: list[str] = []
    for phrase in sorted(worth, key=lambda one: -worth[one]):
        if not any(phrase in one or one in phrase for one in chosen) and len(chosen) < 3:
            chosen.append(phrase)
    return tuple(chosen)


def _counts(texts: Sequence[str]) -> Counter[str]:
    tokens, counts = tokenize(texts), Counter[str]()
    for pieces in map(tokens.pieces, range(len(texts))):
        runs = ("".join(pieces[at : at + size]).strip() for at in range(len(pieces)) for size in range(1, 5))
        counts.update(list(dict.fromkeys(runs)))
    return counts
