"""Every figure that a view shows is the size of the list that it leads to."""

from dataclasses import replace

import pytest
from matplotlib.path import Path

from db import actions, evidence, intents, runs, samples, slices, tallies
from db.datasets import dataset_named, intent_names
from db.filtering import Filter
from db.importing import import_dialogues
from db.kinds import CAUSES
from db.tallies import Tally
from drawing.narrowing import describe
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError


@pytest.fixture
def texts(store):
    dialogues = [
        Dialogue([Turn("我要退款"), Turn("100%_好", meta={"car": True})], "a", meta={"city": "上海"}),
        Dialogue([Turn("Refund NOW", meta={"city": "北京", "age": 7})], "b"),
        Dialogue([Turn("a" * 400 + "!")], "c"),
    ]
    import_dialogues(store, "default", [("few", dialogues)])
    dataset = dataset_named(store, "default")
    return lambda **fields: [one.text[:6] for one in samples.find(dataset, None, Filter(**fields))]


def test_a_two_character_search_finds_its_rows(texts):
    assert texts(text="退款") == ["我要退款", "100%_好"]
    assert texts(phrase="退款") == ["我要退款"]
    assert texts(text="%_") == ["100%_好"]
    assert texts(text="refund") == ["Refund"]


def test_regular_expressions_find_and_cannot_backtrack(texts):
    assert texts(text=r"^\d+%|now$", regex=True) == ["100%_好", "Refund"]
    assert texts(text=r"^\p{Han}{4}$", regex=True) == ["我要退款", "100%_好"]
    assert texts(text="(a+)+$", regex=True) == []  # 2**400 steps for an engine that backtracks


def test_a_search_sees_a_mended_text(texts, store):
    assert texts(text="退[款货]$", regex=True) == ["我要退款", "100%_好"]
    actions.mend(dataset_named(store, "default"), 1, "我要退出", annotator="a")
    assert texts(text="退[款货]$", regex=True) == []


@pytest.mark.parametrize("pattern", ["(", "(?=a)", "((a{1000}){1000}){1000}", "a" * 201])
def test_a_bad_pattern_is_explained(texts, pattern):
    with pytest.raises(InputError, match="egular expression"):
        texts(text=pattern, regex=True)


def test_metadata_length_and_depth(texts):
    assert texts(meta=("city", "上海")) == ["我要退款", "100%_好"]
    assert texts(meta=("age", "7")) == ["Refund"]
    assert texts(meta=("car", "true")) == texts(depth=(1, 3)) == ["100%_好"]
    assert texts(meta=('"', "x")) == []
    assert texts(length=(1, 4)) == ["我要退款"]


def test_tallies_equal_their_lists(analysed):
    run, scope = runs.active_run(analysed), Filter(splits=("test", "val"))

    def tally(**fields):
        within = replace(scope, **fields)
        return Tally(*(samples.count(analysed, run, replace(within, outcome=outcome)) for outcome in (None, "wrong")))

    whole, causes = tallies.by_cause(analysed, run, scope)
    assert whole == tally() and whole.wrong
    assert causes == {name: tally(kinds=(name,)) for name in CAUSES}
    for (label, guess), size in tallies.pairs(analysed, run, scope).items():
        assert size == tally(labels=(label,), predicted=(guess,)).samples
    moves = tallies.transitions(analysed, run, scope)
    assert len(moves) > 5
    assert moves == {(before, label): tally(before=(before,), labels=(label,)) for before, label in moves}
    for at, (own, _mean) in tallies.by_confidence(analysed, run, scope, 4).items():
        assert own == tally(confidence=(at / 4, (at + 1) / 4))
    for (at, shifted), own in tallies.by_gate(analysed, run, scope, 4).items():
        assert own == tally(gate=(at / 4, (at + 1) / 4), shift="yes" if shifted else "no")
    assert tallies.of_slices(analysed, run, scope, [Filter(rare=True), Filter()]) == [tally(rare=True), whole]


def test_a_lasso_takes_the_points_inside_it(analysed):
    run, corners = runs.active_run(analysed), [(0, 0), (1, 0), (1, 1), (0.5, 0.3), (0, 1)]
    points = tallies.map_points(analysed, run, Filter(), 1000)
    found = {one.turn_id for one in samples.find(analysed, run, Filter(area=sum(corners, ())))}
    assert 0 < len(found) < len(points)
    for turn_id, x, y, *_ in points:
        inside = {Path(corners).contains_point(((x + dx) / 1000, (y + dy) / 1000)) for dx in (0, 1) for dy in (0, 1)}
        assert (turn_id in found) in inside


def test_a_comparison_counts_held_out_changes(analysed):
    run, other = runs.active_run(analysed), runs.chosen_run(analysed, 2)
    by_label, by_kind, gains = tallies.changes(analysed, run, other, Filter())
    whole = sum(by_label.values(), tallies.Changes())
    assert whole.samples == samples.count(analysed, run, Filter(splits=("val", "test")))
    assert whole.fixed == samples.count(analysed, run, Filter(fixed_since=2)) > 0
    assert whole.broken == samples.count(analysed, run, Filter(broken_since=2))
    assert by_kind[""].fixed == samples.count(analysed, run, Filter(fixed_since=2, kinds=("none",)))
    assert sum(gain * count for gain, count in gains.items()) == whole.fixed - whole.broken


def test_behavioural_failures_are_listed_by_test(analysed):
    run = runs.active_run(analysed)
    assert all(run.about["behaviour"][test] for test in ("sound_alike", "fillers", "punctuation"))
    first = samples.find(analysed, run, Filter(depth=(0, 0), outcome="right"), limit=1)[0]
    wrong_id, wrong = next(intent for intent in intent_names(analysed).items() if intent[1] != first.label)
    evidence.save_failures(analysed, run, [("fillers", first.turn_id, "嗯", wrong_id)])
    assert samples.find(analysed, run, Filter(failed="fillers")) == [first]
    assert evidence.failures_at(analysed, run, "fillers", [first.turn_id]) == {first.turn_id: ("嗯", wrong)}
    assert samples.count(analysed, run, Filter(failed="punctuation")) == 0


def test_a_saved_slice_follows_a_merge_and_is_not_overwritten(toy):
    slices.save_slice(toy, "mine", Filter(labels=("call",), before=("music",), length=(1, 4)))
    with pytest.raises(InputError, match="already a slice"):
        slices.save_slice(toy, "mine", Filter(text="歌"))
    with pytest.raises(InputError, match="Narrow the samples"):
        slices.save_slice(toy, "all", Filter())
    intents.merge(toy, "call", "weather")
    assert slices.saved_slices(toy) == {"mine": Filter(labels=("weather",), before=("music",), length=(1, 4))}
    slices.delete_slice(toy, "mine")
    assert slices.saved_slices(toy) == {}


def test_a_filter_is_put_in_words():
    fields = {"length": (65, 99_999), "depth": (0, 0), "meta": ("city", "上海"), "kinds": ("unexplained",)}
    assert list(describe(fields).values()) == ["Characters: 65+", "History turns: 0", "city = 上海", "Unexplained"]
