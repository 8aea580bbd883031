"""Converts between spans and tags, of which each token has one.

Tag 0 is outside every span. Of K slots, slot k has tag 1 + k at a span's first token and 1 + K + k at its later ones.
"""

from collections.abc import Sequence

import numpy as np

from gisnn.spans import MAX_SPANS, Span, Spans
from gisnn.text.keys import Floats, Ints, spans
from gisnn.text.tokens import Tokens

OUTSIDE = 0


def tag_count(slots: int) -> int:
    return 1 + 2 * slots


def tags_of(tokens: Tokens, texts: Ints, annotations: Sequence[Spans], slots: Sequence[str]) -> Ints:
    """Gives the tags of the `texts`' tokens, one text after another. A span takes in every token that it touches."""
    lengths = np.diff(tokens.offsets)[texts]
    tags, shifts = np.zeros(lengths.sum(), np.int64), np.cumsum(lengths) - lengths - tokens.offsets[texts]
    places = {slot: at for at, slot in enumerate(slots)}
    listed = [(at, span.start, span.end, places[span.label]) for at, own in enumerate(annotations) for span in own]
    owner, start, end, slot = np.array(listed, np.int64).reshape(-1, 4).T
    origins = tokens.origins[texts[owner]]
    first = np.searchsorted(tokens.ends, origins + start, "right")
    count = np.minimum(np.searchsorted(tokens.starts, origins + end), tokens.offsets[texts[owner] + 1]) - first
    first, count, slot = (values[count > 0] for values in (first + shifts[owner], count, slot))
    tags[spans(first, count)] = 1 + len(slots) + np.repeat(slot, count)
    tags[first] = 1 + slot
    return tags


def spans_of(tokens: Tokens, texts: Ints, tags: Ints, slots: Sequence[str]) -> list[Spans]:
    """Does the reverse of `tags_of`, for tags that `best_tags` gave."""
    lengths = np.diff(tokens.offsets)[texts]
    at, owner = spans(tokens.offsets[texts], lengths), np.repeat(np.arange(len(texts)), lengths)
    later = tags > len(slots)
    first = np.flatnonzero((tags != OUTSIDE) & ~later)
    last = np.flatnonzero((tags != OUTSIDE) & ~np.append(later[1:], False))
    origins = tokens.origins[texts[owner[first]]]
    columns = (owner[first], tokens.starts[at[first]] - origins, tokens.ends[at[last]] - origins, tags[first] - 1)
    found: list[Spans] = [()] * len(texts)
    for text, start, end, slot in zip(*(column.tolist() for column in columns), strict=True):
        if len(found[text]) < MAX_SPANS and tokens.texts[texts[text]][start:end].strip():
            found[text] += (Span(start, end, slots[slot]),)
    return found


def best_tags(scores: Floats, lengths: Ints) -> Ints:
    """Gives the tags of highest total score [tokens, tags] that form whole spans, in texts of these lengths."""
    slots, steps = scores.shape[1] // 2, _steps(lengths)
    totals = scores.copy()
    totals[steps[0], 1 + slots :] = -np.inf
    for at in steps[1:]:
        before = totals[at - 1]
        totals[at, : 1 + slots] += before.max(1, keepdims=True)
        totals[at, 1 + slots :] += np.maximum(before[:, 1 : 1 + slots], before[:, 1 + slots :])
    tags = totals.argmax(1)
    for at in reversed(steps[1:]):
        at = at[tags[at] > slots]
        tags[at - 1] = tags[at] - slots * (totals[at - 1, tags[at] - slots] > totals[at - 1, tags[at]])
    return tags


def _steps(lengths: Ints) -> list[Ints]:
    """Gives the places of the texts' first tokens, then of their second ones, and so on."""
    firsts = (np.cumsum(lengths) - lengths)[np.argsort(-lengths, kind="stable")]
    left = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    return [firsts[:count] + step for step, count in enumerate(left.tolist())]


def tag_probabilities(scores: Floats, lengths: Ints) -> Floats:
    """Gives each tag's probability at each token, where a text's tags are as likely as e to their total score.

    This is the forward-backward algorithm, over the tags that form whole spans.
    """
    slots, steps = scores.shape[1] // 2, _steps(lengths)
    order, edges = np.concatenate(steps), np.cumsum([0, *map(len, steps)]).tolist()
    follows = np.ones((scores.shape[1], scores.shape[1]), np.float32)
    follows[:, 1 + slots :] = np.vstack([np.zeros(slots), np.eye(slots), np.eye(slots)])
    own = np.exp((scores - scores.max(1, keepdims=True)).clip(-30))[order]
    ahead, back, ones = own.copy(), np.ones_like(own), np.ones_like(follows[:, :1])
    ahead[: edges[1], 1 + slots :] = 0
    ahead[: edges[1]] /= ahead[: edges[1]] @ ones
    pairs = [(slice(a, a + c - b), slice(b, c)) for a, b, c in zip(edges, edges[1:], edges[2:], strict=False)]
    for before, now in pairs:
        ahead[now] *= ahead[before] @ follows
        total = ahead[now] @ ones
        ahead[now] /= total
        own[now] /= total
    for before, now in reversed(pairs):
        back[before] = (own[now] * back[now]) @ follows.T
    own[order] = ahead * back
    return own
