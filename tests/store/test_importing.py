from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from db import labels
from db.datasets import all_datasets, dataset_named
from db.dialogues import dialogue_named, stored_dialogues
from db.importing import Imported, import_dialogues
from db.tallies import counts
from gisnn.dialogue import Dialogue, Turn, fingerprints, split_of


def said(text, intent=None, id=None, split=None):
    return Dialogue([Turn(text, intent=intent)], id, split)


def add(store, *dialogues, name="file.csv", **options):
    return import_dialogues(store, "default", [(name, list(dialogues))], **options)


def contents(store):
    found = [stored.dialogue for stored in stored_dialogues(dataset_named(store, "default"))]
    return [(one.id, one.turns[0].text, one.turns[0].intent) for one in found]


def test_the_same_file_twice_adds_nothing_and_undoes_no_correction(store):
    file = [said("唱歌", "call", "1"), said("取消", "stop"), said("取消", "stop")]
    assert add(store, *file) == Imported(added=3)
    dataset = dataset_named(store, "default")
    labels.record(dataset, dialogue_named(dataset, "1").turn_ids[0], "music", annotator="li")
    assert add(store, *file, name="copy.csv") == Imported(already_there=3)
    assert contents(store) == [("1", "唱歌", "music"), ("file:2", "取消", "stop"), ("file:3", "取消", "stop")]
    assert len(labels.log(dataset)) == 4


def test_two_files_that_number_from_one_stay_apart(store):
    add(store, said("唱歌", "music", "1"))
    assert add(store, said("天气", "weather", "1"), name="logs/june.csv") == Imported(added=1, renamed=1)
    assert add(store, said("电话", "call", "1"), name="other/june.csv") == Imported(added=1, renamed=1)
    assert contents(store) == [("1", "唱歌", "music"), ("june:1", "天气", "weather"), ("june:1:2", "电话", "call")]


def test_an_export_imported_into_its_own_dataset_adds_nothing(store):
    add(store, said("唱歌", "music", "1"), said("天气", "weather", "1"), said("电话"))
    exported = [stored.dialogue for stored in stored_dialogues(dataset_named(store, "default"))]
    assert add(store, *exported) == Imported(already_there=3)


def test_a_file_can_bring_new_labels_but_never_overrides_a_person(store):
    first = [said("一", None, "1"), said("二", "a", "2"), said("三", "a", "3")]
    add(store, *first)
    dataset = dataset_named(store, "default")
    labels.record(dataset, dialogue_named(dataset, "3").turn_ids[0], "mine", annotator="li")
    assert add(store, said("一", "b", "1"), said("二", "b", "2"), said("三", "b", "3")).new_labels == 3
    add(store, *first)
    assert [intent for _, _, intent in contents(store)] == ["b", "b", "mine"]
    assert counts(dataset).corrected == 2  # the first imported label is kept


def test_a_split_is_set_once(store):
    add(store, said("一", "a", "1", "test"))
    assert add(store, said("一", "a", "1", "train")) == Imported(already_there=1, other_split=1)
    assert dialogue_named(dataset_named(store, "default"), "1").dialogue.split == "test"


def test_a_dry_run_writes_nothing(store):
    assert add(store, said("一", "a"), dry_run=True).added == 1
    assert all_datasets(store) == []


def splits(dialogues):
    return list(map(split_of, dialogues, fingerprints(dialogues)))


def test_splits_are_seven_one_two():
    shares = Counter(splits([said("取消") for _ in range(5000)]))
    assert [round(shares[name] / 500) for name in ("train", "val", "test")] == [7, 1, 2]


@given(st.lists(st.text(min_size=1), min_size=1, max_size=8, unique=True))
def test_a_split_depends_neither_on_other_dialogues_nor_on_later_turns(texts):
    dialogues = [said(text, id=f"d{at}") for at, text in enumerate(texts)]
    grown = [Dialogue([*one.turns, Turn("再来")], one.id) for one in dialogues]
    assert splits(dialogues) == splits(grown[::-1])[::-1] == [splits([one])[0] for one in dialogues]
