"""Trains the systems of the paper's Table 3."""

from importlib.util import find_spec

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gisnn.data.corpus import TRAIN
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks.baselines import DBN, Trees, present
from gisnn.networks.layers import Embedder
from gisnn.progress import Progress, portion
from gisnn.text.keys import Floats, Ints
from gisnn.text.vocabulary import Encoded
from gisnn.training.data import Targets, TrainingData
from gisnn.training.fitting import Examples, fit

_ROUNDS, _ROUNDS_TOGETHER, _DEPTH = 1500, 50, 8
_RBM_EPOCHS, _RBM_BATCH, _RBM_RATE = 5, 64, 0.1


def train_network(data: TrainingData, progress: Progress) -> Model:
    model, corpus, encoded = data.untrained(), data.corpus, data.encoded
    network, texts = model.network, corpus.text[corpus.split == TRAIN]
    if isinstance(network, DBN):
        _start_from_rbms(network, data, texts, portion(progress, 0, 0.5))
        progress = portion(progress, 0.5, 1)
    elif isinstance(network.embed, Embedder):
        progress(0, Message("Training word2vec"))
        _start_from_word2vec(network.embed, encoded, texts, data.seed)

    def accuracy() -> float:
        """With nothing held out every epoch ties, and the last is kept."""
        predicted = model.score(corpus, data.held_out).probabilities.argmax(1)
        return np.sum(predicted == corpus.label[data.held_out]) / max(len(predicted), 1)

    examples = Examples(corpus, data.encoder, encoded, Targets.given(corpus), data.rows)
    model.about["epoch"] = fit(network, data.recipe, examples, validate=accuracy, rng=data.rng, progress=progress)
    return model


def train_trees(data: TrainingData, progress: Progress) -> Model:
    """Boosts trees for as many rounds as lower the loss on the held-out samples."""
    from sklearn.ensemble import GradientBoostingClassifier

    corpus, rows, seed = data.corpus, data.rows, data.seed
    held_out = data.held_out if len(data.held_out) else rows
    present = (data.encoded.matrix > 0).astype(np.float32)
    x, x_held = present[corpus.text[rows]], present[corpus.text[held_out]]
    machine = GradientBoostingClassifier(
        init="zero", max_depth=_DEPTH, max_features=0.1, subsample=0.8, warm_start=True, random_state=seed
    )
    best_loss, rounds = np.inf, 0
    for size in range(_ROUNDS_TOGETHER, _ROUNDS + 1, _ROUNDS_TOGETHER):
        progress(size / _ROUNDS, Message("Boosting round {number}", number=size))
        machine.set_params(n_estimators=size).fit(x, corpus.label[rows])
        right = machine.predict_proba(x_held)[np.arange(len(held_out)), corpus.label[held_out]]
        if (loss := -np.log(right + 1e-9).mean()) < best_loss - 1e-4:
            best_loss, rounds = loss, size
        elif size - rounds >= 2 * _ROUNDS_TOGETHER:
            break
    fitted = [estimator.tree_ for estimator in machine.estimators_[:rounds].ravel()]
    model = data.untrained(trees=(len(fitted), max(tree.node_count for tree in fitted), _DEPTH))
    network = model.network.cpu().requires_grad_(False)
    assert isinstance(network, Trees)
    for at, tree in enumerate(fitted):
        nodes = np.arange(tree.node_count)
        branches = np.column_stack([tree.children_left, tree.children_right])
        network.gram[at, nodes] = torch.from_numpy(tree.feature.clip(0))
        network.branches[at, nodes] = torch.from_numpy(np.where(branches < 0, nodes[:, None], branches))
        network.value[at, nodes] = torch.from_numpy(tree.value.ravel() * machine.learning_rate).float()
    return model


@torch.no_grad()
def _start_from_word2vec(embedder: Embedder, encoded: Encoded, texts: Ints, seed: int) -> None:
    """Sets the embeddings of tokens, and then of finals, from the training text alone."""
    offsets = encoded.tokens.offsets
    for channel, table in enumerate(map(embedder.table, embedder.tables)):
        sentences = [encoded.ids[offsets[text] : offsets[text + 1], channel] for text in texts.tolist()]
        ids, vectors = (_skip_gram if find_spec("gensim") else _factorised_pmi)(sentences, table.shape[1], seed)
        centred = vectors - vectors.mean(0)
        table[0] = 0
        table[ids] = torch.from_numpy(0.3 * centred / (centred.std() + 1e-9)).to(table)


def _skip_gram(sentences: list[Ints], size: int, seed: int) -> tuple[Ints, Floats]:
    """Gives the ids that occur and their word2vec vectors. One worker keeps them reproducible."""
    from gensim.models import Word2Vec

    words = [ids.astype(str).tolist() for ids in sentences]
    learned = Word2Vec(words, vector_size=size, sg=1, min_count=1, workers=1, seed=seed).wv
    return np.array(learned.index_to_key, np.int64), learned.vectors


def _factorised_pmi(sentences: list[Ints], size: int, seed: int) -> tuple[Ints, Floats]:
    """Stands in without gensim. It factorises the matrix that skip-gram does implicitly (Levy and Goldberg, 2014)."""
    from sklearn.utils.extmath import randomized_svd

    ids, words = np.unique(np.concatenate(sentences), return_inverse=True)
    owner = np.repeat(np.arange(len(sentences)), [len(one) for one in sentences])
    near = np.hstack([np.stack([words[:-gap], words[gap:]])[:, owner[:-gap] == owner[gap:]] for gap in range(1, 6)])
    pairs, counts = np.unique(np.hstack([near, near[::-1]]), axis=1, return_counts=True)
    pmi = np.log(counts * counts.sum() / np.bincount(pairs[0], counts)[pairs].prod(0)).clip(0)
    left, sizes, _ = randomized_svd(sparse.csr_matrix((pmi, tuple(pairs)), (len(ids),) * 2), size, random_state=seed)
    return ids, np.pad(left * np.sqrt(sizes), ((0, 0), (0, size - len(sizes))))


@torch.no_grad()
def _start_from_rbms(dbn: DBN, data: TrainingData, texts: Ints, progress: Progress) -> None:
    """Runs one-step contrastive divergence, a layer at a time, each on the activations of those below."""

    def visible_to(depth: int, batch: Ints) -> Tensor:
        x = present(data.encoder.pack(dbn, data.encoded, batch).bags, dbn.size)
        for below in dbn.layers[:depth]:
            x = torch.sigmoid(below(x))
        return x

    for depth, layer in enumerate(dbn.layers):
        assert isinstance(layer, nn.Linear)
        visible_bias = visible_to(depth, data.rng.permutation(texts)[:2048]).mean(0).logit(1e-3)
        for epoch in range(_RBM_EPOCHS):
            done = (depth + epoch / _RBM_EPOCHS) / len(dbn.layers)
            progress(done, Message("Pre-training layer {number}", number=depth + 1))
            for batch in np.array_split(data.rng.permutation(texts), -(-len(texts) // _RBM_BATCH)):
                visible = visible_to(depth, batch)
                hidden = torch.sigmoid(layer(visible))
                reconstructed = torch.sigmoid(torch.bernoulli(hidden) @ layer.weight + visible_bias)
                hidden_again = torch.sigmoid(layer(reconstructed))
                rate = _RBM_RATE / len(batch)
                layer.weight.addmm_(hidden.T, visible, alpha=rate).addmm_(hidden_again.T, reconstructed, alpha=-rate)
                layer.bias.add_((hidden - hidden_again).sum(0), alpha=rate)
                visible_bias += rate * (visible - reconstructed).sum(0)
