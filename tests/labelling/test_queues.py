import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from db.data.datasets import dataset_named
from db.data.imports import all_imports
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, labels, queues, reservations
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter, intents_named
from db.workspace.store import Store
from gisnn.dialogue import Dialogue, Turn
from tests.contents import FIXTURES
from tests.labelling.seat import Seat, add_unlabelled, current_labels, turns_by_id
from tests.toy import toy_dialogues
from workflows.data.typed import add_dialogue
from workflows.models.scoring import score_missing
from workflows.models.training import train_run


@pytest.fixture
def scored(trained):
    """Gives a dataset with a model, and 120 unlabelled samples that it has scored."""
    new = [
        Dialogue([Turn(turn.text) for turn in dialogue.turns], f"new-{dialogue.id}", dialogue.split)
        for dialogue in toy_dialogues(60, seed=1)
    ]
    import_dialogues(trained.store, trained.name, [("new", new)])
    score_missing(trained, active_run(trained))
    return trained


@pytest.mark.parametrize("name", ["informative", "order", "random"])
def test_each_sample_comes_once_and_the_test_split_last_and_shuffled(store, name):
    seen = Seat(add_unlabelled(store, 130), name=name).finish()
    ids = [item.id for item in seen]
    assert len(ids) == len(set(ids)) == 130
    assert [item.split == "test" for item in seen] == [False] * 117 + [True] * 13
    assert ids[117:] != sorted(ids[117:])
    assert (ids[:117] == sorted(ids[:117])) == (name == "order")


def test_a_shrinking_filter_skips_nothing(bare):
    filter = Filter(outcome="unlabelled", text="第1")
    listed = {sample.turn_id for sample in samples.find(bare, None, filter)}
    seat = Seat(bare, name="filter", filter=filter)
    assert len(listed) > reservations.SIZE
    assert sorted(item.id for item in seat.finish()) == sorted(listed)
    assert seat.answer.rest == reservations.Rest(0, 0, 0)


@pytest.mark.both_databases
def test_a_review_serves_labelled_samples_once_until_it_is_restarted(toy):
    weather = Filter(labels=intents_named(toy, ["weather"]))
    seat = Seat(toy, name="filter", filter=weather)
    first = [item.id for item in seat.finish("weather")]
    assert len(first) == len(set(first)) == samples.count(toy, None, weather)
    seat.do("restart", "all")
    assert seat.upcoming == first[: reservations.SIZE]


@pytest.mark.parametrize("queue", [{"labelled_too": True}, {"name": "dialogue", "dialogue": "u1"}])
@pytest.mark.both_databases
def test_a_second_person_can_open_a_review_that_another_has_open_or_has_finished(store, queue):
    dataset = add_unlabelled(store, 5)
    ann = Seat(dataset, "ann", **queue)
    whole = ann.upcoming
    assert Seat(dataset, "bo", **queue).upcoming == whole
    ann.finish()
    cy = Seat(dataset, "cy", **queue)
    assert (ann.upcoming, cy.upcoming, cy.item.reviewers) == ([], whole, ["ann"])


def test_a_queues_stored_name_depends_only_on_what_was_chosen():
    """Progress is stored under these names, so a change here needs a migration."""
    chosen = [
        queues.Queue("order"),
        queues.Queue("order", labelled_too=True),
        queues.Queue("dialogue", dialogue="d1"),
        queues.Queue("filter", filter=Filter(labels=(2,), splits=("test",))),
    ]
    assert [queue.reservation for queue in chosen] == ["order", "order-review", "dialogue-d1", "filter-282834779ae6"]


def test_reviewers_begin_with_what_nobody_else_has(bare):
    ann = Seat(bare, "ann", labelled_too=True)
    done = ann.do("label", "a").item
    assert not {done, *ann.upcoming} & set(Seat(bare, "bo", labelled_too=True).upcoming)


def test_a_review_on_an_old_view_is_refused_and_the_sample_is_sent_again(toy):
    ann = Seat(toy, "ann", labelled_too=True)
    turn = ann.item.turns[0]
    labels.record(toy, turn.id, "theirs", annotator="bo", new_intent=True)
    kept = ann.do("label", turn.label, seen=turn.seen)
    assert "bo has made this label 'theirs'" in ann.answer.outcomes[kept.event]
    assert (ann.item.id, ann.item.turns[0].label) == (turn.id, "theirs")
    ann.do("label", turn.label, seen=ann.item.turns[0].seen)
    assert current_labels(toy)[turn.id] == turn.label


@pytest.mark.parametrize("kind", ["label", "mend"])
@pytest.mark.both_databases
def test_a_decision_on_a_text_that_has_been_mended_meanwhile_is_refused(bare, kind):
    seat = Seat(bare)
    turn = seat.item.turns[-1]
    actions.mend(bare, turn.id, "别的话", annotator="bo")
    sent = seat.do(kind, "mine", shown=turn.text)
    assert "changed meanwhile" in seat.answer.outcomes[sent.event]
    assert (seat.item.turns[-1].text, current_labels(bare)) == ("别的话", {})


