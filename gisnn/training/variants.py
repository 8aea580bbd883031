"""Makes variants of a corpus for a model with slots, in which some turns have other names, or their names alone.

An epoch reads one of them, so they cost no training time. The n-gram path is never fitted to them, since they
lower its accuracy.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.spans import Span, Spans
from gisnn.text.keys import Ints
from gisnn.training.names import Lists, annotated_rows, folds_of, names_by_slot, serving_lists

VARIANTS = 3
SUBSTITUTED = 0.3
"""This share of the turns that have spans get other names."""
BARE = 0.3
"""This share of them lose all but their names, if the user's previous turn has the same intent or no label."""

_FULL_STOPS = "。."  # a recogniser that ends its turns so ends a bare name so too


def with_variants(corpus: Corpus, lists: Lists, rng: np.random.Generator) -> tuple[list[Corpus], Ints]:
    """Gives the corpus and then its variants, which all share one list of texts, and the fold of each text.

    A text is in that list once for each fold that has it, since each fold sees other names.
    """
    names = names_by_slot(corpus)
    pools = {**names, **{slot: lists[title] for slot, title in serving_lists(names, lists).items()}}
    fold, said = folds_of(corpus).tolist(), corpus.texts_at(np.arange(len(corpus.text)))
    places: dict[tuple[str, int], int] = {}
    original = np.array([places.setdefault(pair, len(places)) for pair in zip(said, fold, strict=True)])
    rows = np.array([row for row in annotated_rows(corpus).tolist() if corpus.spans[row]], np.int64)
    rows = rows[corpus.label[rows] != NO_LABEL]
    earlier = corpus.label[corpus.previous[rows]]
    fitting = (corpus.previous[rows] >= 0) & ((earlier == NO_LABEL) | (earlier == corpus.label[rows]))

    texts: list[str] = []
    corpora = [replace(corpus, texts=texts, text=original)]
    for _ in range(VARIANTS):
        text, spans = original.copy(), dict(corpus.spans)
        bare, substituted = fitting & (rng.random(len(rows)) < BARE), rng.random(len(rows)) < SUBSTITUTED
        for at in np.flatnonzero(bare | substituted).tolist():
            row = int(rows[at])
            others = [_drawn(pools[span.label], rng) if substituted[at] else "" for span in spans[row]]
            new, spans[row] = _rewritten(said[row], spans[row], others, bare=bare[at])
            text[row] = places.setdefault((new, fold[row]), len(places))
        corpora.append(replace(corpus, texts=texts, text=text, spans=spans))
    texts += [text for text, _ in places]
    return corpora, np.array([fold for _, fold in places])


def _drawn(names: Sequence[str], rng: np.random.Generator) -> str:
    return names[int(rng.integers(len(names)))].strip()


def _rewritten(text: str, spans: Spans, others: list[str], *, bare: bool) -> tuple[str, Spans]:
    """Puts each of the `others` that is not empty in its span's place."""
    new, placed, end = "", [], 0
    for span, other in zip(spans, others, strict=True):
        name = other or text[span.start : span.end]
        new += (" " if new[-1:].isascii() and new[-1:].isalpha() else "") if bare else text[end : span.start]
        placed.append(Span(len(new), len(new) + len(name), span.label))
        new, end = new + name, span.end
    return new + text[max(end, len(text.rstrip(_FULL_STOPS))) if bare else end :], tuple(placed)
