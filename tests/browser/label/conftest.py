import pytest

from db.data import intents
from db.labelling.settings import Settings, save_settings
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled


@pytest.fixture
def server(dataset, serve):
    return serve()


@pytest.fixture
def dataset(store):
    made = add_unlabelled(store, 250)
    save_settings(made, Settings(retrain_every=0))
    for name in "abc":
        intents.add(made, name)
    return made


@pytest.fixture
def open_queue(server, dataset, new_page):
    return lambda query="queue=order": LabellingPage(new_page(), server.url, f"dataset={dataset.name}&{query}")
