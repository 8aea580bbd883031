import gzip
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from db.data.dialogues import dialogue_named
from db.data.intents import all_intents
from db.models.evidence import note_evidence
from db.models.runs import active_run, all_runs, chosen_run
from db.queries import samples
from db.queries.coverage import Share, coverage_of
from db.queries.filtering import Filter
from db.queries.freshness import lag_of, needs_scoring
from db.workspace.jobs import recent_jobs
from gisnn.errors import InputError
from gisnn.outside.files import read_predictions
from tests.outside_runs import add_file_run, add_function_run, prediction_rows
from tests.toy import write_lines
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of
from workflows.models.standings import standing_of
from workflows.outside.files import from_file
from workflows.tasks import keep_measured, keep_scored

HEADER = ["id", "turn", "predicted", "confidence"]


def table(path, rows, header=HEADER):
    pd.DataFrame(rows, columns=header).to_csv(path, index=False)
    return path


def answers(dataset, run):
    return {one.turn_id: (one.answer, one.answer_confidence) for one in samples.find(dataset, run, Filter())}


def offered(dataset):
    return {one.name for one in all_intents(dataset) if not one.archived}


@pytest.mark.both_databases
def test_a_file_and_a_function_give_the_same_run(toy):
    by_file, by_function = add_file_run(toy), add_function_run(toy, "last_turn")
    assert answers(toy, by_file) == answers(toy, by_function) and scores_of(toy, by_file).accuracy < 1
    assert (by_file.capabilities.callable, by_function.capabilities.callable) == (False, True)
    with pytest.raises(InputError, match="has no model to ask"):
        model_of(toy, by_file)
    unsure = add_file_run(toy, confidence=False)
    assert not unsure.capabilities.confidence and scores_of(toy, unsure).ece is None
    assert {confidence for _, confidence in answers(toy, unsure).values()} == {None}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Results of May\n\nDialogue ID;Turn;Prediction;Score\nd1;1;call;0,75\n"),
        ("a.tsv", "会话ID\t轮次\t意图\t预测意图\t置信度\nd1\t1\tmusic\tcall\t75%\n"),
        ("a.csv", ",id,turn,intent,probabilities\n0,d1,1.0,call,\"{'call': 0.75, 'music': 0.25}\"\n"),
        ("a.jsonl", '{"id": "d1", "turn": 1, "probabilities": {"call": 0.75, "music": 0.25}}'),
        ("a.json", '[{"id": "d1", "turn": 1, "intent": {"name": "call", "confidence": 0.75}}]'),
        ("a.jsonl", '{"id": "d1", "turns": ["x", {"text": "y", "predicted": "call", "confidence": 0.75}]}'),
        ("a.csv", "id,turn,predicted,confidence,gisnn_predicted,gisnn_confidence\nd1,1,music,0.1,call,0.75\n"),
    ],
)
def test_the_shapes_of_a_file(name, text):
    for data in (text.encode(), text.encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        found = read_predictions(data, name)
        assert (found.ids, found.turns, found.names, found.confidences) == (["d1"], [1], ["call"], [0.75])


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet", "predict"])
def test_our_own_output_is_read(trained, gisnn, tmp_path, suffix):
    path, ours = tmp_path / f"out.{suffix}", active_run(trained)
    if suffix == "predict":
        gisnn("export", tmp_path / "data.jsonl")
        path.write_text(gisnn("predict", tmp_path / "data.jsonl").out, "utf-8")
    else:
        assert gisnn("export", path, "--predictions").code == 0
    assert gisnn("model", "add", "again", "--predictions", path).code == 0
    expected = {id: (name, pytest.approx(sure, abs=1e-4)) for id, (name, sure) in answers(trained, ours).items()}
    assert answers(trained, all_runs(trained)[0]) == expected


@pytest.mark.both_databases
def test_what_is_left_out_is_counted_and_scores_say_what_they_cover(toy, gisnn, tmp_path):
    rows = prediction_rows(toy, splits=["test"])
    odd = [("nobody", 0, "call", 1), ("d8", 7, "call", 1), ("d8", None, "call", 1), rows[20], ("d9", 0, None, None)]
    said = gisnn("model", "add", "mine", "--predictions", table(tmp_path / "p.csv", rows[10:] + odd))
    for cause in ("no dialogue has that id: 1, such as 'id nobody, turn 0'", "no such turn: 1", "names no turn: 1"):
        assert cause in said.err
    assert "same sample: 1" in said.err and "Rows without a prediction: 1" in said.err
    found = gisnn("evaluate", "--json")
    assert (found.lines[0]["n"], found.lines[0]["unanswered"]) == (50, 10) and "cover 50 of the 60" in found.err
    standing = standing_of(toy, active_run(toy))
    assert (standing.outdated, standing.scores.n, standing.unanswered) == (False, 50, 10)
    assert gisnn("model", "coverage", 1, "--json").lines[0]["unmatched_rows"] == 4
    assert "no answer for any of the 30" in gisnn("evaluate", "--split", "val").err

    later = table(tmp_path / "later.csv", rows[:12])
    assert "2 replace earlier ones" in gisnn("model", "add", "mine", "--predictions", later, "--extend").out
    assert scores_of(toy, active_run(toy)) == scores_of(toy, add_file_run(toy)) and len(all_runs(toy)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,turn,predicted,confidence\nd1,0,call,0.5\nd1,1,call,87\n", "line 3: a confidence must be a number from"),
        ("id,turn,predicted,score\nd1,0,call,-2.5\n", "--confidence-column none reads the answers without"),
        ("id,turn,predicted\nx,0,call\n", "Its dialogues have ids such as 'd0'"),
        ("id,turn,answer\nd1,0,call\n", "Give --predicted-column one of"),
        ("text,predicted\n你好,call\n", "Give --id-column one of"),
        ("id,turn,text,predicted\nd1,0,别的话,call\n", "the sample has another text"),
        ("id,turn,predicted\n", "holds no predictions"),
        ("", "it is empty"),
    ],
)
def test_a_bad_file_adds_nothing(toy, gisnn, tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text, "utf-8")
    said = gisnn("model", "add", "mine", "--predictions", tmp_path / "p.csv")
    assert said.code == 1 and message in said.err and not all_runs(toy)


