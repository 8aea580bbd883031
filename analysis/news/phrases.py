"""Finds the phrases and names that grew, each in its longest usual form and none inside another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from analysis.news.chance import Voices, needed_evidence
from gisnn.spans import Spans
from gisnn.text.keys import Bools, Ints, chain
from gisnn.text.lexicon import MAX_NAME_TOKENS
from gisnn.text.tokens import Tokens, tokenize

LEAST_GROWTH = 1.75
"""A phrase's share must have grown by this factor. Less is mostly an echo of a change in the mix of intents."""

LEAST_PHRASE_EFFECT = 0.06
"""This is lower than for other shares, since a phrase is rare and tells much. It is from none to 0.09%."""

_LEVEL = 0.01  # Overlapping and rare phrases make Bonferroni's correction stricter than this.
_MOST_PHRASES, _MOST_NAMES, _MOST_TRIED = 5, 5, 200
_LEAST_SAID = 6  # samples on both sides together; a rarer phrase could never pass, so it costs no test
_USUAL = 0.7  # A longer form replaces a phrase if this share of the phrase's new samples have it.
_SHARED = 0.4  # Two phrases say the same if this share of the rarer one's new samples have both.
_PARTICLES = "的了吗呢吧啊"
_TAGGED = 0.5  # A phrase is a name if this share of its new samples have that span.
_LISTED_CHARACTERS = 3  # Long lists hold nearly every shorter word, as the title of something.


@dataclass(frozen=True)
class Phrase:
    text: str
    slot: str | None = None  # that it fills
    name_list: str | None = None  # that has it


def grown_phrases(
    texts: Sequence[str], voices: Voices, spans: Mapping[int, Spans], lists: Mapping[str, Sequence[str]]
) -> list[Phrase]:
    """Gives them the surest first. `texts` has an item for each sample, and `spans` has those known of new ones.

    A phrase is counted wherever a text has it, as a search would find it. So is a name: spans and lists only tell
    that it is one, since they are not known equally well on both sides.
    """
    grams = _Grams(texts, voices)
    needed, told = needed_evidence(grams.count, _LEVEL), list[Ints]()
    chosen: dict[str, Phrase] = {}

    def stands_out(words: str) -> bool:
        now, before = voices.shares(hit := grams.holding(words))
        return now >= LEAST_GROWTH * before and voices.evidence(hit, LEAST_PHRASE_EFFECT) >= needed

    tried = 0
    for gram in grams.likeliest(needed / 2):
        rows, words = grams.new_rows(gram), grams.words(gram)
        if any(one in words or words in one for one in chosen) or any(_alike(rows, one) for one in told):
            continue
        if (tried := tried + 1) > _MOST_TRIED or len(told) >= 2 * (_MOST_PHRASES + _MOST_NAMES):
            break
        if not stands_out(words):
            continue
        told.append(rows)
        longest = grams.longest_form(gram)
        if 1 < len(bare := longest.strip(_PARTICLES)) < len(longest) and stands_out(bare):
            longest = bare
        name = _tagged_name(grams, rows, longest, spans) if spans else _listed_name(longest, lists)
        phrase = name if name and stands_out(name.text) else Phrase(longest)
        alike = sum(_is_name(one) == _is_name(phrase) for one in chosen.values())
        if alike < (_MOST_NAMES if _is_name(phrase) else _MOST_PHRASES) and phrase.text not in chosen:
            chosen[phrase.text] = Phrase(grams.as_written(phrase.text, rows), phrase.slot, phrase.name_list)
    return list(chosen.values())


def _alike(rows: Ints, others: Ints) -> bool:
    return bool(np.isin(rows, others).sum() >= _SHARED * min(len(rows), len(others)))


def _is_name(phrase: Phrase) -> bool:
    return bool(phrase.slot or phrase.name_list)


def _tagged_name(grams: "_Grams", rows: Ints, words: str, spans: Mapping[int, Spans]) -> Phrase | None:
    """Gives the span that most of these samples have in the phrase, or round it."""
    said = (
        {(grams.folded[grams.text[row]][span.start : span.end], span.label) for span in spans.get(row, ())}
        for row in rows.tolist()
    )
    found = Counter(one for own in said for one in own if len(one[0]) > 1 and (one[0] in words or words in one[0]))
    (name, slot), count = max(sorted(found.items()), key=lambda item: item[1], default=(("", ""), 0))
    return Phrase(name, slot=slot) if count >= _TAGGED * len(rows) else None


def _listed_name(words: str, lists: Mapping[str, Sequence[str]]) -> Phrase | None:
    """Gives the longest listed name that makes up half of the phrase or more. A shorter list tells more."""
    tokens, least = tokenize([words]), max(_LISTED_CHARACTERS, len(words) / 2)
    inside = {words[start:end] for start in tokens.starts - 1 for end in tokens.ends - 1 if end - start >= least}
    found = [
        (-len(name), len(names), title, name)
        for title, names in lists.items()
        for name in inside.intersection(map(str.lower, names))
    ]
    return Phrase(min(found)[3], name_list=min(found)[2]) if found else None


