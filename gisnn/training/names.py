"""Learns names from the training split's spans, so that no sample profits from its own label.

The training dialogues are divided into folds, and a turn is shown only the names that were labelled in the others.
Names then help it as often as they will help a new turn.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gisnn.data.corpus import TRAIN, Corpus
from gisnn.spans import Span
from gisnn.text.keys import Ints, find
from gisnn.text.known_names import NO_SLOT, KnownNames
from gisnn.text.lexicon import name_keys, runs_from
from gisnn.text.name_matching import NameMatcher
from gisnn.text.span_values import SpanValues
from gisnn.text.tokens import tokenize

Lists = Mapping[str, Sequence[str]]

FOLDS = 10
_LABELLED_SHARE = 0.3  # of the times that a name is said, for it to count as a name
_LISTED_SHARE = 0.3  # of a slot's names, for a list to serve it
_KNOWN_SHARE = 0.5  # of a slot's spans, for its labelled names to be kept as values


def annotated_rows(corpus: Corpus) -> Ints:
    """Gives the user turns of the training split that have been annotated, with spans or as having none."""
    rows = np.array(sorted(corpus.spans), np.int64)
    return rows[(corpus.split[rows] == TRAIN) & ~corpus.system[rows]]


def labelled_spans(corpus: Corpus) -> Iterator[tuple[int, Span, str]]:
    """Yields the spans of `annotated_rows`, each between its row and its text."""
    rows = annotated_rows(corpus)
    for row, text in zip(rows.tolist(), corpus.texts_at(rows), strict=True):
        yield from ((row, span, text[span.start : span.end]) for span in corpus.spans[row])


def names_by_slot(corpus: Corpus) -> dict[str, list[str]]:
    """Gives the name that each span means. The keys are the slots that can be learned, in order."""
    names = defaultdict(list)
    for _, span, heard in labelled_spans(corpus):
        names[span.label].append(span.value or heard)
    return dict(sorted(names.items()))


def folds_of(corpus: Corpus) -> Ints:
    """Gives each row's fold, by its dialogue. A row outside the training split gets FOLDS, and so sees every name."""
    return np.where(corpus.split == TRAIN, corpus.dialogue % FOLDS, FOLDS)


def known_names(corpus: Corpus, slots: list[str], lists: Lists) -> KnownNames:
    """Gives each labelled name its commonest slot, for each fold as the other folds have it."""
    rows, fold = annotated_rows(corpus), folds_of(corpus)
    labelled = [
        (name, slots.index(span.label), fold[row])
        for row, span, heard in labelled_spans(corpus)
        for name in filter(None, (heard, span.value))
    ]
    names, slot, labelled_in = zip(*labelled, strict=True)
    table, name = np.unique(name_keys(tokenize(names)), return_inverse=True)
    pairs, pair = np.unique(name * len(slots) + np.array(slot), return_inverse=True)
    tokens, said = tokenize(corpus.texts_at(rows)), np.zeros((FOLDS + 1, len(table)), np.int64)
    for _, at, keys in runs_from(tokens, np.arange(len(tokens.keys))):
        places = find(table, keys)
        np.add.at(said, (fold[rows[tokens.owner[at[places >= 0]]]], places[places >= 0]), 1)
    result = np.full(said.shape, NO_SLOT)
    for own, elsewhere in enumerate(said.sum(0) - said):
        counts = np.bincount(pair, np.not_equal(labelled_in, own), len(pairs))
        enough = (counts > 0) & (counts >= _LABELLED_SHARE * elsewhere[pairs // len(slots)])
        ranked = pairs[enough][np.argsort(-counts[enough], kind="stable")]
        places, commonest = np.unique(ranked // len(slots), return_index=True)
        result[own, places] = ranked[commonest] % len(slots)
    return KnownNames.build(table, result, lists)


def serving_lists(names: Lists, lists: Lists) -> dict[str, str]:
    """Gives each slot the list that has its title, or else the one that has the most of its `names`, if enough."""
    labelled = {name for own in names.values() for name in own}
    held = {title: labelled.intersection(listed) for title, listed in lists.items()}
    serving = {}
    for slot, own in names.items():
        shares = {title: len(listed.intersection(own)) / len(set(own)) for title, listed in held.items()}
        if lists.get(slot):
            serving[slot] = slot
        elif max(shares.values(), default=0) >= _LISTED_SHARE:
            serving[slot] = max(shares, key=shares.__getitem__)
    return serving


def span_values(corpus: Corpus, lists: Lists) -> SpanValues:
    """Gathers the names that each slot may have: those of the list that serves it, and its labelled ones.

    A slot without a list has names only if most of its spans repeat another dialogue's. Where most are new, as
    addresses are, one that sounds like a known name is more likely another name than a misheard one.
    """
    names = names_by_slot(corpus)
    titles = serving_lists(names, lists)
    dialogues, meanings = defaultdict(set), defaultdict[tuple[str, str], Counter[str]](Counter)
    for row, span, heard in labelled_spans(corpus):
        dialogues[span.label, span.value or heard].add(corpus.dialogue[row])
        meanings[span.label, heard][span.value or heard] += 1
    weights, labelled = defaultdict[str, Counter[str]](Counter), {}
    for slot, own in names.items():
        if slot in titles:
            weights[titles[slot]].update(own)
        elif np.mean([len(dialogues[slot, name]) > 1 for name in own]) >= _KNOWN_SHARE:
            labelled[slot] = [name for name, _ in Counter(own).most_common() if not name.isascii()]
    corrections = defaultdict[str, dict[str, str]](dict)
    for (slot, heard), counts in meanings.items():
        if (meant := counts.most_common(1)[0][0]) != heard:
            corrections[slot][heard] = meant
    matcher = NameMatcher.build({title: [*own, *lists[title]] for title, own in weights.items()}, weights)
    titles = dict(sorted(titles.items(), key=lambda pair: -len(names[pair[0]])))
    return SpanValues(matcher, titles, labelled, dict(corrections))
