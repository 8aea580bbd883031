"""Tests finding, accepting and dismissing groups, and how they follow the data."""

from dataclasses import replace
from uuid import uuid4

import pytest

from db.data import intents
from db.data.datasets import dataset_named, intent_names
from db.data.deleting import delete_dataset
from db.data.imports import all_imports
from db.discovery.records import source_now
from db.discovery.storing import Found, save_discovery
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, bulk, labels
from db.workspace.access import Forbidden
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from tests.contents import contents
from tests.discover.week import ALARMS, LIGHTS, add_week, group_of, labels_by_split
from tests.vectors.conftest import bert, encoded, frozen, frozen_template  # noqa: F401
from workflows import jobs
from workflows.discovery import groups
from workflows.discovery.finding import discover
from workflows.discovery.rows import rows_of


def accept(dataset, group, intent, *, annotator="ann", **options):
    options = {"event": uuid4().hex, "seen": bulk.label_mark(dataset)} | options
    ids = options.pop("ids", None) or [one.turn_id for one in groups.members_of(dataset, group.id)]
    return groups.accept(dataset, group.id, ids, intent, annotator=annotator, **options)


def outdated(dataset):
    return groups.why_outdated(dataset, groups.last_discovery(dataset))


@pytest.mark.both_databases
def test_a_group_becomes_an_intent_and_one_undo_takes_all_of_it_back(week):
    group = group_of(week, "闹钟")
    members = groups.members_of(week, group.id)
    assert {one.text for one in members} == set(ALARMS)
    assert (group.size, group.tests) == (sum(not one.is_test for one in members), sum(one.is_test for one in members))
    assert group.tests and groups.typical_members(week, [group.id])[group.id]

    done = accept(week, group, "alarm", event="click")
    assert accept(week, group, "alarm", event="click", ids=[members[0].turn_id]) == done
    assert labels_by_split(week, ALARMS) == {("train", "alarm"), ("test", None)}
    accepted = group_of(week, "闹钟", "accepted")
    assert (accepted.intent, accepted.labelled, accepted.decided_by) == ("alarm", group.size, "ann")
    assert (accepted.size, accepted.tests, groups.accepted_by(week, "ann")) == (0, group.tests, {group.id})
    assert len(groups.examples_of(week, group.id, max(intent_names(week)), 3)) == 3
    with pytest.raises(InputError, match="ann has already accepted this group as 'alarm'"):
        accept(week, group, "clock", annotator="bob", ids=[members[0].turn_id])
    with pytest.raises(InputError, match="nobody else can undo"):
        groups.undo_accepting(week, group.id, annotator="bob")

    discover(week)
    assert not any("闹钟" in one.name for one in groups.waiting_groups(week))
    undone = groups.undo_accepting(week, group.id, annotator="ann")
    assert undone.stopped_training and undone.archived_intent
    assert not groups.undo_accepting(week, group.id, annotator="ann").labels
    assert labels_by_split(week, ALARMS) == {("train", None), ("test", None)}
    assert group_of(week, "闹钟") == group


def test_a_colleagues_label_leaves_the_group_and_is_never_overridden(week):
    group, seen = group_of(week, "闹钟"), bulk.label_mark(week)
    shown = [one.turn_id for one in groups.members_of(week, group.id) if not one.is_test]
    labels.record(week, shown[0], "music", annotator="bob")
    assert group_of(week, "闹钟").size == group.size - 1
    done = accept(week, group, "alarm", ids=shown, seen=seen)
    assert (done.labelled, done.left_out.changed) == (group.size - 1, 1)
    assert [entry.intent for entry in labels.log(week, shown[0])] == ["music"]


def test_an_acceptance_that_is_undone_from_another_page_opens_the_group_again(week):
    group = group_of(week, "闹钟")
    bulk.undo_many(week, accept(week, group, "weather").id, annotator="ann")
    assert group_of(week, "闹钟") == group
    assert "weather" in intent_names(week).values()


@pytest.mark.both_databases
def test_a_dismissed_group_stays_dismissed_until_it_is_brought_back(week):
    group = group_of(week, "闹钟")

    def offered():
        return {one.text for each in groups.waiting_groups(week) for one in groups.members_of(week, each.id)}

    groups.dismiss(week, group.id, annotator="ann")
    groups.dismiss(week, group.id, annotator="bob")
    with pytest.raises(InputError, match="ann has dismissed this group"):
        accept(week, group, "alarm")
    discover(week)
    assert offered() >= set(LIGHTS) and not offered() & set(ALARMS)
    discover(add_week(week, "next", 1))
    assert offered() >= set(LIGHTS) and not offered() & set(ALARMS)
    grown = group_of(week, "闹钟", "dismissed")
    assert (grown.id, grown.size + grown.tests) == (group.id, 4 * len(ALARMS))

    undo_imports(week, [one.id for one in all_imports(week)[1:]])
    assert groups.waiting_groups(week) == []
    discover(add_week(week, "again", 2))
    assert offered() >= set(LIGHTS) and not offered() & set(ALARMS)
    groups.bring_back(week, group.id)
    assert groups.waiting_groups(week)[0].id == group.id and offered() >= set(ALARMS)


