"""Metadata can be filtered by any key, and each group's figures are the sizes of its lists."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from sqlalchemy import select

from db.data import slices
from db.data.imports import all_imports
from db.importing import undo_imports
from db.labelling import actions
from db.models.runs import active_run
from db.queries import expressions, samples
from db.queries.counts import ErrorCount
from db.queries.filtering import Filter, sharing
from db.schema.data import turns
from db.search.groups import grouping, offer_of
from db.search.survey import Keys, keys_of
from drawing.filters import Names, describe
from drawing.intents import IntentStyles
from gisnn.data.metadata import is_range, shown_metadata
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import read_file
from tests.outside_runs import add_file_run
from tests.search.test_pinyin import imported, texts

ODD_KEYS = ['say "hi"', "a.b", "渠道", "![x](y)", "back\\slash", "a[0]*?", "line\nbreak", "it's", "$", "50%", "a=b"]


@pytest.fixture
def few(store):
    said = {
        "a": {"channel": "app", "time": "2026-03-01T23:30+08:00", "score": 0.25, "tags": ["x"], "_hash": 1},
        "b": {"channel": None, "time": "2026/3/2 9:00", "score": "7", "vip": True, "inner": {"channel": "app"}},
        "c": {"channel": "", "time": 1772582400000, "score": 7, "vip": 1},
    }
    shared = Dialogue(
        [Turn(text, meta=meta) for text, meta in said.items()], meta={"channel": "web", "version": "2.10"}
    )
    return imported(store, [shared, Dialogue([Turn("d", meta={"time": "unknown", "version": "2.1"}), Turn("e")])])


def logged_dialogues():
    dialogues = []
    for at in range(120):
        channel, day = ("app", "web", "car", None)[at % 4], date(2026, 2, 25) + timedelta(at % 12)
        meta = {"time": f"{day}T10:00" if at else "unknown", "score": at / 100, "user": f"u{at}"}
        said = [
            Turn(f"打电话{at}", intent="call"),
            Turn("来一首" if channel == "car" else "放歌", intent="music", meta=meta),
        ]
        dialogues.append(Dialogue([*said, Turn("下雨吗", intent="weather")], f"d{at}", "test", {"channel": channel}))
    return dialogues


def add_logged(store):
    """Gives a dataset whose run gets only 来一首 wrong, which is said only in the car."""
    dataset = imported(store, dialogues := logged_dialogues())
    said = [(one.id, at, turn) for one in dialogues for at, turn in enumerate(one.turns)]
    add_file_run(dataset, [(id, at, "weather" if one.text == "来一首" else one.intent, 0.9) for id, at, one in said])
    return dataset


def test_what_is_worth_showing():
    own = {"a": None, "b": "", "c": True, "d": [1], "_e": 1, "audio": "x.wav", "original_text": "x", "f": 0.5}
    assert shown_metadata({"a": "outer", "b": "outer"}, own) == {"a": "outer", "c": "true", "f": "0.5"}
    assert [is_range(*ends) for ends in [("1", ""), ("", "2026-03-01"), ("-1e-07", ".5")]] == [True] * 3
    assert not any(is_range(*ends) for ends in [("", ""), ("1", "2026-03-01"), ("nan", ""), ("2026-02-30", "")])


@pytest.mark.both_databases
def test_values_ranges_and_missing_values(few):
    def found(**fields):
        return "".join(texts(few, **fields))

    assert found(meta=("channel", "app")) == "a"
    assert found(meta=("channel", "web")) == "b"
    assert found(meta=("channel", "app", "channel", "web")) == "ab"
    assert found(meta=("channel", "app", "channel", "web", "score", "7")) == "b"
    assert found(meta_missing=("channel",)) == "cde"
    assert found(meta=("channel", "app"), meta_missing=("channel",)) == "acde"
    assert (found(meta=("version", "2.10")), found(meta=("version", "2.1"))) == ("abc", "d")
    assert (found(meta=("vip", "true")), found(meta=("vip", "1"))) == ("b", "c")
    assert found(meta=("score", "7")) == found(meta_range=("score", "0.26", "")) == "bc"
    assert found(meta_range=("score", "", "0.25")) == found(**sharing("time", "2026-03-01T08:00").narrowing) == "a"
    assert found(meta_range=("time", "2026-03-02", "2026-03-04")) == "bc"
    assert found(meta=("tags", '["x"]')) == found(meta=("none", "x")) == found(meta_range=("\0", "1", "2")) == ""
    assert keys_of(few) == Keys(("time", "score", "channel", "vip", "version"), ("inner", "tags"))


@pytest.mark.both_databases
def test_any_key_and_value_can_be_filtered(store):
    dataset = imported(store, [Dialogue([Turn(str(at), meta={key: key})]) for at, key in enumerate(ODD_KEYS)])
    assert set(keys_of(dataset).plain) == set(ODD_KEYS)
    for at, key in enumerate(ODD_KEYS):
        assert offer_of(dataset, key).commonest == (key,)
        assert texts(dataset, meta=(key, key)) == [str(at)]


@pytest.mark.both_databases
def test_a_saved_filter_follows_imports_and_outlasts_a_mend(few):
    saved = slices.save_slice(few, "App", Filter(meta=("channel", "app"), meta_range=("score", "0", "1")))
    assert texts(few, slice=saved) == ["a"]
    imported(few.store, [Dialogue([Turn("f", meta={"score": 1, "new": 1})], meta={"channel": "app"})])
    imported(few.store, [Dialogue([Turn("elsewhere", meta={"score": 1, "channel": "app"})])], "other")
    assert texts(few, slice=saved) == ["a", "f"] and "new" in keys_of(few).plain
    undo_imports(few, [all_imports(few)[-1].id])
    actions.apply(few, [actions.Action("mend", "a", "mending", turn=1, text="A")])
    assert texts(few, slice=saved) == texts(few, meta=("original_text", "a")) == ["A"]
    assert not {"new", "original_text"} & set(keys_of(few).plain)


def test_a_rare_key_is_found_among_many_turns(store):
    said = [Turn("好", meta={"channel": "app"} | ({"crash": 1} if at == 1234 else {})) for at in range(5000)]
    assert keys_of(imported(store, [Dialogue(said[at : at + 50]) for at in range(0, 5000, 50)])).plain[1] == "crash"


@pytest.mark.both_databases
def test_many_ids_are_sent_as_marks(few, monkeypatch):
    monkeypatch.setattr(expressions, "_FEW_IDS", 0)
    for ids in ([2], [2, 4], [1, 3, 5, 900]):
        query = select(turns.c.id).where(expressions.among(turns.c.id, np.array(ids))).order_by(turns.c.id)
        assert [row.id for row in few.store.rows(query)] == [id for id in ids if id < 900]
    assert texts(few, meta_missing=("channel",)) == list("cde")


@pytest.mark.both_databases
def test_each_group_is_the_size_of_its_lists(store):
    dataset, scope = add_logged(store), Filter(splits=("test",), scored=True)
    run = active_run(dataset)
    asked = [("channel", None), ("score", None), ("user", None), ("time", None), ("time", "week"), ("time", "month")]
    found = {one: grouping(dataset, run, scope, *one, most=12) for one in asked}
    for own in found.values():
        assert own.whole == ErrorCount(360, 30)
        for group in own.groups:
            listed = [replace(scope, outcome=outcome, **group.filter.narrowing) for outcome in (None, "wrong")]
            assert group.counted == ErrorCount(*(samples.count(dataset, run, one) for one in listed))
    channels = {group.filter.meta[1:]: group.counted.wrong for group in found["channel", None].groups}
    assert channels == {("app",): 0, ("car",): 30, ("web",): 0, (): 0}
    assert found["score", None].groups[0].filter == Filter(meta_range=("score", "0", "0.11"))
    assert (found["user", None].other_groups, found["user", None].others.samples) == (108, 108)
    assert (found["time", None].period, found["time", None].other_groups) == ("day", 1)
    assert [group.filter.narrowing for group in found["time", "week"].groups] == [
        {"meta_range": ("time", "2026-02-23", "2026-03-01")},
        {"meta_range": ("time", "2026-03-02", "2026-03-08")},
        {"meta": ("time", "unknown")},
        {"meta_missing": ("time",)},
    ]
    assert found["time", "month"].groups[0].filter.meta_range[1:] == ("2026-02-01", "2026-02-28")


def test_a_filter_on_metadata_is_put_in_words():
    filter = (
        Filter(text="ge", current_turn=True).with_meta("a", ["x", "y"], missing=True).with_meta("b", (), [("1", "")])
    )
    assert list(describe(filter.narrowing, Names({}, {}, {}, IntentStyles({}, {}))).values()) == [
        "Turn has “ge”",
        "a = x / y / (no value)",
        "b ≥ 1",
    ]
    assert filter.with_meta("a").meta_keys == ["b"]


def test_the_commands_filter_and_score_by_metadata(store, gisnn, tmp_path):
    add_logged(store)

    def exported(*options):
        done = gisnn("export", tmp_path / "out.jsonl", "--overwrite", *options)
        found = read_file(tmp_path / "out.jsonl").dialogues if not done.code else []
        return done.err if done.code else [turn.text for one in found for turn in one.turns if turn.is_sample]

    assert exported("--meta", "channel=car", "--meta-range", "score=..0.06") == ["来一首"] * 2
    assert exported("--meta-missing", "channel", "--text", "fangge", "--pinyin", "--current-turn") == ["放歌"] * 30
    assert exported("--text", "话7$", "--regex", "--current-turn") == ["打电话7"]
    assert "no metadata key 'chanel'. Choose from: 'time'" in exported("--meta", "chanel=car")
    assert "takes days or numbers" in exported("--meta-range", "score=low..high")
    assert "Give that too" in exported("--pinyin")
    (scores,) = gisnn("evaluate", "--json", "--by", "channel").lines
    assert [(one["value"], one["n"], one["wrong"]) for one in scores["by_metadata"]] == [
        ("app", 90, 0),
        ("car", 90, 30),
        ("web", 90, 0),
        (None, 90, 0),
    ]
    assert scores["by_metadata"][1]["interval"] == pytest.approx([0.564, 0.755], abs=1e-3)
    assert "| 2026-03-02..2026-03-08 | 70 " in gisnn("evaluate", "--by", "time", "--period", "week").out
