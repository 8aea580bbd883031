"""Measures outside models: that one model has the same scores by every way in, and how fast predictions are added.

python -m benchmarks.outside [agreement] [speed]
"""

import csv
import json
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline

from benchmarks.common import command, corpus_file

ROWS, REPEATS = 100_000, 3
_INTENTS = [f"intent{number}" for number in range(10)]


def agreement() -> None:
    """Trains a scikit-learn pipeline on the training split of NLPCC 2018, and adds it in four ways."""
    command("import", corpus_file("NLPCC 2018"), "--dataset", "nlpcc")
    command("export", "nlpcc.csv", "--dataset", "nlpcc")
    with Path("nlpcc.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    train, test = ([row for row in rows if row["split"] == split] for split in ("train", "test"))
    pipeline = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=2), LogisticRegression(C=10, max_iter=300)
    )
    pipeline.fit([row["text"] for row in train], [row["intent"] for row in train])
    Path("pipeline.pickle").write_bytes(pickle.dumps(pipeline))
    Path("theirs.py").write_text("import pickle\npipeline = pickle.load(open('pipeline.pickle', 'rb'))\n")

    texts = list({row["text"] for row in rows})
    classes = pipeline.classes_.tolist()
    shares = {
        text: dict(zip(classes, own, strict=True))
        for text, own in zip(texts, pipeline.predict_proba(texts).tolist(), strict=True)
    }
    answers = dict(zip(texts, pipeline.predict(texts).tolist(), strict=True))
    records = (
        {"id": row["dialogue_id"], "turn": int(row["turn"]), "probabilities": shares[row["text"]]} for row in rows
    )
    _write_lines(Path("theirs.jsonl"), records)

    labels, predicted = [row["intent"] for row in test], [answers[row["text"]] for row in test]
    own = [
        accuracy_score(labels, predicted),
        *(f1_score(labels, predicted, average=how) for how in ("macro", "weighted")),
    ]
    print("| Way | Test samples | Accuracy | Macro F1 | Weighted F1 | ECE | Seconds |\n|---|---|---|---|---|---|---|")
    print(f"| scikit-learn itself | {len(test):,} |", *(f"{score:.6f} |" for score in own), "| |")
    with _serving(answers, shares) as url:
        ways = {
            "file": ("--predictions", "theirs.jsonl"),
            "function": ("--python", "theirs:pipeline"),
            "/api/predict": ("--url", url, "--history", 0),
            "/model/parse": ("--url", f"{url}/model/parse"),
        }
        for way, options in ways.items():
            seconds = command("model", "add", way, *options, "--activate", "--dataset", "nlpcc").seconds
            found = json.loads(command("evaluate", "--json", "--dataset", "nlpcc").output)
            scores = [found[key] for key in ("accuracy", "macro_f1", "weighted_f1", "ece")]
            print(
                f"| {way} | {found['n']:,} |", *(f"{score:.6f} |" for score in scores), f"{seconds:.1f} |", flush=True
            )
            if found["n"] != len(test) or not np.allclose(scores[:3], own, rtol=0, atol=1e-12):
                sys.exit(f"The scores by {way} differ from scikit-learn's.")


def speed() -> None:
    """Times the whole command on made-up dialogues of four turns."""
    random = np.random.default_rng(0)
    places = [(f"call-{row // 4}", row % 4) for row in range(ROWS)]
    labels, shares = random.choice(_INTENTS, ROWS), random.dirichlet([0.3] * len(_INTENTS), ROWS)
    said = ((*place, f"第{row}句话", label) for row, (place, label) in enumerate(zip(places, labels, strict=True)))
    _write_table(Path("calls.csv"), ["dialogue_id", "turn", "text", "intent"], said)
    command("import", "calls.csv")
    rows = [(*place, _INTENTS[own.argmax()], own.max(), own) for place, own in zip(places, shares, strict=True)]
    _write_table(Path("answers.csv"), ["id", "turn", "predicted", "confidence"], (row[:4] for row in rows))
    records = (
        {"id": id, "turn": turn, "intent": name, "probabilities": dict(zip(_INTENTS, own.tolist(), strict=True))}
        for id, turn, name, _, own in rows
    )
    _write_lines(Path("answers.jsonl"), records)
    print(f"| {ROWS:,} predictions | Median seconds of {REPEATS} | Peak MB |\n|---|---|---|")
    for file, title in (("answers.csv", "CSV with confidences"), ("answers.jsonl", "JSON Lines, 10 probabilities")):
        done = [command("model", "add", "theirs", "--predictions", file) for _ in range(REPEATS)]
        assert all(f"Answers: {ROWS:,}." in one.output for one in done)
        print(f"| {title} | {median(one.seconds for one in done):.2f} | {done[-1].megabytes:.0f} |", flush=True)


@contextmanager
def _serving(answers: dict[str, str], shares: dict[str, dict[str, float]]) -> Iterator[str]:
    """Serves the pipeline's answers by both APIs. They are worked out beforehand, so the time is that of the calls."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = body["turns"][-1]["text"] if "turns" in body else body["text"]
            answer: dict[str, Any] = {"intent": answers[text], "probabilities": shares[text]}
            if "text" in body:
                answer = {"intent": {"name": answers[text], "confidence": shares[text][answers[text]]}}
            self.send_response(200)
            self.send_header("content-length", str(len(data := json.dumps(answer).encode())))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _write_table(path: Path, header: list[str], rows: Any) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _write_lines(path: Path, records: Any) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def main() -> None:
    parts = {"agreement": agreement, "speed": speed}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder, chdir(folder):
            os.environ |= {"GISNN_DB": f"{folder}/workspace.db", "XDG_CONFIG_HOME": folder, "no_proxy": "127.0.0.1"}
            parts[name]()


if __name__ == "__main__":
    main()
