"""Changing labels, texts and intents loses nothing, and no import undoes it."""

import json

import pytest

from db.data import intents
from db.data.datasets import dataset_named, intent_names
from db.data.dialogues import dialogue_named
from db.data.intents import merge
from db.importing import import_dialogues
from db.labelling import actions, annotators, items, labels
from db.models.runs import active_run, all_runs
from db.queries import counts, samples
from db.queries.counts import dataset_size
from db.queries.filtering import Filter
from gisnn import formats
from gisnn.errors import InputError
from tests.labelling.seat import Seat, current_labels, turns_by_id
from tests.toy import toy_dialogues
from workflows import jobs
from workflows.data.intents import spellings
from workflows.data.transfer import export, import_readings
from workflows.data.typed import add_dialogue
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of
from workflows.models.training import train_run


def exported(dataset):
    return [json.loads(line) for line in export(dataset, "native").data.splitlines()]


def totals(dataset):
    names = intent_names(dataset)
    return {names[id]: count for id, count in counts.label_counts(dataset).items()}


def test_a_changed_label_leaves_the_old_one_in_the_history_only(bare):
    seat = Seat(bare)
    turn_id = seat.do("label", "A").turn
    seat.do("label", "B", item=turn_id)
    turn = exported(bare)[0]["turns"][-1]
    assert (turn["intent"], [label["intent"] for label in turn["labels"]]) == ("B", ["B"])
    assert (totals(bare), [one.text for one in items.history(bare, turn_id)]) == ({"B": 1}, ["A", "B"])


def test_a_merge_keeps_the_totals_the_history_and_older_runs(trained):
    rare = [id for id, turn in turns_by_id(trained).items() if turn.intent == "music"][:12]
    for id in rare:
        labels.record(trained, id, "song", annotator="ann", new_intent=True)
    train_run(trained, "linear")
    before, entries = totals(trained), len(labels.log(trained))
    assert merge(trained, "song", "music") == before.pop("song") == 12
    assert totals(trained) == before | {"music": before["music"] + 12}
    assert len(labels.log(trained)) == entries
    assert [(one.text, one.given_as) for one in items.history(trained, rare[0])] == [("music", None), ("music", "song")]
    for run in all_runs(trained):
        probabilities = model_of(trained, run).predict(["我想听歌"]).probabilities
        assert max(probabilities, key=probabilities.get) == "music" and sum(probabilities.values()) == pytest.approx(1)
        assert {sample.predicted for sample in samples.find(trained, run, Filter())} == set(before)
        assert scores_of(trained, run).accuracy > 0.9
    labels.undo(trained, labels.log(trained, rare[0])[-1].id, annotator="ann")
    assert current_labels(trained)[rare[0]] == "music"


def test_a_merge_can_change_a_majority(bare):
    for who, intent in zip("abcde", "xxyzw", strict=True):
        labels.record(bare, 3, intent, annotator=who, basis="blind", new_intent=True)
    merge(bare, "y", "z")
    merge(bare, "z", "w")
    assert current_labels(bare) == {3: "w"}


def test_a_merge_waits_for_jobs(toy):
    with jobs.in_this_process(toy, "train", lambda *_: None), pytest.raises(InputError, match="still working"):
        merge(toy, "call", "music")
    assert len(totals(toy)) == 3


def name_a_browser(dataset):
    labels.record(dataset, 1, "weather", annotator="guest-000001")
    annotators.name_browsers(dataset.store, ["guest-000001"], "小李")
    assert [label["annotator"] for label in exported(dataset)[0]["turns"][0]["labels"]] == ["小李"]


CHANGES = {
    "name": name_a_browser,
    "mend": lambda dataset: actions.mend(dataset, 1, dataset_text(dataset) + "呀", annotator="ann"),
    "rename": lambda dataset: intents.rename(dataset, last := intent_names(dataset)[1], f"{last}2"),
    "merge": lambda dataset: merge(dataset, *list(intent_names(dataset).values())[:2]),
}


def dataset_text(dataset):
    return dialogue_named(dataset, "d0").dialogue.turns[0].text


