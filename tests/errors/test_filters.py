"""Every figure that a view shows is the size of the list that it leads to."""

from dataclasses import replace
from string import punctuation

import pytest
from matplotlib.path import Path

from analysis.diagnosis.warnings import concerns
from db.data import intents, slices
from db.data.datasets import dataset_named, intent_names
from db.data.imports import all_imports
from db.importing import import_dialogues, undo_imports
from db.labelling import actions
from db.models import predictions, runs
from db.queries import counts, evidence, samples
from db.queries.changes import changes
from db.queries.counts import ErrorCount
from db.queries.filtering import Filter, intents_named, names_today
from db.queries.kinds import CAUSES
from drawing.filters import Names, describe
from drawing.intents import IntentStyles
from drawing.templating import render
from drawing.terms import split_titles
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


@pytest.mark.both_databases
def test_a_two_character_search_finds_its_rows(texts):
    assert texts(text="退款") == ["我要退款", "100%_好"]
    assert texts(phrase="退款") == ["我要退款"]
    assert texts(text="%_") == ["100%_好"]
    assert texts(text="refund") == ["Refund"]


@pytest.mark.both_databases
def test_regular_expressions_find_and_cannot_backtrack(texts):
    assert texts(text=r"^\d+%|now$", regex=True) == ["100%_好", "Refund"]
    assert texts(text=r"^\p{Han}{4}$", regex=True) == ["我要退款", "100%_好"]
    assert texts(text="(a+)+$", regex=True) == []  # 2**400 steps for an engine that backtracks


@pytest.mark.both_databases
def test_a_search_follows_a_mend_and_its_undoing(texts, store):
    assert texts(text="退[款货]$", regex=True) == ["我要退款", "100%_好"]
    dataset = dataset_named(store, "default")
    actions.apply(dataset, [actions.Action("mend", "a", "mending", turn=1, text="我要退出")])
    assert texts(text="退[款货]$", regex=True) == []
    actions.apply(dataset, [actions.Action("undo", "a", text="mending")])
    assert texts(text="退[款货]$", regex=True) == ["我要退款", "100%_好"]


@pytest.mark.both_databases
def test_a_filter_by_import_and_a_search_follow_an_import_that_is_undone(texts, store):
    def bring(text):
        import_dialogues(store, "default", [("log", [Dialogue([Turn(text)])])])
        return all_imports(dataset)[-1].id

    dataset = dataset_named(store, "default")
    wrong = bring("退票")
    assert texts(text="^退", regex=True) == texts(imports=(wrong,)) == ["退票"]
    undo_imports(dataset, [wrong])
    right = bring("订票")  # SQLite gives it the turn id of the other
    assert texts(text="^退", regex=True) == texts(imports=(wrong,)) == []
    assert texts(imports=(wrong, right)) == ["订票"]


@pytest.mark.both_databases
def test_a_search_folds_case_and_width_and_takes_every_mark_as_it_is(store):
    marks = [f"<{mark}>" for mark in punctuation]
    said = ["你好，ＯＫ", "你好,ok", "CAFÉ　ｶ", *marks]
    import_dialogues(store, "default", [("few", [Dialogue([Turn(text)]) for text in said])])
    dataset = dataset_named(store, "default")
    wanted = {"好,Ok": said[:2], "好，ｏｋ": said[:2], "café カ": said[2:3]} | {text: [text] for text in marks}
    assert {text: [one.text for one in samples.find(dataset, None, Filter(text=text))] for text in wanted} == wanted
    assert samples.count(dataset, None, Filter(text="Ａ" * 2000)) == 0
    with pytest.raises(InputError, match="A search may have 2,000 characters"):
        samples.count(dataset, None, Filter(text="a" * 2001))


@pytest.mark.parametrize("pattern", ["(", "(?=a)", "((a{1000}){1000}){1000}", "a" * 201])
@pytest.mark.both_databases
def test_a_bad_pattern_is_explained(texts, pattern):
    with pytest.raises(InputError, match="egular expression"):
        texts(text=pattern, regex=True)


@pytest.mark.both_databases
def test_metadata_length_and_depth(texts):
    assert texts(meta=("city", "上海")) == ["我要退款", "100%_好"]
    assert texts(meta=("age", "7")) == ["Refund"]
    assert texts(meta=("car", "true")) == texts(depth=(1, 3)) == ["100%_好"]
    assert texts(meta=('"', "x")) == []
    assert texts(length=(1, 4)) == ["我要退款"]


