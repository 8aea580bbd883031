"""Learns the tokens and n-grams of a training text, and encodes texts with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from gisnn.recipes import RECIPES, Recipe
from gisnn.text.grams import Grams, find_grams
from gisnn.text.keys import Floats, Ints, chain, find, spans
from gisnn.text.known_names import KnownNames
from gisnn.text.lexicon import Matches, match
from gisnn.text.tokens import Tokens, tokenize

if TYPE_CHECKING:
    from scipy import sparse

UNKNOWN = 0
NAME_MARKS = 12
"""Each list marks a token with no match, or with a match's length (2 to 6 or more) at its first or a later token."""

_MAX_EMBEDDINGS = 60_000
_MAX_GRAM_WEIGHTS = 4_000_000


@dataclass(frozen=True)
class Parsed:
    """Parsed texts are analysed as far as is possible without a vocabulary."""

    tokens: Tokens
    channels: dict[str, Ints]  # a key a token, for each embedding table
    names: list[Matches]
    grams: Grams | None


@dataclass(frozen=True)
class Bags:
    """Bags hold the known n-grams, text after text. A text's values have unit length."""

    size: int  # how many n-grams are known, or 1 if none is
    offsets: Ints  # [texts + 1]
    ids: Ints
    values: Floats
    first: Ints  # tokens covered, counted over all texts
    last: Ints


@dataclass(frozen=True)
class Encoded:
    """Encoded texts have their tokens, with the characters that each covers, and the numbers that a network reads."""

    tokens: Tokens
    names: list[Matches]  # for each name list, and then what `KnownNames` found
    ids: Ints  # [tokens, channels + names]
    bags: Bags | None
    vectors: "np.ndarray | None" = None  # [texts, E], where the model has a frozen encoder

    @property
    def matrix(self) -> "sparse.csr_matrix":
        """Gives the TF-IDF vectors, with a row for each text and a column for each known n-gram."""
        from scipy import sparse  # scoring does without it

        bags = self.bags
        assert bags is not None
        shape = len(self.tokens.texts), bags.size
        matrix = sparse.csr_matrix((bags.values, bags.ids, bags.offsets), shape, copy=True)
        matrix.sum_duplicates()
        return matrix


def parse(
    texts: Sequence[str],
    recipe: Recipe,
    lexicons: Mapping[str, Ints],
    known: KnownNames | None = None,
    folds: Ints | None = None,
) -> Parsed:
    """`folds` has each text's fold, where it may see only the `known` names of the other folds."""
    tokens = tokenize(texts)
    syllables = finals = tokens.keys
    if recipe.final_size:
        from gisnn.text.pinyin import sounds  # pypinyin is slow to import, and the labelling queue does without it

        syllables, finals = sounds(tokens)
    channels = {}
    if recipe.token_size:
        channels["token"] = tokens.keys
        if recipe.final_size:
            channels["final"] = finals
        if recipe.bigram_size:
            before = np.roll(tokens.keys, 1)
            before[tokens.offsets[:-1]] = 0
            channels["bigram"] = chain(before, tokens.keys)
    names = [match(table, tokens) for table in lexicons.values()]
    names += known.find(tokens, folds) if known else []
    grams = find_grams(recipe.grams, tokens, syllables, names) if recipe.grams else None
    return Parsed(tokens, channels, names, grams)


