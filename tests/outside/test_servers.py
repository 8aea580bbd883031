import os
import shutil
from pathlib import Path

import pytest

from db.data.deleting import delete_dataset
from db.models.runs import active_run, all_runs
from gisnn.errors import InputError
from gisnn.outside.model import ModelError
from gisnn.outside.opening import server_origin
from gisnn.outside.servers import public_url
from tests.outside_runs import add_function_run
from tests.toy import write_lines
from workflows.models.runs import model_of
from workflows.models.scoring import scores_of
from workflows.models.standings import standing_of
from workflows.outside import showing
from workflows.outside.calling import add_model

TOKEN = "s3cret-T0KEN-of-mine"


def test_our_api_is_given_the_history_and_asked_without_it_too(toy, server, gisnn):
    assert gisnn("model", "add", "api", "--url", server.url).code == 0
    run = active_run(toy)
    assert scores_of(toy, run) == scores_of(toy, add_function_run(toy))
    asked = [tuple(turn["text"] for turn in body["turns"]) for _, _, body in server.requests]
    assert {("打个电话", "父亲"), ("父亲",)} <= set(asked) and len(asked) == len(set(asked))
    assert {path for path, _, _ in server.requests} == {"/api/predict"}
    assert run.capabilities.history == 16 and not run.served


def test_our_own_server_gives_the_scores_of_the_run_that_it_serves(trained, serve, gisnn, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    ours = active_run(trained)
    assert gisnn("model", "serve", ours.id).code == 0
    assert gisnn("model", "add", "again", "--url", serve().url, "--timeout", 120).code == 0
    theirs = scores_of(trained, all_runs(trained)[0])
    assert vars(theirs) == pytest.approx(vars(scores_of(trained, ours)), abs=1e-5)


def test_rasa_is_given_one_text_and_its_token_in_the_query(toy, server, gisnn):
    assert gisnn("model", "add", "rasa", "--url", f"{server.url}/model/parse", "--token", TOKEN).code == 0
    assert scores_of(toy, active_run(toy)) == scores_of(toy, add_function_run(toy, "last_turn", activate=False))
    assert {(path, *body) for path, _, body in server.requests} == {(f"/model/parse?token={TOKEN}", "text")}


def test_rasas_fallback_and_empty_answer_are_its_answers(toy, server, gisnn):
    ranking = [{"name": "nlu_fallback", "confidence": 0.3}, {"name": "call", "confidence": 0.45}]
    special = {"父亲": {"intent": ranking[0], "intent_ranking": ranking}, "拨个号码": {"intent": {"name": None}}}
    server.fault = lambda request: (answer := special.get(request.body["text"])) and (200, answer, {})
    said = gisnn("model", "add", "rasa", "--url", f"{server.url}/model/parse")
    assert "'nlu_fallback', '(no intent)'" in said.err
    assert model_of(toy, active_run(toy)).predict("父亲").intent == "nlu_fallback"


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (None, "gave no answer in 0.05 s", 3),
        ((500, b"out of memory", {}), "the error 500: 'out of memory'. It was tried 3 times.", 3),
        ((404, b"", {}), "the error 404", 1),
        ((401, b"", {}), "refused access (401)", 1),
        ((200, b"<html>Sign in</html>", {}), "answered '<html>Sign in</html>', which is not JSON", 1),
        ((200, {"status": 1}, {}), "which is not JSON with an `intent`", 1),
        ((200, {"intent": None}, {}), "which is not JSON with an `intent`", 1),
        ((200, {"intent": {"name": "call", "confidence": 93}}, {}), "confidences from 0 to 1", 1),
        ((200, b" " * 5 * 2**20, {}), "more than 4 MB", 1),
    ],
    ids=["hangs", "500", "404", "401", "html", "other", "null", "confidence", "huge"],
)
def test_a_bad_server_leaves_a_message_and_no_run(toy, server, gisnn, reply, message, tries):
    server.fault = lambda request: reply or (server.ended.wait() and None)
    said = gisnn("model", "add", "bad", "--url", server.url, "--batch", 1, "--timeout", 30 if reply else 0.05)
    assert said.code == 1 and message in said.err and f"{server.url}/api/predict was asked about" in said.err
    assert not all_runs(toy) and len(server.requests) <= tries and (not reply or len(server.requests) == tries)


def test_a_server_that_is_down_is_named_without_its_token(toy, server, gisnn):
    server.stop()
    said = gisnn("model", "add", "down", "--url", f"{server.url}/model/parse?token={TOKEN}")
    assert "the connection failed (Connection refused)" in said.err and TOKEN not in said.err


