"""Gives predicted spans their values: the names that were meant, where the text has them wrong."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gisnn.spans import Spans
from gisnn.text.name_matching import NameMatcher
from gisnn.text.sound_distance import spoken


@dataclass(frozen=True)
class SpanValues:
    """SpanValues hold the text of the names that a slot may have, and the mishearings that labels have put right."""

    matcher: NameMatcher
    titles: dict[str, str]  # the matcher's list for each slot that has one
    corrections: dict[str, dict[str, str]]  # by slot, the name meant for the name heard

    def fill(self, texts: Sequence[str], found: Sequence[Spans]) -> list[Spans]:
        """Gives each text's spans again, each with a value if it has been corrected before or sounds like a name."""
        asked = defaultdict[str, set[str]](set)
        for text, spans in zip(texts, found, strict=True):
            for span in spans:
                asked[span.label].add(text[span.start : span.end])
        meant = {slot: self._meant(slot, list(names)) for slot, names in asked.items()}
        return [
            tuple(
                replace(span, value=value) if (value := meant[span.label].get(text[span.start : span.end])) else span
                for span in spans
            )
            for text, spans in zip(texts, found, strict=True)
        ]

    def _meant(self, slot: str, heard: list[str]) -> dict[str, str]:
        corrections = self.corrections.get(slot, {})
        meant = {name: corrections[name] for name in heard if name in corrections}
        if slot not in self.titles:
            return meant
        matches = self.matcher.match_many(self.titles[slot], [(name, 0, len(name)) for name in heard])
        pairs = zip(heard, matches, strict=True)
        return {name: one.name for name, one in pairs if one and spoken(one.name) != spoken(name)} | meant
