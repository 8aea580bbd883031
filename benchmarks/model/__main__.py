"""Measures the models: `python -m benchmarks.model [speed accuracy truthfulness ablation teacher]`."""

import os
from argparse import ArgumentParser

from benchmarks.model.accuracy import ablation, accuracy, teacher, truthfulness
from benchmarks.model.speed import speed


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy", "truthfulness", "ablation", "teacher"])
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--teacher-splits", type=int, default=1)
    parser.add_argument("--port-epochs", type=int, default=20)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--device")
    given = parser.parse_args()
    parts = {
        "speed": lambda: speed(given.port_epochs, given.device),
        "accuracy": lambda: accuracy(given.splits, given.processes, given.device),
        "truthfulness": lambda: truthfulness(given.splits, given.processes, given.device),
        "ablation": lambda: ablation(given.splits, given.processes, given.device),
        "teacher": lambda: teacher(given.teacher_splits, given.device),
    }
    for part in given.parts:
        parts[part]()
        print(flush=True)


if __name__ == "__main__":
    main()