def test_a_page_copes_with_an_import_that_is_undone(store):
    seat = Seat(dataset := add_unlabelled(store, 3))
    import_dialogues(store, dataset.name, [("later", [Dialogue([Turn("留下")], split="train")])])
    seat.do("label", "a")
    undo_imports(dataset, [all_imports(dataset)[0].id])
    lost = seat.do("label", "a")
    assert "may have been undone" in seat.answer.outcomes[lost.event] and lost.item in seat.answer.gone
    assert ([seat.items[id].turns[0].text for id in seat.upcoming], seat.answer.rest) == (
        ["留下"],
        reservations.Rest(0, 0, 0),
    )


def test_reviews_from_before_an_upgrade_go_on_where_they_stopped(tmp_path):
    path = shutil.copyfile(FIXTURES / "workspace-0005.sqlite", tmp_path / "old.db")
    with closing(sqlite3.connect(path)) as old, old:
        first = "SELECT t.id, d.name FROM turns t JOIN dialogues d ON d.id = dialogue_id WHERE target ORDER BY t.id"
        turn_id, dialogue = old.execute(first).fetchone()
        old.executemany(
            "INSERT INTO actions (dataset_id, event, kind, annotator, queue, item, turn_id, passes, stands, created_at)"
            " VALUES (1, :key, 'label', 'ann', :key, :turn, :turn, 1, 1, '2020-01-01 00:00:00')",
            [{"key": f"{name}-0123456789ab", "turn": turn_id} for name in ("order", "dialogue")],
        )
    with closing(Store(path)) as store:
        dataset = dataset_named(store, "default")
        for queue in ({"labelled_too": True}, {"name": "dialogue", "dialogue": dialogue}):
            seat = Seat(dataset, "ann", **queue)
            assert turn_id not in seat.upcoming and [action["item"] for action in seat.answer.recent] == [turn_id]


def test_a_typed_dialogue_has_suggestions_at_once(trained):
    name = add_dialogue(trained.store, trained.name, ["今天天气", "打个电话"])
    seat = Seat(trained, name="dialogue", dialogue=name)
    assert [seat.items[id].suggestion for id in seat.upcoming] == ["weather", "call"]


def test_a_page_opened_again_goes_on_where_it_stopped(scored):
    seat = Seat(scored, name="informative")
    reserved = seat.upcoming
    done = [seat.do("label", "music").event for _ in range(7)]
    again = Seat(scored, name="informative")
    assert again.upcoming == reserved[7:]
    assert [action["event"] for action in again.answer.recent] == done


def test_the_default_queue_starts_with_a_doubtful_training_sample(scored):
    seat = Seat(scored, name="informative")
    confidence = [seat.items[id].confidence for id in seat.upcoming if seat.items[id].split == "train"]
    assert seat.item.split == "train"
    assert sum(confidence[:10]) < sum(confidence[-10:])


@pytest.mark.both_databases
def test_a_new_model_reserves_again_but_leaves_the_front_alone(store):
    dataset = add_unlabelled(store, 300)
    for id, turn in turns_by_id(dataset).items():
        if turn.is_sample and id < 200:
            labels.record(dataset, id, "one" if "1" in turn.text else "other", annotator="bo", new_intent=True)
    before = Seat(dataset, name="informative").upcoming
    train_run(dataset, "linear")
    after = Seat(dataset, name="informative").upcoming
    assert after[:3] == before[:3] and after[3:] != before[3:]


@pytest.mark.both_databases
def test_likely_shifts_come_first(scored):
    shifts = {sample.turn_id: sample.shift for sample in samples.find(scored, active_run(scored), Filter())}
    served = [shifts[id] for id in Seat(scored, name="shifts").upcoming]
    assert len(served) == 48 and served == sorted(served, reverse=True)


@pytest.mark.parametrize("queue", [{"name": "order"}, {"name": "filter", "filter": Filter(outcome="unlabelled")}])
def test_a_test_sample_has_no_suggestion_and_no_similar_samples(scored, queue):
    seen = Seat(scored, **queue).finish("music")
    assert {(item.split == "test", item.suggestion is None, item.confidence is None) for item in seen} == {
        (True, True, True),
        (False, False, False),
    }
    test = {item.id for item in seen if item.split == "test"}
    assert not any(item.similar if item.id in test else test & {other[0] for other in item.similar} for item in seen)


def test_a_skipped_sample_stays_away_until_it_is_brought_back(bare):
    skipped = Seat(bare).do("skip").item
    seat = Seat(bare, name="random")
    assert skipped not in [item.id for item in seat.finish()]
    assert seat.answer.rest == reservations.Rest(0, 1, 0)
    seat.do("restart")
    assert seat.upcoming == [skipped]


