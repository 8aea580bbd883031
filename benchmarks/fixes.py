"""Measures the plan of fixes: whether a planted fault comes first, what the top three fixes buy, and its time.

    python -m benchmarks.fixes [planted] [follow] [speed] [--only NAME] [--model linear] [--judge val] [--quick]

The corpus's original labels stand in for the annotator. The settings below were fixed before any test score was seen.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.common import corpus_file
from db.data.datasets import Dataset, dataset_named
from db.data.dialogues import stored_dialogues
from db.data.lexicons import save_lexicons
from db.fixes.records import places_of
from db.importing import import_dialogues
from db.labelling import labels
from db.models.runs import Run
from db.workspace.store import Store
from gisnn.data.copies import choose_splits, content_key, opening_key
from gisnn.dialogue import Dialogue, Split, Turn
from gisnn.formats import read_file
from workflows.diagnosis.analysis import analyse
from workflows.fixes.outcomes import real_gain
from workflows.fixes.planning import make_plan
from workflows.fixes.plans import Fix, apply_fix, plan_of, undo_fix
from workflows.models.training import train_run

NOISE = 0.15  # of the training labels
STARVED, KEPT = "music.pause", 3
PATTERN, MISLABELLED_AS = "打电话", "OTHERS"
SHORTCUT, SHORTCUT_FOR = "麻烦", "phone_call.make_a_phone_call"

WHO = "original labels"

Place = tuple[str, int]


def read(name: str) -> list[Dialogue]:
    """Gives a corpus with the splits that an import would choose."""
    found = read_file(corpus_file(name)).dialogues
    splits = choose_splits(found, [(content_key(one.turns), opening_key(one.turns)) for one in found])
    return [replace(one, id=f"d{at}", split=splits[at]) for at, one in enumerate(found)]


def in_training(dialogues: list[Dialogue], change: Callable[[Turn], Turn]) -> list[Dialogue]:
    return [replace(one, turns=list(map(change, one.turns))) if one.split == "train" else one for one in dialogues]


def starved(dialogues: list[Dialogue]) -> list[Dialogue]:
    """Keeps a few training samples of one intent, and makes the others history only."""
    left = iter(range(KEPT))
    return in_training(
        dialogues,
        lambda turn: Turn(turn.text, target=False) if turn.intent == STARVED and next(left, None) is None else turn,
    )


def mislabelled(dialogues: list[Dialogue]) -> list[Dialogue]:
    return in_training(dialogues, lambda turn: replace(turn, intent=MISLABELLED_AS) if PATTERN in turn.text else turn)


def shortcut(dialogues: list[Dialogue]) -> list[Dialogue]:
    """Begins half of one intent's training samples with a word, which begins a tenth of all held-out samples."""
    random = Random(0)

    def planted(turn: Turn, split: Split | None) -> Turn:
        chance = 0.1 if split != "train" else 0.5 * (turn.intent == SHORTCUT_FOR)
        if random.random() >= chance:
            return turn
        moved = [replace(one, start=one.start + len(SHORTCUT), end=one.end + len(SHORTCUT)) for one in turn.spans or ()]
        return replace(turn, text=SHORTCUT + turn.text, spans=tuple(moved))

    return [replace(one, turns=[planted(turn, one.split) for turn in one.turns]) for one in dialogues]


def withheld(dialogues: list[Dialogue], share: float) -> list[Dialogue]:
    """Takes the labels and spans from that share of the training dialogues."""
    random = Random(0)
    hidden = [one.split == "train" and random.random() < share for one in dialogues]
    return [
        replace(one, turns=[Turn(turn.text) for turn in one.turns]) if hide else one
        for one, hide in zip(dialogues, hidden, strict=True)
    ]


def noisy(dialogues: list[Dialogue]) -> list[Dialogue]:
    """Draws each new label by the intents' frequencies, from among the other intents."""
    random, given = Random(0), [turn.intent for one in dialogues if one.split == "train" for turn in one.turns]

    def changed(turn: Turn) -> Turn:
        if random.random() >= NOISE:
            return turn
        return replace(turn, intent=next(new for new in iter(lambda: random.choice(given), "") if new != turn.intent))

    return in_training(dialogues, changed)


FAULTS: dict[str, tuple[Callable[[list[Dialogue]], list[Dialogue]], Callable[[Fix], bool]]] = {
    "starved": (starved, lambda fix: fix.action == "add_examples" and STARVED in fix.title),
    "mislabelled": (mislabelled, lambda fix: fix.action == "relabel" and "电话" in fix.title),
    "shortcut": (shortcut, lambda fix: fix.action == "add_counter_examples" and SHORTCUT in fix.title),
}
SETTINGS: dict[str, Callable[[list[Dialogue]], list[Dialogue]]] = {
    "whole": list,
    "quarter": partial(withheld, share=0.75),
    "tenth": partial(withheld, share=0.9),
    "noisy": noisy,
}


@contextmanager
def imported(dialogues: list[Dialogue]) -> Iterator[Dataset]:
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder) / "workspace.db")) as store:
        import_dialogues(store, "default", [("corpus", dialogues)])
        yield dataset_named(store, "default")


