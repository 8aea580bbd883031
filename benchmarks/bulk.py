"""Measures "More like this", and labelling 10,000 samples at once.

python -m benchmarks.bulk [--turns 1000000 | --db WORKSPACE]. A workspace is copied first, and must be an SQLite file.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

from analysis.labelling.alike import Index
from benchmarks.common import command, corpus_file, corpus_named
from benchmarks.scale.large import write_large
from commands.printing import print_table
from db.data.datasets import Dataset, dataset_named
from db.labelling import bulk
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from db.workspace.store import Store
from gisnn.data.corpus import NO_LABEL
from workflows.labelling.alike import most_alike

T = TypeVar("T")
_DRAWS, _PAGE, _LABELLED = 200, 25, 10_000


def same_intent(name: str, examples: int) -> float:
    """Gives the share of a list's first page that has the examples' intent. Each intent is drawn equally often."""
    corpus, random = corpus_named(name), np.random.default_rng(0)
    rows = np.flatnonzero(corpus.target & (corpus.label != NO_LABEL))
    previous = [corpus.texts[corpus.text[row - 1]] if corpus.position[row] else None for row in rows]
    index, label = Index.of(corpus.texts_at(rows), previous, lambda _texts: None), corpus.label[rows]
    shares = []
    for intent in random.choice(np.flatnonzero(np.bincount(label) >= examples + _PAGE), _DRAWS):
        chosen = random.choice(np.flatnonzero(label == intent), examples, replace=False)
        likeness = index.likeness(chosen)
        likeness[chosen] = -1
        shares.append((label[np.argsort(-likeness)[:_PAGE]] == intent).mean())
    return float(np.mean(shares))


def times(dataset: Dataset) -> list[tuple[str, int, int]]:
    found = []

    def timed(title: str, work: Callable[[], T]) -> T:
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        found.append((title, round(1000 * (time.perf_counter() - wall)), round(1000 * (time.process_time() - cpu))))
        return result

    Index.of(["你好 hello"], [None], lambda _texts: None)  # The app has loaded its tables by then.
    run, ids = active_run(dataset), samples.matching_ids(dataset, None, Filter(splits=("train",))).tolist()
    timed("More like this, the first", partial(most_alike, dataset, run, ids[-1:], Filter()))
    timed("More like another", partial(most_alike, dataset, run, ids[-2:-1], Filter()))
    timed("More like 100", partial(most_alike, dataset, run, ids[-100:], Filter()))
    timed("Of those, the unlabelled", partial(most_alike, dataset, run, ids[-100:], Filter(outcome="unlabelled")))
    chosen = (dataset, ids[:: max(len(ids) // _LABELLED, 1)][:_LABELLED], "benchmark")
    seen = timed(f"Preview {len(chosen[1]):,}", partial(bulk.preview, *chosen, annotator="a", new_intent=True)).seen
    done = timed("Label them", partial(bulk.label_many, *chosen, annotator="a", event="e", seen=seen, new_intent=True))
    timed("Undo that, with its new intent", partial(bulk.undo_many, dataset, done.id, annotator="a"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, help="Time a made-up dataset of this size. Default: CCKS2018.")
    parser.add_argument("--db", type=Path, help="Time the dataset `default` of this workspace.")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder, "workspace.db")
        if given.db:
            shutil.copy(given.db, path)
        else:
            file = write_large(Path(folder, "large.jsonl"), given.turns) if given.turns else corpus_file("CCKS2018")
            command("import", file, "--db", path)
        with closing(Store(path)) as store:
            print_table(["action", "ms", "CPU ms"], times(dataset_named(store, "default")))
    if not (given.db or given.turns):
        rows = [(name, *map(partial(same_intent, name), (1, 5))) for name in ("CCKS2018", "NLPCC 2018", "BANKING77")]
        print()
        print_table(["same intent on the first page", "from 1 example", "from 5"], rows)


if __name__ == "__main__":
    main()
