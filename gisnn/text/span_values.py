"""Gives predicted spans their values: the names that were meant, where the text has them wrong."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gisnn.spans import Span, Spans
from gisnn.text.known_names import sound_keys
from gisnn.text.name_matching import NameMatcher

_BARE_LENGTHS = range(4, 16)  # in characters; a shorter turn sounds like some name by accident
_BARE_SCORE = 0.998
_MARKS = " 。，！？.,!?"


@dataclass(frozen=True)
class SpanValues:
    """SpanValues hold the text of the names that each slot may have, and the mishearings that labels have put right.

    A slot that a name list serves is matched by nearness of sound. Labelled names alone are too few for that, since
    a new name is often near one of them, so any other slot takes only a name that sounds the same.
    """

    matcher: NameMatcher
    titles: dict[str, str]  # the matcher's list for each slot that has one, the commonest slot first
    labelled: dict[str, list[str]]  # the names of some other slots, the commonest first
    corrections: dict[str, dict[str, str]]  # by slot, the name meant for the name heard

    def fill(self, texts: Sequence[str], found: Sequence[Spans]) -> list[Spans]:
        """Gives each text's spans again, with their values. A text that is all one misheard name gets its span."""
        asked = defaultdict[str, set[str]](set)
        for text, spans in zip(texts, found, strict=True):
            for span in spans:
                asked[span.label].add(text[span.start : span.end])
        meant = {slot: self._meant(slot, list(names)) for slot, names in asked.items()}
        bare = self._bare([text for text, spans in zip(texts, found, strict=True) if not spans])
        return [
            tuple(
                Span(one.start, one.end, one.label, value)
                if (value := meant[one.label].get(text[one.start : one.end]))
                else one
                for one in spans
            )
            or bare.get(text, ())
            for text, spans in zip(texts, found, strict=True)
        ]

    def _meant(self, slot: str, heard: list[str]) -> dict[str, str]:
        """Gives the names meant by those that were misheard. A number is never changed for its sound."""
        words, names = [name for name in heard if not name.isdigit()], list[str | None]()
        if slot in self.titles:
            matches = self.matcher.match_many(self.titles[slot], [(name, 0, len(name)) for name in words])
            names = [match.name if match else None for match in matches]
        elif slot in self.labelled:
            alike = (self._by_sound[slot].get(key, [None]) for key in sound_keys(words).tolist())
            names = [word if word in own else own[0] for word, own in zip(words, alike, strict=True)]
        meant = {word: name for word, name in zip(words, names, strict=False) if name and name.lower() != word.lower()}
        corrections = self.corrections.get(slot, {})
        return meant | {name: corrections[name] for name in heard if name in corrections}

    def _bare(self, texts: list[str]) -> dict[str, Spans]:
        """Gives a span to each text that is not listed, but as a whole sounds very like a listed name."""
        names = {
            text: name for text in texts if len(name := text.strip(_MARKS)) in _BARE_LENGTHS and not name.isdigit()
        }
        if not self.titles or not names:
            return {}
        found: dict[str, Spans] = {}
        for (text, name), scores in zip(names.items(), self.matcher.scores(list(names.values())), strict=True):
            if scores.max() >= _BARE_SCORE:
                title, start = self.matcher.titles[scores.argmax()], text.index(name)
                slot = next(slot for slot, own in self.titles.items() if own == title)
                if value := self._meant(slot, [name]).get(name):
                    found[text] = (Span(start, start + len(name), slot, value),)
        return found

    @cached_property
    def _by_sound(self) -> dict[str, dict[int, list]]:
        tables = {slot: defaultdict[int, list](list) for slot in self.labelled}
        for slot, names in self.labelled.items():
            for key, name in zip(sound_keys(names).tolist(), names, strict=True):
                tables[slot][key].append(name)
        return {slot: dict(table) for slot, table in tables.items()}
