"""Defines the command that reproduces the paper's Tables 3 and 4 on any labelled file."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from platformdirs import user_cache_path
from typer import Option, Typer

from commands.options import DatasetName, Db, Device, reads_files
from commands.printing import print_table, showing_progress
from gisnn import formats
from gisnn.data.corpus import Corpus
from gisnn.formats import ReadOptions
from gisnn.paper import TABLE_3, TABLE_4_DIALOGUES
from gisnn.recipes import RECIPES, TABLE_4, recipe_named
from workflows.models import reproduction
from workflows.models.reproduction import Trial
from workflows.models.runs import device_setting

app = Typer()


@app.command()
@reads_files
def reproduce(
    file: Path,
    options: ReadOptions,
    splits: Annotated[int, Option(min=1, help="How many random 7:1:2 splits.")] = 5,
    model: Annotated[list[str] | None, Option(metavar="NAME", help="Default: the paper's ten, and linear.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: each model's own.")] = None,
    results: Annotated[Path | None, Option(help="Where finished trials are kept. Default: your cache folder.")] = None,
    device: Device = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Train and test the paper's systems on a file. It resumes if interrupted, and uses no workspace."""
    recipes = [recipe_named(name) for name in dict.fromkeys(model or [*TABLE_3, "linear"])]
    recipes = [replace(recipe, epochs=epochs or recipe.epochs) for recipe in recipes]
    reading = formats.read_file(file, options)
    reading.require_clean()
    corpus, folder = (Corpus.from_dialogues(reading.dialogues), results or user_cache_path("gisnn", False) / "trials")
    with showing_progress() as progress:
        trials = reproduction.reproduce(corpus, recipes, splits, folder, device_setting(device), progress)
    print(f"Table 3: means over {splits} splits. The paper's figures are for CCKS2018.\n")
    _print_table_3(trials)
    _print_pairs(trials)
    _print_table_4(trials)


def _print_table_3(trials: dict[str, list[Trial]]) -> None:
    rows = []
    for name, own in trials.items():
        accuracy = _values(own, "accuracy")
        paper = "{:.3f} / {:.3f}".format(*TABLE_3[name]) if name in TABLE_3 else None
        ours = f"{accuracy.mean():.3f} / {_values(own, 'weighted_f1').mean():.3f}"
        spread = f"{accuracy.min():.3f} to {accuracy.max():.3f}"
        others = [_values(own, key).mean() for key in ("macro_f1", "misheard_accuracy")]
        rows.append((RECIPES[name].title, paper, ours, spread, *others, round(_values(own, "seconds").mean())))
    print_table(["Model", "Paper: acc. / F1", "Ours", "Spread of acc.", "Macro F1", "Acc. misheard", "Seconds"], rows)


def _print_pairs(trials: dict[str, list[Trial]]) -> None:
    from analysis.scores.intervals import paired_interval

    def difference(first: str, second: str, key: str) -> str:
        mean, half = paired_interval(_values(trials[first], key), _values(trials[second], key))
        return f"{mean:+.4f}" if half is None else f"{mean:+.4f} ± {half:.4f}"

    rows = [
        (title, difference(*pair, "accuracy"), difference(*pair, "misheard_accuracy"))
        for title, pair in reproduction.PAIRS.items()
        if set(pair) <= set(trials)
    ]
    if rows:
        changed = f"{reproduction.MISHEARD_SHARE:.0%} of the characters become sound-alikes"
        print(f"\nPaired differences in accuracy, with 95% intervals. In the misheard text, {changed}.\n")
        print_table(["Change", "Clean text", "Misheard"], rows)


def _print_table_4(trials: dict[str, list[Trial]]) -> None:
    def answers(name: str, at: int) -> str:
        said = Counter(trial.table_4[at] for trial in trials[name]).most_common()
        return ", ".join(f"{intent} ×{count}" for intent, count in said)

    names = [name for name in TABLE_4 if name in trials]
    for at, (turns, ticks) in enumerate(TABLE_4_DIALOGUES.items() if names else []):
        print(f"\nTable 4, dialogue {at + 1}, which asks for music: {' → '.join(turns)}\n")
        rows = [(RECIPES[name].title, "✓" if ticks[TABLE_4.index(name)] else "✗", answers(name, at)) for name in names]
        print_table(["Model", "Paper", "Ours, over the splits"], rows)


def _values(trials: list[Trial], key: str) -> np.ndarray:
    return np.array([getattr(trial, key) for trial in trials])
