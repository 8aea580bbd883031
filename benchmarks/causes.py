"""The causes of errors: how many errors have one, how well context is told, and what survives another seed.

    python -m benchmarks.causes "NLPCC 2018"
    python -m benchmarks.causes CCKS2018 --splits train val --keep FOLDER

The other seed starts other weights and deals other folds to the networks. The linear models' folds are the same under
every seed, unless --other-folds is given.
"""

import argparse
import re
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.common import FILES, command, corpus_file
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.data.dialogues import snapshot
from db.models import runs
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.kinds import CAUSES, KINDS
from db.queries.samples import Sample
from db.workspace.store import Store
from gisnn.dialogue import SPLITS
from workflows.diagnosis import evidence
from workflows.diagnosis.analysis import analyse
from workflows.models.training import train_run

_SHORT = 4  # characters
_FALLBACKS = ("OTHERS", "other")
_FULL_COMMAND = re.compile("(打电话给|导航到|导航去|我要去|播放|我想听|我要听|来一首|放一首)..")


def analysed(
    name: str, workspace: Path, seed: int, fold_seed: int = evidence.FOLD_SEED
) -> tuple[list[Sample], set[int]]:
    """Gives the judged samples of a new run with that seed, and the ids of those labelled as the turn before."""
    if not workspace.exists():
        command("import", corpus_file(name), "--db", workspace)
    with closing(Store(workspace)) as store, patch.object(evidence, "FOLD_SEED", fold_seed):
        dataset = dataset_named(store, "default")
        run = analyse(dataset, runs.active_run(dataset) or train_run(dataset, seed=seed))
        taken = snapshot(dataset)
        label, previous = taken.corpus.label, taken.corpus.previous
        staying = set(taken.turn_ids[(previous >= 0) & (label == label[previous])].tolist())
        return samples.find(dataset, run, Filter(scored=True)), staying


def share(found: list[Sample], cause: str) -> float | None:
    return sum(cause in one.causes for one in found) / len(found) if found else None


def print_shares(found: list[Sample], staying: set[int]) -> None:
    wrong, right = [one for one in found if one.wrong], [one for one in found if not one.wrong]
    header = ["cause", f"of {len(wrong):,} errors", f"of {len(right):,} right answers"]
    print_table(header, [[cause, share(wrong, cause), share(right, cause)] for cause in CAUSES])
    short = [one for one in wrong if len(one.text) <= _SHORT and one.turn_id in staying and one.label not in _FALLBACKS]
    groups = {"missed short answers": short, "full commands": [one for one in found if _FULL_COMMAND.match(one.text)]}
    rows = [[title, len(own), f"{share(own, 'needs_context'):.2%}"] for title, own in groups.items() if own]
    print()
    print_table(["", "samples", "needs_context"], rows)


def print_stability(first: list[Sample], second: list[Sample]) -> None:
    rows = []
    for kind in KINDS:
        one, other = ({sample.turn_id for sample in found if kind in sample.kinds} for found in (first, second))
        rows.append([kind, len(one), len(one & other), len(one & other) / len(one) if one else None])
    print()
    print_table(["kind, in all splits", "samples", "keep it under another seed", "share"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", choices=FILES)
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=["test"], help="Where the shares are counted.")
    parser.add_argument("--keep", type=Path, help="A folder for the two workspaces. Those already there are reused.")
    parser.add_argument("--other-folds", action="store_true", help="Deal the linear models other folds too.")
    given = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = given.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        first, staying = analysed(given.corpus, folder / "seed-0.db", 0)
        print_shares([one for one in first if one.split in given.splits], staying)
        fold_seed = evidence.FOLD_SEED + given.other_folds
        print_stability(first, analysed(given.corpus, folder / f"seed-1-folds-{fold_seed}.db", 1, fold_seed)[0])


if __name__ == "__main__":
    main()
