"""How a file's rows are told from stored ones."""

from collections import Counter
from random import Random

import pytest

from db.data.datasets import all_datasets, dataset_named
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import actions, labels
from db.queries.counts import dataset_size
from gisnn.errors import InputError
from tests.importing.conftest import add, outcome, said, stored, written
from workflows.data.typed import add_dialogue


def log(count, seed=0, common=0.5):
    """Rows without ids, of which a share are the same five commands."""
    random = Random(seed)
    texts = [f"cmd{random.randrange(5)}" if random.random() < common else f"t{seed}-{at}" for at in range(count)]
    return [f"{text}/{random.choice('ab')}" for text in texts]


def rows(texts):
    return [said(text) for text in texts]


def test_the_same_file_twice_adds_nothing_and_undoes_no_correction(store):
    file = [said("唱歌/call", id="1"), said("取消/stop"), said("取消/stop")]
    assert outcome(add(store, *file)) == (3, 0, 0, 0)
    dataset = dataset_named(store, "default")
    labels.record(dataset, dialogue_named(dataset, "1").turn_ids[0], "stop", annotator="li")
    assert outcome(add(store, *file, name="copy.csv")) == (0, 0, 0, 3)
    assert [one.id for one in stored(store)] == ["1", "file:2", "file:3"]
    assert (written(store)[0], len(labels.log(dataset))) == (["唱歌/stop"], 4)


@pytest.mark.both_databases
def test_two_files_that_number_from_one_stay_apart(store):
    add(store, said("唱歌", id="1"))
    assert add(store, said("天气", id="1"), name="logs/june.csv").renamed == 1
    assert add(store, said("电话", id="1"), name="other/june.csv").renamed == 1
    assert outcome(add(store, said("天气", "下雨吗", id="1"))) == (0, 1, 0, 0)
    assert [(one.id, len(one.turns)) for one in stored(store)] == [("1", 1), ("june:1", 2), ("june:1:2", 1)]


def test_a_row_that_happens_to_have_an_old_number_and_text_is_new(store):
    days = [[said(text, id=str(at)) for at, text in enumerate(log(200, seed, 0.9))] for seed in (1, 2)]
    assert [outcome(add(store, *day)) for day in (*days, days[0])] == [(200, 0, 0, 0)] * 2 + [(0, 0, 0, 200)]


def test_a_file_brings_new_labels_but_never_overrides_a_person(store):
    add(store, said("一", id="x"), said("二/a", id="y"), said("三/a", id="z"))
    dataset = dataset_named(store, "default")
    labels.record(dataset, dialogue_named(dataset, "z").turn_ids[0], "mine", annotator="li", new_intent=True)
    result = add(store, said("一/b", id="x"), said("二/b", id="y"), said("三/b", id="z"))
    assert (result.relabelled, result.replaced_labels, result.overruled_labels) == (3, 1, 1)
    assert written(store) == [["一/b"], ["二/b"], ["三/mine"]]
    assert dataset_size(dataset).corrected == 2  # the first imported label is kept


def test_an_old_export_does_not_bring_back_a_label_that_its_annotator_undid(store):
    add(store, said("一/a", id="x"))
    dataset = dataset_named(store, "default")
    labels.record(dataset, 1, "b", annotator="li", new_intent=True)
    exported = stored(store)
    labels.undo(dataset, labels.log(dataset)[-1].id, annotator="li")
    assert (outcome(add(store, *exported)), written(store)) == ((0, 0, 0, 1), [["一/a"]])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"start": 0}, {"start": 2}),
        ({"start": 1}, {"start": 3}),
        ({}, {"start": 3}),
        ({"times": ["2024-03-01T23:58", "2024-03-01T23:59"]}, {"times": ["2024-03-02T00:01"]}),
        ({"times": [1709337480000, 1709337540000]}, {"times": [1709337660000]}),
    ],
)
@pytest.mark.both_databases
def test_numbers_or_times_show_that_a_turn_continues_even_if_it_repeats_the_first(first, second, store):
    add(store, said("next", "louder", id="s", **first))
    assert [outcome(add(store, said("next", id="s", **second))) for _ in range(2)] == [(0, 1, 0, 0), (0, 0, 0, 1)]
    assert written(store) == [["next", "louder", "next"]]


