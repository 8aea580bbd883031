"""The real corpora, and whole commands timed."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gisnn.data.corpus import Corpus
from gisnn.formats import read_file

FILES = {
    "CCKS2018": "ccks2018/train.txt",
    "NLPCC 2018": "nlpcc2018/corpus.train.txt",
    "CrossWOZ": "crosswoz/val.jsonl",
    "BANKING77": "banking77/train.csv",
}


def corpus_file(name: str) -> Path:
    """`name` is a key of FILES, or a path within the folder that GISNN_CORPORA names."""
    if "GISNN_CORPORA" not in os.environ:
        sys.exit("Set GISNN_CORPORA to the folder of corpora; docs/benchmarks.md lists its files.")
    return Path(os.environ["GISNN_CORPORA"]) / FILES.get(name, name)


@cache
def corpus_named(name: str) -> Corpus:
    return Corpus.from_dialogues(read_file(corpus_file(name)).dialogues)


@dataclass(frozen=True)
class Finished:
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def command(*arguments: object) -> Finished:
    """Runs `gisnn` as a user would, from start to exit."""
    # The child is started by a small process, since Linux counts the memory of whoever forked it.
    measure = (
        "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stderr=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(code)"
    )
    gisnn = [sys.executable, str(Path(__file__).parents[1] / "cli.py"), *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", measure, *gisnn], capture_output=True, text=True, check=True)
    return Finished(time.perf_counter() - began, int(done.stderr) / 1024, done.stdout)
