"""Serves encoders from folders as the Hugging Face hub would, on this machine."""

import json
import threading
from contextlib import contextmanager
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

COMMIT = "c0ffee" + "0" * 34


class Hub(ThreadingHTTPServer):
    def __init__(self, folders):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {
            name: {path.name: path.read_bytes() for path in Path(one).iterdir()} for name, one in folders.items()
        }
        self.requests = []
        self.refusing = False  # whether the weights are refused, after the listing has promised them


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path.removeprefix("/api/models")
        hub.requests.append(self.path)
        owner, model, kind, *rest = [*path.strip("/").split("/"), "", ""]
        if not (files := hub.files.get(f"{owner}/{model}")):
            return self._send(b"{}", 404, {"X-Error-Code": "RepoNotFound"})
        if kind == "tree":
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": _oid(data)} for name, data in files.items()
            ]
            return self._send(json.dumps(tree).encode())
        if kind != "resolve":
            listed = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
            return self._send(json.dumps({"id": f"{owner}/{model}", "sha": COMMIT, "siblings": listed}).encode())
        data = files[rest[1]]
        if hub.refusing and self.command == "GET" and rest[1].endswith(".safetensors"):
            return self._send(b"", 403)
        return self._send(data, 200, {"ETag": f'"{_oid(data)}"', "X-Repo-Commit": COMMIT})

    do_HEAD = do_GET

    def _send(self, body, status=200, headers=()):
        self.send_response(status)
        for header in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _oid(data):
    return sha1(data).hexdigest()


@contextmanager
def serving(folders):
    with Hub(folders) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
