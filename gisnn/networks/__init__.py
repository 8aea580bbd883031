"""The networks, all behind the interface in `base`."""

from collections.abc import Callable

from gisnn.networks.bags import DBN, Trees
from gisnn.networks.base import Network, Sizes
from gisnn.networks.baselines import CNNLSTM, DEN, AttentionRNN, HierarchicalLSTM
from gisnn.networks.default import Default
from gisnn.networks.isnn import ISNN
from gisnn.networks.linear import Blend, Linear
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
