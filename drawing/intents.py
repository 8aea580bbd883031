"""Says how a dataset's intents and topics are shown: their colours, and their names in the reader's language."""

import colorsys
from collections.abc import Iterator, Mapping

from drawing.language import current
from gisnn.data.topics import default_topic

DisplayNames = Mapping[str, Mapping[str, str]]
"""This maps the name of an intent or a topic to its display name in each language that has one."""

# Most are from Paul Tol's sets, which colour-blind readers can tell apart. A name always goes with one.
_COLOURS = (
    *("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee8833", "#44aa99"),
    *("#8877dd", "#999933", "#cc3311", "#ee99cc", "#99cc66", "#5544aa", "#aa7744", "#007788"),
)
_UNKNOWN = "#999999"
_DARKEST, _LIGHTEST = 0.26, 0.72  # shades between these show on a light page and on a dark one
_GOLDEN = 0.381966  # steps of this share of a range never repeat, and stay far from the last few


class IntentStyles(Mapping[str, str]):
    """Maps each intent's name to its colour, and says what the intent and its topic are called.

    `topics` gives each intent's topic, in the order that the intents were added, so that each keeps its colour when
    another is added. Any name may be asked about: one that the dataset lacks is grey, and is shown as it is.
    """

    def __init__(
        self, topics: Mapping[str, str], names: DisplayNames | None = None, topic_names: DisplayNames | None = None
    ) -> None:
        self._topics, self._names, self._topic_names = dict(topics), names or {}, topic_names or {}
        self.members: dict[str, list[str]] = {}
        """This holds the names of each topic's intents."""
        for intent, topic in topics.items():
            self.members.setdefault(topic, []).append(intent)
        self.has_topics = len(self.members) < len(topics)
        """This says whether some topic holds two intents or more. If none does, nothing about topics is shown."""
        self._topic_colours = {topic: _COLOURS[at % len(_COLOURS)] for at, topic in enumerate(self.members)}
        self._colours = {
            intent: _shade(self._topic_colours[topic], at)
            for topic, members in self.members.items()
            for at, intent in enumerate(members)
        }

    def __getitem__(self, intent: str) -> str:
        return self._colours.get(intent, _UNKNOWN)

    def __contains__(self, intent: object) -> bool:
        return intent in self._topics

    def __iter__(self) -> Iterator[str]:
        return iter(self._topics)

    def __len__(self) -> int:
        return len(self._topics)

    def title(self, intent: str) -> str:
        """Gives the intent's display name in the reader's language, or else its name."""
        return self._names.get(intent, {}).get(current(), intent)

    def full_title(self, intent: str) -> str:
        """Gives the display name followed by the name, for a list of choices in which either may be typed."""
        title = self.title(intent)
        return title if title == intent else f"{title} · {intent}"

    def topic(self, intent: str) -> str:
        return self._topics.get(intent) or default_topic(intent)

    def topic_title(self, topic: str) -> str:
        """Gives the topic's display name in the reader's language. An intent that is its own topic lends it its own."""
        if title := self._topic_names.get(topic, {}).get(current()):
            return title
        return self.title(topic) if self.members.get(topic) == [topic] else topic

    def topic_colour(self, topic: str) -> str:
        return self._topic_colours.get(topic, _UNKNOWN)


def _shade(colour: str, at: int) -> str:
    """Gives the colour itself for a topic's first intent, and a lighter or darker one for each that follows."""
    if not at:
        return colour
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour[1:])))
    span = _LIGHTEST - _DARKEST
    lightness = _DARKEST + (lightness - _DARKEST + at * _GOLDEN * span) % span
    hue += (0, 0.02, -0.02)[at % 3]
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation)).hex()
