"""Tests `gisnn check` as a CI job uses it."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.data import intents
from db.models.runs import model_file
from gisnn.formats import write
from tests.serving.conftest import planted_run, swapped_model
from tests.toy import toy_dialogues, write_lines
from workflows.serving.junit import Check, junit_xml


def reported(path):
    """Gives the outcome of each test case, once the suite's counts have been found to agree."""
    [suite] = ElementTree.parse(path).getroot()
    outcomes = [next((child.tag for child in case), "passed") for case in suite]
    counts = [len(outcomes), outcomes.count("failure"), outcomes.count("error")]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors")] == counts
    return outcomes


def test_it_runs_the_must_pass_cases_and_never_passes_on_none(trained, gisnn, tmp_path):
    report = tmp_path / "check.xml"
    nothing = gisnn("check", "--junit", report)
    assert (nothing.code, "Nothing was checked" in nothing.err, reported(report)) == (1, True, ["error"])
    gisnn("case", "add", "打个电话", "打给谁？", "父亲", "--system", 1, "--intent", "call")
    assert "from the test split" in gisnn("case", "mark", "d8", 0).err
    assert vars(gisnn("check")) == {"code": 0, "out": "Checked run 1.\nPassed: 2 of 2 cases pass.\n", "err": ""}
    gisnn("case", "add", "我想听歌\x1b<&", "--intent", "weather")
    failed = gisnn("check", "--junit", report, "--min-accuracy", 0.5)
    assert (failed.code, reported(report)) == (1, ["passed", "passed", "failure", "passed"])
    assert "| 我想听歌\\x1b<& | weather  | music " in failed.out and "FAILED: 1 of 3 cases fail." in failed.out
    assert [line["case"] for line in gisnn("case", "list", "--json").lines] == [1, 2, 3]


def test_without_a_file_accuracy_and_the_comparison_are_on_validation(validated, gisnn):
    planted_run(validated, 23)
    assert [gisnn("check", "--min-accuracy", least).code for least in (0.9, 0.901)] == [0, 1]
    worse = gisnn("check", "--against", "served")
    assert (worse.code, "worse than run 1: 0.900 against 1.000 on 230 validation samples" in worse.out) == (1, True)
    assert [
        gisnn("check", *more).code for more in (["--run", 1, "--against", 2], ["--against", 1, "--split", "test"])
    ] == [0, 0]


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_exported_cases_and_a_model_file_need_no_workspace(extension, trained, gisnn, tmp_path, monkeypatch):
    file, model, empty = tmp_path / f"cases.{extension}", tmp_path / "m.safetensors", tmp_path / "none" / "w.db"
    gisnn("case", "add", "打个电话", "打给谁？", "父亲", "--system", 1, "--intent", "call")
    gisnn("case", "export", file)
    model.write_bytes(model_file(trained.store, 1))
    monkeypatch.setenv("GISNN_DB", str(empty))
    passed = gisnn("check", file, "--model", model)
    assert (passed.code, passed.out.endswith("Passed: 1 of 1 cases pass.\n"), passed.err) == (0, True, "")
    assert "There is no workspace" in gisnn("check", file).err
    assert not empty.parent.exists() and not Path(os.environ["XDG_DATA_HOME"]).exists()


def test_a_file_is_judged_case_by_case_unless_a_level_is_given(trained, gisnn, tmp_path):
    file, swapped = tmp_path / "cases.jsonl", tmp_path / "swapped.safetensors"
    file.write_bytes(write(toy_dialogues(60), "native").data)
    swapped.write_bytes(swapped_model(trained))
    intents.rename(trained, "call", "phone")
    assert gisnn("check", file).code == 0
    failed = gisnn("check", file, "--model", swapped)
    assert (failed.code, len(failed.out.splitlines())) == (1, 25)
    levels = (["--min-accuracy", 0.1], ["--min-accuracy", 0.9], ["--against", 1], ["--against", swapped])
    assert [gisnn("check", file, "--model", swapped, *level).code for level in levels] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("records", "more", "cause"),
    [
        ([{"turns": ["你好"]}], ["--min-accuracy", 0], "no labelled sample"),
        ([{"turns": [{"text": "放歌", "intent": "music"}]}, {"turns": 3}], [], "line 2"),
        ([{"turns": [{"text": "放歌", "intent": "music"}]}], ["--against", 9], "has no run 9"),
        ([{"turns": [{"text": "放歌", "intent": "music"}]}], ["--junit", "cases.jsonl"], "Call it cases.xml"),
    ],
)
def test_bad_input_is_no_pass(records, more, cause, trained, gisnn, tmp_path):
    outcome = gisnn("check", write_lines(tmp_path / "cases.jsonl", records), *more)
    assert (outcome.code, cause in outcome.out + outcome.err) == (1, True)


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('\0\x1b\ud800\uffff<&"]>')))
def test_the_report_is_xml_whatever_the_text(text):
    [[case]] = ElementTree.fromstring(junit_xml(text, text, [Check(text, "failure", text, text)]))
    assert case.get("name") == case[0].get("message") and (not text.isprintable() or case.get("name") == text)


def test_each_test_of_a_report_has_a_name_of_its_own_and_a_failure_its_cause_in_its_text():
    checks = [Check("accuracy", "failure", "Too low."), Check("accuracy", "failure", "Wrong.", "user: 父亲")]
    [suite] = ElementTree.fromstring(junit_xml("suite", "held-out", checks))
    assert [(case.get("classname"), case.get("name"), case[0].text) for case in suite] == [
        ("gisnn.held-out", "accuracy", "Too low."),
        ("gisnn.held-out", "accuracy (2)", "Wrong.\nuser: 父亲"),
    ]
