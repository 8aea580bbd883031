import subprocess
import sys
from dataclasses import replace

import pytest
from typer.main import get_command

import cli
from benchmarks.baselines.linear import linear_accuracy
from db.data.datasets import intent_names
from db.models.runs import active_run, all_runs
from gisnn import formats, load
from gisnn.data.corpus import TEST, Corpus
from tests.conftest import ROOT
from tests.toy import toy_dialogues, write_lines
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of


@pytest.fixture
def toy_file(tmp_path):
    (tmp_path / "toy.jsonl").write_bytes(formats.write(toy_dialogues(), "native").data)
    return tmp_path / "toy.jsonl"


def test_import_train_correct_and_retrain(gisnn, toy_file):
    assert gisnn("import", toy_file).out == "Added 150 dialogues; 0 already there; 0 refused.\n"
    assert gisnn("train").out.startswith("Run 1: Default")
    (scores,) = gisnn("evaluate", "--json").lines
    assert (scores["n"], scores["accuracy"], scores["macro_f1"], scores["weighted_f1"]) == (60, 1, 1, 1)
    assert scores["ece"] < 0.1

    wrong = next(name for name in ("call", "music") if name != toy_dialogues()[8].turns[0].intent)
    assert gisnn("label", "d8", 0, wrong, "--annotator", "li").code == 0
    (scores,) = gisnn("evaluate", "--json").lines
    assert (scores["accuracy"], scores["against_imported"]["accuracy"]) == (pytest.approx(59 / 60), 1)
    assert "Continued from run 1" in gisnn("train").err
    assert "Continued" not in gisnn("train").err  # nothing has changed since


def test_predict_prints_a_line_for_each_sample(gisnn, trained, tmp_path):
    turns = [
        {"text": "你好", "target": False},
        {"text": "打个电话"},
        {"speaker": "system", "text": "谁？"},
        {"text": "父亲"},
    ]
    file = write_lines(tmp_path / "new.jsonl", [{"id": "a", "turns": turns}, {"turns": [{"text": "我想听歌"}]}])
    lines = gisnn("predict", file).lines
    assert [(one["id"], one["turn"], one["intent"]) for one in lines] == [
        ("a", 1, "call"),
        ("a", 3, "call"),
        ("2", 0, "music"),
    ]
    assert list(lines[0]) == ["id", "turn", "intent", "probabilities", "gate", "shift", "topic_shift", "unread"]
    assert sum(lines[0]["probabilities"].values()) == pytest.approx(1)
    assert (lines[2]["gate"], lines[2]["shift"]) == (None, None)


def test_explain(gisnn, trained):
    (result,) = gisnn("explain", "我想听歌", "父亲", "--json").lines
    assert result["intent"] == "music"
    assert result["gate"] == pytest.approx(sum(result["gate_vector"]) / len(result["gate_vector"]), abs=1e-5)
    assert [(turn["tokens"], turn["turn_attention"]) for turn in result["turns"]] == [
        (list("我想听歌"), 1),
        (["父", "亲"], None),
    ]
    assert len(result["turns"][1]["attribution"]) == len(result["turns"][1]["attention"]) == 2
    table = gisnn("explain", "\x1b[2J[bold]父亲").out
    assert "fù" in table and "\x1b" not in table


def test_a_model_moves_to_another_workspace(gisnn, trained, toy_file, tmp_path):
    other = ("--db", tmp_path / "other.db")
    assert gisnn("model", "export", tmp_path / "model").code == 0
    assert load(tmp_path / "model").predict(["打个电话", "父亲"]).intent == "call"
    assert gisnn("model", "import", tmp_path / "model", *other).out == "Run 1: Default, imported.\n"
    assert gisnn("predict", toy_file, *other).lines == gisnn("predict", toy_file).lines
    gisnn("import", toy_file, *other)
    assert gisnn("evaluate", "--json", *other).lines == gisnn("evaluate", "--json").lines


def test_a_model_is_not_exported_under_another_formats_name_or_over_a_file(gisnn, trained, tmp_path):
    refused = gisnn("model", "export", tmp_path / "x.onnx")
    assert (refused.code, "x.safetensors" in refused.err, (tmp_path / "x.onnx").exists()) == (1, True, False)
    (kept := tmp_path / "x.safetensors").write_bytes(b"mine")
    assert ("--overwrite" in gisnn("model", "export", kept).err, kept.read_bytes()) == (True, b"mine")
    assert gisnn("model", "export", kept, "--overwrite").code == 0
    assert load(kept).intents == ["call", "music", "weather"]


@pytest.mark.both_databases
def test_another_datasets_model_takes_over_nothing_and_leaves_nothing(gisnn, trained, tmp_path):
    def model_of_names(**names):
        model = model_of(trained, active_run(trained))
        replace(model, outputs=[names.get(name, name) for name in model.outputs], topics={}).save(tmp_path / "model")
        return tmp_path / "model"

    own = intent_names(trained)
    refused = gisnn("model", "import", model_of_names(call="a", music="b"))
    assert (refused.code, "a model of other intents (a, b, weather)" in refused.err) == (1, True)
    assert (len(all_runs(trained)), intent_names(trained)) == (1, own)

    for _twice in range(2):
        assert "not active" in gisnn("model", "import", model_of_names(weather="rain")).err
    assert active_run(trained).id == 1 and "rain" in intent_names(trained).values()
    assert [gisnn("model", "delete", run).code for run in (2, 3)] == [0, 0]
    assert intent_names(trained) == own
    assert gisnn("model", "import", model_of_names()).code == 0
    assert active_run(trained).id == 4