@pytest.mark.parametrize("changed", [False, True])
def test_the_next_try_goes_on_unless_the_model_has_changed(toy, server, gisnn, changed):
    add = ("model", "add", "rasa", "--url", f"{server.url}/model/parse", "--batch", 1)
    server.fault = lambda request: len(server.requests) > 12 and (503, b"", {})
    assert "The 12 answers so far are kept" in gisnn(*add).err and not all_runs(toy)
    server.requests.clear()
    server.fault = lambda request: changed and (200, {"intent": "call"}, {})
    assert gisnn(*add).code == 0
    # Of 16 different texts, the 12 kept ones are asked again, and twice more if they seem to have changed.
    assert len(server.requests) == (3 * 12 + 16 if changed else 12 + 4)
    assert active_run(toy).capabilities.confidence is not changed
    assert not list(Path(os.environ["XDG_CACHE_HOME"], "gisnn", "answers").iterdir())


def test_a_passing_fault_is_tried_again(toy, server, gisnn):
    server.fault = lambda request: len(server.requests) % 5 == 0 and (429, b"", {"retry-after": "0"})
    assert gisnn("model", "add", "busy", "--url", f"{server.url}/model/parse", "--batch", 1).code == 0


def test_only_a_redirect_within_the_server_is_followed(toy, server, start_server, gisnn):
    other = start_server()
    server.fault = lambda request: (307, b"", {"location": f"{other.url}/model/parse?token={TOKEN}"})
    said = gisnn("model", "add", "moved", "--url", f"{server.url}/model/parse", "--token", TOKEN)
    assert f"redirects to '{other.url}/model/parse?…'" in said.err and not other.requests
    server.fault = lambda request: not request.path.startswith("/v2") and (308, b"", {"location": "/v2/model/parse"})
    assert gisnn("model", "add", "moved", "--url", f"{server.url}/model/parse", "--token", TOKEN).code == 0
    assert server.requests[-1][1] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("where", ["header", "query", "password", "path"])
def test_a_token_is_in_no_message_workspace_or_backup(toy, server, gisnn, tmp_path, monkeypatch, where):
    url = {
        "query": f"{server.url}/model/parse?key={TOKEN}",
        "password": server.url.replace("//", f"//me:{TOKEN}@") + "/model/parse",
        "path": f"{server.url}/{TOKEN}/model/parse",
    }.get(where, f"{server.url}/model/parse")
    if where == "header":
        monkeypatch.setenv("GISNN_MODEL_TOKEN", TOKEN)
    server.fault = lambda request: (400, f"{request.path} {request.headers['authorization']}".encode(), {})
    failed = gisnn("model", "add", "mine", "--url", url)
    server.fault = lambda request: None
    said = [failed, gisnn("model", "add", "mine", "--url", url), gisnn("backup", tmp_path / "saved.db")]
    said.append(gisnn("model", "coverage", 1))
    assert [one.code for one in said] == [1, 0, 0, 0] and "the error 400" in failed.err
    assert not any(TOKEN in one.out + one.err or "bWU6" in one.err for one in said)
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    monkeypatch.delenv("GISNN_MODEL_TOKEN", raising=False)
    model_of(toy, active_run(toy)).predict("打电话")
    assert server.requests[-1][:2] == server.requests[0][:2]


def test_plain_parts_of_a_url_are_shown():
    url = "https://nlu.example.org:8443/v2/my-bot/api/predict?dataset=calls"
    assert public_url(url) == url
    assert public_url("http://a:b@host/Zx81KqPw/model/parse?token=c") == "http://…@host/…/model/parse?…"


@pytest.mark.both_databases
def test_after_a_restore_nothing_is_called_until_it_is_allowed(toy, server, gisnn, tmp_path):
    gisnn("model", "add", "rasa", "--url", f"{server.url}/model/parse?token={TOKEN}")
    before = gisnn("evaluate", "--json").lines[0]
    gisnn("backup", tmp_path / "saved.db")
    assert gisnn("restore", tmp_path / "saved.db", "--yes").code == 0
    server.requests.clear()
    new = {"id": "new", "split": "test", "turns": [{"text": "来点好听的", "intent": "music"}]}
    gisnn("import", write_lines(tmp_path / "new.jsonl", [new]))
    after = gisnn("evaluate", "--json")
    assert (after.lines[0]["accuracy"], after.lines[0]["unanswered"]) == (before["accuracy"], 1)
    assert "gisnn model allow 1" in after.err and not active_run(toy).capabilities.callable
    with pytest.raises(InputError, match="until its owner allows"):
        model_of(toy, active_run(toy))
    assert "Send this dataset's texts to" in gisnn("model", "allow", 1).err and not server.requests
    assert gisnn("model", "allow", 1, "--yes").code == 0
    assert gisnn("evaluate", "--json").lines[0]["n"] == before["n"] + 1
    assert gisnn("model", "allow", 1, "--revoke").code == 0 and not active_run(toy).capabilities.callable
    assert "Give it whole with --url" in gisnn("model", "allow", 1, "--yes").err


