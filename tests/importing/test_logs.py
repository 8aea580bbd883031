"""Daily logs and wrong files, through the commands."""

import csv
from collections import Counter

import pytest

from db.data.datasets import dataset_named
from db.data.pins import add_pin, all_pins
from gisnn.formats import WRITE_FORMATS, read_file
from tests.contents import contents
from tests.importing.conftest import stored, written


def test_a_grown_dialogue_is_extended_and_keeps_its_split_labels_mends_and_pins(load, gisnn, store):
    load("mon.csv", "--split", "test")
    gisnn("label", "s1", 1, "phone", "--new")
    gisnn("mend", "s1", 0, "play some jazz")
    add_pin(dataset := dataset_named(store, "default"), [stored(store)[0].turns], "see", "1:s1")
    assert "New dialogues: 0; extended: 1; relabelled: 0; unchanged: 0." in load("tue.csv", "--dry-run").out
    assert len(stored(store)[0].turns) == 2
    load("tue.csv")
    assert written(store) == [["play some jazz/music", "call home/phone", "cancel/phone"]]
    assert [(one.id, one.split) for one in stored(store)] == [("s1", "test")]
    assert [pin.source for pin in all_pins(dataset)] == ["1:s1"]


@pytest.mark.both_databases
def test_further_turns_without_numbers_or_times_are_asked_about(load, store):
    load("mon.csv")
    before, refused = contents(store), load("delta.csv")
    assert (refused.code, "taken" in refused.err, "--treat-as continued" in refused.err) == (1, True, True)
    assert contents(store) == before
    for _ in range(2):
        assert load("delta.csv", "--treat-as", "continued").code == 0
        assert written(store) == [["play jazz/music", "call home/music", "cancel/phone"]]


@pytest.mark.both_databases
def test_another_days_rows_are_new_though_their_texts_are_not(load, store):
    for name in ("day1.csv", "day2.csv", "day1.csv"):
        assert load(name).code == 0
    assert written(store) == [["cancel/stop_music"], ["next/music"], ["cancel/end_call"], ["next/music"]]


def test_the_latest_file_gives_the_label(load, store):
    load("v1.csv")
    assert "Labels replaced by the file's: 1." in load("v2.csv", "--dry-run").err
    load("v2.csv")
    load("v3.csv")
    assert written(store) == [["play jazz/music"]]


def test_renumbered_rows_are_recognised(load, store):
    load("rows1.csv")
    assert load("rows2.csv").out.startswith("Added 0 dialogues; 5 already there")
    assert len(stored(store)) == 6


def test_a_call_id_joins_turns(load, store):
    load("callid.csv")
    assert written(store) == [["play jazz/music", "next/music"]]


def test_a_file_read_in_another_shape_offers_to_replace_the_first_import(load, gisnn, store):
    assert "'call_id' may join them" in load("callid.csv", "--dialogue-column", "none").err
    assert "--replace 1" in load("callid.csv", "--dry-run").out
    refused = load("callid.csv")
    assert (refused.code, "--replace 1" in refused.err, len(stored(store))) == (1, True, 2)
    gisnn("label", "callid:2", 0, "music")
    asked = load("callid.csv", "--replace", 1)
    assert (asked.code, "People's work goes" in asked.err, len(stored(store))) == (1, True, 2)
    assert "as it was is kept in" in load("callid.csv", "--replace", 1, "--yes").err
    assert written(store) == [["play jazz/music", "next/music"]]
    assert [line["id"] for line in gisnn("imports", "--json").lines] == [2]


def test_ids_that_restart_daily_name_different_dialogues(load, store):
    for _ in range(2):
        load("restart.csv")
        assert written(store) == [["play jazz/music", "next/music"], ["call home/phone", "cancel/phone"]]


@pytest.mark.parametrize(("column", "times"), [("id", ("10:00", "10:10")), ("session_id", ("09:00", "14:00"))])
def test_numbers_that_start_again_in_the_next_file_continue_nothing(column, times, gisnn, store, tmp_path):
    for time in times:
        rows = [{column: at, "time": f"2024-03-01 {time}", "text": f"said at {time} by {at}"} for at in (1, 2, 3)]
        assert gisnn("import", write_table(tmp_path / "log.csv", rows)).code == 0
    assert [len(one.turns) for one in stored(store)] == [1] * 6


@pytest.mark.only_on("sqlite")
def test_the_two_files_of_ccks2018_stay_apart_though_both_count_from_one(gisnn, store, corpora):
    done = gisnn("import", corpora / "ccks2018/train.txt", corpora / "ccks2018/unlabelled.txt")
    assert done.out == "Added 15,000 dialogues; 0 already there; 0 refused.\n"


@pytest.mark.only_on("sqlite")
def test_a_transcript_revises_the_recognised_rows_of_catslu(gisnn, store, corpora):
    gisnn("import", corpora / "catslu/dev_asr.csv")
    transcript = corpora / "catslu/dev_man.csv"
    assert "in their place: 313," in gisnn("import", transcript).err
    gisnn("import", transcript, "--treat-as", "revised")
    assert [one.turns[0].text for one in stored(store)] == [
        one.turns[0].text for one in read_file(transcript).dialogues
    ]


