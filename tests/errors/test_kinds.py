"""The analysis, from planted errors to the commands."""

from collections import Counter

import numpy as np
import pytest

from db.causes.reasons import why
from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import labels
from db.models import predictions, runs
from db.queries import evidence, samples
from db.queries.counts import by_cause
from db.queries.filtering import Filter
from gisnn.recipes import TABLE_4
from tests.planted import said, sample_of
from tests.toy import ELLIPTICAL, toy_dialogues
from workflows.diagnosis.analysis import analyse
from workflows.models.runs import model_of
from workflows.models.training import train_run
from workflows.models.what_if import what_ifs


def kind_counts(dataset, run, filter):
    whole, causes = by_cause(dataset, run, filter)
    return {name: counted.samples for name, counted in causes.items()} | {"wrong": whole.wrong}


def test_planted_errors_get_their_kinds(analysed):
    misheard = sample_of(analysed, "misheard")
    assert ("sound_alike" in misheard.kinds, misheard.mended) == (True, "唱小曲")
    for name, truth in (("mislabelled-train", "weather"), ("mislabelled-test", "call")):
        one = sample_of(analysed, name)
        assert (one.kinds, one.suggested, one.predicted) == (("suspect_label", "contradicted"), truth, truth)
    assert ("unfamiliar",) in [sample_of(analysed, f"strange-{intent}").kinds for intent in ("call", "music")]
    needing = samples.find(analysed, runs.active_run(analysed), Filter(kinds=("needs_context",)))
    assert len(needing) > 10
    assert {one.text for one in needing} == {ELLIPTICAL}


def test_the_same_words_after_different_histories_are_no_contradiction(analysed):
    run = runs.active_run(analysed)
    assert {one.label for one in samples.find(analysed, run, Filter(phrase=ELLIPTICAL))} == {"music", "call"}
    contradicted = {one.text for one in samples.find(analysed, run, Filter(twins="contradicting"))}
    assert {"会下雨吗", "打个电话"} <= contradicted
    assert ELLIPTICAL not in contradicted
    assert samples.count(analysed, run, Filter(phrase=ELLIPTICAL, kinds=("suspect_label",))) == 0


def test_a_run_tells_by_itself_what_it_did_with_the_history_by_a_margin(trained):
    run, ids = runs.active_run(trained), dialogue_named(trained, "d9").turn_ids
    names = runs.run_intents(trained, run)
    told = {"intent_id": [0, 0], "fair_intent_id": [0, 0], "alone_intent_id": [1, 1], "turn_id": ids}
    told |= {"gain": [0.1, 0.6], "loss": [0.1, 0.6]}
    predictions.update_predictions(
        trained, run, {name: np.array(values) for name, values in told.items()}, run.intent_ids
    )
    for intent, kind in zip(names, [("needs_context",), ("misled_by_context",), ()], strict=True):
        for turn_id in ids:
            labels.record(trained, turn_id, intent, annotator="a")
        assert [samples.sample_at(trained, run, turn_id).kinds for turn_id in ids] == [(), kind]


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("answer", "alone", "use"),
    [(True, False, "used"), (True, True, "not_needed"), (False, False, "ignored"), (False, True, "misled")],
)
def test_a_turn_needs_context_whatever_the_run_makes_of_its_history(analysed, answer, alone, use):
    run = runs.active_run(analysed)
    sample = samples.find(analysed, run, Filter(phrase=ELLIPTICAL, splits=("test",)))[0]
    names = runs.run_intents(analysed, run)
    said = {"intent_id": answer, "alone_intent_id": alone}
    told = {name: np.array([names.index(sample.label if right else "weather")]) for name, right in said.items()}
    predictions.update_predictions(analysed, run, told | {"turn_id": np.array([sample.turn_id])}, run.intent_ids)
    sample = samples.sample_at(analysed, run, sample.turn_id)
    reason = why(analysed, run, [sample])[sample.turn_id].reasons[0]
    assert (reason.kind, reason.evidence["history"]) == ("needs_context", use)
    assert reason.evidence["earlier"]["text"] == sample.previous