def test_a_flag_waits_with_its_note_until_somebody_labels_it(bare):
    flagged = Seat(bare).do("flag", " 听不清 ").item
    reviewer = Seat(bare, "bo", "flagged")
    assert (reviewer.upcoming, reviewer.item.notes) == ([flagged], [("ann", "听不清")])
    given = reviewer.do("label", "a")
    assert reviewer.upcoming == []
    reviewer.do("undo", given.event)
    assert reviewer.upcoming == [flagged]


@pytest.mark.both_databases
def test_similar_samples_are_labelled_and_undone_together(store):
    texts = ["下一首", "下一首。", "下一首吧！", "下 一 首", "上一首", "下一首"]
    import_dialogues(store, "default", [("f", [Dialogue([Turn(text)], split="train") for text in texts])])
    seat = Seat(dataset := add_unlabelled(store, 0))
    similar = [other[0] for other in seat.item.similar]
    assert similar == [2, 3, 4, 6]
    labels.record(dataset, 6, "theirs", annotator="bo", new_intent=True)  # meanwhile
    given = seat.do("label", "next", similar=similar)
    assert (current_labels(dataset), seat.upcoming) == (dict.fromkeys([1, 2, 3, 4], "next") | {6: "theirs"}, [5])
    seat.do("undo", given.event)
    assert (current_labels(dataset), seat.upcoming[0], sorted(seat.upcoming)) == ({6: "theirs"}, 1, [1, 2, 3, 4, 5])


def test_a_groups_label_is_changed_together_after_a_reload_too(store):
    import_dialogues(
        store, "default", [("f", [Dialogue([Turn(text)], split="train") for text in ("停", "停。", "停吧")])]
    )
    seat = Seat(dataset := add_unlabelled(store, 0))
    seat.do("label", "a", similar=[2, 3])
    assert seat.answer.recent[-1]["group"] == [(2, "", "停。"), (3, "", "停吧")]
    labels.record(dataset, 3, "theirs", annotator="bo", new_intent=True)
    changed = seat.do("label", "b", item=1, similar=[2, 3])
    assert current_labels(dataset) == {1: "b", 2: "b", 3: "theirs"}
    seat.do("undo", changed.event)
    assert current_labels(dataset) == {1: "a", 2: "a", 3: "theirs"}


def test_a_repeated_action_does_nothing_even_after_its_undo(bare):
    seat = Seat(bare)
    given = seat.action("label", "a")
    undo = seat.action("undo", given.event)
    assert seat.send(given, given, undo, given).outcomes == {given.event: None, undo.event: None}
    seat.send(given, undo)
    assert (len(labels.log(bare)), current_labels(bare)) == (2, {})


@pytest.mark.both_databases
def test_a_refused_action_says_why_and_holds_nothing_up(bare):
    seat = Seat(bare)
    first, second = seat.upcoming[:2]
    elsewhere = Seat(add_unlabelled(bare.store, 1, "other")).upcoming[0]
    sent = [
        seat.action("label", " "),
        seat.action("label", "a", turn=first - 1),
        seat.action("label", "a", elsewhere),
        seat.action("mend", "x", elsewhere),
        seat.action("flag", "x" * 2001),
        replace(seat.action("skip"), annotator=""),
        seat.action("label", "b", second),
    ]
    *refusals, last = seat.send(*sent).outcomes.values()
    wanted = ["needs a name", "user's turn", "this dataset", "this dataset", "at most 2,000", "annotator needs"]
    assert all(words in refusal for words, refusal in zip(wanted, refusals, strict=True)) and last is None
    assert (current_labels(bare), seat.upcoming[0]) == ({second: "b"}, first)


@pytest.mark.both_databases
def test_a_history_turn_is_a_sample_only_while_it_has_a_label(bare):
    seat = Seat(bare)
    item = seat.item
    given = seat.do("label", "greeting", turn=item.turns[0].id)
    assert turns_by_id(bare)[given.turn].is_sample and seat.upcoming[0] == item.id
    seat.do("undo", given.event)
    assert not turns_by_id(bare)[given.turn].is_sample


def test_annotators_share_even_a_short_queue_without_double_work(store):
    dataset = add_unlabelled(store, 30)
    ann, bo = Seat(dataset, "ann"), Seat(dataset, "bo", "random")
    ann.send()
    assert (len(ann.upcoming), len(bo.upcoming), set(ann.upcoming) & set(bo.upcoming)) == (15, 15, set())
    done = bo.finish()
    assert bo.answer.rest.reserved == 3  # the first of the other annotator's reservations
    ann.send()
    assert len(done + ann.finish()) == len(labels.log(dataset)) == len(current_labels(dataset)) == 30


def test_abandoned_reservations_are_given_to_others(bare, monkeypatch):
    abandoned = Seat(bare, "ann").upcoming
    with monkeypatch.context() as later:
        later.setattr(queues, "LEASE", timedelta(0))
        assert Seat(bare, "bo").upcoming == abandoned
    assert not set(Seat(bare, "ann").upcoming) & set(abandoned)
