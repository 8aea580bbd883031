"""The workspace keeps an encoder once and each text's vector once, for just as long as something uses them."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, update

from db.data.datasets import dataset_named
from db.data.deleting import delete_dataset
from db.data.dialogues import snapshot
from db.encoders import files
from db.encoders.vectors import add_vectors, read_vectors
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import labels
from db.models import predictions, weights
from db.models.runs import active_run, all_runs, model_file
from db.schema.data import imports
from db.schema.encoders import encoder_parts, encoders, vectors, weight_parts
from db.serving.cases import add_typed_case
from db.workspace.jobs import add_job
from db.workspace.migrating import back_up
from db.workspace.restoring import restore
from db.workspace.store import Store
from gisnn import Dialogue, InputError, Turn
from gisnn.pretrained import files_in, open_encoder
from tests.encoders import tiny_encoder
from tests.labelling.seat import Seat
from tests.toy import toy_dialogues
from tests.vectors.conftest import forget_models, rows_in
from workflows.encoders.keeping import kept_vectors, pin_of_run, store_encoder, stored_encoder
from workflows.models.runs import export_model, import_model, model_of
from workflows.models.scoring import score_missing
from workflows.models.training import train_run
from workflows.serving.guard import serve

NEW = "一句没见过的话"


def is_kept(dataset, text):
    return read_vectors(dataset, pin_of_run(all_runs(dataset)[-1]).digest, [text]) != [None]


@pytest.mark.both_databases
def test_retraining_encodes_only_what_is_new(frozen, encoded):
    labels.record(frozen, 1, "weather", annotator="ann")
    run = train_run(frozen)
    assert (run.about.continued_from, run.encoder_title, encoded) == (1, "tiny-bert, frozen", [])
    import_dialogues(frozen.store, "default", [("more", [Dialogue([Turn(NEW)], "more", "train")])])
    add_typed_case(frozen, [Turn("另一句")], "call")
    score_missing(frozen, run)
    train_run(frozen, epochs=1)
    forget_models()
    train_run(frozen, epochs=1)
    assert encoded == [NEW, "另一句"] and rows_in(frozen.store, encoders) == 1


@pytest.mark.both_databases
def test_a_run_answers_alike_after_a_backup_and_in_another_workspace(frozen, tmp_path):
    expected = model_of(frozen, active_run(frozen)).predict(NEW).probabilities
    assert not is_kept(frozen, NEW)  # What is only asked about is not stored.
    saved = back_up(frozen.store.backend, tmp_path / "saved.db")
    delete_dataset(frozen)
    assert [rows_in(frozen.store, table) for table in (encoders, encoder_parts, vectors)] == [0, 0, 0]
    with closing(Store(tmp_path / "other.db")) as other:
        for store in (frozen.store, other):
            restore(store, saved)
            forget_models()
            dataset = dataset_named(store, "default")
            assert model_of(dataset, active_run(dataset)).predict(NEW).probabilities == expected


@pytest.mark.both_databases
def test_vectors_follow_a_mend_and_an_undone_import(frozen):
    import_dialogues(frozen.store, "default", [("more", [Dialogue([Turn(NEW)], "more", "train")])])
    score_missing(frozen, run := active_run(frozen))
    taken = snapshot(frozen)
    assert is_kept(frozen, NEW)
    seat = Seat(frozen, name="order")
    seat.do("mend", text="改过的话")
    score_missing(frozen, run)
    add_vectors(frozen, pin_of_run(run).digest, [(NEW, int(taken.turn_ids[-1]), b"late")], taken.edit_mark)
    assert (is_kept(frozen, NEW), is_kept(frozen, "改过的话")) == (False, True)
    undo_imports(frozen, [frozen.store.scalar(select(imports.c.id).filter_by(file="more"))])
    assert not is_kept(frozen, "改过的话")


def test_a_made_up_text_goes_with_the_next_training_that_does_not_need_it(frozen):
    add_vectors(frozen, pin_of_run(active_run(frozen)).digest, [(NEW, None, bytes(64))], 0)
    before = rows_in(frozen.store, vectors, vectors.c.turn_id.is_(None))
    train_run(frozen, epochs=1)
    assert not is_kept(frozen, NEW) and rows_in(frozen.store, vectors, vectors.c.turn_id.is_(None)) == before - 1 > 0


@pytest.mark.both_databases
def test_an_encoder_goes_with_its_last_run_unless_a_training_may_need_it(frozen):
    store = frozen.store
    import_dialogues(store, "second", [("toy", toy_dialogues()[:40])])
    train_run(second := dataset_named(store, "second"), "linear", encoder="tiny-bert")
    assert rows_in(store, encoders) == 1
    delete_dataset(frozen)
    assert rows_in(store, vectors) == rows_in(store, vectors, vectors.c.dataset_id == second.id) > 0
    add_job(second, "train", {}, once=False)
    with store.write() as connection:
        connection.execute(update(predictions.runs).values(about={}))
    files.tidy(store)
    assert rows_in(store, encoders) == 1
    files.tidy(store, trained=second.id)
    assert (rows_in(store, encoders), rows_in(store, vectors)) == (0, 0)


def test_none_is_the_way_back_and_deleting_the_run_frees_the_space(frozen):
    plain = train_run(frozen, encoder="none", epochs=1)
    assert plain.about.encoder is None and train_run(frozen, epochs=1).about.encoder is None
    serve(frozen, plain.id)
    predictions.delete_run(frozen, 1)
    assert (rows_in(frozen.store, encoders), rows_in(frozen.store, vectors)) == (0, 0)


@pytest.mark.both_databases
def test_large_files_are_stored_in_parts(frozen, bert, monkeypatch):
    for module in (files, weights):
        monkeypatch.setattr(module, "PART_BYTES", 10_000)
    folder = Path(tiny_encoder(Path(bert).with_name("other"), seed=1))
    store_encoder(frozen.store, opened := open_encoder(folder))
    with stored_encoder(frozen.store, opened.pin).folder() as copy:
        assert [path.read_bytes() for path in files_in(copy)] == [path.read_bytes() for path in files_in(folder)]
    data = model_file(frozen.store, 1)
    run_id = import_model(frozen.store, "default", data, "large")
    assert rows_in(frozen.store, weight_parts) > 3 and not copy.exists()

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(*[st.integers(0, 4).map(lambda part: part * 10_000) | st.integers(0, len(data) + 9)] * 2)
    def check(start, end):
        assert model_file(frozen.store, run_id, start, end) == data[start:end]

    assert model_file(frozen.store, run_id) == data
    check()


def test_a_model_file_says_which_encoder_it_needs(frozen, bert, tmp_path):
    data = export_model(frozen, active_run(frozen))
    with closing(Store(tmp_path / "other.db")) as other:
        with pytest.raises(InputError, match=r"folder named 'tiny-bert'.*gisnn model import FILE --encoder"):
            import_model(other, "new", data, "model")
        with pytest.raises(InputError, match="is not the encoder that the model was trained with"):
            import_model(other, "new", data, "model", encoder=tiny_encoder(tmp_path / "wrong", seed=2))
        import_model(other, "new", data, "model", encoder=str(copy := shutil.copytree(bert, tmp_path / "copy")))
        shutil.rmtree(copy)
        forget_models()
        run = active_run(dataset := dataset_named(other, "new"))
        assert run.encoder_title == "tiny-bert, frozen"
        assert model_of(dataset, run).predict(NEW) == model_of(frozen, active_run(frozen)).predict(NEW)


def test_reading_the_kept_vectors_encodes_nothing(frozen, encoded):
    known = toy_dialogues()[0].turns[0].text
    found = kept_vectors(frozen, active_run(frozen), [known, NEW, known])
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 0, 1], abs=0.01) and encoded == []
    assert kept_vectors(frozen, active_run(frozen), [NEW]) is None and kept_vectors(frozen, None, [known]) is None