def test_other_ways_to_count_turns(toy, gisnn, tmp_path):
    def matched(text, **options):
        return from_file(toy, read_predictions(text.encode(), "p.csv"), **options).rows

    first, second = dialogue_named(toy, "d1").turn_ids
    both = [(first, "a", None), (second, "b", None)]
    assert matched("id,turn,predicted\nd1,1,a\nd1,2,b") == matched("id,predicted\nd1,a\nd1,b") == both
    assert matched("id,turn,predicted\nd1.0,1.0,b") == both[1:]
    assert matched("id,turn,predicted\nd1,1,a", numbering="from-one") == both[:1]
    log = [("n", 10, "user", "你好"), ("n", 10, "system", "请讲"), ("n", 20, "user", "放歌")]
    gisnn("import", table(tmp_path / "log.csv", log, ["dialogue_id", "turn", "speaker", "text"]))
    first, _, last = dialogue_named(toy, "n").turn_ids
    assert matched("id,turn,predicted\nn,10,a\nn,20,b") == [(first, "a", None), (last, "b", None)]


@pytest.mark.both_databases
def test_unknown_names_count_as_wrong_until_they_are_mapped(toy, gisnn):
    plain = add_file_run(toy)
    run = add_file_run(toy, renamed={"call": "LABEL_1", "music": "MUSIC"})
    assert scores_of(toy, run).n == 60 and scores_of(toy, run).accuracy < 0.4
    assert offered(toy) == {"call", "music", "weather"}
    listed = {one["name"]: (one["intent"], one["suggested"]) for one in gisnn("model", "map", run.id, "--json").lines}
    assert listed == {"LABEL_1": (None, "call"), "MUSIC": (None, "music"), "weather": ("weather", None)}
    assert "has no intent 'phone'" in gisnn("model", "map", run.id, "MUSIC=music", "LABEL_1=phone").err
    assert len(coverage_of(toy, chosen_run(toy, run.id)).unknown) == 2

    assert gisnn("model", "map", run.id, "--suggested", "LABEL_1=music").code == 0  # which is a slip
    assert gisnn("model", "map", run.id, "LABEL_1=call").code == 0
    assert answers(toy, run) == answers(toy, plain) and len(all_intents(toy)) == 3
    assert gisnn("model", "map", run.id, "LABEL_1=").code == 0 and "LABEL_1" not in offered(toy)
    assert [one.name for one in coverage_of(toy, run).unknown] == ["LABEL_1"]
    assert gisnn("model", "map", run.id, "LABEL_1=LABEL_1").code == 0 and "LABEL_1" in offered(toy)