def test_a_window_that_overlaps_the_last_adds_only_what_is_new(store):
    add(store, said("a", "b", "c", id="s", start=1))
    add(store, said("b/x", "c", "d", id="s", start=2))
    assert written(store) == [["a", "b/x", "c", "d"]]


def test_turns_after_a_missed_day_are_asked_about(store):
    add(store, said("a", "b", id="s", start=1))
    with pytest.raises(InputError, match="ids that are taken"):
        add(store, said("f", id="s", start=6))


@pytest.mark.both_databases
def test_an_id_of_yesterday_is_another_dialogue_where_ids_restart(store):
    add(store, *(said("hello", id=f"s{at}", times=["2024-03-01T10:00"]) for at in range(3)))
    result = add(store, *(said("hello", "bye", id=f"s{at}", times=["2024-03-02T10:00"] * 2) for at in range(3)))
    assert (outcome(result), result.renamed) == ((3, 0, 0, 0), 3)


@pytest.mark.both_databases
def test_a_changed_text_is_asked_about_and_can_be_revised_in_place(store):
    add(store, said("play jaz/music", "nxt/music", id="s"))
    actions.mend(dataset_named(store, "default"), 2, "next one", annotator="li")
    revised = said("play jazz/music", "next/music", "stop", id="s")
    assert add(store, revised, dry_run=True).doubt.answers == ("continued", "revised", "new")
    assert add(store, revised, treat_as="revised").revised_texts == 2
    assert written(store) == [["play jazz/music", "next one/music", "stop"]]
    assert outcome(add(store, revised)) == (0, 0, 0, 1)
    with pytest.raises(InputError, match="would fall on other words"):
        add(store, said("hello", "play jazz", "next", id="s"), treat_as="revised")


@pytest.mark.parametrize("common", [0, 0.5, 1])
def test_days_without_ids_are_told_from_the_same_rows_again(common, store):
    days = [log(300, seed, common) for seed in range(4)]
    assert [add(store, *rows(day)).added for day in days[:2]] == [300, 300]
    assert outcome(add(store, *rows(days[0] + days[1] + days[2]))) == (300, 0, 0, 600)
    assert outcome(add(store, *rows(days[2][200:] + days[3]))) == (300, 0, 0, 100)
    assert [turn for (turn,) in written(store)] == [turn for day in days for turn in day]


def test_a_revised_file_without_ids_relabels_its_own_rows(store):
    add(store, *rows(old := log(300)))
    new = [f"{turn[:-1]}c" if at % 7 == 0 else turn for at, turn in enumerate(old)]
    assert outcome(add(store, *rows([*new[:2], *new[3:100], "inserted/a", *new[100:-2], new[-1]]))) == (1, 0, 43, 255)
    assert [turn for (turn,) in written(store)] == [*new, "inserted/a"]


def test_a_sorted_file_without_ids_changes_nothing(store):
    add(store, *rows(old := log(300)))
    assert outcome(add(store, *rows(sorted(old)))) == (0, 0, 0, 300)
    assert outcome(add(store, *rows(sorted(log(300, seed=1))))) == (300, 0, 0, 0)


@pytest.mark.both_databases
def test_an_edited_row_without_an_id_is_asked_about(store):
    add(store, *rows(old := log(50, common=0)))
    edited = rows([*old[:20], "corrected/a", *old[21:]])
    with pytest.raises(InputError, match="other words than the stored row"):
        add(store, *edited)
    assert outcome(add(store, *edited, treat_as="new", dry_run=True)) == (1, 0, 0, 49)
    add(store, *edited, treat_as="revised")
    assert written(store)[20] == ["corrected/a"]


