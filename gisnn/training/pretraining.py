"""Unsupervised starts, from training text only: word2vec for embeddings, Boltzmann machines for the DBN."""

import numpy as np
import torch
from torch import Tensor, nn

from gisnn.inference.batching import pack_turns
from gisnn.messages import Message
from gisnn.networks.bags import DBN, present
from gisnn.networks.layers import Embedder
from gisnn.progress import Progress
from gisnn.text.keys import Ints
from gisnn.text.vocabulary import Encoded

_RBM_EPOCHS, _RBM_BATCH, _RBM_RATE = 5, 64, 0.1


@torch.no_grad()
def start_from_word2vec(embedder: Embedder, encoded: Encoded, texts: Ints, seed: int) -> None:
    """Skip-gram over tokens, and again over finals. One worker keeps it reproducible."""
    from gensim.models import Word2Vec

    offsets = encoded.parsed.tokens.offsets
    for channel, table in enumerate(map(embedder.table, embedder.tables)):
        ids = encoded.ids[:, channel].astype(str).tolist()
        sentences = [ids[offsets[text] : offsets[text + 1]] for text in texts.tolist()]
        vectors = Word2Vec(sentences, vector_size=table.shape[1], sg=1, min_count=1, workers=1, seed=seed).wv
        centred = vectors.vectors - vectors.vectors.mean(0)
        start = torch.from_numpy(0.3 * centred / (centred.std() + 1e-9))
        table[0] = 0
        table[list(map(int, vectors.index_to_key))] = start.to(table)


@torch.no_grad()
def start_from_rbms(dbn: DBN, encoded: Encoded, texts: Ints, rng: np.random.Generator, progress: Progress) -> None:
    """One-step contrastive divergence, a layer at a time, each on the activations of those below."""

    def visible_to(depth: int, batch: Ints) -> Tensor:
        x = present(pack_turns(dbn, encoded, batch).bags, dbn.size)
        for below in dbn.layers[:depth]:
            x = torch.sigmoid(below(x))
        return x

    for depth, layer in enumerate(dbn.layers):
        assert isinstance(layer, nn.Linear)
        visible_bias = visible_to(depth, rng.permutation(texts)[:2048]).mean(0).logit(1e-3)
        for epoch in range(_RBM_EPOCHS):
            progress(
                (depth + epoch / _RBM_EPOCHS) / len(dbn.layers), Message("Pre-training layer {depth}", depth=depth + 1)
            )
            for batch in np.array_split(rng.permutation(texts), -(-len(texts) // _RBM_BATCH)):
                visible = visible_to(depth, batch)
                hidden = torch.sigmoid(layer(visible))
                dreamt = torch.sigmoid(torch.bernoulli(hidden) @ layer.weight + visible_bias)
                hidden_again = torch.sigmoid(layer(dreamt))
                rate = _RBM_RATE / len(batch)
                layer.weight.addmm_(hidden.T, visible, alpha=rate).addmm_(hidden_again.T, dreamt, alpha=-rate)
                layer.bias.add_((hidden - hidden_again).sum(0), alpha=rate)
                visible_bias += rate * (visible - dreamt).sum(0)
