"""Tests the stored plan: applying and undoing its fixes, its freshness, and the real gains."""

from contextlib import closing

import pytest

from db.data import intents
from db.data.datasets import dataset_named
from db.data.deleting import delete_dataset
from db.data.dialogues import dialogue_named, stored_dialogues
from db.data.lexicons import change_lexicon, read_lexicons
from db.fixes.records import Proposal, places_of, stored
from db.fixes.storing import NewFix, save_plan
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, annotators, items, labels
from db.models.predictions import delete_run
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from db.workspace.access import Forbidden
from db.workspace.restoring import copy_workspace
from db.workspace.store import Store
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from tests.contents import contents
from tests.fixes import made
from tests.fixes.conftest import plan, with_plan
from workflows.fixes.planning import make_plan
from workflows.fixes.plans import apply_fix, undo_fix
from workflows.models.training import train_run


def first(dataset):
    return plan(dataset).fixes[0]


def labels_of(dataset):
    return {one.dialogue.id: one.dialogue.turns[0].intent for one in stored_dialogues(dataset)}


def work_ids(dataset, fix):
    return samples.listed_ids(dataset, active_run(dataset), Filter(fix_work=fix.id), "file")


def only_fix(dataset, proposal, intent_ids=()):
    """Replaces the plan with one of this fix alone."""
    made_for = stored(dataset)[0]
    save_plan(dataset, made_for.run_id, made_for.source, [NewFix(list(intent_ids), proposal, [], [])])
    return first(dataset)


def test_a_fixs_numbers_are_those_of_its_lists_which_have_nothing_of_the_test_split(planned):
    run, fixes = active_run(planned), plan(planned).fixes
    assert fixes[0].title == f"Relabel {fixes[0].effort} samples with “打电话” from music to call"
    assert (fixes[0].verdict, fixes[0].state, fixes[0].applies, plan(planned).outdated) == ("helps", "open", True, "")
    for fix in fixes:
        errors, work = (samples.find(planned, run, one) for one in (Filter(fix=fix.id), Filter(fix_work=fix.id)))
        assert (len(errors), len(work)) == (fix.errors, fix.samples)
        assert all(one.wrong and one.split != "test" for one in errors)
        assert all(one.split == "train" for one in work)


def test_the_test_split_has_no_bearing_on_the_plan(planned):
    spoiled = made.changed(made.mislabelled(), lambda turn: Turn(turn.text[::-1] + "打电话", intent="other"), "test")
    other = with_plan(planned.store, spoiled, "spoiled")

    def told(dataset):
        return [(f.title, f.gain, f.interval, places_of(dataset, f.id, work=False)) for f in plan(dataset).fixes]

    assert told(other) == told(planned)


@pytest.mark.both_databases
def test_applying_gives_a_fixs_labels_once_and_undoing_takes_them_back(planned):
    fix, before = first(planned), labels_of(planned)
    assert [apply_fix(planned, fix.id, annotator="ann") for _ in range(2)] == [fix.effort, 0]
    truth = {one.id: one.turns[0].intent for one in made.clean()}
    assert labels_of(planned) == truth
    turn_id = work_ids(planned, fix)[0]
    assert [(one.source, one.annotator) for one in labels.log(planned, turn_id)] == [("import", None), ("fix", None)]
    assert [one.kind for one in items.history(planned, turn_id)] == ["import", "fix"]
    assert not annotators.shared_opinions(planned)
    assert (first(planned).state, first(planned).applied_by, first(planned).done) == ("applied", "ann", fix.effort)
    assert plan(planned).outdated == f"Labels that have changed since this plan was made: {fix.effort}."

    assert [undo_fix(planned, fix.id) for _ in range(2)] == [fix.effort, 0]
    assert (labels_of(planned), first(planned), plan(planned).outdated) == (before, fix, "")
    assert apply_fix(planned, fix.id, annotator="ann") == fix.effort


def test_a_persons_label_outlasts_the_undoing_and_a_repeated_import_changes_nothing(planned):
    fix = first(planned)
    turn_id, seen = work_ids(planned, fix)[0], labels.log(planned)[-1].id
    apply_fix(planned, fix.id, annotator="ann")
    applied = labels_of(planned)
    import_dialogues(planned.store, "default", [("again", made.mislabelled())])
    assert labels_of(planned) == applied
    with pytest.raises(labels.Outdated, match="A fix has made this label 'call'"):
        labels.record(planned, turn_id, "alarm", annotator="bo", seen=seen)
    labels.record(planned, turn_id, "alarm", annotator="bo")
    undo_fix(planned, fix.id)
    assert samples.sample_at(planned, None, turn_id).label == "alarm"


