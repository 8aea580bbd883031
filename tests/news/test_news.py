"""Follows What is new through a workspace: its figures, its lists, and what each later change does to it."""

from dataclasses import replace
from datetime import timedelta

import pytest

from db.data import intents
from db.data.datasets import intent_ids
from db.data.lexicons import save_lexicons
from db.importing import undo_imports
from db.labelling import labels
from db.models.runs import active_run
from db.news import reading
from db.queries import samples
from db.queries.filtering import Filter
from db.schema.base import now
from db.schema.news import news as news_table
from gisnn.dialogue import Dialogue
from tests.news.logs import WEEK, about, add, log, raw, turns_in
from tests.templates import filled, template
from workflows.models.scoring import score_missing
from workflows.models.training import train_run
from workflows.news import showing
from workflows.news.showing import batch_with, current_news, fresh_batch, later_batches, news_of

PAST = log(700, 0)


@pytest.fixture(scope="session")
def past_template(tmp_path_factory):
    return template(tmp_path_factory, "news", lambda store: train_run(add(store, PAST), "linear"))


@pytest.fixture
def past(past_template, store):
    return filled(store, past_template, "default")


def found(dataset, import_id=None):
    """Gives the current statements, after checking each figure against its list."""
    if run := active_run(dataset):
        run = score_missing(dataset, run)
    news = current_news(dataset, batch_with(dataset, import_id))
    assert news.current
    for figure in (side for one in news.statements for side in (one.now, one.before)):
        assert samples.count(dataset, run, figure.filter) == figure.count
    return news


def stored(dataset):
    news = news_of(dataset, active_run(dataset), batch_with(dataset, None))
    return {one.measure for one in news.statements}, news.current


def of(news, measure):
    return [one for one in news.statements if one.measure == measure]


@pytest.mark.both_databases
def test_a_labelled_import_is_compared_by_its_labels_without_a_model(store):
    add(store, PAST)
    news = found(dataset := add(store, WEEK))
    weather = of(news, "label")[0]
    assert news.compared == ["label", "shift", "phrase"]
    assert weather.now.filter == Filter(imports=(2,), labels=(intent_ids(dataset)["weather"],))
    assert (weather.now.count, weather.now.of) == (turns_in(WEEK, "weather"), turns_in(WEEK))
    assert (weather.before.count, weather.before.of) == (turns_in(PAST, "weather"), turns_in(PAST))
    (singer,) = [one for one in news.statements if one.slot]
    assert (singer.now.filter.text, singer.slot, singer.now.count, singer.before.count) == ("陆星澜", "singer", 25, 0)


@pytest.mark.both_databases
def test_a_raw_log_is_compared_by_answers_to_samples_that_the_run_did_not_learn(past):
    news = found(add(past.store, raw(WEEK)))
    weather = of(news, "predicted")[0]
    assert news.compared == ["predicted", "unsure", "phrase"]  # The linear model predicts no shifts.
    assert (weather.now.filter.splits, weather.before.filter.splits) == ((), ("val", "test"))
    assert (weather.now.count, weather.now.of) == (turns_in(WEEK, "weather"), turns_in(WEEK))


def test_after_retraining_only_held_out_answers_are_compared(past):
    week = [one if at % 2 else raw([one])[0] for at, one in enumerate(log(900, 1, mix=(1, 3, 1)))]
    found(add(past.store, week))
    train_run(past, "linear")
    assert stored(past) == ({"phrase"}, False)
    weather = of(found(past), "predicted")[0]
    assert weather.now.filter.splits == weather.before.filter.splits == ("val", "test")


def test_a_comparison_made_before_the_scoring_is_made_again(past):
    add(past.store, raw(WEEK))
    assert current_news(past, batch_with(past, None)).compared == ["phrase"]
    score_missing(past, active_run(past))
    assert stored(past) == ({"phrase"}, False)
    assert of(found(past), "predicted")


def test_a_label_or_a_merge_withholds_only_what_rests_on_labels(store):
    add(store, PAST)
    before = of(found(dataset := add(store, WEEK)), "label")[0]
    (sample,) = samples.find(dataset, None, before.now.filter, limit=1)
    labels.record(dataset, sample.turn_id, "music", annotator="ann")
    assert stored(dataset) == ({"phrase"}, False)
    assert of(found(dataset), "label")[0].now.count == before.now.count - 1
    intents.merge(dataset, "navigation", "music")
    assert stored(dataset) == ({"phrase"}, False)
    assert len(of(found(dataset), "label")) == 2


def test_a_few_labels_leave_a_raw_logs_statements_standing(past):
    found(add(past.store, raw(WEEK)))
    (sample,) = samples.find(past, None, Filter(imports=(2,)), limit=1)
    labels.record(past, sample.turn_id, "music", annotator="ann")
    assert stored(past) == ({"predicted", "phrase"}, True)


def test_a_revised_text_or_a_new_name_list_withholds_everything(store):
    add(store, raw(PAST))
    found(dataset := add(store, week := raw(WEEK)))
    save_lexicons(dataset, {"singers": ["陆星澜"]})
    assert stored(dataset) == (set(), False)
    assert [(one.name_list, one.now.count) for one in found(dataset).statements if one.name_list] == [("singers", 25)]
    first, last = week[-1].turns
    add(store, [replace(week[-1], turns=[first, replace(last, text="停")])], treat_as="revised")
    assert stored(dataset) == (set(), False)
    assert [one.now.count for one in found(dataset).statements if one.name_list] == [24]


