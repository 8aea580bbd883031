"""Runs torch's functional AdamW. The class in torch.optim imports the compiler, which adds a second to training."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.weight_decay = weight_decay
        self.state = [
            (weight, torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(()))
            for weight in network.parameters()
        ]

    def step(self, loss: Tensor, rate: float, *, max_norm: float | None = None) -> None:
        loss.backward()
        weights, means, squares, steps = map(list, zip(*[s for s in self.state if s[0].grad is not None], strict=True))
        if max_norm:
            nn.utils.clip_grad_norm_(weights, max_norm)
        settings = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
        with torch.no_grad():
            gradients = [weight.grad for weight in weights]
            adamw(weights, gradients, means, squares, [], steps, lr=rate, weight_decay=self.weight_decay, **settings)  # type: ignore[arg-type]
        for weight in weights:
            weight.grad = None


def one_cycle(step: int, steps: int) -> float:
    """Gives the share of the learning rate to use: up for a tenth of the steps, then down to zero."""
    done = (step + 0.5) / steps
    return min(done / 0.1, (1 - done) / 0.9)
