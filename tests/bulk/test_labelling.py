"""Many samples are labelled as one action, which can be undone."""

import pytest

from db.data import intents
from db.data.datasets import intent_names
from db.importing.undoing import undo_imports
from db.labelling import annotators, bulk, labels
from db.labelling.bulk import LeftOut, Undone
from db.labelling.settings import Settings, save_settings
from db.workspace.jobs import add_job
from gisnn.errors import InputError
from tests.labelling.seat import Seat, current_labels, turns_by_id
from workflows import jobs
from workflows.labelling import bulk as workflow
from workflows.models.training import train_run


def sample_ids(dataset):
    """Gives the ids of the samples, of which every tenth is in the test split."""
    return [id for id, turn in turns_by_id(dataset).items() if turn.is_sample]


def label(dataset, ids, intent="phone", **options):
    options = {"annotator": "ann", "event": f"{intent} {ids}", "seen": None, "new_intent": True} | options
    return bulk.label_many(dataset, ids, intent, **options)


@pytest.mark.both_databases
def test_the_preview_says_what_is_then_done_and_the_undo_restores_all(bare):
    ids = sample_ids(bare)[:20]
    labels.record(bare, ids[0], "phone", annotator="bob", new_intent=True)
    labels.record(bare, ids[1], "music", annotator="bob", new_intent=True)
    labels.record(bare, ids[2], "music", annotator="ann")
    Seat(bare, "bob").do("flag", "odd", item=ids[3])
    before, chosen = current_labels(bare), [*ids, ids[0] - 1, 10**6]

    seen = bulk.preview(bare, chosen, "phone", annotator="ann")
    assert (seen.changes, seen.left_out) == ({None: 15, "music": 2}, LeftOut(gone=2, test=2, already=1))
    assert (seen.test_ids, seen.by_others, seen.flagged, seen.is_new) == ([ids[9], ids[19]], 1, 1, False)
    done = label(bare, chosen, seen=seen.seen)
    assert (done.labelled, done.left_out, done.made_intent) == (17, seen.left_out, False)
    assert done.test_ids == seen.test_ids
    assert current_labels(bare) == {id: "phone" for id in ids if id not in seen.test_ids}
    assert label(bare, chosen) == done and len(labels.log(bare)) == 20
    assert bulk.recent_actions(bare, "ann") == [done] and bulk.recent_actions(bare, "bob") == []

    with pytest.raises(InputError, match="ann gave these labels"):
        bulk.undo_many(bare, done.id, annotator="bob")
    assert bulk.undo_many(bare, done.id, annotator="ann") == Undone(17, 0, False)
    assert bulk.undo_many(bare, done.id, annotator="ann") == Undone(0, 0, False)
    assert label(bare, chosen).undone and current_labels(bare) == before and bulk.recent_actions(bare) == []


@pytest.mark.both_databases
def test_a_colleagues_later_label_outlasts_the_action_and_its_undo(bare):
    ids, seen = sample_ids(bare)[:4], bulk.label_mark(bare)
    labels.record(bare, ids[0], "music", annotator="bob", new_intent=True)
    done = label(bare, ids, seen=seen)
    assert (done.labelled, done.left_out) == (3, LeftOut(changed=1))
    labels.record(bare, ids[1], "phone", annotator="bob")
    assert bulk.undo_many(bare, done.id, annotator="ann") == Undone(3, 1, False)
    assert current_labels(bare) == {ids[0]: "music", ids[1]: "phone"}


