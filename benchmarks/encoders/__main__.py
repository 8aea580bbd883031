"""Measures the default model with a pretrained encoder: its speed beside a plain transformers loop, and its accuracy.

python -m benchmarks.encoders [speed frozen fine-tuned] [--splits N] [--validation] [--only REGEX] [--most N]
"""

import re
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import torch

from benchmarks.baselines.transformers_loop import PlainLoop
from benchmarks.common import corpus_file, corpus_named
from benchmarks.model.accuracy import thinned
from benchmarks.model.speed import timed
from benchmarks.slots import TITLES, measure
from commands.printing import print_table
from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus
from gisnn.formats import read_file
from gisnn.inference.devices import choose_device, device_title, has_bfloat16
from gisnn.pretrained import fetch, open_encoder, recommend
from gisnn.recipes import RECIPES
from gisnn.text.keys import Ints
from gisnn.training import train

_CHINESE = ("NLPCC 2018", "CCKS2018")
_TUNED = recommend("zh", fine_tune=True)[0].name
_BATCH = 32
_SAMPLES = {"cpu": (384, 768), "cuda": (8192, 8192)}  # fine-tuned on, and scored
_MOST_MEASURED = 2000


def speed(device: str | None) -> None:
    """Times one epoch's steps, and scoring from text, on the first dialogues of each corpus."""
    place, rows = choose_device(device), []
    learned, scored = _SAMPLES[place.type]
    for name in _CHINESE:
        corpus = replace(corpus_named(name), split=np.full_like(corpus_named(name).split, TRAIN))
        samples = corpus.labelled(TRAIN)
        taught = _with_one_validated(corpus.select(corpus.dialogue <= corpus.dialogue[samples[learned]]))
        own, asked = taught.labelled(TRAIN), samples[-scored:]

        plain = PlainLoop(fetch(_TUNED)[1], len(taught.intents), place, bfloat16=has_bfloat16(place))
        labels, pairs, later = torch.from_numpy(taught.label[own]), _pairs(taught, own), _pairs(corpus, asked)
        plain.epoch(pairs[:_BATCH], labels[:_BATCH], _BATCH)  # so that neither side pays for the first kernels
        theirs = [len(own) / timed(partial(plain.epoch, pairs, labels, _BATCH), 1)]
        plain.finish()
        theirs += [scored / timed(partial(plain.predict, later, 64, by_length=sort), 1) for sort in (False, True)]

        steps: list[float] = []
        recipe, clock = replace(RECIPES["default"], epochs=1, batch=_BATCH), partial(_note_steps, steps)
        model = train(taught, recipe, encoder=_TUNED, fine_tune=True, slots=False, device=device, progress=clock)
        ours = [len(own) / (steps[-1] - steps[0]), *[scored / timed(partial(model.score, corpus, asked), 1)] * 2]
        titles = "fine-tuning", "scoring", "scoring, with the plain loop's samples sorted by length"
        rows += [
            (f"{name}: {title}", f"{one:,.0f}", f"{other:,.1f}", f"{one / other:.1f}×")
            for title, one, other in zip(titles, ours, theirs, strict=True)
        ]
    print(f"{_TUNED} on the {device_title(place)}: fine-tuned on {learned:,} samples, and scoring {scored:,}.\n")
    print_table(["Samples a second", "Gated-ISNN", "Plain loop", "Gain"], rows)


Comparison = tuple[str, str, str, dict[str, Any]]
"""A Comparison is a title, a corpus, an encoder's name, and the options of `measure`."""


def frozen(part: int) -> Iterator[Comparison]:
    english, chinese = (recommend(language, fine_tune=False)[0].name for language in ("en", "zh"))
    plain = {"fine_tune": False, "lists": False, "slots": False}
    for title, thin in (("ten labels an intent", _ten_an_intent), ("all labels", None)):
        yield f"BANKING77, {title}", "BANKING77", english, plain | {"thin": thin}
        if part == TEST:
            own = plain | {"thin": thin, "split": with_own_test_file}
            yield f"BANKING77's own test file, {title}", "BANKING77", english, own
    for count, encoder in product((50, 500), (chinese, _TUNED)):
        yield f"NLPCC 2018, {count} labels", "NLPCC 2018", encoder, plain | {"thin": partial(thinned, labels=count)}
    for name in _CHINESE:
        yield f"{name}, all labels", name, chinese, plain


def fine_tuned() -> Iterator[Comparison]:
    for name, lists in product(_CHINESE, (False, True)):
        yield f"{name}, {'with' if lists else 'without'} lists", name, _TUNED, {"fine_tune": True, "lists": lists}


def compare(comparisons: Iterable[Comparison], only: str, **shared: Any) -> None:
    """Measures those whose title and encoder match `only`. Each encoder encodes a text once for them all."""
    opened = cache(open_encoder)
    for title, name, encoder, options in comparisons:
        if re.search(only, f"{title}, {encoder}"):
            run = partial(measure, name, **shared | options)
            rows = zip(TITLES, run(fine_tune=None), run(encoder=opened(encoder)), strict=True)
            print_table([f"{title}, {shared['splits']} splits", "Default", encoder], [row for row in rows if row[2]])
            print(flush=True)


def with_own_test_file(corpus: Corpus, seed: int) -> Corpus:
    """Gives BANKING77 as it was published, in place of a random split of `corpus`, which is its training file."""
    both = Corpus.from_dialogues(
        [one for part in ("train", "test") for one in read_file(corpus_file(f"banking77/{part}.csv")).dialogues]
    )
    return replace(both, split=np.where(np.arange(len(both.text)) < len(corpus.text), TRAIN, TEST))


def _ten_an_intent(corpus: Corpus, seed: int) -> Corpus:
    """Keeps ten training samples of each intent, and the test split. Each sample is a dialogue."""
    rows, keep = np.random.default_rng(seed).permutation(corpus.labelled(TRAIN)), corpus.split == TEST
    for intent in range(len(corpus.intents)):
        keep[rows[corpus.label[rows] == intent][:10]] = True
    return corpus.select(keep)


def _with_one_validated(corpus: Corpus) -> Corpus:
    """Holds out the last dialogue, so that `train` spares no others and both sides learn from the same samples."""
    return replace(corpus, split=np.where(corpus.dialogue == corpus.dialogue[-1], VAL, TRAIN))


def _pairs(corpus: Corpus, rows: Ints) -> list[tuple[str, str]]:
    """Gives each sample's turn, and the history that the default model reads, from the latest."""
    history, depth = corpus.history(rows, RECIPES["default"].history)
    earlier = [" ".join(reversed(corpus.texts_at(own[:count]))) for own, count in zip(history, depth, strict=True)]
    return list(zip(corpus.texts_at(rows), earlier, strict=True))


def _note_steps(times: list[float], share: float, step: str) -> None:
    if step.startswith(("Epoch", "Calibrating")):
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "frozen", "fine-tuned"])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--validation", action="store_true", help="score the validation parts, to make a choice")
    parser.add_argument("--only", default="", metavar="REGEX", help="of a comparison's title and encoder")
    parser.add_argument("--most", type=int, default=_MOST_MEASURED, help="samples on which to measure attention")
    parser.add_argument("--device")
    given = parser.parse_args()
    scored = VAL if given.validation else TEST
    shared = {"splits": given.splits, "part": scored, "most": given.most, "device": given.device}
    parts = {
        "speed": partial(speed, given.device),
        "frozen": partial(compare, frozen(scored), given.only, **shared),
        "fine-tuned": partial(compare, fine_tuned(), given.only, **shared),
    }
    for part in given.parts:
        parts[part]()


if __name__ == "__main__":
    main()