@pytest.mark.both_databases
def test_counts_equal_their_lists(analysed):
    run, scope = runs.active_run(analysed), Filter(splits=("test", "val"), scored=True)
    ids = {name: (id,) for id, name in intent_names(analysed).items()}

    def counted(**fields):
        within = replace(scope, **fields)
        return ErrorCount(
            *(samples.count(analysed, run, replace(within, outcome=outcome)) for outcome in (None, "wrong"))
        )

    whole, causes = counts.by_cause(analysed, run, scope)
    assert whole == counted() and whole.wrong
    assert causes == {name: counted(kinds=(name,)) for name in CAUSES}
    for (label, guess), size in counts.pairs(analysed, run, scope).items():
        assert size == counted(labels=ids[label], predicted=ids[guess]).samples
    moves = counts.transitions(analysed, run, scope)
    assert len(moves) > 5
    assert moves == {(before, label): counted(before=ids[before], labels=ids[label]) for before, label in moves}
    for at, (own, _mean) in counts.by_confidence(analysed, run, scope, 4).items():
        assert own == counted(confidence=counts.bin_span(at, 4))
    for (at, shifted), own in counts.by_gate(analysed, run, scope, 4).items():
        assert own == counted(gate=counts.bin_span(at, 4), topic_shift="yes" if shifted else "no")
    assert counts.of_slices(analysed, run, scope, [Filter(rare=True), Filter()]) == [counted(rare=True), whole]


@pytest.mark.both_databases
def test_a_lasso_takes_the_points_inside_it(analysed):
    run, corners = runs.active_run(analysed), [(0, 0), (1, 0), (1, 1), (0.5, 0.3), (0, 1)]
    points = counts.map_points(analysed, run, Filter(), 1000)
    found = {one.turn_id for one in samples.find(analysed, run, Filter(area=sum(corners, ())))}
    assert 0 < len(found) < len(points)
    for turn_id, x, y, *_ in points:
        inside = {Path(corners).contains_point(((x + dx) / 1000, (y + dy) / 1000)) for dx in (0, 1) for dy in (0, 1)}
        assert (turn_id in found) in inside


@pytest.mark.both_databases
def test_a_comparison_counts_held_out_changes(analysed):
    run, other = runs.active_run(analysed), runs.chosen_run(analysed, 2)
    found = changes(analysed, run, other, Filter())
    whole, by_kind, gains = found.whole, found.by_kind, found.gains
    assert whole.samples == samples.count(analysed, run, Filter(splits=("val", "test")))
    assert whole.fixed == samples.count(analysed, run, Filter(fixed_since=2)) > 0
    assert whole.broken == samples.count(analysed, run, Filter(broken_since=2))
    assert by_kind[""].fixed == samples.count(analysed, run, Filter(fixed_since=2, kinds=("none",)))
    assert sum(gain * count for gain, count in gains.items()) == whole.fixed - whole.broken
    assert found.by_history.fixed == samples.count(analysed, run, Filter(fixed_since=2, by_history=True)) > 0
    assert found.by_history.broken == samples.count(analysed, run, Filter(broken_since=2, by_history=True))


@pytest.mark.both_databases
def test_behavioural_failures_are_listed_by_test(analysed):
    run = runs.active_run(analysed)
    assert all(run.about.behaviour[test] for test in ("sound_alike", "fillers", "punctuation"))
    first = samples.find(analysed, run, Filter(depth=(0, 0), outcome="right"), limit=1)[0]
    wrong_id, wrong = next(intent for intent in intent_names(analysed).items() if intent[1] != first.label)
    predictions.save_failures(analysed, run, [("fillers", first.turn_id, "嗯", wrong_id)])
    assert samples.find(analysed, run, Filter(failed="fillers")) == [first]
    assert evidence.failures_at(analysed, run, "fillers", [first.turn_id]) == {first.turn_id: ("嗯", wrong)}
    assert samples.count(analysed, run, Filter(failed="punctuation")) == 0


@pytest.mark.both_databases
def test_a_filter_and_its_queue_follow_an_intent_through_a_rename_and_a_merge(toy):
    calls, weather = (Filter(labels=intents_named(toy, [name])) for name in ("call", "weather"))
    sizes = [samples.count(toy, None, one) for one in (calls, weather)]
    intents.rename(toy, "call", "phone")
    assert Filter(labels=intents_named(toy, ["phone", "call"])) == calls
    assert samples.count(toy, None, calls) == sizes[0] > 0
    intents.merge(toy, "phone", "weather")
    assert samples.count(toy, None, calls) == sum(sizes)
    assert names_today(toy)[calls.labels[0]] == "weather"
    assert repr(calls) == f"Filter(labels={calls.labels})"  # which names the queue
    assert samples.count(toy, None, Filter(labels=(999,))) == 0
    with pytest.raises(InputError, match=r"no intent 'mus'\. Its intents: music, weather\."):
        intents_named(toy, ["mus"])


