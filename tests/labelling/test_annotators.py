from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from analysis.labelling.agreement import agreement
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import annotators, items, labels
from db.labelling.browsers import keys_named, name_of
from db.labelling.settings import Settings, save_settings
from gisnn.dialogue import Dialogue, Label, Turn
from gisnn.errors import InputError
from tests.labelling.seat import Seat, add_unlabelled, current_labels

_names = count()
_steps = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["x", "y", "undo"]), st.sampled_from(["blind", "blind", None])),
    max_size=9,
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_steps, st.sampled_from(["imported", None]))
def test_the_current_label_follows_the_stated_rule(toy, steps, imported):
    name = f"rule-{next(_names)}"
    import_dialogues(toy.store, toy.name, [("f", [Dialogue([Turn("好", intent=imported)], name)])])
    [turn_id], standing = dialogue_named(toy, name).turn_ids, []
    for who, intent, basis in steps:
        if intent != "undo":
            labels.record(toy, turn_id, intent, annotator=who, basis=basis, new_intent=True)
            standing.append((labels.log(toy, turn_id)[-1].id, who, intent, basis))
        elif own := [entry for entry in standing if entry[1] == who]:
            labels.undo(toy, own[-1][0], annotator=who)
            standing.remove(own[-1])
    said = sorted({entry[1]: entry for entry in standing}.values())
    decided, votes = [entry[2] for entry in said if not entry[3]], [entry[2] for entry in said if entry[3]]
    expected = decided[-1] if decided else max(reversed(votes), key=votes.count, default=imported)
    assert dialogue_named(toy, name).dialogue.turns[0].intent == expected


def test_the_overlap_gets_as_many_opinions_as_were_set(store):
    dataset = add_unlabelled(store, 200)
    save_settings(dataset, Settings(overlap=25, opinions=2))
    done = [{item.id for item in Seat(dataset, who).finish()} for who in ("ann", "bo", "cy")]
    assert len(done[0]) == 200 and 35 < len(done[1]) < 65 and not done[2]


def test_annotators_are_blind_to_each_other(trained):
    import_dialogues(trained.store, trained.name, [("f", [Dialogue([Turn("放歌"), Turn("父亲")], "new", "train")])])
    save_settings(trained, Settings(overlap=100))
    Seat(trained, "ann").finish("call")
    bo = Seat(trained, "bo")
    assert len(bo.upcoming) == 2 and "call" not in repr(bo.answer) and "ann" not in repr(bo.answer)
    assert items.history(trained, bo.upcoming[0], only="bo") == []
    assert [one.annotator for one in items.history(trained, bo.upcoming[0])] == ["ann"]


def _with_one_disagreement(store):
    dataset = add_unlabelled(store, 4)
    save_settings(dataset, Settings(overlap=100))
    for who, intents in {"ann": "aabb", "bo": "abbb"}.items():
        seat = Seat(dataset, who)
        for intent in intents:
            seat.do("label", intent)
    return dataset


@pytest.mark.both_databases
def test_settling_decides_the_label_and_leaves_agreement_as_it_was(store):
    dataset = _with_one_disagreement(store)
    before = agreement(annotators.shared_opinions(dataset))
    assert (before.pairs[0].kappa, annotators.unsettled(dataset)) == (0.5, 1)
    judge = Seat(dataset, "ann", "disagreements")
    assert (len(judge.upcoming), judge.item.opinions) == (1, [("ann", "a"), ("bo", "b")])
    settled = judge.do("label", "c")
    assert (judge.upcoming, current_labels(dataset)[settled.turn], annotators.unsettled(dataset)) == ([], "c", 0)
    assert agreement(annotators.shared_opinions(dataset)) == before
    assert [(one.annotator, one.labels) for one in annotators.work(dataset)] == [("ann", 4), ("bo", 4)]


def test_a_review_changes_neither_agreement_nor_the_disagreements(store):
    dataset = _with_one_disagreement(store)
    before = agreement(annotators.shared_opinions(dataset))
    for who in ("ann", "cy"):
        review = Seat(dataset, who, labelled_too=True)
        while review.upcoming:
            review.do("label", review.item.turns[-1].label)
    assert (agreement(annotators.shared_opinions(dataset)), annotators.unsettled(dataset)) == (before, 1)


