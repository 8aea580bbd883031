"""Compares the CPU time of importing the same generated log from CSV and from Parquet.

Usage: python -m benchmarks.reading [ROWS] [PAIRS]
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import command

_TURNS = 4  # in a dialogue


def generated_log(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    characters = random.integers(0x4E00, 0x4E00 + 3000, (rows, 10), np.uint32)
    numbers = pd.Series(np.arange(rows))
    return pd.DataFrame(
        {
            "session_id": "s" + (numbers // _TURNS).astype(str),
            "turn": numbers % _TURNS,
            "text": characters.view("U10")[:, 0],
            "intent": "intent" + pd.Series(random.integers(0, 30, rows)).astype(str),
        }
    )


def main(rows: int = 1_000_000, pairs: int = 2) -> None:
    with TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("log.csv", "log.parquet")]
        log = generated_log(rows)
        log.to_csv(files[0], index=False)
        log.to_parquet(files[1])
        for pair in range(pairs):
            for file in files[:: -1 if pair % 2 else 1]:  # each goes first as often as the other
                before = os.times()
                done = command("import", file, "--db", f"{file}.{pair}.db")
                after = os.times()
                cpu = after.children_user + after.children_system - before.children_user - before.children_system
                print(f"{file.name}: {cpu:.1f} s of CPU, {done.megabytes:,.0f} MB. {done.output.strip()}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