@pytest.mark.both_databases
def test_a_saved_slice_follows_a_merge_and_is_not_overwritten(toy):
    call, music, weather = (intents_named(toy, [name]) for name in ("call", "music", "weather"))
    id = slices.save_slice(toy, "mine", Filter(labels=call, before=music, length=(1, 4)))
    with pytest.raises(InputError, match="already a slice"):
        slices.save_slice(toy, "mine", Filter(text="歌"))
    with pytest.raises(InputError, match="Narrow the samples"):
        slices.save_slice(toy, "all", Filter())
    with pytest.raises(InputError, match="has been deleted"):
        slices.save_slice(toy, "gone", Filter(labels=(999,)))
    intents.merge(toy, "call", "weather")
    merged = Filter(labels=weather, before=music, length=(1, 4))
    assert slices.saved_slices(toy) == [slices.Slice(id, "mine", merged)]
    assert samples.count(toy, None, Filter(slice=id)) == samples.count(toy, None, merged) > 0


@pytest.mark.both_databases
def test_a_slice_holds_beside_the_rest_of_a_filter_until_it_is_deleted(toy):
    id = slices.save_slice(toy, "held out", Filter(splits=("val", "test")))
    part = slices.save_slice(toy, "its openers", Filter(slice=id, depth=(0, 0)))
    sizes = [samples.count(toy, None, Filter(slice=id, splits=splits)) for splits in ((), ("test",), ("train",))]
    assert (sizes, samples.count(toy, None, Filter(slice=part))) == ([90, 60, 0], 45)
    with pytest.raises(InputError, match="'its openers' is a part of this one"):
        slices.delete_slice(toy, id)
    slices.delete_slice(toy, part)
    slices.delete_slice(toy, id)
    assert slices.save_slice(toy, "held out", Filter(splits=("val",))) not in (id, part)
    assert samples.count(toy, None, Filter(slice=id)) == 0


@pytest.mark.both_databases
def test_a_follow_up_is_told_from_a_topic_shift(store):
    said = ["music.play", "music.play", "music.next", "navigation.go", None, "call"]
    import_dialogues(
        store, "default", [("one", [Dialogue([Turn(str(at), intent=one) for at, one in enumerate(said)])])]
    )

    def found(**fields):
        return "".join(one.text for one in samples.find(dataset_named(store, "default"), None, Filter(**fields)))

    assert (found(shift="no"), found(shift="yes")) == ("1", "23")
    assert (found(topic_shift="no"), found(topic_shift="yes")) == ("12", "3")
    assert (found(topics=("music", "call")), found(topics=("gone",))) == ("0125", "")


def test_a_filter_is_put_in_words():
    fields = {"length": (65, 99_999), "depth": (0, 0), "meta": ("city", "上海"), "labels": (1, 2, 3), "slice": 4}
    fields["imports"] = (5, 6)
    names = Names({1: "call", 2: "call"}, {}, {5: "log.csv"}, IntentStyles({"call": "call"}, {"call": {"en": "Phone"}}))
    assert list(describe(fields, names).values()) == [
        "Characters: 65+",
        "History turns: 0",
        "Label: Phone / (no such intent)",
        "A slice that has been deleted",
        "Import 5: log.csv / Import 6: no samples",
        "city = 上海",
    ]


def test_the_warnings_that_training_and_test_differ_are_drawn():
    sizes = [("train", "a", 900, 3600, 900, 9), ("train", "b", 100, 400, 100, 1)]
    sizes += [("test", name, 100, 900, 100, 40) for name in "ab"]
    page = render(
        "errors/warnings",
        found=concerns(sizes, ["a", "b"]),
        twins={"trained": 0, "contradicting": 0},
        unlike=80,
        splits=split_titles(),
        rare_below=20,
        analysed=True,
        colours=IntentStyles({"a": "a", "b": "b"}),
        pick=lambda **fields: "",
    ).striptags()
    assert "a is 90% of training and 50% of test." in page
    assert "Turns average 4.0 characters in training and 9.0 in test." in page
    assert "40% of test samples are unlike anything in training, against 1% within training." in page
