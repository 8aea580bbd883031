"""Makes variants of a corpus for a model with slots, in which some turns have other names, or their names alone.

An epoch reads one of them, so they cost no training time. The n-gram path is never fitted to them, since they
lower its accuracy.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.spans import Span, Spans
from gisnn.text.keys import Ints
from gisnn.text.recognition_errors import SoundAlikes
from gisnn.training.names import Lists, annotated_rows, folds_of, names_by_slot, serving_lists

VARIANTS = 3
SUBSTITUTED = 0.3
"""This share of the turns that have spans get other names."""
BARE = 0.3
"""This share of them lose all but their names, if the user's previous turn has the same intent or no label."""
MISHEARD = 0.4
"""This share of the names that are drawn from a list are misheard, so that the model learns to go by their sound."""

_FULL_STOPS = "。."  # a recogniser that ends its turns so ends a bare name so too


def with_variants(corpus: Corpus, lists: Lists, rng: np.random.Generator) -> tuple[list[Corpus], Ints]:
    """Gives the corpus and then its variants, which all share one list of texts, and the fold of each text.

    A text is in that list once for each fold that has it, since each fold sees other names.
    """
    draw = _name_drawer(corpus, lists, Random(int(rng.integers(2**32))))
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
            others = [draw(span.label) if substituted[at] else "" for span in spans[row]]
            new, spans[row] = _rewritten(said[row], spans[row], others, bare=bare[at])
            text[row] = places.setdefault((new, fold[row]), len(places))
        corpora.append(replace(corpus, texts=texts, text=text, spans=spans))
    texts += [text for text, _ in places]
    return corpora, np.array([fold for _, fold in places])


def _name_drawer(corpus: Corpus, lists: Lists, random: Random) -> Callable[[str], str]:
    """Gives a function that draws a name for a slot, from the list that serves it or else from its labelled names."""
    names = names_by_slot(corpus)
    titles = serving_lists(names, lists)
    alikes = SoundAlikes(corpus.texts_at(annotated_rows(corpus)) if titles else ())

    def draw(slot: str) -> str:
        if slot not in titles:
            return random.choice(names[slot]).strip()
        name = random.choice(lists[titles[slot]]).strip()
        return alikes.mishear_share(name, 1 / len(name), random) if name and random.random() < MISHEARD else name

    return draw


def _rewritten(text: str, spans: Spans, others: list[str], *, bare: bool) -> tuple[str, Spans]:
    """Puts each of the `others` that is not empty in its span's place."""
    new, placed, end = "", [], 0
    for span, other in zip(spans, others, strict=True):
        name = other or text[span.start : span.end]
        new += (" " if new[-1:].isascii() and new[-1:].isalpha() else "") if bare else text[end : span.start]
        placed.append(Span(len(new), len(new) + len(name), span.label))
        new, end = new + name, span.end
    return new + text[max(end, len(text.rstrip(_FULL_STOPS))) if bare else end :], tuple(placed)