def test_an_unknown_name_goes_with_its_run_or_becomes_a_label(toy, gisnn, tmp_path):
    add_file_run(toy)
    run = add_file_run(toy, renamed={"call": "phone", "music": "song"}, activate=False)
    gisnn("import", write_lines(tmp_path / "new.jsonl", [{"text": "呼叫妈妈", "intent": "phone"}]))
    assert "phone" in offered(toy) and [one.name for one in coverage_of(toy, chosen_run(toy, run.id)).unknown] == [
        "song"
    ]
    gisnn("model", "delete", run.id)
    assert {one.name for one in all_intents(toy)} == {"call", "music", "weather", "phone"}


def test_no_change_makes_a_file_run_wait_for_scoring(toy, gisnn, tmp_path):
    before = answers(toy, add_file_run(toy))
    gisnn("export", tmp_path / "all.jsonl")
    revised = json.loads((tmp_path / "all.jsonl").read_text("utf-8").splitlines()[8])
    revised["turns"][0]["text"] += "吧"
    changes = [
        (
            "import",
            write_lines(tmp_path / "new.jsonl", [{"id": "n", "split": "test", "text": "放歌", "intent": "music"}]),
        ),
        ("import", write_lines(tmp_path / "revised.jsonl", [revised]), "--treat-as", "revised"),
        ("intent", "merge", "weather", "call", "--yes"),
    ]
    for change in changes:
        assert gisnn(*change).code == 0
        keep_scored(toy, run := active_run(toy))
        keep_measured(toy, [run])
        assert not needs_scoring(toy, run) and not lag_of(toy, run).unscored and not recent_jobs(toy)
        assert coverage_of(toy, run).all == Share(len(before), len(before) + 1) and not standing_of(toy, run).outdated


@pytest.mark.both_databases
def test_undoing_an_import_names_the_answers_that_go(toy, gisnn):
    add_file_run(toy, splits=["test"])
    assert "Answers from files of predictions that go: 60." in gisnn("imports", "--undo", 1).err


@pytest.mark.both_databases
def test_a_logs_own_answers_are_offered_and_follow_later_logs(store, gisnn, tmp_path):
    header = ["session_id", "text", "intent", "predicted", "confidence", "split"]
    monday = table(
        tmp_path / "1.csv",
        [("a", "放歌", "music", "music", 0.9, "test"), ("b", "打电话", "call", "music", 0.4, "test")],
        header,
    )
    friday = table(
        tmp_path / "2.csv", [("c", "呼叫", "call", "call", 0.8, "test"), ("d", "唱歌", "music", "", "", "test")], header
    )
    assert "gisnn model add NAME --logged" in gisnn("import", monday).err
    assert "Test accuracy 0.500" in gisnn("model", "add", "production", "--logged").out
    assert "Answers added to run 1, production: 1." in gisnn("import", friday).out
    found = gisnn("evaluate", "--json").lines[0]
    assert (found["n"], found["unanswered"], found["accuracy"]) == (3, 1, pytest.approx(2 / 3))
    assert gisnn("imports", "--undo", 2, "--yes").code == 0 and gisnn("evaluate", "--json").lines[0]["n"] == 2
    assert "Answers" not in gisnn("import", friday, "--no-run").out and gisnn("evaluate", "--json").lines[0]["n"] == 2
    june = table(tmp_path / "3.csv", [("e", "来首歌", "music", "music", 70, "test")], header)
    said = gisnn("import", june, "--as-run", "live")
    assert "Run 2, live, is added. Answers: 1." in said.out and "from 0 to 1, not '70'" in said.err


def test_adding_a_file_imports_no_torch(toy, tmp_path):
    path = table(tmp_path / "p.csv", prediction_rows(toy))
    code = "import sys, cli\ntry: cli.main()\nfinally: print({'torch', 'pandas', 'sklearn'} & sys.modules.keys())"
    command = [sys.executable, "-c", code, "model", "add", "mine", "--predictions", path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


def test_it_shows_no_other_models_weak_slices(toy):
    note_evidence(toy, weak_slices=[{"rare": True}], slices_tested=9)
    found = add_file_run(toy).slices
    assert (found.weak_slices, found.slices_tested) == (None, None)
