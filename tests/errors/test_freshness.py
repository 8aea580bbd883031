"""Whatever is derived is refreshed after a change, or shown as out of date."""

from random import Random

import numpy as np
import pytest

from analysis.diagnosis.neighbours import twin_groups
from db.data import intents
from db.data.datasets import intent_names
from db.data.dialogues import dialogue_named, snapshot, stored_dialogues
from db.data.imports import all_imports
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, labels
from db.labelling.actions import Action
from db.models import runs
from db.queries import counts, evidence, samples
from db.queries.filtering import Filter
from db.queries.freshness import lag_of, needs_likeness
from db.workspace.jobs import recent_jobs
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.progress import silent
from tests.planted import said, sample_of
from tests.toy import ELLIPTICAL, OPENERS
from workflows import jobs, tasks
from workflows.diagnosis import evidence as analysing
from workflows.models import scoring
from workflows.models.runs import model_of
from workflows.models.scoring import is_measured, score_missing
from workflows.models.standings import standing_of
from workflows.models.training import train_run

TEXTS = [*(text for texts in OPENERS.values() for text in texts), ELLIPTICAL, "订一张机票", "打个电话放歌", "嗯"]


def read(dataset):
    """Gives what a model reads for each sample, by turn id."""
    taken = snapshot(dataset)
    corpus = taken.corpus
    return {
        int(taken.turn_ids[row]): [corpus.texts[text] for text in corpus.text[row - corpus.position[row] : row + 1]]
        for row in np.flatnonzero(corpus.target)
    }


def afresh(dataset, run):
    """Gives the run's intent and confidence for each sample, by turn id, from the model itself."""
    taken, model = snapshot(dataset), model_of(dataset, run)
    rows = np.flatnonzero(taken.corpus.target)
    found = model.score(taken.corpus, rows).probabilities
    return {
        int(id): (model.intents[one.argmax()], one.max()) for id, one in zip(taken.turn_ids[rows], found, strict=True)
    }


@pytest.fixture
def jobs_at_once(monkeypatch):
    """Does each background job in this process, before `start` returns."""

    def start(dataset, task, *, role="admin", **options):
        with jobs.in_this_process(dataset, task, silent, **options) as progress:
            tasks.TASKS[task](dataset, **options, progress=progress)

    monkeypatch.setattr(jobs, "start", start)


class Team:
    """Takes ordinary steps at random."""

    def __init__(self, dataset, seed):
        self.dataset, self.random, self.events, self.made = dataset, Random(seed), [], 0

    def name(self):
        self.made += 1
        return f"new-{self.made}"

    def intent(self):
        return self.random.choice(list(intent_names(self.dataset).values()))

    def act(self, kind, text, turn=None):
        action = Action(kind, "ann", turn=turn, text=text)
        actions.apply(self.dataset, [action])
        self.events += [action.event] * (kind != "undo")

    def turn(self):
        return self.random.choice(snapshot(self.dataset).turn_ids[-60:].tolist())

    def label(self):
        self.act("label", self.intent(), self.turn())

    def mend(self):
        self.act("mend", self.random.choice(TEXTS), self.turn())

    def undo(self):
        if self.events:
            self.act("undo", self.events.pop())

    def rename(self):
        intents.rename(self.dataset, self.intent(), self.name())

    def merge(self):
        if len(names := list(intent_names(self.dataset).values())) > 2:
            intents.merge(self.dataset, *self.random.sample(names, 2))

    def add(self):
        turns = [Turn(self.random.choice(TEXTS), intent=self.intent()) for _ in range(2)]
        turns = [Turn(self.name(), target=False), *turns][self.random.randrange(2) :]
        dialogue = Dialogue(turns, self.name(), self.random.choice(["train", "test"]))
        import_dialogues(self.dataset.store, "default", [(self.name(), [dialogue])])

    def again(self, treat_as):
        """Imports one of the last dialogues again, with another last text and a further turn."""
        last = self.random.choice(stored_dialogues(self.dataset)[-30:]).dialogue
        turns = [Turn(turn.meta.get("original_text", turn.text), target=turn.target) for turn in last.turns]
        if treat_as == "revised":
            turns[-1].text += "呀"
        again = Dialogue([*turns, Turn(self.random.choice(TEXTS), intent=self.intent())], last.id, last.split)
        import_dialogues(self.dataset.store, "default", [(self.name(), [again])], treat_as=treat_as)

    def extend(self):
        self.again(None)

    def revise(self):
        self.again("revised")

    def undo_import(self):
        if len(made := all_imports(self.dataset)) > 1:
            undo_imports(self.dataset, [max(one.id for one in made)])

    STEPS = (label, mend, undo, rename, merge, add, extend, revise, undo_import)


