"""Fits a few numbers on the validation part, so that probabilities mean what they say.

Each fit is pulled toward its starting values, which therefore decide where there are few samples.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from scipy.optimize import minimize
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.inference.batching import decide
from gisnn.inference.model import Model, shift_evidence
from gisnn.inference.shifts import shifts_at
from gisnn.networks.base import Output
from gisnn.networks.default import Default
from gisnn.networks.linear import Linear
from gisnn.text.keys import Floats, Ints

_MAX_SAMPLES = 20_000


def calibrate_mix(model: Model, corpus: Corpus, rows: Ints) -> None:
    """Fits the weights of the network's paths, which together act as a temperature."""
    network, rows = model.network, rows[:_MAX_SAMPLES]
    if not isinstance(network, Default | Linear) or not len(rows):
        return
    paths = _collect(model, corpus, rows, lambda output: output.paths)
    network.mix.copy_(fit_mix(paths, corpus.label[rows], network.mix.cpu()))


def fit_mix(paths: Tensor, labels: Ints, start: Tensor) -> Tensor:
    """Fits positive weights [P] for logits [samples, intents, P]."""
    paths, truth, origin = paths.double(), torch.from_numpy(labels), start.double().log()

    def loss(logs: Tensor) -> Tensor:
        return F.cross_entropy(paths @ logs.exp(), truth, reduction="sum") + 2 * (logs - origin).square().sum()

    return _minimise(loss, origin).exp().float()


def calibrate_shift(model: Model, corpus: Corpus, rows: Ints) -> None:
    rows = rows[corpus.previous[rows] >= 0][:_MAX_SAMPLES]
    if not model.recipe.gated or not len(rows):
        return
    reader = model.remembering()
    evidence = _collect(reader, corpus, rows, shift_evidence)
    shifted = torch.from_numpy(shifts_at(reader, corpus, rows)[0]).double()
    start = torch.tensor(model.shift_weights).double()
    origin = torch.cat([(-start[:2]).log(), start[2:]])

    def weights(values: Tensor) -> Tensor:
        """A more open gate, or more agreement, can only make a shift less likely."""
        return torch.cat([-values[:2].exp(), values[2:]])

    def loss(values: Tensor) -> Tensor:
        misfit = F.binary_cross_entropy_with_logits(evidence @ weights(values), shifted, reduction="sum")
        return misfit + 0.5 * (values - origin).square().sum()

    model.shift_weights = weights(_minimise(loss, origin)).tolist()


@torch.no_grad()
def _collect(model: Model, corpus: Corpus, rows: Ints, pick: Callable[[Output], Tensor | None]) -> Tensor:
    parts = np.split(rows, range(2048, len(rows), 2048))
    picked = [pick(decide(model.network, *model.read(corpus, part))) for part in parts]
    return torch.cat([part for part in picked if part is not None]).cpu().double()


def _minimise(loss: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    def with_gradient(point: Floats) -> tuple[float, Floats]:
        values = torch.tensor(point, requires_grad=True)
        value = loss(values)
        return value.item(), torch.autograd.grad(value, values)[0].numpy()

    return torch.from_numpy(minimize(with_gradient, start.numpy(), jac=True, method="L-BFGS-B").x)
