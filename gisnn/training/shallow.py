"""Fits the models that scikit-learn trains, and copies them into their networks."""

import warnings
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from gisnn.inference.batching import samples_at, tensors
from gisnn.messages import Message
from gisnn.networks.bags import Trees
from gisnn.networks.base import Sizes
from gisnn.networks.linear import ROLES, Linear, history_shares
from gisnn.progress import Progress
from gisnn.text.keys import Ints
from gisnn.text.vocabulary import Encoded
from gisnn.training.data import TrainingData

_ROUNDS, _ROUNDS_TOGETHER, _DEPTH = 1500, 50, 8


def fit_linear(linear: Linear, data: TrainingData, rows: Ints) -> None:
    """A support vector machine for each intent."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    corpus, seed = data.corpus, data.seed
    samples = samples_at(corpus, rows, data.recipe.history)
    bags = gram_matrix(data.encoded, len(linear.weight))[samples.texts]
    shares = history_shares(*tensors(torch.device("cpu"), samples.system, samples.depth)).numpy()
    blocks = [bags[samples.current]]
    for role in range(ROLES - 1):
        sample, turn = np.nonzero(shares[..., role])
        picks = (shares[sample, turn, role], (sample, samples.history[sample, turn]))
        blocks.append(sparse.csr_matrix(picks, (len(rows), len(samples.texts))) @ bags)
    machine = LinearSVC(C=0.8, tol=0.05, dual=True, max_iter=100, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(sparse.hstack(blocks, "csr"), corpus.label[rows])
    signs = np.array([[-0.5], [0.5]]) if len(corpus.intents) == 2 else 1  # two intents share one machine
    weight = (signs * machine.coef_).reshape(len(corpus.intents), ROLES, -1)
    with torch.no_grad():
        linear.weight.copy_(torch.from_numpy(weight).permute(2, 1, 0).flatten(1))
        linear.bias.copy_(torch.from_numpy((signs * machine.intercept_[:, None]).ravel()))


def fit_trees(data: TrainingData, progress: Progress) -> tuple[Trees, Sizes]:
    """Gradient boosting, for as many rounds as lower the loss on the held-out samples."""
    from sklearn.ensemble import GradientBoostingClassifier

    corpus, sizes, rows, seed = data.corpus, data.sizes, data.rows, data.seed
    held_out = data.held_out if len(data.held_out) else rows
    present = (gram_matrix(data.encoded, max(sizes.tables["gram"], 1)) > 0).astype(np.float32)
    x, x_held = present[corpus.text[rows]], present[corpus.text[held_out]]
    machine = GradientBoostingClassifier(
        init="zero", max_depth=_DEPTH, max_features=0.1, subsample=0.8, warm_start=True, random_state=seed
    )
    best_loss, rounds = np.inf, 0
    for size in range(_ROUNDS_TOGETHER, _ROUNDS + 1, _ROUNDS_TOGETHER):
        progress(size / _ROUNDS, Message("Boosting round {size}", size=size))
        machine.set_params(n_estimators=size).fit(x, corpus.label[rows])
        right = machine.predict_proba(x_held)[np.arange(len(held_out)), corpus.label[held_out]]
        if (loss := -np.log(right + 1e-9).mean()) < best_loss - 1e-4:
            best_loss, rounds = loss, size
        elif size - rounds >= 2 * _ROUNDS_TOGETHER:
            break
    fitted = [estimator.tree_ for estimator in machine.estimators_[:rounds].ravel()]
    sizes = replace(sizes, trees=(len(fitted), max(tree.node_count for tree in fitted), _DEPTH))
    network = Trees(data.recipe, sizes).requires_grad_(False)
    for at, tree in enumerate(fitted):
        nodes = np.arange(tree.node_count)
        branches = np.column_stack([tree.children_left, tree.children_right])
        network.gram[at, nodes] = torch.from_numpy(tree.feature.clip(0))
        network.branches[at, nodes] = torch.from_numpy(np.where(branches < 0, nodes[:, None], branches))
        network.value[at, nodes] = torch.from_numpy(tree.value.ravel() * machine.learning_rate).float()
    return network, sizes


def gram_matrix(encoded: Encoded, size: int) -> sparse.csr_matrix:
    """Gives a row for each text, and a column for each of `size` n-grams."""
    bags = encoded.bags
    assert bags is not None
    matrix = sparse.csr_matrix((bags.values, bags.ids, bags.offsets), (len(bags.offsets) - 1, size), copy=True)
    matrix.sum_duplicates()
    return matrix