def test_the_files_of_one_go_are_one_batch(store):
    assert later_batches(add(store, PAST[:500], PAST[500:])) == []
    dataset = add(store, WEEK[:-12], WEEK[-12:])
    assert [one.ids for one in later_batches(dataset)] == [(3, 4)]
    (singer,) = [one for one in found(dataset, 4).statements if one.slot]
    assert (singer.now.count, singer.now.filter.imports, singer.before.filter.imports) == (25, (3, 4), (1, 2))


def test_an_import_that_only_relabels_or_is_tiny_leaves_the_last_batch_on_show(store):
    add(store, PAST)
    assert found(dataset := add(store, raw(WEEK))).compared == ["phrase"]
    add(store, WEEK)
    assert "label" in found(dataset).compared
    add(store, log(3, 9))
    assert fresh_batch(dataset, later_batches(dataset)).ids == (2,)
    assert found(dataset).compared == []


@pytest.mark.both_databases
def test_later_turns_are_compared_with_later_turns(store):
    def dialogues(count, seed):
        pairs = zip(log(count, seed, mix=(1, 0, 0)), log(count, seed + 1, mix=(0, 1, 1), turns=(1, 1)), strict=True)
        return [Dialogue([one.turns[0], other.turns[0]], one.id) for one, other in pairs]

    growing = dialogues(200, 5)
    add(store, [*dialogues(400, 0), *(replace(one, turns=one.turns[:1]) for one in growing)])
    news = found(dataset := add(store, growing))
    assert batch_with(dataset, None).only_extends
    assert (news.compared, news.statements) == (["label", "shift", "phrase"], [])


@pytest.mark.both_databases
def test_an_undone_import_leaves_nothing_behind(store):
    add(store, PAST)
    found(dataset := add(store, WEEK))
    assert found(add(store, [*log(250, 2), *about("顾北辰", 25)])).statements[-1].before.filter.imports == (1, 2)
    undo_imports(dataset, [2])
    assert stored(dataset) == (set(), False)
    assert found(dataset).statements[-1].before.filter.imports == (1,)
    assert [row.import_id for row in store.rows(news_table.select())] == [3]


@pytest.mark.both_databases
def test_a_key_that_names_the_caller_makes_their_dialogues_one_voice(store):
    def called(dialogues, caller=None):
        return [replace(one, meta={"User ID": caller or one.id, "device": "car"}) for one in dialogues]

    add(store, called(PAST))
    week = [*called(log(250, 1)), *called(about("陆星澜", 30), "fan"), *called(about("顾北辰", 15, seed=1))]
    assert [one.now.filter.text for one in found(add(store, week)).statements] == ["顾北辰"]


@pytest.mark.both_databases
def test_a_large_side_is_tested_on_a_draw_and_counted_whole(store, monkeypatch):
    monkeypatch.setattr(reading, "MOST_TURNS", 900)
    add(store, PAST)
    dataset = add(store, WEEK)
    drawn = reading.read_sides(dataset, None, batch_with(dataset, None), 0, 0.8).origin
    assert 750 < (drawn == 1).sum() < 1050
    assert of(found(dataset), "label")[0].before.of == turns_in(PAST) > 1500


def test_a_batch_leaves_overview_when_dismissed_or_old(store, monkeypatch):
    add(store, PAST)
    (batch,) = later_batches(dataset := add(store, WEEK))
    assert fresh_batch(dataset, [batch]) == batch
    with monkeypatch.context() as later:
        later.setattr(showing, "now", lambda: now() + timedelta(days=15))
        assert fresh_batch(dataset, [batch]) is None
    showing.dismiss(dataset, batch)
    assert found(dataset).statements
    assert fresh_batch(dataset, [batch]) is None


def test_the_command_prints_sentences_and_json(past, gisnn):
    assert "nothing to compare" in gisnn("imports", "--new").err
    add(past.store, raw(WEEK))
    add(past.store, log(150, 3))
    rows = gisnn("imports", "--new", "--import", 2, "--json").lines
    assert next(row for row in rows if row["phrase"] == "陆星澜") == {
        **{"measure": "phrase", "intent": None, "phrase": "陆星澜", "slot": None, "name_list": None},
        "now": {"share": 25 / turns_in(WEEK), "samples": 25, "of": turns_in(WEEK), "imports": [2], "splits": None},
        "before": {"share": 0, "samples": 0, "of": turns_in(PAST), "imports": [1], "splits": None},
        "sentence": f"“陆星澜” grew from 0% to {25 / turns_in(WEEK):.1%} of the samples.",
    }
    assert "The prediction weather grew from" in gisnn("imports", "--new", "--import", 2).out
    quiet = gisnn("imports", "--new")
    assert (quiet.code, quiet.out, "Nothing differs" in quiet.err) == (0, "", True)
    assert "Nothing came before import 1" in gisnn("imports", "--new", "--import", 1).err
    assert "no import 9" in gisnn("imports", "--new", "--import", 9).err
