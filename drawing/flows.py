"""Lays out the flow diagram: intents in two columns, joined by bands as wide as their numbers of turns.

It is drawn in plain HTML, so it follows the page's theme and needs no script in the report.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from drawing.intents import IntentStyles

_INTENTS_DRAWN = 11
_BANDS, _GAP = 12.0, 1.35  # in em: the width of all bands together, and the room that a name needs
_CURVE = [(at / 16, (at / 16) ** 2 * (3 - at / 8)) for at in range(17)]

Name = str | None
"""A Name is an intent, or None for all those that are too rare to be drawn."""


@dataclass(frozen=True)
class Node:
    intent: Name
    count: int
    height: float  # in em


@dataclass(frozen=True)
class Band:
    before: Name
    after: Name
    count: int
    shift: bool  # whether its turns change topic
    outline: str  # the points of a CSS polygon


@dataclass(frozen=True)
class Diagram:
    sides: list[list[Node]]
    bands: list[Band]
    gap: float = _GAP


def diagram(pairs: Mapping[tuple[str, str], int], colours: IntentStyles) -> Diagram:
    """Draws the commonest intents, with those of one topic next to each other. `pairs` must not be empty."""
    sizes: Counter[str] = Counter()
    for pair, count in pairs.items():
        sizes.update(dict.fromkeys(pair, count))
    common = [name for name, _count in sizes.most_common(_INTENTS_DRAWN)]
    topics = [colours.topic(name) for name in common]
    names: list[Name] = [*sorted(common, key=lambda name: topics.index(colours.topic(name))), None]
    places = {name: at for at, name in enumerate(names)}
    counts: Counter[tuple[int, int, bool]] = Counter()
    for (before, after), count in pairs.items():
        shift = colours.topic(before) != colours.topic(after)
        counts[places.get(before, places[None]), places.get(after, places[None]), shift] += count

    scale = _BANDS / counts.total()
    sides: list[list[Node]] = [[], []]
    tops: dict[tuple[int, int, bool], list[float]] = {key: [] for key in sorted(counts)}
    for side, nodes in enumerate(sides):
        used = sorted({key[side] for key in tops})
        top = _GAP / 2
        for place in used:
            start, own = top, [key for key in tops if key[side] == place]
            for key in own:
                tops[key].append(top)
                top += counts[key] * scale
            nodes.append(Node(names[place], sum(counts[key] for key in own), top - start))
            top += _GAP
    bands = [
        Band(names[key[0]], names[key[1]], counts[key], key[2], _outline(left, right, counts[key] * scale))
        for key, (left, right) in tops.items()
    ]
    return Diagram(sides, sorted(bands, key=lambda band: -band.count))


def _outline(left: float, right: float, width: float) -> str:
    upper = [(across, left + (right - left) * down) for across, down in _CURVE]
    lower = [(across, top + width) for across, top in reversed(upper)]
    return ",".join(f"{across:.1%} {top:.2f}em" for across, top in upper + lower)
