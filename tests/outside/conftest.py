import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from gisnn.outside import servers
from tests.outside_runs import last_turn, with_history


class ModelServer:
    """Serves the toy functions on this machine. `fault` may answer in their place with (status, body, headers)."""

    def __init__(self):
        self.requests, self.fault, self.ended = [], lambda request: None, Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self):
                self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                outer.requests.append((self.path, self.headers.get("authorization"), self.body))
                status, body, headers = outer.fault(self) or (200, outer.answer(self.body), {})
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"content-length": len(data), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *arguments: None  # a client that has given up closes its connection
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    @staticmethod
    def answer(body):
        if "turns" in body:
            shares = with_history([turn["text"] for turn in body["turns"]])
            return {"intent": max(shares, key=shares.get), "probabilities": shares, "gate": None}
        ranked = sorted(last_turn(body["text"]).items(), key=lambda pair: -pair[1])
        ranking = [{"name": name, "confidence": share} for name, share in ranked]
        return {"text": body["text"], "intent": ranking[0], "entities": [], "intent_ranking": ranking}

    def stop(self):
        self.ended.set()
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def start_server(monkeypatch):
    monkeypatch.setattr(servers, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    started = []
    yield lambda: started.append(ModelServer()) or started[-1]
    for server in started:
        server.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Gives a function that writes `mine.py` into the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda code: (tmp_path / "mine.py").write_text(code, "utf-8")
    for name in [name for name in sys.modules if name.startswith("mine")]:
        del sys.modules[name]
