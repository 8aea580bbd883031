import sys

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from db.data.dialogues import snapshot
from db.models.runs import active_run, all_runs, chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from gisnn.data.corpus import TEST
from gisnn.errors import InputError
from gisnn.outside import functions
from gisnn.outside.answers import Answer, answer_of
from tests.outside_runs import add_function_run
from tests.toy import write_lines
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of

PIPELINE = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

texts, intents = ["听歌", "音乐", "电话", "号码", "天气", "下雨"], ["music"] * 2 + ["call"] * 2 + ["weather"] * 2
logistic = make_pipeline(TfidfVectorizer(analyzer="char"), LogisticRegression()).fit(texts, intents)
margins = make_pipeline(TfidfVectorizer(analyzer="char"), LinearSVC()).fit(texts, intents)
"""


@pytest.mark.parametrize("name", ["logistic", "margins"])
def test_a_pipeline_has_scikit_learns_own_scores(toy, module, gisnn, name):
    module(PIPELINE)
    assert gisnn("model", "add", "sklearn", "--python", f"mine:{name}").code == 0
    corpus, found = snapshot(toy).corpus, gisnn("evaluate", "--json").lines[0]
    rows = corpus.labelled(TEST)
    labels, answers = (
        np.array(corpus.intents)[corpus.label[rows]],
        getattr(sys.modules["mine"], name).predict(corpus.texts_at(rows)),
    )
    assert 0.5 < found["accuracy"] == accuracy_score(labels, answers) < 1
    assert found["macro_f1"] == pytest.approx(f1_score(labels, answers, average="macro"))
    assert active_run(toy).capabilities.confidence == (name == "logistic") == (found["ece"] is not None)


@pytest.mark.parametrize(
    ("code", "options", "given", "history"),
    [
        ("def f(text): return seen(text)", (), "父亲", 0),
        (
            "def f(texts): return [seen(text) for text in texts]",
            ("--history", 1, "--separator", "|"),
            "打个电话|父亲",
            1,
        ),
        (
            "def f(turns): return seen([(one.speaker, one) for one in turns])",
            (),
            [("user", "打个电话"), ("user", "父亲")],
            16,
        ),
        ("def f(dialogues): return list(map(seen, dialogues))", ("--history", 0), ["父亲"], 0),
        ("def f(x): return seen(x)", ("--takes", "turns"), ["打个电话", "父亲"], 16),
    ],
)
def test_what_a_function_is_given(toy, module, gisnn, code, options, given, history):
    module(f"given = []\ndef seen(one):\n    given.append(one)\n    return 'call'\n{code}")
    assert gisnn("model", "add", "mine", "--python", "mine.py:f", *options).code == 0
    assert given in sys.modules["mine"].given and active_run(toy).capabilities.history == history


@pytest.mark.parametrize(
    ("value", "answer"),
    [
        (np.int64(3), Answer("3")),
        (("a", np.float32(0.5)), Answer("a", 0.5)),
        ({"a": 0.25, "b": 0.75}, Answer("b", 0.75, {"a": 0.25, "b": 0.75})),
        ({"label": "a", "score": 0.5}, Answer("a", 0.5)),
        ({"label": 1, "score": 0.5}, Answer("1", 0.5)),
        ([{"label": "a", "score": 0.25}, {"label": "b", "score": 0.75}], Answer("b", 0.75, {"a": 0.25, "b": 0.75})),
        (None, Answer("(no intent)")),
    ],
)
def test_the_shapes_of_an_answer(value, answer):
    assert answer_of(value) == answer


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(text):\n    raise KeyError('vocabulary')", "KeyError: 'vocabulary' (mine.py, line 2)"),
        ("def f(text): raise SystemExit(0)", "SystemExit"),
        ("def f(x): return 'call'", "given a list of texts (see --takes): it must return a list"),
        ("def f(texts): return ['call']", "it returned 1 answers for 16"),
        ("def f(text): return {'call': float('nan')}", "from 0 to 1, not nan"),
        ("def f(texts): return [[0.1, 0.9]] * len(texts)", "an answer must be an intent's name"),
        ("def f(text): pass", "named no intent for any sample"),
        ("import threading\ndef f(text): threading.Event().wait(3)", "gave no answer in 1 s"),
        ("import not_there", "No module named 'not_there' (mine.py, line 1)"),
        ("g = 1", "has nothing named f"),
        ("f = 1", "neither a function nor"),
    ],
)
def test_a_bad_function_leaves_a_message_and_no_run(toy, module, gisnn, code, message):
    module(code)
    said = gisnn("model", "add", "mine", "--python", "mine:f", "--timeout", 1 if "wait" in code else 60)
    assert said.code == 1 and message in said.err and not all_runs(toy)


def test_modules_of_one_name_in_two_folders_stay_apart(tmp_path, module):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(f"def f(text): return {name!r}")
    assert [functions.load("mine:f", str(tmp_path / name))("") for name in "aba"] == ["a", "b", "a"]


@pytest.mark.both_databases
def test_the_history_is_judged_by_the_model_itself_in_every_split(toy):
    run = add_function_run(toy)
    helped = samples.find(toy, run, Filter(kinds=("needs_context",)))
    assert {one.text for one in helped} == {"父亲"} and {one.split for one in helped} == {"train", "val", "test"}
    assert not any(one.learned for one in helped)
    assert not samples.find(toy, add_function_run(toy, "last_turn"), Filter(kinds=("needs_context",)))


def test_a_callable_run_follows_the_data_and_keeps_its_own_answers(toy, gisnn, tmp_path):
    run = add_function_run(toy)
    new = {"id": "new", "split": "test", "turns": [{"text": "来点好听的", "intent": "music"}]}
    gisnn("import", write_lines(tmp_path / "new.jsonl", [new]))
    assert gisnn("evaluate", "--json").lines[0]["n"] == 61
    assert gisnn("intent", "rename", "call", "phone").code == 0
    assert gisnn("intent", "merge", "weather", "phone", "--yes").code == 0
    run = chosen_run(toy, run.id)
    assert model_of(toy, run).predict("会下雨吗").intent == "phone" and scores_of(toy, run).accuracy == 1
    assert "weights the workspace does not have" in gisnn("model", "export", tmp_path / "m.safetensors").err


def test_a_restored_function_is_not_even_imported(toy, module, gisnn, tmp_path):
    module("def f(text): return 'call'")
    gisnn("model", "add", "mine", "--python", "mine:f")
    gisnn("backup", tmp_path / "saved.db")
    gisnn("restore", tmp_path / "saved.db", "--yes")
    del sys.modules["mine"]
    gisnn("import", write_lines(tmp_path / "new.jsonl", [{"text": "来点好听的", "intent": "music"}]))
    assert [gisnn(*command).code for command in (["model", "list"], ["evaluate"], ["explain", "你好"])] == [0, 0, 1]
    with pytest.raises(InputError, match="gisnn model allow 1"):
        model_of(toy, active_run(toy))
    assert "mine" not in sys.modules
    assert (
        gisnn("model", "allow", 1, "--yes").code == 0 and model_of(toy, active_run(toy)).predict("好").intent == "call"
    )


def test_an_added_model_takes_nothing_over(trained, gisnn):
    before = active_run(trained)
    said = gisnn("model", "add", "default", "--python", "tests.outside_runs:with_history")
    added = all_runs(trained)[0]
    assert (added.model, added.active, added.served) == ("default (outside)", False, False)
    assert active_run(trained) == before and f"gisnn model activate {added.id}" in said.err


def test_an_option_of_another_kind_is_refused(toy, gisnn):
    assert "exactly one of" in gisnn("model", "add", "mine").err
    assert "--history is for --python" in gisnn("model", "add", "mine", "--logged", "--history", 0).err


def test_a_module_finds_its_files_from_any_folder_and_its_errors_show_no_key(tmp_path, module, monkeypatch):
    (tmp_path / "answer.txt").write_text("call")
    module("with open('answer.txt') as file: said = file.read()\ndef f(text): return said")
    (tmp_path / "mine_too.py").write_text("raise OSError('403 for https://me:pw@host/v1?key=abc in 2 s')")
    monkeypatch.chdir(tmp_path.parent)
    assert functions.load("mine:f", str(tmp_path))("") == "call"
    with pytest.raises(InputError, match=r"403 for https://…@host/v1\?… in 2 s"):
        functions.load("mine_too:f", str(tmp_path))
