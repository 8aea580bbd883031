"""The Models page recommends an encoder, says what it will download, and asks the hub only about a typed name."""

import pytest

from db.workspace import accounts
from gisnn.pretrained import files
from tests.headless import HeadlessPage
from workflows import jobs

RECOMMENDED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ModelsPage(HeadlessPage):
    def __init__(self, store, monkeypatch, token=None):
        super().__init__(store, "/models", monkeypatch, token)
        self.started = []
        monkeypatch.setattr(jobs, "start", lambda dataset, task, **options: self.started.append(options))

    def box(self, label):
        return next(one for one in (*self.app.selectbox, *self.app.text_input) if one.label == label)

    def set(self, label, value):
        self.box(label).set_value(value)
        self._run()

    def train(self, label):
        self.press(label)
        return self.started[-1]["encoder"], self.started[-1]["fine_tune"]

    @property
    def can_train(self):
        return not self.app.button("train").disabled


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    monkeypatch.setenv("GISNN_DEVICE", "cpu")


def test_it_recommends_and_says_what_it_will_download_without_a_request(toy, hub, monkeypatch):
    page = ModelsPage(toy.store, monkeypatch)
    assert "For Chinese, the recommended encoder is paraphrase-multilingual-MiniLM-L12-v2" in page.text
    assert page.train("Train") == ("none", None)
    page.set("Encoder", RECOMMENDED)
    assert f"Training first downloads {RECOMMENDED} (480 MB) from 127.0.0.1" in page.text
    assert page.train("Download and train") == (RECOMMENDED, False)
    page.set("Its weights", True)
    assert "fine-tuning takes many minutes" in page.text and hub.requests == []
    monkeypatch.setattr(files, "is_installed", lambda: False)
    page.set("Encoder", RECOMMENDED)
    assert 'pip install ".[encoder]"' in page.text and not page.can_train


def test_it_starts_from_the_active_runs_encoder(frozen, monkeypatch):
    page = ModelsPage(frozen.store, monkeypatch)
    option, fine_tune = page.train("Retrain")
    assert option.startswith("sha256:") and fine_tune is False and "tiny-bert, frozen" in page.text
    page.set("Encoder", "none")
    assert page.train("Retrain") == ("none", None)


def test_a_typed_name_is_looked_up_before_anything_is_downloaded(toy, hub, bert, monkeypatch):
    page, field = ModelsPage(toy.store, monkeypatch), "Name on the hub, or folder"
    page.set("Encoder", "typed:")
    assert not page.can_train
    page.set(field, "acme/absent")
    assert "The hub has no encoder 'acme/absent'" in page.text and not page.can_train
    page.set(field, bert)
    assert page.train("Train") == (bert, False)
    page.box(field).set_value("acme/tiny")
    page.press("Train")  # The click came with the new name, of which the page had said nothing.
    assert len(page.started) == 1 and "Training first downloads acme/tiny" in page.text
    assert page.train("Download and train") == ("acme/tiny", False)


def test_a_shared_workspace_opens_no_folder_that_a_page_names(toy, hub, bert, monkeypatch, tmp_path):
    accounts.add(toy.store, "ada", "admin", "a long enough password")
    page = ModelsPage(toy.store, monkeypatch, accounts.sign_in(toy.store, "ada", "a long enough password"))
    page.set("Encoder", "typed:")
    answers = []
    for folder in (bert, "/no/such/folder"):
        page.set("Name on the hub", folder)
        answers.append(page.text)
    assert answers[0] == answers[1] and "gisnn train --encoder FOLDER" in page.text and not page.can_train
    (tmp_path / "acme/tiny").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    page.set("Name on the hub", "acme/tiny")
    assert page.train("Download and train") == ("acme/tiny@main", False)
