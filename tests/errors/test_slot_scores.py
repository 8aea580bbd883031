"""A run's spans are stored, scored and shown, and keep up with the data."""

import json
import re

import numpy as np
import pytest
from sqlalchemy import select

from db.data import intents
from db.data.dialogues import dialogue_named, snapshot
from db.data.imports import all_imports
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions
from db.models.runs import chosen_run
from db.schema.spans import predicted_spans
from drawing.dialogue import dialogue_html
from gisnn import Dialogue, Span, Turn
from tests.slotted import PLANTED, annotate
from web.api import _predict
from workflows.demo import stories
from workflows.demo.demo_run import DemoRun
from workflows.demo.report import report
from workflows.models.reproduction import _data_hash
from workflows.models.runs import model_of
from workflows.models.scoring import score_missing
from workflows.models.what_if import Change, changed


def turn_id(dataset, name):
    return dialogue_named(dataset, name).turn_ids[0]


def errors_in(html):
    return re.findall(r'data-error="(\w+)"', str(html).split("</style>")[-1])


def test_evaluate_scores_slots_and_follows_a_correction(slotted, gisnn):
    (scores,) = gisnn("evaluate", "--json").lines
    assert [scores[key] for key in ("slot_samples", "slot_n", "accuracy")] == [34, 23, 1]
    assert (scores["slot_f1"], scores["frame_accuracy"]) == pytest.approx((20 / 23, 30 / 34))
    assert scores["by_slot"]["place"] == pytest.approx(
        {"n": 11, "precision": 10 / 11, "recall": 10 / 11, "f1": 10 / 11}
    )
    assert scores["by_intent"]["music"] == {"n": 13, "precision": 1, "recall": 1, "f1": 1}
    annotate(slotted, {turn_id(slotted, "missed"): ()})
    assert "Slot F1 0.889 and frame accuracy 0.912, on 34 annotated samples." in gisnn("evaluate").out
    assert "slot_f1" not in gisnn("evaluate", "--json", "--split", "train").lines[0]


def test_a_run_without_slots_says_nothing_of_them(slotted, gisnn, tmp_path):
    said = gisnn("train", "--model", "linear").out + gisnn("evaluate", "--json").out + gisnn("evaluate").out
    said += gisnn("explain", "放王菲的歌", "--json").out + json.dumps(
        _predict(slotted.store, None, [Turn("放王菲的歌")])
    )
    assert "accuracy" in said and not re.search("slot|span|frame", said, re.IGNORECASE)
    assert "has no slots" in gisnn("export", tmp_path / "out.jsonl", "--slot-error", "missed").err


def test_explain_and_the_api_give_spans(slotted, gisnn):
    singer, place = {"start": 1, "end": 3, "label": "singer"}, {"start": 3, "end": 5, "label": "place"}
    (result,) = gisnn("explain", "导航去西湖", "放王菲的歌", "--json").lines
    assert [result["spans"], *(turn["spans"] for turn in result["turns"])] == [[singer], [place], [singer]]
    assert re.search(r"\| 0 +\| place +\| 3 +\| 5 +\| 西湖", gisnn("explain", "导航去西湖", "放王菲的歌").out)
    assert [_predict(slotted.store, None, [Turn(text)])["spans"] for text in ("放王菲的歌", "你好")] == [[singer], []]


def test_an_export_takes_the_filters(slotted, gisnn, tmp_path):
    def exported(*options):
        assert gisnn("export", tmp_path / "out.jsonl", "--overwrite", *options).code == 0
        return [json.loads(line)["id"] for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]

    assert exported("--slot", "place", "--slot-error", "wrong_slot", "--slot-error", "missed") == ["wrong_slot"]
    assert exported("--annotated", "no") == ["bare"]
    assert "Choose from: place, singer." in gisnn("export", tmp_path / "no.jsonl", "--slot", "song").err


@pytest.mark.both_databases
def test_stored_spans_are_the_models_after_a_mend_a_merge_and_an_undone_import(slotted):
    def check():
        run, taken = score_missing(slotted, chosen_run(slotted)), snapshot(slotted)
        live = model_of(slotted, run).score(taken.corpus, np.arange(len(taken.turn_ids))).spans
        expected = [
            (id, one.start, one.end, one.label) for id, own in zip(taken.turn_ids, live, strict=True) for one in own
        ]
        stored = slotted.store.rows(select(*predicted_spans.c["turn_id", "start", "end", "slot"]))
        assert sorted(map(tuple, stored)) == sorted(expected)
        return len(stored)

    before = check()
    actions.mend(slotted, turn_id(slotted, "missed"), "带我到火车站", annotator="ann")
    actions.mend(slotted, turn_id(slotted, "wrong_slot"), "我想听周杰伦的歌", annotator="ann")
    assert check() == before + 1
    import_dialogues(slotted.store, "default", [("more", [Dialogue([Turn("放刘德华的歌")], "more")])])
    intents.merge(slotted, "other", "route")
    assert check() == before + 2
    undo_imports(slotted, [max(one.id for one in all_imports(slotted))])
    import_dialogues(slotted.store, "default", [("other", [Dialogue([Turn("你好")], "more")])])
    assert check() == before + 1


def test_the_dialogue_view_names_each_error_but_none_in_training(slotted):
    demo = DemoRun(slotted, chosen_run(slotted))
    for kind, turn in PLANTED.items():
        explanation = demo.model.explain([turn], attribution=False)
        html = dialogue_html([turn], explanation, colours=demo.colours)
        assert errors_in(html) == [kind] * (1 + kind.startswith("wrong"))
        assert html.count("✗<span>") == 1, "a labelled span is not called wrong"
        assert ("&lt;b&gt;王妃" in html) == (kind == "wrong_boundary")
        assert errors_in(dialogue_html([turn], explanation, colours=demo.colours, training=True)) == []


def test_a_span_is_right_whatever_name_was_meant(slotted):
    demo, turn = DemoRun(slotted, chosen_run(slotted)), Turn("放王菲的歌", spans=(Span(1, 3, "singer", "汪峰"),))
    explanation = demo.model.explain([turn], attribution=False)
    for training_split in (False, True):
        html = dialogue_html([turn], explanation, colours=demo.colours, training=training_split)
        assert "→ 汪峰" in html and ("✓" in html) != training_split


def test_the_demo_judges_only_held_out_spans_of_an_unchanged_turn(slotted):
    demo = DemoRun(slotted, chosen_run(slotted))
    annotate(slotted, {turn_id(slotted, "d50"): [Span(0, 1, "song")]})
    held_out, learned = (stories.at_address(slotted, key, []) for key in ("0:wrong_slot", "0:d50"))
    assert [errors_in(demo.scene(story.dialogues)) for story in (held_out, learned)] == [["wrong_slot"], []]
    longer = [Turn("你好"), *held_out.dialogues[0]]
    reworded = demo.timeline(changed(demo.model, longer, Change(left_out=[0])))
    assert errors_in(reworded) == [] and "singer" in reworded
    stories.pin(slotted, held_out, "A wrong slot")
    page = report(demo, "en").decode()
    assert errors_in(page) == ["wrong_slot"] * 3 and "<b>0.870</b>" in page and "On 34 annotated test samples." in page


def test_a_reproduction_tells_corpora_apart_by_their_spans_alone(slotted):
    first, again = snapshot(slotted).corpus, snapshot(slotted).corpus
    assert len(again.previous) and _data_hash(first) == _data_hash(again)
    annotate(slotted, {turn_id(slotted, "missed"): ()})
    assert _data_hash(snapshot(slotted).corpus) != _data_hash(first)
