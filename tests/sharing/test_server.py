"""Asks a real server as programs and proxies do."""

import http.client
import json
import sys
from contextlib import closing
from urllib.parse import urlencode

import pytest

from db.importing import import_dialogues
from db.models.runs import chosen_run
from db.workspace import accounts
from tests.browser.driving import GISNN, ROOT, STREAMLIT
from tests.outside.conftest import start_server  # noqa: F401
from tests.outside_runs import add_function_run
from tests.sharing.conftest import PASSWORD, add_team
from tests.toy import toy_dialogues
from web.api import MAX_BYTES
from workflows.models.training import train_run
from workflows.serving import guard
from workflows.serving.threshold import save_threshold

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "A" * 22 + "=="
PATHS = ["/", "/explore?dialogue=d8", "/media/x.csv", "/_stcore/host-config", "/_stcore/metrics", "/api/predict"]
UVICORN = [sys.executable, "-m", "uvicorn", "app:app", "--app-dir", str(ROOT), "--port"]


def ask(server, path, body=None, method=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), path, body, named)
        response = connection.getresponse()
        response.text = "" if response.status == 101 else response.read().decode()
        return response


def statuses(server, **headers):
    return {ask(server, path, **headers).status for path in PATHS}, ask(
        server, "/_stcore/stream", **SOCKET, **headers
    ).status


def sign_in(server, name, password=PASSWORD, path="/", **headers):
    return ask(server, path, urlencode({"name": name, "password": password}), **headers)


def cookie_of(server, name):
    return sign_in(server, name).getheader("set-cookie").partition(";")[0]