CHANGES = {
    "corrected": lambda dataset, id: labels.record(dataset, id, "alarm", annotator="bo"),
    "confirmed": lambda dataset, id: labels.record(dataset, id, "music", annotator="bo"),
    "mended": lambda dataset, id: actions.mend(dataset, id, "放首歌", annotator="bo"),
    "archived": lambda dataset, id: intents.archive(dataset, "call"),
    "merged": lambda dataset, id: intents.merge(dataset, "music", "call"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_fix_whose_samples_have_changed_is_refused_whole(planned, change):
    fix = first(planned)
    CHANGES[change](planned, work_ids(planned, fix)[0])
    before = contents(planned.store)
    with pytest.raises(InputError, match="so nothing was applied"):
        apply_fix(planned, fix.id, annotator="ann")
    assert contents(planned.store) == before


def test_changes_elsewhere_leave_a_fix_to_be_applied_and_its_title_follows_a_rename(planned):
    fix = first(planned)
    labels.record(planned, dialogue_named(planned, "d9").turn_ids[0], "alarm", annotator="bo")
    intents.rename(planned, "call", "phone")
    assert plan(planned).outdated == "" and first(planned).title.endswith("from music to phone")
    labels.record(planned, work_ids(planned, fix)[0], "phone", annotator="bo")
    intents.merge(planned, "alarm", "weather")
    assert (first(planned).state, first(planned).done) == ("begun", 1) and "merged" in plan(planned).outdated
    assert apply_fix(planned, fix.id, annotator="ann") == fix.effort - 1


def test_a_new_plan_leaves_out_what_a_person_has_confirmed_and_refuses_the_old_ids(planned):
    old, idle = plan(planned).fixes[0], plan(planned).fixes[-1]
    confirmed = work_ids(planned, old)[0]
    labels.record(planned, confirmed, "music", annotator="bo")
    make_plan(planned, active_run(planned))
    assert work_ids(planned, first(planned)) == work_ids(planned, old)[1:]
    assert [fix.id for fix in plan(planned).earlier] == [old.id] and first(planned).id > idle.id
    with pytest.raises(InputError, match="from an earlier plan"):
        apply_fix(planned, old.id, annotator="ann")
    with pytest.raises(InputError, match="has no fix 999"):
        apply_fix(planned, 999, annotator="ann")


def test_labels_that_people_gave_are_left_to_people_and_no_fix_gives_an_archived_intent(store):
    dialogues = made.mislabelled()
    import_dialogues(store, "default", [("bare", made.changed(dialogues, lambda turn: Turn(turn.text)))])
    dataset = dataset_named(store, "default")
    with store.write() as connection:
        for own, one in zip(stored_dialogues(dataset), dialogues, strict=True):
            if one.split == "train":
                labels.append(connection, dataset.id, own.turn_ids, one.turns[0].intent, annotator="bo")
    make_plan(dataset, run := train_run(dataset, "linear"))
    assert (first(dataset).action, first(dataset).applies) == ("relabel", False)
    intents.archive(dataset, "call")
    make_plan(dataset, run)
    assert "relabel" not in [fix.action for fix in plan(dataset).fixes]


def test_only_an_admin_applies_or_undoes_and_only_in_the_fixs_dataset(planned, visit):
    fix = first(planned)
    import_dialogues(planned.store, "other", [("other", made.clean(count=10))])
    for work in (
        lambda dataset: apply_fix(dataset, fix.id, annotator="ann"),
        lambda dataset: undo_fix(dataset, fix.id),
    ):
        for name in ("viewer", "annotator"):
            with pytest.raises(Forbidden):
                work(dataset_named(visit(name), "default"))
        with pytest.raises(InputError, match="has no fix"):
            work(dataset_named(planned.store, "other"))
    assert plan(dataset_named(visit("viewer"), "default")).fixes[0] == fix


@pytest.mark.both_databases
def test_the_real_gain_stands_beside_the_forecast_and_names_what_else_changed(planned):
    fix = first(planned)
    apply_fix(planned, fix.id, annotator="ann")
    assert first(planned).outcome is None
    after = train_run(planned, "linear")
    outcome = first(planned).outcome
    assert (outcome.before, outcome.after, outcome.caveat) == (after.id - 1, after.id, "")
    assert [(one.split, one.samples) for one in outcome.gains] == [("val", 180), ("test", 120)]
    assert all(fix.interval[0] < one.gain < fix.interval[1] for one in outcome.gains)
    assert plan(planned).outdated.startswith(f"This plan was made for run {outcome.before}.")

    make_plan(planned, after)
    labels.record(planned, dialogue_named(planned, "d0").turn_ids[0], "alarm", annotator="bo")
    change_lexicon(planned, "song", add=["父亲"])
    later = train_run(planned, "linear")
    assert plan(planned).earlier[0].outcome == outcome
    delete_run(planned, after.id)
    moved = plan(planned).earlier[0].outcome
    assert moved.after == later.id
    assert moved.caveat == (
        "Other training labels changed between the two runs: 1. The name lists changed between the two runs."
    )
    delete_run(planned, outcome.before)
    assert plan(planned).earlier[0].outcome is None and undo_fix(planned, fix.id) == fix.effort


def test_partial_work_is_said_to_be_partial(planned):
    fix = first(planned)
    for turn_id in work_ids(planned, fix)[:4]:
        labels.record(planned, turn_id, "call", annotator="bo")
    run = train_run(planned, "linear")
    assert first(planned).outcome.caveat.startswith(f"Run {run.id} learned from 4 of the {fix.effort} samples.")


@pytest.mark.both_databases
def test_new_training_samples_count_toward_the_examples_that_they_are(planned):
    music = [one.id for one in intents.all_intents(planned) if one.name == "music"]
    fix = only_fix(planned, Proposal("add_counter_examples", 2, phrase="play"), music)
    said = [
        ("PLAY it", "call", "train"),
        ("play on", "music", "train"),
        ("ring", "call", "train"),
        ("play", "call", "val"),
    ]
    new = [Dialogue([Turn(text, intent=intent)], text, split) for text, intent, split in said]
    import_dialogues(planned.store, "default", [("new", new)])
    assert (fix.done, first(planned).done, first(planned).state) == (0, 1, "begun")
    assert "Samples have been added" in plan(planned).outdated
    with pytest.raises(InputError, match="takes a person's judgement"):
        apply_fix(planned, fix.id, annotator="ann")


def test_undoing_added_names_leaves_those_that_were_listed_anyway_and_only_the_test_split_judges_them(planned):
    fix = only_fix(planned, Proposal("add_names", 2, names=["父亲", "大海"], list_title="song", applies=True))
    change_lexicon(planned, "song", add=["大海"])
    assert apply_fix(planned, fix.id, annotator="ann") == 1
    assert read_lexicons(planned) == {"song": ["父亲", "大海"]} and "name lists" in plan(planned).outdated
    train_run(planned, "linear")
    assert [one.split for one in first(planned).outcome.gains] == ["test"]
    assert undo_fix(planned, fix.id) == 1 and read_lexicons(planned) == {"song": ["大海"]}


def test_a_merge_is_done_once_its_intents_are_one(planned):
    ids = {one.name: one.id for one in intents.all_intents(planned)}
    assert (
        only_fix(planned, Proposal("merge", 1, intents=["alarm", "call"]), [ids["alarm"], ids["call"]]).state == "open"
    )
    intents.merge(planned, "alarm", "call")
    assert (first(planned).state, first(planned).title) == ("done", "Merge alarm into call")


@pytest.mark.both_databases
def test_a_plan_survives_a_backup_and_the_undoing_of_an_import_and_goes_with_its_dataset(planned, tmp_path):
    fix = first(planned)
    apply_fix(planned, fix.id, annotator="ann")
    with closing(Store(tmp_path / "copy.db")) as copy:
        copy_workspace(planned.store, copy)
        assert plan(dataset_named(copy, "default")) == plan(planned)
        assert undo_fix(dataset_named(copy, "default"), fix.id) == fix.effort
    undo_imports(planned, [1])
    assert first(planned).errors == 0 and "removed" in plan(planned).outdated
    assert undo_fix(planned, fix.id) == 0
    with pytest.raises(InputError, match="have changed since its trial"):
        apply_fix(planned, fix.id, annotator="ann")
    delete_dataset(planned)
    assert not any(contents(planned.store)[table] for table in ("plans", "fixes", "fix_samples"))
