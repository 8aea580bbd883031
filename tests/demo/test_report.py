import re

import pytest
from markupsafe import Markup

from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import labels
from db.models.runs import chosen_run
from db.queries.filtering import Filter
from db.queries.samples import find
from gisnn.dialogue import Dialogue, Turn
from tests.outside_runs import add_file_run, add_function_run, prediction_rows
from workflows.demo import stories
from workflows.demo.report import previous_run
from workflows.demo.stories import Story
from workflows.models.scoring import scores_of
from workflows.models.training import train_run


def written(gisnn, path, *options):
    outcome = gisnn("report", path, *options)
    assert outcome.code == 0, outcome.err
    return path.read_text("utf-8")


def words(page):
    return Markup(page.partition("<body>")[2]).striptags()


def test_the_report_is_offline_and_has_the_runs_scores_and_stories(gisnn, demo_run, tmp_path):
    page = written(gisnn, tmp_path / "out.html", "--dataset", "sample", "--language", "en")
    assert not re.search(r"<(script|link|img|iframe)|url\(|https?:", page)
    assert f"Accuracy{scores_of(demo_run.dataset, demo_run.run).accuracy:.3f}" in words(page)
    assert "Fix first" in page and "nothing to compare it with" in page and "prove nothing" in page
    assert 'data-story="paper-same-words"' in page and 'class="g-dialogue' in page


def test_before_an_analysis_no_error_is_called_unexplained(gisnn, demo_run, tmp_path):
    text = words(written(gisnn, tmp_path / "out.html", "--dataset", "sample", "--language", "en"))
    wrong = len(find(demo_run.dataset, demo_run.run, Filter(outcome="wrong", splits=("test",))))
    assert f"Wrong: {wrong} of" in text and "Not analysed yet." in text and "The analysis finds the causes" in text
    assert "Unexplained" not in text and "Suspect label" not in text


def test_an_outside_run_has_a_report_without_what_it_cannot_show(gisnn, trained, tmp_path):
    def text():
        return words(written(gisnn, tmp_path / "out.html", "--language", "en"))

    add_function_run(trained, "names_only")
    assert "Flows" in (called := text()) and "ECE" not in called and "This run gives no confidence." in called
    add_file_run(trained, prediction_rows(trained, splits=["test"])[:50])
    assert "Its scores cover 50 of the 60 labelled samples." in (filed := text())
    assert "The flows and the stories are left out." in filed and "Compared on 50 samples" in filed
    assert "ECE" in filed and "Gate AUROC" not in filed


def test_pins_replace_the_offered_stories_and_stay_text(gisnn, sample, tmp_path):
    stories.pin(sample, Story("", [[Turn("<script>放歌</script>")]]), "<img src=x>")
    page = written(gisnn, tmp_path / "out.html", "--dataset", "sample", "--language", "zh-CN")
    assert page.count("<article") == 1 and "<script" not in page and "<img" not in page
    assert 'lang="zh-Hans"' in page and "1. <img src=x>" in words(page) and "意图报告" in page


def test_it_says_what_changed_since_the_previous_run(gisnn, sample, tmp_path):
    first = chosen_run(sample)
    labels.record(sample, dialogue_named(sample, "paper-1-2").turn_ids[1], "message", annotator="ann")
    second = train_run(sample, "attention-rnn", epochs=1)
    assert previous_run(sample, second).id == first.id and previous_run(sample, first) is None
    before, after = (
        {one.turn_id for one in find(sample, run, Filter(outcome="right", splits=("test",)))} for run in (first, second)
    )
    text = words(written(gisnn, tmp_path / "out.html", "--dataset", "sample", "--language", "en"))
    assert f"Fixed{len(after - before)}S" in text and f"Broken{len(before - after)}S" in text
    assert f"Labels changed since run {first.id}: 1." in text
    assert f"Run {first.id} (Default) beats run {second.id} (Attention-RNN)" in text and "(p < 0.001)" in text


@pytest.mark.both_databases
def test_a_dataset_with_no_history_and_no_test_split_still_has_a_report(gisnn, store, tmp_path):
    said = [Dialogue([Turn(f"{word} {at}", intent=word)], split="train") for at in range(9) for word in ("yes", "no")]
    import_dialogues(store, "default", [("few", said)])
    assert gisnn("train", "--model", "linear").code == 0
    assert "The test split has no labelled sample" in written(gisnn, tmp_path / "out.html", "--language", "en")


def test_bad_input_writes_nothing(gisnn, toy, tmp_path):
    path = tmp_path / "out.html"
    assert "Choose from: en, zh" in gisnn("report", path, "--language", "fr").err
    assert "has no model yet" in gisnn("report", path).err
    assert not path.exists()


def test_only_an_earlier_report_or_an_empty_file_is_replaced_unasked(gisnn, trained, tmp_path):
    path, theirs = tmp_path / "out.html", '<!doctype html>\n<html lang="en">My notes on class="g-report"'
    path.write_text(theirs)
    assert "already there. Give another name, or --overwrite." in gisnn("report", path).err
    assert path.read_text() == theirs
    assert 'lang="zh-Hans"' in written(gisnn, path, "--language", "zh", "--overwrite")
    assert 'lang="en"' in written(gisnn, path, "--language", "en")
    path.write_text("")
    assert "Intent report" in written(gisnn, path, "--language", "en")