@pytest.mark.parametrize("format", ["native", "csv"])
@pytest.mark.parametrize("change", CHANGES)
def test_importing_again_adds_nothing_and_undoes_nothing(toy, change, format):
    files = [export(toy, format).data]
    for _ in range(2):
        CHANGES[change](toy)
        files.append(export(toy, format).data)
    before = (exported(toy), labels.log(toy), intents.all_intents(toy))
    results = [import_dialogues(toy.store, toy.name, [("toy", toy_dialogues())])]
    name = "again" + formats.WRITE_FORMATS[format].extension
    results += [import_readings(toy.store, toy.name, [formats.read(data, name)]) for data in files]
    assert {(result.added, result.relabelled) for result in results} == {(0, 0)}
    assert (exported(toy), labels.log(toy), intents.all_intents(toy)) == before


def test_a_new_file_with_a_former_name_gets_todays_intent(toy):
    intents.rename(toy, "call", "phone")
    merge(toy, "phone", "music")
    import_dialogues(toy.store, toy.name, [("more", toy_dialogues(20, seed=5))])
    assert set(totals(toy)) == {"music", "weather"}


@pytest.mark.both_databases
def test_a_mend_keeps_the_original_and_is_scored_again(trained):
    original, run = dataset_text(trained), active_run(trained)
    seat = Seat(trained, labelled_too=True)
    first, second = seat.do("mend", "外面冷"), seat.do("mend", "外面冷吗")
    assert exported(trained)[0]["turns"][0].items() >= {"text": "外面冷吗", "original_text": original}.items()
    assert samples.sample_at(trained, run, 1).predicted == "weather"
    assert "mended again" in seat.send(undo := seat.action("undo", first.event)).outcomes[undo.event]
    seat.do("undo", second.event)
    seat.do("undo", first.event)
    turn = exported(trained)[0]["turns"][0]
    assert turn["text"] == original and "original_text" not in turn


def test_digits_stay_with_their_intents(toy):
    def digits():
        return {intent.name: intent.digit for intent in intents.all_intents(toy)}

    intents.archive(toy, "call")
    assert digits() == {"call": None, "music": 2, "weather": 3} and totals(toy)["call"]
    intents.add(toy, "alarm")
    intents.rename(toy, "music", "音乐")
    intents.archive(toy, "call", False)
    assert digits() == {"call": 4, "音乐": 2, "weather": 3, "alarm": 1}
    intents.set_digit(toy, "call", 1)
    assert digits() == {"call": 1, "音乐": 2, "weather": 3, "alarm": 4}


@pytest.mark.both_databases
def test_a_name_is_free_only_to_the_intent_that_had_it(toy):
    intents.rename(toy, "call", "phone")
    with pytest.raises(InputError, match="former name of 'phone'"):
        intents.add(toy, "call")
    with pytest.raises(InputError, match="merge them"):
        intents.rename(toy, "music", "phone")
    intents.rename(toy, "phone", "call")
    assert set(totals(toy)) == {"call", "music", "weather"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("播放音乐", ["bfyy", "bofangyinyue"]),
        ("card_arrival", ["ca", "cardarrival"]),
        ("getVIP还款", ["gvhk", "getviphuankuan"]),
    ],
)
def test_spellings(name, expected):
    assert spellings(name) == expected


def test_a_typed_dialogue_is_added_once(store):
    lines = ["用户：点一首歌", "", "System: 哪一首？", " 父亲 "]
    name = add_dialogue(store, "mine", lines)
    assert add_dialogue(store, "mine", lines) == name
    dataset = dataset_named(store, "mine")
    said = [(turn.speaker, turn.text) for turn in dialogue_named(dataset, name).dialogue.turns]
    assert (said, dataset_size(dataset).dialogues) == (
        [("user", "点一首歌"), ("system", "哪一首？"), ("user", "父亲")],
        1,
    )
    assert len(Seat(dataset, name="dialogue", dialogue=name).upcoming) == 2
    for bad, message in ((["系统：你好"], "at least one turn"), (["好" * 30_001], "30,000")):
        with pytest.raises(InputError, match=message):
            add_dialogue(store, "mine", bad)