def planned(dataset: Dataset, options: argparse.Namespace) -> tuple[Run, list[Fix], float]:
    """Trains, analyses and plans, and gives the run, its fixes, and the seconds that the plan took."""
    run = analyse(dataset, train_run(dataset, options.model, seed=0), networks=not options.quick)
    began = time.perf_counter()
    make_plan(dataset, run)
    seconds, plan = time.perf_counter() - began, plan_of(dataset, run)
    assert plan is not None
    for fix in plan.fixes:
        print(f"    {forecast(fix):26}{fix.verdict:9}{fix.errors:5} errors  {fix.title}", flush=True)
    return run, plan.fixes, seconds


def forecast(fix: Fix) -> str:
    if fix.gain is None or fix.interval is None:
        return f"at most {100 * fix.ceiling:+.2f}"
    return f"{100 * fix.gain:+.2f} ({100 * fix.interval[0]:+.2f} to {100 * fix.interval[1]:+.2f})"


@contextmanager
def annotated(dataset: Dataset, places: set[Place], truth: dict[Place, Turn]) -> Iterator[None]:
    """Gives these samples their original intents, and takes those back afterwards."""
    turn_ids = {one.dialogue.id: one.turn_ids for one in stored_dialogues(dataset)}
    by_intent = defaultdict(list)
    for name, turn in sorted(places):
        by_intent[truth[name, turn].intent or ""].append(turn_ids[name][turn])
    with dataset.store.write() as connection:
        given = [labels.append(connection, dataset.id, ids, own, annotator=WHO) for own, ids in by_intent.items()]
    yield
    with dataset.store.write() as connection:
        labels.take_back(connection, dataset.id, [id for ids in given for id in ids], annotator=WHO)


def report(done: str, dataset: Dataset, before: Run, options: argparse.Namespace) -> None:
    """Trains afresh, and prints the points that the new run gains."""
    found = real_gain(dataset, before, train_run(dataset, options.model, seed=0), options.judge)
    assert found is not None
    print(f"  {done}: {100 * found.gain:+.2f} ± {100 * found.half_width:.2f} on {options.judge}", flush=True)


def follow(name: str, original: list[Dialogue], options: argparse.Namespace) -> None:
    """Follows the first three fixes that have samples for an annotator, and then spends as many labels at random."""
    dialogues, truth = SETTINGS[name](original), turns_by_place(original)
    with imported(dialogues) as dataset:
        run, fixes, _ = planned(dataset, options)
        top = [fix for fix in fixes if fix.samples][:3]
        places = {place for fix in top for place in places_of(dataset, fix.id, work=True)}
        total, low, high = 100 * np.sum([(fix.gain or 0, *(fix.interval or (0, 0))) for fix in top], 0)
        print(f"  fixes {[fixes.index(fix) + 1 for fix in top]}, {len(places):,} labels")
        print(f"  forecast, summed: {total:+.2f} ({low:+.2f} to {high:+.2f})")
        if name == "noisy" and top[0].applies:
            apply_fix(dataset, top[0].id, annotator=WHO)
            report("the first fix applied with a click, unchecked", dataset, run, options)
            undo_fix(dataset, top[0].id)
        with annotated(dataset, places, truth):
            report("followed", dataset, run, options)
        if name == "whole":  # where labels at random would change nothing
            files = {title: corpus_file(f"nlpcc2018/{title}.txt") for title in ("song", "singer")}
            save_lexicons(dataset, {title: file.read_text("utf-8").splitlines() for title, file in files.items()})
            report("the task's name lists uploaded instead", dataset, run, options)
            return
        training = turns_by_place([one for one in dialogues if one.split == "train"])
        pool = [place for place, turn in training.items() if turn.intent is None] or list(training)
        with annotated(dataset, set(Random(0).sample(pool, len(places))), truth):
            report("as many labels at random", dataset, run, options)


def turns_by_place(dialogues: list[Dialogue]) -> dict[Place, Turn]:
    return {(one.id or "", at): turn for one in dialogues for at, turn in enumerate(one.turns)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["planted", "follow", "speed"])
    parser.add_argument("--only", nargs="+", default=[*FAULTS, *SETTINGS], choices=[*FAULTS, *SETTINGS])
    parser.add_argument("--model", default="default")
    parser.add_argument("--judge", default="test", choices=["val", "test"])
    parser.add_argument("--quick", action="store_true", help="Analyse with the linear models alone.")
    options, nlpcc = parser.parse_args(), read("NLPCC 2018")
    for name in options.only:
        if name in FAULTS and "planted" in options.parts:
            print(f"NLPCC 2018, {name}")
            plant, is_planted = FAULTS[name]
            with imported(plant(nlpcc)) as dataset:
                fixes = planned(dataset, options)[1]
            print(f"  place in the plan: {next((at for at, fix in enumerate(fixes, 1) if is_planted(fix)), None)}")
        if name in SETTINGS and "follow" in options.parts:
            print(f"NLPCC 2018, {name}")
            follow(name, nlpcc, options)
    if "speed" in options.parts:
        print("CCKS2018")
        with imported(read("CCKS2018")) as dataset:
            print(f"  the plan took {planned(dataset, options)[2]:.1f} s")


if __name__ == "__main__":
    main()
