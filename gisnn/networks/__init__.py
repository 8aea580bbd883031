"""Builds any of the networks, which all have the interface in `base`."""

from collections.abc import Callable

from gisnn.networks.base import Network, Sizes
from gisnn.networks.baselines import CNNLSTM, DBN, DEN, AttentionRNN, HierarchicalLSTM, Trees
from gisnn.networks.default import Blend, Default
from gisnn.networks.isnn import ISNN
from gisnn.networks.linear import Linear
from gisnn.recipes import Recipe

_NETWORKS: dict[str, Callable[[Recipe, Sizes], Network]] = {
    "default": Default,
    "blend": Blend,
    "isnn": ISNN,
    "cnn-lstm": CNNLSTM,
    "hierarchical-lstm": HierarchicalLSTM,
    "attention-rnn": AttentionRNN,
    "den": DEN,
    "trees": Trees,
    "dbn": DBN,
    "linear": Linear,
}


def build(recipe: Recipe, sizes: Sizes) -> Network:
    return _NETWORKS[recipe.network](recipe, sizes)