def test_a_shift_that_training_never_shows_is_misled_by_the_turn_before(store):
    names = [chr(0x5A00 + at) + chr(0x5B00 + at) for at in range(150)]
    kept = [said(None, "train", "请接通:call", f"{name}:call") for name in names[:100]]
    alone = [said(None, "train", f"{name}:music") for name in names[100:]]
    shift = said("shift", "test", "今天天气:weather", "请接通:call", "小夜调:music")
    import_dialogues(store, "default", [("toy", [*toy_dialogues(100), *kept, *alone, shift])])
    dataset = dataset_named(store, "default")
    run = analyse(dataset, train_run(dataset, "linear"), networks=False)
    sample = sample_of(dataset, "shift", 2)
    reasons = {one.kind: one.evidence for one in why(dataset, run, [sample])[sample.turn_id].reasons}
    assert reasons["misled_by_context"]["earlier"]["text"] == "请接通"
    assert (sample.predicted, reasons["misled_by_context"]["without_history"]) == ("call", "music")


def test_a_reviewed_label_leaves_the_queue_and_an_undo_brings_it_back(analysed):
    run, queue = runs.active_run(analysed), Filter(kinds=("suspect_label",))
    changed, kept = sample_of(analysed, "mislabelled-test"), sample_of(analysed, "mislabelled-train")
    waiting, wrong = samples.count(analysed, run, queue), kind_counts(analysed, run, Filter())["wrong"]
    labels.record(analysed, changed.turn_id, changed.suggested, annotator="a")
    labels.record(analysed, kept.turn_id, kept.label, annotator="a")
    assert samples.count(analysed, run, queue) == waiting - 2
    assert kind_counts(analysed, run, Filter())["wrong"] == wrong - 1
    assert sample_of(analysed, "mislabelled-test").doubt < 0.05
    labels.undo(analysed, labels.log(analysed, kept.turn_id)[-1].id, annotator="a")
    assert sample_of(analysed, "mislabelled-train").kind == "suspect_label"


def test_evidence_has_training_neighbours_and_what_ifs(analysed):
    run = runs.active_run(analysed)
    found = evidence.evidence_for(analysed, run, sample_of(analysed, "mislabelled-test"))
    assert {(one.split, one.text, one.label, like) for one, like in found.neighbours} == {
        ("train", "打个电话", "call", 1)
    }
    assert found.twins[0].label == "call"
    turns = said("x", None, "今天天气:weather", "打个电话:call", f"{ELLIPTICAL}:call").turns
    model = model_of(analysed, run)
    tried = what_ifs(model, turns, "母亲")
    changes = ["none", "no_history", "no_turn", "no_turn", "mended", "gate_shut", "gate_open"]
    assert [case.change for case in tried] == changes
    assert tried[3].prediction.probabilities == pytest.approx(
        model.predict([turns[0], turns[2]]).probabilities, abs=1e-5
    )
    assert [case.prediction.gate for case in tried[-2:]] == [0, 1]


@pytest.mark.both_databases
def test_errors_prints_what_the_page_counts(analysed, gisnn):
    lines = gisnn("errors", "--json").lines
    assert all(line.keys() >= {"id", "turn", "split", "label", "predicted", "kinds", "models"} for line in lines)
    assert all(set(line["models"]) == set(TABLE_4) for line in lines)
    printed = Counter(kind for line in lines for kind in line["kinds"] or ["unexplained"])
    printed["wrong"] = sum(line["label"] != line["predicted"] for line in lines)
    assert printed == Counter(kind_counts(analysed, runs.active_run(analysed), Filter()))
    assert "accuracy lost" in gisnn("errors").out
    assert len(runs.all_runs(analysed)) == 5


def test_suspects_ranks_every_labelled_sample(analysed, gisnn):
    labels.record(analysed, 1, "unheard-of", annotator="a", new_intent=True)
    lines = gisnn("suspects", "--json").lines
    assert len(lines) == samples.count(analysed, None, Filter())
    assert [line["score"] for line in lines] == sorted((line["score"] for line in lines), reverse=True)
    assert {"mislabelled-train", "mislabelled-test", "d0"} <= {line["id"] for line in lines[:4]}
    assert lines[0].keys() >= {"id", "turn", "label", "suggested", "score"}
