"""The flows come from stored answers, and are the same as if the model had been asked."""

from dataclasses import replace

import pytest
from sqlalchemy import delete, func, select, update

from db.data.dialogues import dialogue_named
from db.data.imports import all_imports
from db.data.intents import merge
from db.importing import import_dialogues, undo_imports
from db.labelling import actions
from db.models.runs import chosen_run
from db.schema.data import dialogues
from db.schema.runs import history_answers, predictions
from gisnn.data.downloads import SAMPLE_FILE
from gisnn.formats import read_file
from gisnn.inference.model import Model
from workflows.demo import flow_summary
from workflows.demo.demo_run import DemoRun
from workflows.models.scoring import score_missing


@pytest.fixture
def dataset(sample):
    """Gives the sample with further dialogues, in which all turns but the last are history without a label."""
    later = [
        replace(
            one,
            id=f"later-{at}",
            split="test",
            turns=[*(replace(t, intent=None, labels=(), target=False, text=f"{t.text}呀") for t in earlier), last],
        )
        for at, one in enumerate(read_file(SAMPLE_FILE).dialogues[:60])
        for *earlier, last in [one.turns]
        if earlier and last.is_sample
    ]
    import_dialogues(sample.store, "sample", [("later", later)])
    score_missing(sample, chosen_run(sample))
    return sample


def flows_of(dataset):
    return flow_summary.summarise_flows(DemoRun(dataset, chosen_run(dataset))).flows


def stored_flows_of(dataset, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(Model, "score")
        return flows_of(dataset)


def asked_flows_of(dataset):
    """Takes away the stored answers that the flows use, so that the model has to give them."""
    with dataset.store.write() as connection:
        connection.execute(delete(history_answers))
        connection.execute(update(predictions).values(alone_intent_id=None, gain=None, loss=None))
    return flows_of(dataset)


@pytest.mark.both_databases
def test_the_flows_of_a_scored_run_need_no_model_and_equal_its_answers(dataset, monkeypatch):
    stored = stored_flows_of(dataset, monkeypatch)
    assert stored.inferred > 0 and stored.at_follow_ups.helped > 0
    assert stored == asked_flows_of(dataset)


@pytest.mark.only_on("sqlite")
def test_the_stored_answers_follow_a_mend_a_merge_and_an_undone_import(dataset, monkeypatch):
    before = flows_of(dataset)
    first = next(one for one in all_imports(dataset) if one.file == "later")
    name = dataset.store.scalar(select(func.min(dialogues.c.name)).where(dialogues.c.name.startswith("later-")))
    actions.mend(dataset, dialogue_named(dataset, name).turn_ids[0], "导航去北京南站", annotator="ann")
    merge(dataset, "call", "message")
    behind = flows_of(dataset)
    score_missing(dataset, chosen_run(dataset))
    assert before != behind == stored_flows_of(dataset, monkeypatch)
    undo_imports(dataset, [first.id])
    assert dataset.store.scalar(select(func.count()).select_from(history_answers)) == 0