def test_null_is_no_id(load, store):
    for _ in range(2):
        assert load("null_session.csv").code == 0
        assert written(store) == [["play jazz/music"], ["call home/phone"], ["will it rain/weather"]]


@pytest.mark.both_databases
def test_imports_are_listed_and_undone_after_asking(load, gisnn, store):
    load("mon.csv")
    load("tue.csv")
    load("tue.csv")
    listed = gisnn("imports", "--json").lines
    assert [(one["id"], one["file"], one["dialogues"], one["labels"]) for one in listed] == [
        (1, "mon.csv", 1, 2),
        (2, "tue.csv", 0, 1),
    ]
    gisnn("label", "s1", 2, "music")
    asked = gisnn("imports", "--undo", 2)
    assert (asked.code, "Labels: 1; mends: 0" in asked.err, "Intents that go: 'phone'" in asked.err) == (1, True, True)
    assert gisnn("imports", "--undo", 2, "--yes").code == 0
    assert written(store) == [["play jazz/music", "call home/music"]]
    assert [one["name"] for one in gisnn("intent", "list", "--json").lines] == ["music"]
    assert "no import 2" in gisnn("imports", "--undo", 2, "--yes").err


def test_a_wrong_intent_column_is_put_right_by_the_right_file_or_by_undoing(gisnn, store, tmp_path):
    rows = [f"s{at},text {at},intent{at % 2},city{at % 3}" for at in range(6)]
    (file := tmp_path / "log.csv").write_text("\n".join(["session_id,text,intent,city", *rows]))
    gisnn("import", file)
    right = written(store)
    assert "Labels replaced by the file's: 6." in gisnn("import", file, "--intent-column", "city").err
    gisnn("imports", "--undo", 2, "--yes")
    assert (written(store), len(gisnn("intent", "list", "--json").lines)) == (right, 2)
    gisnn("import", file, "--intent-column", "city")
    gisnn("import", file)
    assert written(store) == right


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_no_export_adds_anything_to_its_own_dataset(format, gisnn, toy, load, tmp_path):
    for name in ("day1.csv", "day2.csv", "restart.csv", "null_session.csv"):
        load(name)
    gisnn("label", "d0", 1, "weather", "--annotator", "小李")
    gisnn("mend", "d1", 0, "放首歌")
    file, before = tmp_path / f"out{WRITE_FORMATS[format].extension}", contents(toy.store)
    assert gisnn("export", file, "--format", format).code == 0
    assert gisnn("import", file).out == "Added 0 dialogues; 159 already there; 0 refused.\n"
    assert contents(toy.store) == before


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


@pytest.fixture(scope="module")
def nlpcc(corpora):
    return read_file(corpora / "nlpcc2018/corpus.train.txt").dialogues


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("way", ["cumulative", "numbered", "timed", "told"])
def test_nlpcc_in_seven_daily_files_is_the_whole_file(way, nlpcc, gisnn, store, tmp_path):
    """Each dialogue begins on one of the days, and most go on for several."""
    rows = [
        (min(number % 7 + at // 2, 6), {"session_id": one.id, "text": turn.text, "intent": turn.intent}, at)
        for number, one in enumerate(nlpcc)
        for at, turn in enumerate(one.turns)
    ]
    for today in range(7):
        extra = {"numbered": lambda at: {"turn": at + 1}, "timed": lambda at: {"time": 1_700_000_000 + 7 * at}}
        own = [
            row | extra.get(way, lambda at: {})(at)
            for day, row, at in rows
            if day == today or (way == "cumulative" and day < today)
        ]
        options = ["--treat-as", "continued"] if way == "told" else []
        assert (done := gisnn("import", write_table(tmp_path / f"{today}.csv", own), *options)).code == 0, done.err
    assert {one.id: [(turn.text, turn.intent) for turn in one.turns] for one in stored(store)} == {
        one.id: [(turn.text, turn.intent) for turn in one.turns] for one in nlpcc
    }


@pytest.mark.only_on("sqlite")
def test_two_days_of_real_rows_without_ids_lose_none_and_double_none(nlpcc, gisnn, store, tmp_path):
    rows = [{"text": turn.text, "intent": turn.intent} for one in nlpcc for turn in one.turns]
    by_intent = sorted(rows[:20_000], key=lambda row: row["intent"])
    for name, part in {"a": rows[:10_000], "b": rows[10_000:20_000], "c": by_intent, "d": rows[19_000:]}.items():
        done = gisnn("import", write_table(tmp_path / f"{name}.csv", part))
        assert (done.code, "replaced" in done.err) == (0, False)
    assert Counter(turn for (turn,) in written(store)) == Counter(f"{row['text']}/{row['intent']}" for row in rows)