@pytest.mark.both_databases
def test_a_few_rows_that_read_like_stored_ones_are_asked_about(store):
    add(store, said("cancel/music"), said("next/music"))
    other = [said("cancel/call"), said("next/music")]
    with pytest.raises(InputError, match="read like stored ones"):
        add(store, *other)
    assert outcome(add(store, *other, treat_as="revised", dry_run=True)) == (0, 0, 1, 1)
    assert outcome(add(store, *other, treat_as="new")) == (2, 0, 0, 0)


def test_dialogues_without_ids_grow_in_place(store):
    add(store, *(said(f"open {at}", "next") for at in range(20)))
    assert outcome(add(store, *(said(f"open {at}", "next", *["stop"] * (at > 16)) for at in range(22)))) == (
        2,
        3,
        0,
        17,
    )
    assert outcome(add(store, *(said(f"open {at}", "next", "stop", "bye") for at in range(22)))) == (0, 22, 0, 0)


def test_fresh_ids_on_the_same_rows_add_nothing_but_one_copy_is_a_dialogue_of_its_own(store):
    add(store, *(said(f"open {at}", "next", id=f"a{at}x") for at in range(40)))
    assert outcome(add(store, *(said(f"open {at}", "next", id=f"b{at}x") for at in range(40)))) == (0, 0, 0, 40)
    assert add(store, said("open 3", "next", id="c")).copies == 1


@pytest.mark.both_databases
def test_turns_that_came_in_another_shape_are_noticed_in_a_file_that_has_grown(store):
    texts = log(400)
    add(store, *rows(texts[:300]), name="mon.csv")
    grouped = [said(*texts[at : at + 4], id=f"s{at}x") for at in range(0, 400, 4)]
    assert [one.file for one in add(store, *grouped, dry_run=True).doubt.replaceable] == ["mon.csv"]
    other = log(400, seed=1)
    assert add(store, *(said(*other[at : at + 4], id=f"o{at}x") for at in range(0, 400, 4))).added == 100


def test_a_dry_run_of_several_files_writes_nothing_and_sees_each_after_the_last(store):
    files = [("mon", [said("a/x", id="s")]), ("tue", [said("a/x", "b/y", id="s")])]
    assert outcome(import_dialogues(store, "default", files, dry_run=True)) == (1, 1, 0, 0)
    assert all_datasets(store) == []


def test_a_split_is_set_once(store):
    add(store, said("一", id="x", split="test"))
    assert add(store, said("一", "二", id="x", split="train")).other_split == 1
    assert [one.split for one in stored(store)] == ["test"]


def test_copies_share_a_split_and_a_common_command_is_spread(store):
    long = [f"please play the song that is number {at} on my list" for at in range(50)]
    add(store, *(said(text, "next", id=f"a{at}x", split="test") for at, text in enumerate(long[:10])))
    for seed in range(3):
        chosen = Random(seed).choices(long, k=20)
        add(store, *(said(text, "next", id=f"{seed}-{at}") for at, text in enumerate(chosen)), treat_as="new")
    add(store, *(said("取消") for _ in range(2000)), *(said(f"命令{at}") for at in range(40) for _ in range(3)))
    splits = Counter((one.turns[0].text, one.split) for one in stored(store))
    assert max(Counter(text for text, _ in splits if text in long).values()) == 1
    assert [round(splits["取消", name] / 200) for name in ("train", "val", "test")] == [7, 1, 2]
    assert all(splits[f"命令{at}", "train"] for at in range(40))


@pytest.mark.parametrize("text", ["high歌", "€5", "é"])
def test_typed_text_is_stored_as_it_is(text, store):
    assert add_dialogue(store, "default", [text]) == add_dialogue(store, "default", [text])
    assert written(store) == [[text]]