@pytest.mark.parametrize("seed", [0, 1])
def test_after_any_steps_what_is_stored_is_true_or_shown_as_out_of_date(analysed, jobs_at_once, seed):
    team, other = Team(analysed, seed), train_run(analysed, "linear", activate=False)
    as_analysed = read(analysed)
    learned = {one.turn_id for one in samples.find(analysed, None, Filter(splits=("train",)))}
    for step in team.random.sample(Team.STEPS * 2, 2 * len(Team.STEPS)):
        step(team)
        if refreshed := team.random.random() < 0.4:
            for _task in ("score", "compare"):
                tasks.keep_scored(analysed, runs.chosen_run(analysed), runs.chosen_run(analysed, other.id))
        texts = read(analysed)
        for run in (runs.chosen_run(analysed, other.id), runs.chosen_run(analysed)):
            lag, found, true = lag_of(analysed, run), samples.find(analysed, run, Filter()), afresh(analysed, run)
            assert lag.unscored == sum(one.answer is None for one in found)
            assert not (refreshed and (lag.unscored or lag.merged))
            scored = [one for one in found if one.answer]
            tested = [one.label == one.answer for one in scored if one.label and one.split == "test"]
            for known in (run, other) if run.id == other.id else (run,):  # `other` was read before all the steps
                scores = scoring.scores_of(analysed, known)
                assert (scores.n, scores.accuracy) == (len(tested), pytest.approx(np.mean(tested)))
            if not lag.merged:
                assert [one.answer for one in scored] == [true[one.turn_id][0] for one in scored]
                sure = [true[one.turn_id][1] for one in scored]
                assert [one.answer_confidence for one in scored] == pytest.approx(sure, abs=1e-4)
            assert {one.turn_id for one in scored if one.learned} == learned & {one.turn_id for one in scored}
            assert lag.unjudged == sum(bool(one.label and not one.judged) for one in scored)
            whole = counts.by_cause(analysed, run, Filter())[0]
            assert whole.wrong == sum(one.wrong for one in found) == samples.count(analysed, run, Filter("wrong"))
            if scores := standing_of(analysed, run).scores:
                right = [true[one.turn_id][0] == one.label for one in found if one.label and one.split == "test"]
                assert (scores.n, scores.accuracy) == (len(right), pytest.approx(np.mean(right)))

        # What is left is about the active run, which was analysed.
        unchanged = {id for id, turns in texts.items() if as_analysed.get(id) == turns}
        assert {one.turn_id for one in found if one.learned and one.judged} <= unchanged
        if lag.analysis == "current":
            assert texts == as_analysed and not run.merges and not lag.unjudged
        if refreshed:
            assert samples.unranked(analysed, run, "unfamiliar") == 0
            corpus = snapshot(analysed).corpus
            groups = twin_groups(corpus, np.flatnonzero(corpus.target))
            twinned = samples.count(analysed, run, Filter(twins="any"))
            assert twinned == (np.bincount(groups)[groups] > 1).sum()


def test_a_merge_adds_probabilities_up_so_the_run_scores_again(sample, gisnn):
    assert gisnn("intent", "merge", "message", "call", "--dataset", "sample").code == 0
    assert lag_of(sample, runs.active_run(sample)).merged
    assert gisnn("evaluate", "--dataset", "sample").code == 0
    run = runs.active_run(sample)
    true, found = afresh(sample, run), samples.find(sample, run, Filter())
    assert [(one.answer, one.answer_confidence) for one in found] == [
        (true[one.turn_id][0], pytest.approx(true[one.turn_id][1], abs=1e-4)) for one in found
    ]
    assert not lag_of(sample, run).merged


@pytest.mark.both_databases
def test_a_mend_puts_the_analysis_out_of_date_and_the_run_does_not_judge_what_it_learned(analysed):
    before, near = sample_of(analysed, "mislabelled-train"), sample_of(analysed, "mislabelled-test")
    neighbour = evidence.evidence_for(analysed, runs.active_run(analysed), near).neighbours[0][0]
    for turn_id in (before.turn_id, neighbour.turn_id):
        actions.mend(analysed, turn_id, "会下雨吗？", annotator="ann")
    run = score_missing(analysed, runs.active_run(analysed))
    after = sample_of(analysed, "mislabelled-train")
    assert (run.is_analysed, lag_of(analysed, run).analysis) == (False, "outdated")
    assert (before.wrong, after.learned, after.judged, after.wrong) == (True, True, None, False)
    assert runs.changed_since(analysed, run) == {}
    assert neighbour.turn_id not in [one.turn_id for one, _ in evidence.evidence_for(analysed, run, near).neighbours]


@pytest.mark.both_databases
def test_a_scoring_under_way_stores_nothing_about_a_text_that_changes(trained, monkeypatch):
    def read_and_mend(*scope):
        taken = snapshot(*scope)
        actions.mend(trained, first, "放一首歌", annotator="ann")
        return taken

    import_dialogues(trained.store, "default", [("more", [said("late", "test", "打个电话:call", "父亲:call")])])
    run, (first, second) = runs.active_run(trained), dialogue_named(trained, "late").turn_ids
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "snapshot", read_and_mend)
        assert lag_of(trained, score_missing(trained, run)).unscored == 2
    assert samples.sample_at(trained, score_missing(trained, run), second).answer == "music"