def test_first_and_imported_labels_are_opinions_and_corrections_are_not(store):
    given = Turn("放歌", intent="a", labels=(Label("b", "x"), Label("a", "y")))
    import_dialogues(store, "default", [("f", [Dialogue([given, Turn("父亲")], split="train")])])
    dataset = add_unlabelled(store, 0)
    save_settings(dataset, Settings(overlap=100))
    labels.record(dataset, 2, "a", annotator="ann")  # Nobody else's label was there to see.
    bo = Seat(dataset, "bo")
    bo.do("label", "b", turn=1)  # The imported label is on screen.
    bo.do("label", "b")
    opinions = sorted((turn_id, who) for turn_id, who, _ in annotators.shared_opinions(dataset))
    assert opinions == [(1, "x"), (1, "y"), (2, "ann"), (2, "bo")]


ONE, TWO, THREE = "guest-000001", "guest-000002", "guest-000003"


@pytest.mark.both_databases
def test_a_browsers_work_follows_its_name(store):
    dataset = add_unlabelled(store, 4)
    save_settings(dataset, Settings(overlap=100))
    one, two = Seat(dataset, ONE), Seat(dataset, TWO)
    two.finish("b")
    one.do("flag", "听不清")
    given = one.do("label", "a")
    for name in ("Lii", "Li"):
        assert annotators.name_browsers(store, [ONE], f" {name} ") == 1
        assert (
            [entry.annotator for entry in labels.log(dataset, given.turn)] == [TWO, name] == [TWO, name_of(store, ONE)]
        )
        assert {work.annotator: work.labels for work in annotators.work(dataset)} == {TWO: 4, name: 1}
        assert [(pair.first, pair.second) for pair in agreement(annotators.shared_opinions(dataset)).pairs] == [
            (name, TWO)
        ]
        assert Seat(dataset, TWO, "flagged").item.notes == [(name, "听不清")]
        assert keys_named(store, name) == {ONE}
    one.do("undo", given.event)
    assert current_labels(dataset)[given.turn] == "b"
    with pytest.raises(InputError, match="kept for browsers"):
        annotators.name_browsers(store, [ONE], TWO)


def test_browsers_with_one_name_are_one_annotator_until_one_is_renamed(store):
    dataset = add_unlabelled(store, 1)
    for who, intent in ((ONE, "a"), (TWO, "a"), (THREE, "b")):
        labels.record(dataset, 3, intent, annotator=who, basis="blind", new_intent=True)
    annotators.name_browsers(store, [ONE], "Li")
    annotators.name_browsers(store, [TWO], "Li")
    assert (current_labels(dataset), len(annotators.shared_opinions(dataset))) == ({3: "b"}, 2)
    annotators.name_browsers(store, [TWO], "Wang")
    assert (current_labels(dataset), [entry.annotator for entry in labels.log(dataset)]) == (
        {3: "a"},
        ["Li", "Wang", THREE],
    )


@pytest.mark.both_databases
def test_one_annotator_is_not_asked_twice_in_two_browsers(store):
    dataset = add_unlabelled(store, 20)
    save_settings(dataset, Settings(overlap=100))
    annotators.name_browsers(store, [ONE, TWO], "Li")
    one, two = Seat(dataset, ONE), Seat(dataset, TWO)
    one.send()
    assert one.upcoming and two.upcoming and not set(one.upcoming) & set(two.upcoming)
    given = one.do("label", "a")
    two.do("undo", given.event)
    assert current_labels(dataset) == {}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_kappa_is_scikit_learns(both):
    found = agreement((at, who, pair[place]) for at, pair in enumerate(both) for place, who in enumerate("ab"))
    if len({intent for pair in both for intent in pair}) == 1:
        assert (found.pairs[0].kappa, found.alpha) == (None, None)
    else:
        assert found.pairs[0].kappa == pytest.approx(cohen_kappa_score(*zip(*both, strict=True)))


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4), max_size=10))
def test_alpha_is_that_of_the_coincidence_matrix(samples):
    matrix = Counter()
    for given_labels in samples:
        for at, one in enumerate(given_labels):
            for other in given_labels[:at] + given_labels[at + 1 :]:
                matrix[one, other] += 1 / (len(given_labels) - 1)
    margins = [sum(matrix[one, other] for other in range(3)) for one in range(3)]
    differing = [(one, other) for one in range(3) for other in range(3) if one != other]
    chance = sum(margins[one] * margins[other] for one, other in differing)
    expected = 1 - (sum(margins) - 1) * sum(matrix[cell] for cell in differing) / chance if chance else None
    found = agreement((at, str(who), intent) for at, row in enumerate(samples) for who, intent in enumerate(row))
    assert found.alpha == pytest.approx(expected)