@pytest.mark.both_databases
def test_a_new_intent_comes_and_goes_with_its_action(bare):
    ids = sample_ids(bare)
    for chosen, options, why in [
        (ids[:3], {"new_intent": False}, "no intent 'phone'"),
        ([ids[9]], {}, "never labelled in bulk"),
        (range(bulk.MAX_SAMPLES + 1), {}, "At most 20,000"),
    ]:
        with pytest.raises(InputError, match=why):
            label(bare, chosen, **options)
    assert intent_names(bare) == {}
    done = label(bare, ids[:3])
    intents.rename(bare, "phone", "call")
    assert [(one.intent, one.made_intent) for one in bulk.recent_actions(bare)] == [("call", True)]
    assert bulk.undo_many(bare, done.id, annotator="ann").labels == 3 and current_labels(bare) == {}
    done = label(bare, ids[:4], "alarm")
    assert bulk.undo_many(bare, done.id, annotator="ann").withdrew_intent
    assert "alarm" not in intent_names(bare).values()


def test_an_intent_is_found_by_its_display_name_and_an_archived_one_only_while_unused(bare):
    ids = sample_ids(bare)
    done = label(bare, ids[:3])
    intents.edit(bare, "phone", {"display_names": {"zh": "电话"}})
    assert label(bare, ids[3:5], "电话").intent == "phone"
    intents.archive(bare, "phone")
    with pytest.raises(InputError, match="is archived"):
        label(bare, ids[5:7])
    for action in bulk.recent_actions(bare)[::-1]:
        bulk.undo_many(bare, action.id, annotator="ann")
    assert label(bare, ids[5:7]).made_intent and done.made_intent
    assert [(one.name, one.archived) for one in intents.all_intents(bare)] == [("phone", False)]


def test_blind_votes_keep_their_agreement_and_their_disagreement(bare):
    save_settings(bare, Settings(overlap=100))
    first, second = sample_ids(bare)[:2]
    for name, intent in [("bob", "music"), ("cat", "news")]:
        Seat(bare, name).do("label", intent, item=first)
    opinions = annotators.shared_opinions(bare)
    label(bare, [first, second])
    assert annotators.shared_opinions(bare) == opinions and annotators.unsettled(bare) == 1
    Seat(bare, "bob").do("label", "music", item=second)
    assert current_labels(bare) == {first: "phone", second: "phone"} and annotators.unsettled(bare) == 2


@pytest.mark.both_databases
def test_an_action_follows_a_merge_its_test_samples_and_an_undone_import(bare):
    ids = sample_ids(bare)[:20]
    label(bare, ids)
    labels.record(bare, ids[9], "call", annotator="bob", new_intent=True)
    intents.merge(bare, "phone", "call")
    [action] = bulk.recent_actions(bare)
    assert (action.intent, action.labelled, action.test_ids) == ("call", 18, [ids[19]])
    undo_imports(bare, [1])
    assert bulk.recent_actions(bare) == [] and bulk.undo_many(bare, action.id, annotator="ann").labels == 0


@pytest.mark.both_databases
def test_an_undo_stops_the_training_that_it_started_and_leaves_no_run_without_its_intent(bare):
    ids = sample_ids(bare)
    label(bare, ids[:40], "music")
    done = label(bare, ids[40:80])
    add_job(bare, "train", {"model": "default", "automatic": True}, once=True)
    undone = bulk.undo_many(bare, done.id, annotator="ann")
    assert undone == Undone(36, 0, False, archived_intent=True, stopped_training=True)
    assert [job.status for job in jobs.recent_jobs(bare)] == ["cancelled"]
    done, run = label(bare, ids[40:81]), train_run(bare, "linear")
    undone = bulk.undo_many(bare, done.id, annotator="ann")
    assert undone == Undone(37, 0, False, archived_intent=True, learned_by=run.id)


def test_the_labels_count_toward_retraining(bare, monkeypatch):
    started, ids = [], sample_ids(bare)
    monkeypatch.setattr(jobs, "start", lambda dataset, task, **options: started.append(task))
    save_settings(bare, Settings(retrain_every=10))
    for at, (chosen, intent) in enumerate([(ids[:3], "a"), (ids[3:6], "b"), (ids[10:14], "a")]):
        workflow.label_many(bare, chosen, intent, annotator="ann", event=str(at), seen=None, new_intent=True)
        assert started == ["train"] * (at == 2)
