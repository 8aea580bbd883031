"""Each cause is found where it was planted, with evidence that is true, and follows changes to the data."""

import pytest
from sqlalchemy import update

from db.causes.reasons import why
from db.causes.unexplained import patterns
from db.data import intents
from db.data.datasets import intent_ids, intent_topics
from db.data.lexicons import save_lexicons
from db.labelling import actions, labels
from db.models import runs
from db.queries import samples
from db.queries.counts import by_cause
from db.queries.evidence import evidence_for
from db.queries.filtering import Filter
from db.queries.kinds import CAUSES
from db.schema.evidence import evidence as evidence_table
from drawing.intents import IntentStyles
from drawing.templating import render
from drawing.terms import cause_titles, kind_meanings, kind_remedies
from tests.causes.world import PLANTED, dialogues
from tests.outside_runs import add_file_run
from tests.planted import sample_of
from workflows.diagnosis.analysis import analyse


def planted(dataset, name):
    return sample_of(dataset, name, -1)


def evidence_of(dataset, name, kind=None):
    sample = planted(dataset, name)
    reasons = why(dataset, runs.active_run(dataset), [sample])[sample.turn_id].reasons
    return next(reason.evidence for reason in reasons if reason.kind == (kind or name))


def test_every_cause_has_its_words():
    assert tuple(cause_titles()) == tuple(kind_meanings()) == tuple(kind_remedies()) == CAUSES


@pytest.mark.both_databases
def test_each_planted_error_has_its_cause_and_true_evidence(world):
    assert {name for name in PLANTED if name in planted(world, name).causes} == set(PLANTED)
    assert all(planted(world, name).wrong for name in PLANTED)
    context = evidence_of(world, "needs_context")
    assert (context["earlier"]["text"], context["share_after"], context["history"]) == ("打电话", 1, None)
    contradiction = evidence_of(world, "contradicted")
    assert (contradiction["intent"], contradiction["labels"]) == ("chat", {"music": 3, "chat": 3})
    assert {(one["text"], one["label"]) for one in contradiction["samples"]} == {
        ("随便来点", "music"),
        ("随便来点", "chat"),
    }
    assert evidence_of(world, "unknown_name") == {"name": "荒岛灯塔", "slot": "song"}
    assert evidence_of(world, "misheard_name")["meant"] == "沉默的蝴蝶"
    assert evidence_of(world, "strong_word") == {"word": "播放", "intent": "music", "agreeing": 30, "texts": 30}
    lookalike = evidence_of(world, "lookalike")
    assert (lookalike["phrase"], lookalike["example"]["text"]) == ("随身携带雨伞", "导航到随身携带雨伞店")
    name_like = evidence_of(world, "name_like")
    assert (name_like["intent"], name_like["agreeing"]) == ("music", 12)
    assert name_like["word"] in name_like["example"]["text"]
    assert evidence_of(world, "few_examples")["examples"] == 3
    assert evidence_of(world, "overlap")["intent"] == "invoice"
    assert evidence_of(world, "unfamiliar")["unseen"] == "量子纠缠实验"


def test_a_kind_does_not_wait_for_a_wrong_answer_and_spares_full_commands(world):
    assert "strong_word" in planted(world, "right-strong_word").kinds
    assert "unknown_name" in planted(world, "right-unknown_name").kinds
    assert planted(world, "right-command").kinds == planted(world, "right-shift").kinds == ()
    counted = by_cause(world, runs.active_run(world), Filter(splits=("test",)))[1]["unknown_name"]
    assert (counted.samples, counted.wrong) == (2, 1)


def test_evidence_for_another_intent_than_the_answer_explains_no_error(world):
    add_file_run(world, [("strong_word", 0, "call"), ("contradicted", 0, "nav")], name="other", confidence=False)
    assert "strong_word" not in planted(world, "strong_word").kinds
    assert planted(world, "contradicted").causes == ("unexplained",)