class _Grams:
    """Holds every run of tokens that could be a phrase, and the texts that have it."""

    def __init__(self, texts: Sequence[str], voices: Voices) -> None:
        places: dict[str, int] = {}
        self.text = np.array([places.setdefault(text, len(places)) for text in texts], np.int64)
        self.voices, self.tokens = voices, tokenize(list(places))
        self.fresh = voices.rows[voices.new[voices.voice]]
        said = np.bincount(self.text[voices.rows], minlength=len(places))
        first, last, has = zip(*_runs(self.tokens, said), strict=True)
        self.first, self.last, self.has = np.concatenate(first), np.concatenate(last), sparse.vstack(has, "csr")
        self.count = len(self.first)

    @cached_property
    def _whole(self) -> str:
        return self.tokens.codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    @cached_property
    def folded(self) -> list[str]:
        """Gives each distinct text without case or width, a character for a character."""
        starts = self.tokens.origins.tolist()
        return [
            self._whole[start : end - 2] for start, end in zip(starts, [*starts[1:], len(self._whole) + 1], strict=True)
        ]

    def words(self, gram: int) -> str:
        return self._whole[self.tokens.starts[self.first[gram]] : self.tokens.ends[self.last[gram]]]

    def holding(self, words: str) -> Bools:
        """Marks the samples that have these folded words."""
        return np.array([words in text for text in self.folded])[self.text]

    def new_rows(self, gram: int) -> Ints:
        own = self.has.indices[self.has.indptr[gram] : self.has.indptr[gram + 1]]
        return self.fresh[np.isin(self.text[self.fresh], own)]

    def likeliest(self, least: float) -> list[int]:
        """Gives the grams that may have grown, by a likelihood ratio over the voices that say each."""
        voices, share = self.voices, self.voices.new_share
        places, shape = (self.text[voices.rows], voices.voice), (len(self.folded), len(voices.size))
        said = (self.has @ sparse.csr_matrix((np.ones(len(voices.rows), np.float32), places), shape)).sign()
        now, both = said @ voices.new.astype(float), said @ np.ones(len(voices.size))
        ratio = rel_entr(now, both * share) + rel_entr(both - now, both * (1 - share))
        grown = np.flatnonzero((ratio >= least) & (now / share > 1.3 * (both - now) / (1 - share)))
        return grown[np.argsort(-ratio[grown], kind="stable")][: 25 * _MOST_TRIED].tolist()

    def longest_form(self, gram: int) -> str:
        """Gives the longest gram round this one that most of its new samples have."""
        rows, words = self.new_rows(gram), self.words(gram)
        together = self.has @ np.bincount(self.text[rows], minlength=len(self.folded))
        usual = np.flatnonzero(together >= _USUAL * len(rows)).tolist()
        forms = [(len(form), together[one], form) for one in usual if words in (form := self.words(one))]
        return max(forms)[2]

    def as_written(self, words: str, rows: Ints) -> str:
        """Gives the commonest spelling of folded words in these samples."""
        found = ((self.tokens.texts[text], self.folded[text].find(words)) for text in self.text[rows].tolist())
        return Counter(text[at : at + len(words)] for text, at in found if at >= 0).most_common(1)[0][0]


def _runs(tokens: Tokens, said: Ints) -> Iterator[tuple[Ints, Ints, sparse.csr_matrix]]:
    """Yields, for each length, the first and last token of one use of each common gram, and [grams, texts].

    `said` counts each text's samples. A gram has two characters or more, and cuts no word or number.
    """
    solid, glued = _joints(tokens)
    at = np.flatnonzero(solid & ~glued[:-1])
    keys = np.zeros(len(at), np.int64)
    for step in range(MAX_NAME_TOKENS):
        fits = at + step < tokens.offsets[tokens.owner[at] + 1]
        fits[fits] = (solid | glued[:-1])[at[fits] + step]
        at, keys = at[fits], chain(keys[fits], tokens.keys[at[fits] + step])
        gram = np.unique(keys, return_inverse=True)[1]
        common = np.bincount(gram, said[tokens.owner[at]])[gram] >= _LEAST_SAID
        at, keys = at[common], keys[common]
        whole = ~glued[at + step + 1] & (tokens.ends[at + step] - tokens.starts[at] > 1)
        _, first, gram = np.unique(keys[whole], return_index=True, return_inverse=True)
        places, shape = (gram, tokens.owner[at[whole]]), (len(first), len(said))
        has = sparse.csr_matrix((np.ones(len(gram), np.float32), places), shape).sign()
        yield at[whole][first], at[whole][first] + step, has


def _joints(tokens: Tokens) -> tuple[Bools, Bools]:
    """Marks the tokens that are no punctuation, and those that continue the word before them, as in “can't” or “mp3”.

    The second array has one more item, for the end.
    """
    alphabet, places = np.unique(tokens.codes[tokens.starts], return_inverse=True)
    characters = [chr(code) for code in alphabet.tolist()]
    solid = np.array([one.isalnum() for one in characters], bool)[places]
    spelled = tokens.in_word[tokens.starts] | np.array([one.isdecimal() for one in characters], bool)[places]
    touches = np.append(False, tokens.starts[1:] == tokens.ends[:-1])
    joins = np.array([one in "'’-" for one in characters], bool)[places]
    spelled |= joins & touches & np.roll(touches, -1) & np.roll(spelled, 1) & np.roll(spelled, -1)
    return solid, np.append(touches & spelled & np.roll(spelled, 1), False)
