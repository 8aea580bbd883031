"""The analysis: when each part is stored, and whether its kinds survive another seed.

python -m benchmarks.errors time|seeds CORPUS WORKSPACE

`time` makes the workspace, which `seeds` then uses.
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import FILES, command, corpus_file
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.models import runs
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.kinds import FROM_SCORING, KINDS
from db.workspace.jobs import open_jobs, recent_jobs
from db.workspace.store import Store
from workflows import jobs


def time_analysis(name: str, workspace: Path) -> None:
    """As the page starts it: in the background, from a trained run and nothing else."""
    command("import", corpus_file(name), "--db", workspace)
    command("train", "--db", workspace)
    dataset = dataset_named(Store(workspace), "default")
    reached: dict[str, int] = {}
    began = time.perf_counter()
    jobs.start(dataset, "analyse")
    while open_jobs(dataset):
        time.sleep(0.5)
        *others, run = runs.all_runs(dataset)
        stored: dict[str, object] = {
            "behavioural tests": run.about.behaviour,
            "all kinds, first round": run.evidence.cross_validated,
        }
        stored |= {"all evidence": run.about.analysed} | {other.title: True for other in others}
        for title in filter(stored.get, stored):
            reached.setdefault(title, round(time.perf_counter() - began))
    reached[recent_jobs(dataset)[0].status] = round(time.perf_counter() - began)
    print_table(["stored", "after seconds"], reached.items())


def compare_seeds(name: str, workspace: Path) -> None:
    """The other seed deals other folds as well as starting other weights."""
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copy(workspace, folder))
        command("train", "--seed", 1, "--db", copy)
        command("suspects", "--db", copy)
        dataset = dataset_named(Store(copy), "default")
        second, *_, first = runs.all_runs(dataset)
        kept = {}
        for kind in KINDS:
            one, other = ({s.turn_id for s in samples.find(dataset, r, Filter(kinds=(kind,)))} for r in (first, second))
            kept[kind] = (len(one), len(one & other))
    kept["either context kind"] = tuple(map(sum, zip(*(kept[kind] for kind in FROM_SCORING), strict=True)))  # type: ignore[assignment]
    table = [[kind, size, same, same / max(size, 1)] for kind, (size, same) in kept.items()]
    print_table([name, "samples", "keep it", "share"], table)


def main() -> None:
    measures = {"time": time_analysis, "seeds": compare_seeds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpus", choices=FILES)
    parser.add_argument("workspace", type=Path)
    given = parser.parse_args()
    if given.workspace.exists() == (given.measure == "time"):
        parser.error("`time` needs a new workspace, and `seeds` one that it has made")
    measures[given.measure](given.corpus, given.workspace.resolve())


if __name__ == "__main__":
    main()