@pytest.mark.both_databases
def test_a_label_that_is_surely_wrong_is_not_blamed_on_its_words_until_somebody_keeps_it(world):
    one = planted(world, "strong_word")
    music = intent_ids(world)["music"]
    doubted = {"doubt": 0.95, "familiarity": 1, "suggested_intent_id": music, "fair_intent_id": music}
    with world.store.write() as connection:
        connection.execute(update(evidence_table).filter_by(turn_id=one.turn_id).values(doubted))
    kinds = planted(world, "strong_word").kinds
    assert "suspect_label" in kinds and "strong_word" not in kinds
    labels.record(world, one.turn_id, one.label, annotator="ann")
    kinds = planted(world, "strong_word").kinds
    assert "suspect_label" not in kinds and "strong_word" in kinds


def test_kinds_follow_a_correction_of_the_sample_or_of_the_turns_that_they_name(world):
    run = runs.active_run(world)
    for name in ("strong_word", "lookalike", "name_like", "few_examples", "overlap"):
        labels.record(world, planted(world, name).turn_id, PLANTED[name][1], annotator="ann")
        assert name not in planted(world, name).kinds
    labels.record(world, sample_of(world, "needs_context", 0).turn_id, "chat", annotator="ann")
    assert "needs_context" not in planted(world, "needs_context").kinds
    for one in samples.find(world, run, Filter(phrase="随便来点", splits=("train",))):
        labels.record(world, one.turn_id, "music", annotator="ann")
    assert not samples.count(world, run, Filter(phrase="随便来点", kinds=("contradicted",)))


def test_a_merge_ends_an_overlap_and_a_list_makes_a_name_known(world):
    intents.merge(world, "invoice", "bill")
    assert not samples.count(world, runs.active_run(world), Filter(kinds=("overlap",)))
    save_lexicons(world, {"songs": ["荒岛灯塔", "雪国烈车"]})
    analyse(world, runs.active_run(world))
    assert "unknown_name" not in planted(world, "unknown_name").kinds
    assert evidence_of(world, "right-unknown_name", "misheard_name")["meant"] == "雪国烈车"


def test_the_dialogue_view_shows_both_sides_and_keeps_users_text_as_text(world):
    run, sample = runs.active_run(world), planted(world, "contradicted")
    found = evidence_for(world, run, sample)
    assert [one.label for one in found.sides].count("chat") == [one.label for one in found.sides].count("music") == 2
    actions.mend(world, sample_of(world, "right-command", 0).turn_id, "<b>{x}", annotator="ann")
    for one in found.sides:
        actions.mend(world, one.turn_id, "<img src=x>{0}", annotator="ann")
    colours = IntentStyles(intent_topics(world))
    for name in PLANTED:
        sample = planted(world, name)
        facts = {"sample": sample, "evidence": evidence_for(world, run, sample), "colours": colours}
        page = render("samples/reasons", titles=cause_titles(), **facts)
        assert cause_titles()[name] in page
        assert "<img" not in page


@pytest.mark.both_databases
def test_unexplained_errors_are_grouped_by_patterns_that_list_them(world):
    rows = [(one.id, 0, "chat") for one in dialogues() if one.turns[0].text.startswith(("导航到", "来一首"))]
    run = add_file_run(world, rows, name="other", confidence=False)
    groups = patterns(world, run, Filter())
    assert {(one.phrase, size) for one, size in groups if one.phrase} == {("来一首", 30), ("导航到", 31)}
    assert all(samples.count(world, run, one) == size for one, size in groups)
    assert not patterns(world, run, Filter(splits=("test",)))


def test_the_command_prints_the_evidence_and_both_shares(world, gisnn):
    lines = {line["id"]: line for line in gisnn("errors", "--json").lines if line["label"] != line["predicted"]}
    assert lines.keys() == PLANTED.keys()
    assert all(list(line["evidence"]) == line["kinds"] for line in lines.values())
    sentence = lines["strong_word"]["evidence"]["strong_word"]["sentence"]
    assert sentence == "Its most telling word is “播放”, and 30 of the 30 other training texts with it are music."
    printed = gisnn("errors").out
    assert all(text in printed for text in (sentence, "share of right answers", "unexplained: label"))