def predict(server, body, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    response = ask(server, "/api/predict", data, **headers)
    return response.status, json.loads(response.text)


@pytest.fixture
def alone(trained, serve):
    return serve()


@pytest.fixture
def shared(trained, serve):
    add_team(trained.store)
    return serve()


@pytest.mark.parametrize(
    "command",
    [
        [*GISNN[:-1], "--host", "0.0.0.0", "--port"],
        [*STREAMLIT[:-1], "--server.address=0.0.0.0", "--server.port"],
    ],
    ids=["gisnn", "streamlit"],
)
def test_off_loopback_nothing_is_served_until_there_is_an_account(command, trained, serve):
    server = serve(command)
    assert statuses(server) == ({403}, 403)
    assert "gisnn user add" in ask(server, "/").text
    accounts.add(trained.store, "ann", "viewer", PASSWORD)
    assert statuses(server) == ({401}, 403)
    known = {"Cookie": cookie_of(server, "ann"), "Host": "team.example"}
    assert ask(server, "/_stcore/stream", **SOCKET, **known).status == 101


def test_under_another_server_the_same_requests_are_refused(trained, serve):
    server = serve(UVICORN)
    assert ask(server, "/").status == 200
    assert statuses(server, X_Forwarded_For="192.0.2.7") == ({403}, 403)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.invalid"},
        {"X_Forwarded_For": "192.0.2.7"},
        {"X_Real_IP": "127.0.0.1"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_without_accounts_no_proxy_and_no_other_site_is_served(headers, alone):
    assert ask(alone, "/_stcore/stream", **SOCKET).status == 101
    assert statuses(alone, **headers) == ({403}, 403)


def test_with_accounts_loopback_needs_a_good_cookie_too(shared, store):
    cookie = cookie_of(shared, "viewer")
    token = cookie.partition("=")[2].partition(".")[0]
    assert statuses(shared) == statuses(shared, Cookie=cookie[:-4] + "AAAA") == ({401}, 403)
    assert statuses(shared, X_Gisnn_Pass=token) == ({401}, 403)
    assert ask(shared, "/", Cookie=cookie).status == 200
    assert ask(shared, "/_stcore/stream", **SOCKET, Cookie=cookie, Origin="http://127.0.0.1:1").status == 403
    assert "Only an admin" in ask(shared, "/_stcore/upload_file/a/b", b"x", "PUT", Cookie=cookie).text
    accounts.sign_out(store.visited_by(token))
    assert statuses(shared, Cookie=cookie) == ({401}, 403)


def test_signing_in_returns_to_the_same_address_with_a_guarded_cookie(shared):
    proxied = {"Host": "team.example", "Origin": "https://team.example", "X_Forwarded_For": "192.0.2.1"}
    done = sign_in(shared, "admin", path="//elsewhere.invalid/explore?turn=1", **proxied)
    assert (done.status, done.getheader("location")) == (303, "?turn=1")
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(done.getheader("set-cookie").split("; "))
    wrong = sign_in(shared, '"><script>', Accept_Language="zh-CN")
    assert (wrong.status, "<script>" in wrong.text, "登录" in wrong.text) == (401, False, True)
    assert sign_in(shared, "viewer", Cookie=cookie_of(shared, "viewer")).status == 303
    assert ask(shared, "/", b"x" * 20_000).status == 413


def test_guessing_is_slowed_and_locks_nobody_else_out(shared):
    guesser = {"X_Forwarded_For": "192.0.2.66"}
    assert [sign_in(shared, "annotator", f"guess {at}", **guesser).status for at in range(6)] == [401] * 5 + [429]
    refused = sign_in(shared, " annotator", **guesser)
    assert (refused.status, 0 < int(refused.getheader("retry-after")) <= 301) == (429, True)
    assert sign_in(shared, "annotator", X_Forwarded_For="192.0.2.67").status == 303


def test_the_api_needs_a_token_wherever_sign_in_applies(shared, store):
    body, token = {"turns": ["我想听歌"]}, accounts.renew_api_token(store, "viewer")
    assert predict(shared, body, Authorization=f"Bearer {token}")[1]["intent"] == "music"
    accounts.renew_api_token(store, "viewer", revoke=True)
    for headers in ({}, {"Authorization": f"Bearer {token}"}, {"Cookie": cookie_of(shared, "admin")}):
        status, answer = predict(shared, body, **headers)
        assert (status, "gisnn user token" in answer["error"]) == (401, True)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        ('{"turns": ["你好"]}'.encode("gbk"), 400, "not UTF-8"),
        (b"[" * 100_000, 400, "nested deeper"),
        (["你好"], 400, "the request"),
        ({"text": "你好"}, 400, "'turns' is missing"),
        ({"turns": []}, 400, "turn"),
        ({"turns": ["你好", " "]}, 400, "turn"),
        ({"turns": ["\ud800"]}, 400, "lone surrogate"),
        ({"turns": [{"text": "哪一首", "speaker": "system"}]}, 400, "must be the user's"),
        ({"turns": ["你好", {"text": "哪一首", "role": "assistant"}]}, 400, "must be the user's"),
        ({"turns": ["你好", {"content": "哪一首", "role": "assistant"}]}, 400, "must be the user's"),
        ({"turns": ["好"] * 2001}, 400, "at most 2,000 turns"),
        ({"turns": ["好"], "dataset": "nothing"}, 404, "one of: 'default'"),
        ({"turns": ["a" * MAX_BYTES]}, 413, "at most 262,144 bytes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause(body, status, cause, alone):
    got, answer = predict(alone, body)
    assert (got, cause in answer["error"]) == (status, True), answer


def test_the_api_answers_with_the_served_run(alone, trained, gisnn):
    turns = ["打个电话", {"text": "打给谁？", "speaker": "system"}, "父亲"]
    status, answer = predict(alone, {"turns": turns})
    [expected] = gisnn("explain", "打个电话", "打给谁？", "父亲", "--system", 1, "--json").lines
    assert (status, answer["run"], answer["intent"]) == (200, 1, "call")
    assert answer["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)
    signals = ("gate", "shift", "topic_shift")
    assert [answer[key] for key in signals] == pytest.approx([expected[key] for key in signals], abs=1e-5)
    chat = [{"role": "user", "content": "打个电话"}, {"role": "assistant", "content": "打给谁？"}, "父亲"]
    assert predict(alone, {"turns": chat})[1] == answer
    assert [answer["unread"], predict(alone, {"turns": ["歌" * 600]})[1]["unread"]] == [0, 88]
    train_run(trained, "linear")
    import_dialogues(trained.store, "newer", [("toy", toy_dialogues(3))])
    assert [predict(alone, {"turns": turns})[1][key] for key in ("dataset", "run", "gate")] == ["default", 2, None]
    assert predict(alone, {"turns": turns, "dataset": "newer"})[0] == 503
    assert [ask(alone, path).status for path in ("/api/predict", "/api/train")] == [405, 404]
    endless = (b" " * 65_536 for _ in range(5))
    assert ask(alone, "/api/predict", endless).status == 413


def test_a_one_epoch_run_that_is_far_worse_does_not_replace_a_good_one(sample, serve, gisnn):
    server, body = serve(), {"turns": ["我想听歌"]}
    before = predict(server, body)
    trained = gisnn("train", "--dataset", "sample", "--model", "attention-rnn", "--epochs", 1)
    assert "Run 2 was held back, and the API answers with run 1. It is significantly worse" in trained.out
    assert (predict(server, body), before[1]["run"]) == (before, 1)
    gisnn("model", "serve", 2, "--dataset", "sample")
    assert predict(server, body)[1]["run"] == 2
    gisnn("model", "serve", "--back", "--dataset", "sample")
    assert predict(server, body) == before


def test_the_api_answers_with_an_outside_model_that_is_served(trained, serve, gisnn, start_server):  # noqa: F811
    theirs, server, hello = start_server(), serve(), {"turns": ["我想听歌"]}
    assert gisnn("model", "add", "theirs", "--url", f"{theirs.url}/api/predict?token=secret").code == 0
    sure, bare = chosen_run(trained, 2), add_function_run(trained, "names_only", name="bare")
    assert predict(server, hello)[1]["run"] == 1
    save_threshold(trained, guard.serve(trained, sure.id), 1)
    answer = predict(server, hello)[1]
    assert (answer["intent"], len(answer["probabilities"]), answer["under_threshold"]) == ("music", 3, True)
    theirs.fault = lambda request: (500, b"", {})
    status, answer = predict(server, hello)
    assert (status, answer["error"].startswith("The served run 2 is an outside model, and it failed.")) == (502, True)
    assert "secret" not in answer["error"]
    guard.serve(trained, bare.id)
    lacking = dict.fromkeys(["probabilities", "gate", "shift", "topic_shift", "unread"])
    assert predict(server, hello) == (200, {"intent": "music", "dataset": "default", "run": bare.id} | lacking)
