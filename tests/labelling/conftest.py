import pytest

from tests.labelling.seat import add_unlabelled


@pytest.fixture
def bare(store):
    """Gives 300 one-sample dialogues with no labels, intents or model."""
    return add_unlabelled(store, 300)
