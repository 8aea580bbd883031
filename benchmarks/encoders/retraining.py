"""Times `gisnn train` over a frozen encoder on CCKS2018: the first time, and after each further 100 labels.

python -m benchmarks.encoders.retraining [--encoder NAME_OR_FOLDER]
"""

import argparse
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import command, corpus_file
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.data.dialogues import snapshot
from db.importing import import_dialogues
from db.labelling import labels
from db.workspace.store import Store
from gisnn.formats import read_file
from gisnn.pretrained import fetch, recommend

LABELS, ROUNDS = 100, 3


def workspace_lacking_labels(path: Path) -> list[tuple[int, str]]:
    """Imports CCKS2018 without some training labels, and gives the turn id and the intent of each of those."""
    dialogues, withheld = read_file(corpus_file("CCKS2018")).dialogues, []
    for dialogue in dialogues[: LABELS * ROUNDS]:
        withheld.append(dialogue.turns[-1].intent or "")
        dialogue.split, dialogue.turns[-1].intent, dialogue.turns[-1].target = "train", None, True
    with closing(Store(path)) as store:
        import_dialogues(store, "default", [("CCKS2018", dialogues)])
        taken = snapshot(dataset_named(store, "default"))
    turn_ids = taken.turn_ids[np.flatnonzero(taken.corpus.target)]
    return list(zip(turn_ids.tolist(), withheld, strict=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER", default=recommend("zh", fine_tune=False)[0].name)
    encoder = parser.parse_args().encoder
    fetch(encoder)  # The download is not timed.
    with TemporaryDirectory() as folder:
        workspace, backup = Path(folder, "workspace.db"), Path(folder, "backup.db")
        withheld, on = workspace_lacking_labels(workspace), ("--db", workspace, "--device", "cpu")
        timed = {"The first training": [command("train", "--encoder", encoder, "--frozen", *on)]}
        again = timed[f"After {LABELS} labels, median of {ROUNDS}"] = []
        for start in range(0, len(withheld), LABELS):
            with closing(Store(workspace)) as store:
                for turn_id, intent in withheld[start : start + LABELS]:
                    labels.record(dataset_named(store, "default"), turn_id, intent, annotator="benchmark")
            again.append(command("train", *on))
        timed["`--from-scratch`"] = [command("train", "--from-scratch", *on)]
        backing_up = command("backup", backup, "--db", workspace)
        timed[f"`gisnn backup`, {backup.stat().st_size / 1e6:,.0f} MB"] = [backing_up]
    rows = [
        (title, f"{median(one.seconds for one in done):.1f}", round(max(one.megabytes for one in done)))
        for title, done in timed.items()
    ]
    print_table([encoder, "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
