"""Tests that the trials find what was planted, and that they do not deceive themselves."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from analysis.fixes import examples, relabelling
from analysis.fixes.candidates import Candidate, Evidence, Findings
from analysis.fixes.gains import Forecast, forecast, judging
from analysis.fixes.names import unknown_names
from analysis.fixes.ranking import Tried, rank, ranked_fixes, tried
from analysis.fixes.trials import Trials
from db.queries.kinds import KINDS
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.dialogue import Dialogue, Turn
from tests.fixes import made


def findings(dialogues, *, kinds=(), **given):
    """Has the n-gram model's out-of-fold answers as the run's. The `kinds` hold of every sample."""
    corpus = Corpus.from_dialogues(dialogues, for_training=True)
    trials = Trials(corpus.select(corpus.split != TEST))
    answer, rows = trials.out_of_fold.argmax(1), len(trials.fold)
    nothing = {name: np.full(rows, None) for name in ("word", "name", "slot")}
    nothing |= {name: np.zeros(rows, bool) for name in ("by_person", "reviewed")}
    holding = {name: np.full(rows, name in kinds) for name in KINDS}
    holding["suspect_label"] &= answer != trials.corpus.label
    known = {"answered": trials.judged, "answer": answer, "suggested": answer, "word_intent": np.full(rows, NO_LABEL)}
    return Findings(trials, Evidence(kinds=holding, **known | nothing | given))


def first_of(found):
    best = ranked_fixes(found)[0][0]
    return best, [found.trials.corpus.intents[place] for place in best.candidate.intents]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_mislabelled_pattern_comes_first_with_exactly_its_samples(language):
    found, cue = findings(made.mislabelled(language)), made.CUES[language]["call"][0]
    best, intents = first_of(found)
    planted = [row for row in np.flatnonzero(found.trials.training) if cue in found.trials.corpus.texts_at([row])[0]]
    assert (best.candidate.action, intents, best.candidate.about["phrase"]) == ("relabel", ["music", "call"], cue)
    assert best.candidate.work.tolist() == planted
    assert 0 < best.forecast.low < 1 / 16 < best.forecast.high  # one of sixteen cues
    assert (best.judges == found.trials.validation).all()  # out of fold, the wrong labels would count as right


def test_a_pattern_with_few_validation_samples_is_not_said_to_buy_nothing():
    cue, few = made.CUES["zh"]["call"][0], iter([True] * 5)
    thinned = made.changed(made.mislabelled(), lambda t: t if cue not in t.text or next(few, False) else None, "val")
    best = first_of(findings(thinned))[0]
    assert (best.candidate.action, len(best.errors)) == ("relabel", 5) and best.forecast.gain > 0.015


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_shortcut_word_comes_first_and_its_right_labels_are_left_alone(language):
    fixes = ranked_fixes(findings(made.shortcut(language)))[0]
    best = fixes[0].candidate
    assert (
        best.action == "add_counter_examples"
        and best.about["phrase"] in (made.SHORTCUT[language] + " " * (language == "en")) * 3
    )
    assert fixes[0].forecast.low > 0
    assert "relabel" not in [one.candidate.action for one in fixes]


@pytest.mark.parametrize("unlabelled", [False, True])
def test_a_starved_intent_comes_first_and_is_sought_among_the_unlabelled(unlabelled):
    found = findings(made.starved(unlabelled=unlabelled))
    best, intents = first_of(found)
    assert (best.candidate.action, intents) == ("label" if unlabelled else "add_examples", ["alarm"])
    assert best.forecast.low > 0
    texts = found.trials.corpus.texts_at(best.candidate.work)
    assert len(texts) == best.candidate.effort * unlabelled
    assert all(text.startswith(tuple(made.CUES["zh"]["alarm"])) for text in texts)


def test_a_fault_goes_before_more_labels_that_would_buy_more():
    fault, more = (Candidate("relabel", 1, np.ones(1, bool), of_training=own) for own in (True, False))
    fixes = [Tried(more, Forecast(0.02, 0, 0), None, None, 0), Tried(fault, Forecast(0.01, 0, 0), None, None, 0)]
    fixes += [Tried(fault, Forecast(0, 0, 0), None, None, 0), Tried(more, None, None, None, 0.5)]
    assert sorted(range(4), key=lambda at: rank(fixes[at])) == [1, 0, 3, 2]


def test_an_intent_that_leans_on_one_phrase_gets_examples_without_it():
    cue, *others = made.CUES["zh"]["alarm"]
    dialogues = made.changed(made.clean(), lambda turn: None if turn.text.startswith(tuple(others)) else turn)
    best, intents = first_of(findings(dialogues))
    assert (intents, best.candidate.about["phrase"], best.candidate.about["lacking"]) == (["alarm"], cue, True)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_helps_where_the_labels_are_random(seed):
    random, intents = Random(seed), list(made.CUES["zh"])
    shuffled = made.changed(made.clean(count=300), lambda t: replace(t, intent=random.choice(intents)), "train", "val")
    fixes = ranked_fixes(findings(shuffled, kinds=("suspect_label", "few_examples")))[0]
    assert {"relabel", "add_examples"} <= {one.candidate.action for one in fixes}
    assert all(one.forecast.low <= 0 for one in fixes if one.forecast)


def test_suspects_do_not_gain_by_the_labels_that_made_them_suspect():
    """Each text has two labels at random. Taking the other one gains only if that other then judges it."""
    random = Random(0)
    pairs = [
        Dialogue(
            [Turn(chr(0x6000 + 3 * at) + chr(0x7000 + 3 * at), intent=random.choice("ab"))], f"{copy}-{at}", "train"
        )
        for at in range(200)
        for copy in range(2)
    ]
    found = findings(pairs, kinds=["suspect_label"])
    fix = next(relabelling.suspects(found))
    assert fix.effort > 120 and tried(found, fix, 1).forecast.low <= 0


def test_a_merge_gains_nothing_by_definition():
    random = Random(0)
    split = made.changed(
        made.clean(count=300),
        lambda turn: replace(turn, intent=random.choice(["call", "ring"])) if turn.intent == "call" else turn,
        "train",
        "val",
    )
    found = findings(split, kinds=["overlap"])
    (merge,) = (tried(found, one, 1) for one in relabelling.merges(found))
    assert merge.ceiling > 0.08 and merge.forecast.gain == 0


@pytest.mark.parametrize("said_again", [False, True])
def test_names_are_not_judged_by_the_samples_that_they_came_from(said_again):
    """Names are songs or contacts at random. Those of validation are new, and may each be said ten times there."""
    random, dialogues, listed = Random(0), [], []
    for at in range(400):
        split, intent = "train" if at < 200 else "val", ["music", "call"][at % 2]
        seed = at if split == "train" or not said_again else 1000 + at % 20
        name = "".join(Random(seed).sample([chr(0x5000 + code) for code in range(2000)], 3))
        listed += [name] * (split == "train" and intent == "music")
        dialogues.append(Dialogue([Turn(name + random.choice("啊吧"), intent=intent)], f"d{at}", split))
    names = np.array([one.turns[0].text[:3] if one.split == "val" else None for one in dialogues])
    found = findings(dialogues, name=names, slot=np.full(400, "song"))
    trials = Trials(found.trials.corpus, {"song": listed})
    kinds = found.evidence.kinds | {"unknown_name": trials.validation & (found.label == 1)}
    found = Findings(trials, replace(found.evidence, kinds=kinds, answer=trials.out_of_fold.argmax(1)))
    upload, add = (tried(found, one, 1) for one in unknown_names(found))
    assert upload.forecast is None and upload.ceiling > 0.3
    assert add.forecast.gain > 0.3 if said_again else add.forecast.gain == 0


def test_a_run_that_is_already_right_has_less_to_gain():
    found = findings(made.mislabelled())
    better = np.where(found.wrong & (np.cumsum(found.wrong) % 3 == 0), found.label, found.answer)
    own, other = (first_of(one)[0] for one in (found, Findings(found.trials, replace(found.evidence, answer=better))))
    assert other.candidate.action == "relabel" and other.forecast.gain < 0.85 * own.forecast.gain


def test_withheld_labels_forecast_what_new_ones_buy():
    dialogues, random = made.clean(count=1000), Random(0)
    found = findings(made.changed(dialogues, lambda turn: turn if random.random() < 0.07 else Turn(turn.text)))
    fix, truth = examples.in_general(found), findings(dialogues).label
    trials, taught = found.trials, found.trials.only(found.trials.training)
    before = (trials.scores(taught).argmax(1) == truth)[trials.validation].mean()
    taught[fix.work] = truth[fix.work]
    real = (trials.scores(taught).argmax(1) == truth)[trials.validation].mean() - before
    measured = tried(found, fix, 1).forecast
    assert fix.action == "label" and trials.unlabelled[fix.work].all() and len(set(fix.work)) == fix.effort
    assert measured.low > 0 and measured.low - 0.03 < real < measured.high  # `real` has a sampling error of its own


@pytest.mark.parametrize("count", [8, 14, 30, 60])
def test_few_labels_and_no_validation_get_a_plan_that_asks_for_more(count):
    dialogues = [replace(one, split="train") for one in made.clean(count=count)]
    fixes = ranked_fixes(findings(dialogues, kinds=KINDS[:4]))[0]
    more = next(one for one in fixes if one.candidate.action == "add_examples" and one.candidate.is_general)
    assert (more.forecast is None) == (count < 20) and more.ceiling > 0


def test_fitting_only_the_machines_that_a_change_bears_on_gives_the_same_answers():
    trials = findings(made.mislabelled()).trials
    was, label = trials.taught(0), np.where(trials.taught(0) == NO_LABEL, NO_LABEL, findings(made.clean()).label)
    partly = trials.rescored(trials.before(0), was, label)
    assert (partly == trials.before(0)).all(0).sum() == 2
    assert np.abs(partly - trials.scores(label)).max() < 0.1


def test_the_best_of_many_useless_trials_is_seldom_said_to_help():
    rng, dialogues = np.random.default_rng(0), np.arange(2000) // 2
    plans = [
        [
            forecast(np.repeat(rng.choice([-1, 0, 1], 1000, p=[0.02, 0.96, 0.02]), 2), dialogues, trials=15)
            for _ in range(15)
        ]
        for _ in range(100)
    ]
    assert sum(any(one.low > 0 for one in plan) for plan in plans) <= 5
    raw, told = (
        np.mean([max(map(of, plan)) for plan in plans]) for of in (lambda f: (f.low + f.high) / 2, lambda f: f.gain)
    )
    assert told < raw / 3


def test_both_splits_judge_unless_they_differ():
    validation = np.arange(1000) < 200
    assert judging(np.arange(1000) % 20 == 0, validation, ~validation).all()
    assert (judging(np.arange(1000) < 10, validation, ~validation) == validation).all()
