"""Tests `gisnn discover`."""

import subprocess
import sys

import pytest

from db.data.dialogues import dialogue_named
from db.workspace.jobs import recent_jobs
from tests.conftest import ROOT
from tests.contents import contents
from tests.discover.week import ALARMS, add_week, group_of, labels_by_split


def test_groups_are_listed_accepted_undone_dismissed_and_brought_back(gisnn, toy):
    lines = gisnn("discover", "--json", "--dataset", add_week(toy).name).lines
    [line] = [one for one in lines if "闹钟" in one["name"]]
    said = {dialogue_named(toy, one["id"]).dialogue.turns[one["turn"]].text for one in line["samples"]}
    assert said <= set(ALARMS) and len(line["samples"]) + len(line["test_samples"]) == 2 * len(ALARMS)
    assert line["name"] in gisnn("discover").out and len(recent_jobs(toy)) == 1
    assert len(gisnn("discover", "--show", line["id"], "--json").lines) == 2 * len(ALARMS)

    stray = "{id}:{turn}".format(**line["samples"][0])
    assert stray in gisnn("discover", "--show", line["id"]).out
    done = gisnn("discover", "--accept", line["id"], "--as", "alarm", "--without", stray)
    assert f"Labelled {len(line['samples']) - 1} samples as the new intent 'alarm'" in done.err
    assert labels_by_split(toy, ALARMS) == {("train", "alarm"), ("train", None), ("test", None)}
    assert "already accepted" in gisnn("discover", "--accept", line["id"], "--as", "alarm").err
    assert len(recent_jobs(toy)) == 1  # A command starts no training.
    assert "The intent that it added has gone too" in gisnn("discover", "--undo", line["id"]).err

    assert gisnn("discover", "--dismiss", line["id"]).code == 0
    assert "闹钟" not in gisnn("discover").out
    assert [(one["id"], one["state"]) for one in gisnn("discover", "--done", "--json").lines] == [
        (line["id"], "dismissed")
    ]
    assert gisnn("discover", "--bring-back", line["id"]).code == 0
    assert gisnn("discover", "--json").lines[0] == line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--accept {id}", "needs --as"),
        ("--as alarm", "for --accept only"),
        ("--dismiss {id} --done", "only one of"),
        ("--show 99999999999999999999", "has no group"),
        ("--accept {id} --as alarm --without d0", "such as d17:0"),
        ("--accept {id} --as alarm --without d0:0", "d0:0 is not in group"),
        ("--accept {id} --as=", "needs a name"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(gisnn, week, arguments, message):
    before = contents(week.store)
    refused = gisnn("discover", *arguments.format(id=group_of(week, "闹钟").id).split())
    assert refused.code and message in refused.err
    assert contents(week.store) == before


def test_it_needs_no_torch(trained):
    add_week(trained)
    script = "import sys, cli\ntry: cli.main()\nfinally: print('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "discover"], cwd=ROOT, capture_output=True, text=True)
    assert "闹钟" in done.stdout and done.stdout.endswith("False\n"), done.stderr