def test_a_workspace_that_somebody_sent_calls_nothing(toy, server, start_server, gisnn, tmp_path):
    gisnn("model", "add", "api", "--url", f"{server.url}/model/parse", "--token", TOKEN)
    gisnn("backup", tmp_path / "saved.db")
    sent = ("--db", shutil.copy(tmp_path / "saved.db", tmp_path / "sent.db"))
    server.requests.clear()
    asked = write_lines(tmp_path / "asked.jsonl", [{"text": "打电话"}])
    assert "gisnn model allow 1" in gisnn("predict", asked, *sent).err and not server.requests
    other = start_server()
    assert gisnn("model", "allow", 1, "--url", f"{other.url}/model/parse", "--yes", *sent).code == 0
    assert gisnn("predict", asked, *sent).lines[0]["intent"] == "call"
    assert {request[:2] for request in other.requests} == {("/model/parse", None)}


def test_a_server_that_has_gone_leaves_its_scores_readable(toy, server, gisnn, tmp_path):
    gisnn("model", "add", "rasa", "--url", f"{server.url}/model/parse")
    server.fault = lambda request: (500, b"", {})
    new = {"id": "new", "split": "test", "turns": [{"text": "来点好听的", "intent": "music"}]}
    gisnn("import", write_lines(tmp_path / "new.jsonl", [new]))
    said = gisnn("evaluate", "--json")
    assert said.lines[0]["unanswered"] == 1 and "the error 500" in said.err and "cover 60 of the 61" in said.err
    for command in (["export", tmp_path / "all.csv", "--predictions"], ["model", "threshold"]):
        said = gisnn(*command)
        assert said.code == 0 and "Run 1 has no answer for the new samples." in said.err
    listed = gisnn("model", "list")
    assert f"{standing_of(toy, active_run(toy)).scores.accuracy:.3f}" in listed.out and "answer for: 1." in listed.err


def test_a_page_waits_once_for_a_server_that_hangs_but_asks_again_after_a_quick_failure(toy, server, monkeypatch):
    origin, access = server_origin(f"{server.url}/model/parse")
    run, clock = add_model(toy, "rasa", origin, access), [0.0]
    monkeypatch.setattr(showing, "monotonic", lambda: clock[0])

    def requests_of_a_click(seconds):
        server.fault = lambda request: clock.__setitem__(0, clock[0] + seconds) or (504, b"", {})
        server.requests.clear()
        with pytest.raises(InputError, match=r"the error 504|not asked again for 60 s"):
            showing.shown_model(toy, run).predict("打电话")
        return len(server.requests)

    assert [requests_of_a_click(seconds) for seconds in (0, 0, 10, 10, 10)] == [1, 1, 1, 0, 0]
    clock[0] += showing.RESTED_SECONDS
    server.fault = lambda request: None
    assert showing.shown_model(toy, run).predict("打电话").intent == "call"


def test_a_served_model_that_is_no_longer_allowed_is_not_said_to_answer(toy, server, gisnn, tmp_path):
    gisnn("model", "add", "rasa", "--url", f"{server.url}/model/parse")
    assert "The API answers with run 1." in gisnn("model", "serve", 1).out
    saved = gisnn("backup", tmp_path / "saved.db")
    said = [gisnn("copy", tmp_path / "copy.db").err, gisnn("restore", tmp_path / "saved.db", "--yes").err]
    said.append(gisnn("model", "serve").out)
    assert not saved.err and all("The API refuses every request" in one and "answers with" not in one for one in said)
    with pytest.raises(ModelError):  # which the API answers with 502
        model_of(toy, active_run(toy))
    gisnn("model", "allow", 1, "--yes")
    assert "The API answers with run 1." in gisnn("model", "serve").out


def test_a_token_goes_with_its_run_or_its_dataset(toy, server, gisnn, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in "ab":
        gisnn("model", "add", name, "--url", f"{server.url}/model/parse", "--token", TOKEN)
    folder = tmp_path / "config" / "gisnn" / "allowed"
    assert [path.stat().st_mode & 0o777 for path in folder.iterdir()] == [0o600] * 2
    assert gisnn("model", "delete", 2).code == 0 and len(list(folder.iterdir())) == 1
    delete_dataset(toy)
    assert not list(folder.iterdir())
