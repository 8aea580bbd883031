"""Training with an encoder: from the hub or a folder, kept to afterwards, and harmless when it fails."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from analysis.labelling.informative import informative
from db.models.runs import active_run, all_runs
from db.schema.encoders import encoders, vectors
from db.workspace.jobs import recent_jobs
from gisnn import InputError
from gisnn.pretrained import files, transformer
from tests.conftest import ROOT
from tests.labelling.seat import Seat
from tests.vectors.conftest import forget_models, rows_in
from tests.vectors.hub import COMMIT
from workflows.encoders.choosing import Choice, choice_of
from workflows.encoders.keeping import pin_of_run
from workflows.jobs import Cancelled
from workflows.labelling import exchange
from workflows.labelling.curve import learning_curve
from workflows.labelling.retraining import gain_of, replaceable
from workflows.models.runs import model_of
from workflows.models.training import train_run


def test_a_download_is_announced_and_then_needs_neither_the_hub_nor_its_cache(toy, hub, gisnn, tmp_path):
    first = gisnn("train", "--encoder", "acme/tiny", "--frozen", "--epochs", 1)
    assert "Training first downloads acme/tiny (1 MB) from 127.0.0.1" in first.err
    assert "Run 1: Default over acme/tiny, frozen, " in first.out
    assert pin_of_run(active_run(toy)).revision == COMMIT
    shutil.rmtree(tmp_path / "hub")
    hub.requests.clear()
    forget_models()
    assert "Using run 1's encoder, acme/tiny, frozen." in gisnn("train", "--epochs", 1).err
    assert choice_of(toy, "default", "acme/tiny", None).source == pin_of_run(active_run(toy))
    assert gisnn("explain", "没见过的话").code == 0 and "acme/tiny, frozen" in gisnn("model", "list").out
    assert hub.requests == []


def test_a_download_reports_its_progress_and_can_be_cancelled(trained, hub):
    shares = []

    def progress(share, step):
        if step.startswith("Downloading acme/tiny"):
            shares.append(share)
        if step.startswith("Encoding"):
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        train_run(trained, encoder="acme/tiny", fine_tune=False, progress=progress)
    assert len(set(shares)) > 4 and shares == sorted(shares)
    assert len(all_runs(trained)) == 1 and rows_in(trained.store, encoders) == 0


def test_a_process_of_its_own_asks_the_hub_that_the_environment_names(toy, hub):
    command = [sys.executable, ROOT / "cli.py", "train", "--encoder", "acme/absent"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "The hub has no encoder 'acme/absent'" in done.stderr and any("acme/absent" in one for one in hub.requests)


def _full(*_arguments):
    raise torch.OutOfMemoryError("CUDA out of memory.")


@pytest.mark.parametrize(
    ("fault", "arguments", "said"),
    [
        (lambda hub, patch: patch(hub, "refusing", True), ["--encoder", "acme/tiny"], "could not be downloaded"),
        (lambda hub, patch: patch(files, "is_installed", lambda: False), ["--encoder", "acme/tiny"], r".[encoder]"),
        (lambda hub, patch: patch(transformer.Transformer, "forward", _full), ["--encoder", "acme/tiny"], "memory"),
        (None, ["--encoder", "acme/tiny", "--model", "isnn"], "does not use an encoder"),
        (None, ["--encoder", "/no/such/folder"], "neither a folder nor"),
        (None, ["--encoder", ""], "name is empty"),
        (None, ["--fine-tune"], "no encoder to fine-tune"),
    ],
)
def test_a_failure_is_explained_and_the_active_run_stays(fault, arguments, said, trained, hub, gisnn, monkeypatch):
    forget_models()
    if fault:
        fault(hub, monkeypatch.setattr)
    done = gisnn("train", *arguments)
    assert done.code == 1 and said in done.err and "Traceback" not in done.err
    assert [(run.id, run.active) for run in all_runs(trained)] == [(1, True)]
    assert all(job.status == "failed" for job in recent_jobs(trained)) and rows_in(trained.store, encoders) == 0
    assert fault or not any("resolve" in one for one in hub.requests)


def test_what_a_training_keeps_to(frozen):
    run = active_run(frozen)
    pin = pin_of_run(run)
    assert choice_of(frozen, "default", None, None) == Choice(pin, False, run)
    assert choice_of(frozen, "default", None, True) == Choice(pin, True, run)
    assert choice_of(frozen, "default", "tiny-bert", None) == Choice(pin, None)
    for model, encoder, teacher in (("default", "None", None), ("isnn", None, None), ("default", None, "large")):
        assert choice_of(frozen, model, encoder, None, teacher) == Choice()
    with pytest.raises(InputError, match="deleted with its last run"):
        choice_of(frozen, "default", "sha256:" + "0" * 64, None)


def test_a_fine_tuned_run_shares_the_stored_encoder_and_is_not_retrained_unasked_on_a_cpu(frozen, device):
    before = rows_in(frozen.store, vectors)
    run = train_run(frozen, fine_tune=True, epochs=1, device=device)
    assert run.encoder_title == "tiny-bert, fine-tuned" and choice_of(frozen, "default", None, None).fine_tune
    assert (rows_in(frozen.store, encoders), rows_in(frozen.store, vectors)) == (1, before)
    assert replaceable(run) == (device == "cuda") and replaceable(replace(run, about=replace(run.about, device="cuda")))
    forget_models()
    assert model_of(frozen, run).predict("打个电话").intent in model_of(frozen, run).intents


def test_a_stored_encoder_can_teach_a_small_model(frozen):
    run = train_run(frozen, teacher="tiny-bert", epochs=1)
    assert (run.about.teacher, run.about.encoder, gain_of(frozen, run).earlier) == ("tiny-bert", None, None)


def test_the_curve_and_the_queue_use_the_kept_vectors(frozen, encoded, monkeypatch):
    given = []
    monkeypatch.setattr("workflows.labelling.curve._HALVINGS", 1)
    monkeypatch.setattr(exchange, "informative", lambda *all_: given.append(all_[-1]) or informative(*all_))
    assert learning_curve(frozen).encoder == "tiny-bert" and Seat(frozen, name="informative", labelled_too=True).item
    assert given[0].any(1).all() and encoded == []


def test_texts_of_one_meaning_are_not_picked_together():
    texts, sure = ["放歌", "来点音乐", "打电话", "天气", "打电话"], [0.5, 0.5, 0.6, 0.6, 0.99]
    meant = np.eye(4, 3, dtype=np.float32)[[0, 0, 1, 2, 3]]  # The last has no vector.
    assert set(informative(sure, texts, 2)) == {0, 1}
    assert {texts[at] for at in informative(sure, texts, 3, meant)} == {"放歌", "打电话", "天气"}