@dataclass(frozen=True)
class Vocabulary:
    tables: dict[str, Ints]  # sorted keys of each channel, and of "gram"
    rarity: Floats  # each n-gram's inverse document frequency
    lexicons: dict[str, Ints]
    known: KnownNames | None = None  # where the model has slots

    @classmethod
    def learn(cls, parsed: Parsed, uses: Ints, recipe: Recipe, lexicons: dict[str, Ints], intents: int) -> Self:
        """`uses` says how often each text occurs in the training split. A text with none leaves no trace."""
        owner = parsed.tokens.owner
        tables = {
            channel: _commonest(keys, uses[owner], recipe.min_count, _MAX_EMBEDDINGS)[0]
            for channel, keys in parsed.channels.items()
        }
        rarity = np.zeros(0, np.float32)
        if grams := parsed.grams:
            limit = 4000 if recipe.network == "dbn" else _MAX_GRAM_WEIGHTS // max(intents, 16)
            least = 1 if recipe.tuned else 2
            tables["gram"], counts = _commonest(grams.keys, uses[owner[grams.first]], least, limit)
            rarity = _rarity(counts, int(uses.sum()), min(int(uses.sum()) / 10_000, 1))
        return cls(tables, rarity, lexicons)

    def encode(self, parsed: Parsed) -> Encoded:
        count = len(parsed.tokens.keys)
        columns = [find(self.tables[channel], keys) + 1 for channel, keys in parsed.channels.items()]
        columns += [_marks(matches, count) + at * NAME_MARKS for at, matches in enumerate(parsed.names)]
        ids = np.stack(columns, 1) if columns else np.zeros((count, 0), np.int64)
        return Encoded(
            parsed.tokens, parsed.names, ids, self._bags(parsed.tokens, parsed.grams) if parsed.grams else None
        )

    def _bags(self, tokens: Tokens, grams: Grams) -> Bags:
        """An n-gram that a text repeats counts as the square root of its count, shared among the repeats."""
        size, texts = max(len(self.rarity), 1), len(tokens.texts)
        ids = find(self.tables["gram"], grams.keys)
        known = np.flatnonzero(ids >= 0)
        cells = tokens.owner[grams.first[known]] * size + ids[known]
        order = np.argsort(cells)
        known, cells = known[order], cells[order]
        ids, owner = ids[known], cells // size
        repeats = np.diff(np.flatnonzero(np.diff(cells, prepend=-1, append=-1)))
        repeats = np.repeat(repeats, repeats)
        rarity = self.rarity[ids]
        norms = np.sqrt(np.bincount(owner, rarity**2, texts))
        values = (rarity / np.sqrt(repeats) / norms[owner]).astype(np.float32)
        offsets = np.searchsorted(owner, np.arange(texts + 1))
        return Bags(size, offsets, ids, values, grams.first[known], grams.last[known])


def tfidf(texts: Sequence[str], kinds: tuple[str, ...]) -> "sparse.csr_matrix":
    """Gives each text a TF-IDF vector of unit length, over these `kinds` of n-gram."""
    parsed = parse(texts, replace(RECIPES["linear"], grams=kinds, final_size=0), {})
    assert parsed.grams is not None
    table, counts = np.unique(parsed.grams.keys, return_counts=True)
    return Vocabulary({"gram": table}, _rarity(counts + 1, len(texts), 1), {}).encode(parsed).matrix


def _commonest(keys: Ints, weights: Ints, least: int, limit: int) -> tuple[Ints, Ints]:
    table, places = np.unique(keys, return_inverse=True)
    counts = np.bincount(places, weights, len(table)).astype(np.int64)
    kept = np.flatnonzero(counts >= least)
    kept = np.sort(kept[np.argsort(-counts[kept], kind="stable")[:limit]])
    return table[kept], counts[kept]


def _rarity(counts: Ints, turns: int, plenty: float) -> Floats:
    """Gives the inverse document frequency. A `plenty` under 1 softens it, lest n-grams seen once fit every label."""
    weight = (1 + np.log1p(turns / counts)) ** (0.5 + 0.5 * plenty)
    return (weight * np.where(counts == 1, 0.3 + 0.7 * plenty, 1)).astype(np.float32)


def _marks(matches: Matches, count: int) -> Ints:
    """Where names overlap, a token is marked by the longest. Each slot has marks of its own."""
    marks = np.zeros(count, np.int64)
    covered = spans(matches.first, matches.length)
    size = np.repeat(np.clip(matches.length, 2, 6) - 1, matches.length)
    own = 2 * size + (covered == np.repeat(matches.first, matches.length))
    np.maximum.at(marks, covered, own)
    if matches.slot is not None:
        won = own == marks[covered]
        marks[covered[won]] = (own + NAME_MARKS * np.repeat(matches.slot, matches.length))[won]
    return marks