def test_the_list_of_runs_scores_each_on_todays_test_split(gisnn, trained, tmp_path):
    gisnn("train", "--model", "linear")
    wrong = [{"id": "x", "split": "test", "turns": [{"text": "打个电话吧", "intent": "music"}]}]
    gisnn("import", write_lines(tmp_path / "more.jsonl", wrong))
    listed = gisnn("model", "list").out
    assert [scores_of(trained, run).n for run in all_runs(trained)] == [61, 61]
    assert f"{60 / 61:.3f}" in listed and "earlier labels" not in listed


def test_a_bad_model_changes_nothing(gisnn, trained, tmp_path):
    (tmp_path / "bad").write_bytes(b"not a model at all")
    result = gisnn("model", "import", tmp_path / "bad")
    assert (result.code, "bad is not a model file" in result.err) == (1, True)
    assert len(all_runs(trained)) == 1


@pytest.mark.both_databases
def test_runs_are_listed_switched_and_deleted(gisnn, trained):
    gisnn("train", "--model", "linear")
    assert "is the active one" in gisnn("model", "delete", 2).err
    gisnn("model", "activate", 1)
    assert gisnn("evaluate", "--json", "--run", 2).lines[0]["model"] == "linear"
    assert "is the served one" in gisnn("model", "delete", 2).err
    gisnn("model", "serve", 1)
    assert gisnn("model", "delete", 2).code == 0
    assert "linear" not in gisnn("model", "list").out
    assert active_run(trained).id == 1


@pytest.mark.both_databases
def test_a_name_list_stays_with_the_dataset(gisnn, trained, tmp_path):
    (tmp_path / "家人.txt").write_bytes("父亲\r\n母亲\r\n\r\n父亲\r\n".encode("utf-16"))
    gisnn("train", "--lexicon", tmp_path / "家人.txt", "--epochs", 1)
    assert "| 家人  | 2" in gisnn("lexicons").out
    assert "name lists: 家人" in gisnn("train", "--epochs", 1).err
    assert gisnn("explain", "找母亲", "--json").lines[0]["turns"][0]["names"] == [[], ["家人"], ["家人"]]
    assert "家人" not in gisnn("lexicons", "--remove", "家人").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--model", "bert"], "no model named 'bert'. Choose from: default"),
        (["train", "--device", "cuda:99"], "no device 'cuda:99'"),
        (["train", "--lexicon", "missing.txt"], "missing.txt: No such file"),
        (["evaluate", "--run", 9], "no run 9. Choose from: 1"),
        (["evaluate", "--dataset", "other"], "no dataset 'other'. Choose one with --dataset: default"),
        (["predict", "missing.jsonl"], "missing.jsonl: No such file"),
        (["explain", " "], "nothing to classify"),
        (["model", "export", "no/such/folder/model"], "no/such/folder/model: No such file"),
    ],
)
def test_bad_input_gets_one_message(arguments, message, gisnn, trained):
    result = gisnn(*arguments)
    assert (result.code, result.out) == (1, "")
    assert message in result.err
    assert len(all_runs(trained)) == 1


def test_reproduce_prints_the_tables_and_resumes(gisnn, toy_file, tmp_path):
    models = ["--model", "gated-isnn-py", "--model", "gated-isnn", "--model", "linear"]
    command = ["reproduce", toy_file, *models, "--epochs", 1, "--results", tmp_path / "trials", "--splits"]
    assert gisnn(*command, 1).code == 0
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "trials").iterdir()}
    printed = gisnn(*command, 2).out
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert (len(kept), len(list((tmp_path / "trials").iterdir()))) == (3, 6)
    for expected in ("0.881 / 0.880", "+py on Gated-ISNN", "±", "Table 4, dialogue 2", "Linear n-grams"):
        assert expected in printed


def test_commands_that_need_no_model_do_not_load_torch(trained, toy_file, tmp_path):
    commands = [
        ["import", toy_file],
        ["export", tmp_path / "out.csv"],
        ["label", "d0", 0, "call"],
        ["evaluate"],
        ["model", "list"],
    ]
    script = (
        "import sys, cli\n"
        f"for command in {[list(map(str, one)) for one in commands]}: cli.app(command, standalone_mode=False)\n"
        "assert not {'torch', 'streamlit', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_command_is_listed_under_its_module_and_loads_no_other():
    for names in cli.MODULES.values():
        assert sorted(get_command(cli.application(names[0])).commands) == sorted(names)


def test_the_default_model_on_the_papers_data(gisnn, corpora):
    assert gisnn("import", corpora / "ccks2018/train.txt").out.startswith("Added 12,000 dialogues")
    gisnn("train")
    corpus = Corpus.from_dialogues(formats.read_file(corpora / "ccks2018/train.txt").dialogues, for_training=True)
    [scores] = gisnn("evaluate", "--json").lines
    assert scores["n"] == len(corpus.labelled(TEST))  # the same split
    assert scores["accuracy"] > linear_accuracy(corpus) > 0.87
