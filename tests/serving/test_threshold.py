"""Tests the rejection threshold, from its recommendation to the answers that mention it."""

import pytest

from db.models.runs import chosen_run, served_run
from gisnn import load
from tests.serving.conftest import judged, planted_run
from workflows.serving.threshold import advice, save_threshold


def test_it_is_chosen_on_validation_alone(validated, gisnn):
    assert advice(validated, planted_run(validated, 30, split="test")) == (
        None,
        "Accuracy on validation reaches 99% with no threshold.",
    )
    assert "Nothing was saved" in gisnn("model", "threshold", "--save").err
    run = planted_run(validated, 23)
    assert gisnn("model", "threshold").out == (
        "Rejecting answers under 0.51 keeps 90% of the 230 validation samples, and raises accuracy from 90.0% to "
        "100.0%.\nRun 3 has no threshold.\n"
    )
    gisnn("model", "threshold", "--save")
    assert chosen_run(validated, run.id).about.threshold == 0.51


@pytest.mark.parametrize("value", [0, 1.5, "nan"])
def test_a_threshold_that_is_no_confidence_is_refused(value, trained, gisnn):
    assert "above 0 and up to 1" in gisnn("model", "threshold", value).err


def test_answers_say_whether_they_are_under_it_and_it_travels_with_the_model(trained, gisnn, tmp_path):
    texts, file = tmp_path / "texts.txt", tmp_path / "m.safetensors"
    texts.write_text("我想听歌\n父亲\n", "utf-8")
    sure, unsure = gisnn("predict", texts).lines
    assert "under_threshold" not in sure and "under_threshold" not in gisnn("explain", "父亲", "--json").lines[0]
    between = (max(sure["probabilities"].values()) + max(unsure["probabilities"].values())) / 2
    gisnn("model", "threshold", between)
    assert [line["under_threshold"] for line in gisnn("predict", texts).lines] == [False, True]
    assert gisnn("explain", "父亲", "--json").lines[0]["under_threshold"] is True
    gisnn("model", "export", file)
    assert [one.under_threshold for one in load(file).predict_many(["我想听歌", "父亲"])] == [False, True]
    gisnn("model", "import", file, "--dataset", "other")
    assert [line["under_threshold"] for line in gisnn("predict", texts, "--dataset", "other").lines] == [False, True]
    gisnn("model", "threshold", "--remove", "--dataset", "other")
    assert "under_threshold" not in gisnn("explain", "父亲", "--json", "--dataset", "other").lines[0]


def test_a_run_that_is_served_by_itself_takes_over_the_threshold(trained):
    save_threshold(trained, chosen_run(trained), 0.7)
    assert judged(trained).reason.endswith("It takes over the threshold 0.7.")
    assert served_run(trained).about.threshold == 0.7
