from dataclasses import replace
from functools import cache

import pytest
import torch

from gisnn.data.corpus import Corpus
from gisnn.recipes import RECIPES
from gisnn.training import train
from tests.toy import toy_dialogues

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=no_gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def corpus():
    return Corpus.from_dialogues(toy_dialogues(), for_training=True)


@pytest.fixture(scope="session")
def tiny(corpus):
    """Gives each system, made small, trained on the toy corpus."""

    @cache
    def model(name, device="cpu"):
        recipe = RECIPES[name]
        if not recipe.tuned:
            sizes = {"token_size": min(recipe.token_size, 16), "final_size": min(recipe.final_size, 8)}
            hidden = 64 if name == "dbn" else 16
            recipe = replace(
                recipe, **sizes, hidden=hidden, dropout=0, batch=16, learning_rate=0.01, epochs=12, patience=12
            )
        return train(corpus, recipe, device=device)

    return model