def test_an_analysis_under_way_stores_nothing_about_a_text_that_changes(analysed):
    run = runs.active_run(analysed)
    analysis = analysing.Analysis.open(analysed)
    actions.mend(analysed, sample_of(analysed, "mislabelled-test").turn_id, "订一张机票", annotator="ann")
    score_missing(analysed, run)
    analysis.store_answers(None)
    found = evidence.evidence_for(analysed, run, sample_of(analysed, "mislabelled-test"))
    assert (found.neighbours, found.twins) == ([], [])
    assert needs_likeness(analysed, runs.active_run(analysed))


@pytest.mark.both_databases
def test_a_refresh_gives_way_to_an_undo_and_stores_nothing_about_its_turns(analysed, jobs_at_once):
    import_dialogues(analysed.store, "default", [("more", [said("late", "test", "今天天气:call", "嗯:call")])])
    score_missing(analysed, runs.active_run(analysed))
    before = dialogue_named(analysed, "late").turn_ids
    with jobs.in_this_process(analysed, "compare", silent):
        analysis = analysing.Analysis.open(analysed, before)
        undo_imports(analysed, [max(one.id for one in all_imports(analysed))])
        analysis.store_likeness(before)  # the first has twins, whose table refers to its turns
    tasks.keep_scored(analysed, runs.active_run(analysed))
    assert [job.status for job in recent_jobs(analysed)] == ["done", "superseded"]
    with jobs.in_this_process(analysed, "train", silent), pytest.raises(InputError, match="still working"):
        intents.merge(analysed, "call", "music")


def test_samples_imported_since_the_analysis_take_their_place_by_familiarity(analysed, jobs_at_once):
    later = [Dialogue([Turn(text)], text) for text in ("我想听歌啦", "量子色动力学")]
    import_dialogues(analysed.store, "default", [("later", later)])
    for _task in ("score", "compare", "none"):
        tasks.keep_scored(analysed, runs.active_run(analysed))
    assert [(job.task, job.status) for job in recent_jobs(analysed)] == [("compare", "done"), ("score", "done")]
    found = samples.find(analysed, runs.active_run(analysed), Filter("unlabelled"), order="unfamiliar")
    assert [one.text for one in found] == ["量子色动力学", "我想听歌啦"]


@pytest.mark.both_databases
def test_a_retrained_run_has_its_own_behaviour_and_no_training_answers_of_another(analysed, gisnn):
    earlier, training = runs.active_run(analysed), Filter(splits=("train",))
    assert counts.by_cause(analysed, earlier, training)[0].wrong > 0
    assert gisnn("train", "--model", "linear").code == 0
    run = runs.active_run(analysed)
    assert counts.by_cause(analysed, run, training)[0].samples == 0
    lag = lag_of(analysed, run)
    assert (lag.analysis, lag.unjudged) == ("inherited", samples.count(analysed, run, training))
    assert run.about.behaviour["fillers"] > 0
    assert (run.slices.weak_slices, run.slices.slices_tested > 0) == (earlier.about.weak_slices, True)


def test_runs_are_shown_on_the_same_test_samples_or_not_at_all(trained, jobs_at_once):
    train_run(trained, "linear")
    more = [said(f"more-{at}", "test", "订一张机票:weather", f"第{at}个:call") for at in range(5)]
    import_dialogues(trained.store, "default", [("more", more)])
    tasks.keep_scored(trained, runs.active_run(trained))
    active, other = (standing_of(trained, run) for run in runs.all_runs(trained))
    assert (active.scores.n, active.measured, other.outdated, other.scores) == (70, False, True, None)
    tasks.keep_measured(trained, runs.all_runs(trained))
    found = [standing_of(trained, run) for run in runs.all_runs(trained)]
    assert [(one.scores.n, one.measured, one.run.about.trust["samples"]) for one in found] == [(70, True, 70)] * 2
    labels.record(trained, dialogue_named(trained, "more-0").turn_ids[0], "music", annotator="ann")
    assert not is_measured(trained, runs.active_run(trained))


def test_a_refresh_that_fails_is_not_started_again_and_again(trained, jobs_at_once, monkeypatch):
    def fail(*_arguments, **_options):
        raise InputError("No.")

    import_dialogues(trained.store, "default", [("more", [said("more", "test", "打个电话吧:call")])])
    monkeypatch.setattr(tasks, "score_missing", fail)
    with pytest.raises(InputError, match="No"):
        tasks.keep_scored(trained, runs.active_run(trained))
    tasks.keep_scored(trained, runs.active_run(trained))
    assert [job.status for job in recent_jobs(trained)] == ["failed"]
