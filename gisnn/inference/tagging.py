"""Finds the spans of samples whose intents have been decided."""

import numpy as np
from torch import Tensor

from gisnn.inference.batching import tensors
from gisnn.networks.tagger import LinearTagger
from gisnn.spans import Spans
from gisnn.text.keys import Ints, spans
from gisnn.text.tags import OUTSIDE, best_tags, spans_of
from gisnn.text.vocabulary import Encoded

_HEAD_SHARE = 0.6  # of the network's scores, beside the linear tagger's
_BOLDNESS = 1.0  # against each token outside a span, since the taggers alone miss more spans than they invent


def find_spans(
    tagger: LinearTagger, head: Tensor, encoded: Encoded, texts: Ints, intents: Ints, slots: list[str]
) -> list[Spans]:
    """Gives the spans of `texts`, which have those `intents`. `head` has the network's scores for all of `encoded`."""
    offsets = encoded.tokens.offsets
    lengths = offsets[texts + 1] - offsets[texts]
    features, at = tensors(head.device, tagger.features(encoded, texts, intents), spans(offsets[texts], lengths))
    scores = tagger(features).add_(head.index_select(0, at), alpha=_HEAD_SHARE)
    scores[:, OUTSIDE] -= _BOLDNESS
    return spans_of(encoded.tokens, texts, best_tags(np.asarray(scores.cpu()), lengths), slots)