def found(phrase, ids):
    return Found((phrase,), "new", None, 0, 1.0, list(ids), [], set(), set(), set())


def test_a_group_that_only_touches_a_dismissed_one_is_offered_without_its_samples(toy):
    save_discovery(toy, [found("a", range(1, 21))], source_now(toy), limit=5)
    groups.dismiss(toy, group_of(toy, "a").id, annotator="ann")
    save_discovery(
        toy, [found("b", range(18, 40)), found("c", [*range(1, 6), *range(50, 55)])], source_now(toy), limit=5
    )
    [offered] = groups.waiting_groups(toy)
    assert [one.turn_id for one in groups.members_of(toy, offered.id)] == list(range(21, 40))
    save_discovery(toy, [found("d", range(50, 60))], source_now(toy), limit=5)  # What joined it dismisses nothing.
    assert [(one.name, one.size + one.tests) for one in groups.waiting_groups(toy)] == [("d", 10)]


def test_a_sample_that_is_mended_during_a_discovery_is_left_out(toy):
    source = source_now(toy)
    actions.mend(toy, 1, "唱首歌", annotator="ann")
    save_discovery(toy, [found("a", range(1, 11))], source, limit=5)
    assert [one.turn_id for one in groups.members_of(toy, group_of(toy, "a").id)] == list(range(3, 11))
    assert "mended" in outdated(toy)


@pytest.mark.both_databases
def test_groups_keep_their_ids_follow_intents_and_say_what_has_changed(week, monkeypatch):
    started = []
    monkeypatch.setattr(jobs, "start", lambda dataset, task, **options: started.append(task))
    group = group_of(week, "闹钟")
    assert outdated(week) is None and not groups.keep_discovered(week)
    other = next(name for name in intent_names(week).values() if name != group.nearest)
    intents.merge(week, group.nearest, other)
    intents.rename(week, other, "renamed")
    assert group_of(week, "闹钟").nearest == "renamed"
    assert "intents have changed" in outdated(week) and not groups.keep_discovered(week)

    add_week(week, "next", 1)
    assert "added" in outdated(week) and groups.keep_discovered(week) and started == ["discover"]
    first, latest = (one.id for one in all_imports(week)[1:])
    assert group in [replace(one, nearest=group.nearest) for one in groups.waiting_groups(week, first)]
    assert groups.waiting_groups(week, latest) == []
    discover(week)
    assert group_of(week, "闹钟").id == group.id and groups.waiting_groups(week, latest)

    delete_dataset(week)
    assert not any(contents(week.store)[table] for table in ("discoveries", "groups", "group_samples"))


def test_a_raw_log_gets_its_first_intents(store):
    import_dialogues(store, "raw", [("one", [Dialogue([Turn("你好")])])])
    raw = dataset_named(store, "raw")
    discover(raw)
    assert groups.waiting_groups(raw) == []
    discover(add_week(raw))
    for word, intent in (("闹钟", "alarm"), ("灯", "lights")):
        group = group_of(raw, word)
        assert (group.kind, group.nearest) == ("first", None)
        accept(raw, group, intent)
    assert labels_by_split(raw, LIGHTS) == {("train", "lights"), ("test", None)}
    assert groups.can_teach(raw)


def test_the_active_runs_encoder_reads_each_new_text_once(frozen, encoded):  # noqa: F811
    discover(add_week(frozen))
    assert groups.last_discovery(frozen).source.encoder == "tiny-bert" and outdated(frozen) is None
    assert encoded and len(set(encoded)) == len(encoded) and set(encoded) <= {*ALARMS, *LIGHTS}
    encoded.clear()
    discover(frozen)
    assert encoded == []


def test_a_viewer_may_read_groups_and_an_annotator_may_decide(week, visit):
    viewer, annotator = (replace(week, store=visit(name)) for name in ("viewer", "annotator"))
    group = group_of(viewer, "闹钟")
    for work in (
        lambda: accept(viewer, group, "alarm", annotator="viewer"),
        lambda: accept(annotator, group, "alarm", annotator="admin"),
        lambda: groups.dismiss(viewer, group.id, annotator="viewer"),
        lambda: groups.bring_back(viewer, group.id),
        lambda: groups.undo_accepting(viewer, group.id, annotator="viewer"),
        lambda: groups.start_discovery(viewer),
    ):
        with pytest.raises(Forbidden):
            work()
    assert not groups.keep_discovered(replace(add_week(week, "next"), store=viewer.store))
    assert accept(annotator, group, "alarm", annotator="annotator").made_intent


def test_samples_that_read_alike_are_one_row_whose_key_outlasts_a_label(week):
    members = groups.members_of(week, group_of(week, "闹钟").id)
    rows = rows_of(members)
    assert sorted(id for row in rows for id in row.turn_ids) == sorted(one.turn_id for one in members)
    double = next(row for row in rows if len(row.turn_ids) == 2)
    assert {row.key for row in rows_of(one for one in members if one != double.first)} == {row.key for row in rows}
