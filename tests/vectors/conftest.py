import shutil

import pytest
from sqlalchemy import func, select

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from gisnn.pretrained import transformer
from tests.encoders import tiny_encoder
from tests.models.conftest import device  # noqa: F401
from tests.templates import filled, template
from tests.toy import toy_dialogues
from tests.vectors.hub import serving
from workflows.models import runs
from workflows.models.training import train_run


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    texts = [turn.text for dialogue in toy_dialogues() for turn in dialogue.turns]
    return tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny-bert", texts)


@pytest.fixture(scope="session")
def frozen_template(bert, tmp_path_factory):
    def fill(store):
        import_dialogues(store, "default", [("toy", toy_dialogues())])
        folder = shutil.copytree(bert, tmp_path_factory.mktemp("moved") / "tiny-bert")
        train_run(dataset_named(store, "default"), encoder=str(folder), fine_tune=False, epochs=2)
        shutil.rmtree(folder)

    return template(tmp_path_factory, "frozen", fill)


@pytest.fixture
def frozen(frozen_template, store):
    """Gives the toy dataset with a run over a frozen encoder, whose folder has since been deleted."""
    forget_models()
    return filled(store, frozen_template, "default")


@pytest.fixture
def encoded(monkeypatch):
    """Gives the list of the texts that an encoder reads during the test."""
    texts, read = [], transformer.Transformer.vectors
    monkeypatch.setattr(transformer.Transformer, "vectors", lambda self, new: texts.extend(new) or read(self, new))
    return texts


def forget_models():
    """Leaves the process with no loaded model or encoder, like a new one."""
    runs._load.cache_clear()
    transformer.shared_transformer.cache_clear()


def rows_in(store, table, *where):
    return store.scalar(select(func.count()).select_from(table).where(*where))


@pytest.fixture
def hub(bert, tmp_path, monkeypatch):
    """Gives a hub on this machine that has acme/tiny, for this process and for those that it starts."""
    from huggingface_hub import constants, hf_api

    with serving({"acme/tiny": bert}) as served:
        for name, value in {"HF_ENDPOINT": served.url, "HF_HUB_CACHE": str(tmp_path / "hub")}.items():
            monkeypatch.setenv(name, value)
        # The client reads its environment only when it is imported.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, served.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", served.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 2**14)
        monkeypatch.setattr(hf_api.api, "endpoint", served.url)
        yield served
