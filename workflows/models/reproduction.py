"""Trains and tests models on several random splits of one file, as the paper's Table 3 does on one."""

import inspect
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import numpy as np

import gisnn
from analysis.scores.metrics import Metrics, metrics
from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.errors import InputError
from gisnn.files import replacing
from gisnn.paper import TABLE_4_DIALOGUES, random_split
from gisnn.progress import Progress, portion
from gisnn.recipes import Recipe

if TYPE_CHECKING:
    from gisnn.inference.model import Model

MISHEARD_SHARE = 0.2
_PACKAGES = ("torch", "numpy", "scikit-learn", "gensim", "pypinyin")

PAIRS = {
    "+py on ISNN": ("isnn-py", "isnn"),
    "+py on Gated-ISNN": ("gated-isnn-py", "gated-isnn"),
    "gate on ISNN": ("gated-isnn", "isnn"),
    "gate on ISNN(+py)": ("gated-isnn-py", "isnn-py"),
    "Gated-ISNN(+py) over linear": ("gated-isnn-py", "linear"),
}


@dataclass(frozen=True)
class Trial:
    """A Trial holds the scores of one model on one split."""

    accuracy: float
    weighted_f1: float
    macro_f1: float
    misheard_accuracy: float  # with MISHEARD_SHARE of the test text's characters misheard
    table_4: list[str]  # its answers for the paper's two dialogues
    seconds: float


def reproduce(
    corpus: Corpus,
    recipes: Sequence[Recipe],
    splits: int,
    folder: Path,
    device: str | None,
    progress: Progress,
) -> dict[str, list[Trial]]:
    """Each finished trial is kept in `folder`, under a hash of the data, settings and code, and is not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    data, code = _data_hash(corpus), _code_hash()
    trials: dict[str, list[Trial]] = {recipe.name: [] for recipe in recipes}
    plan = [(seed, recipe) for seed in range(splits) for recipe in recipes]
    for at, (seed, recipe) in enumerate(plan):
        path = folder / f"{recipe.name}-{seed}-{sha256(f'{data}{recipe}{code}'.encode()).hexdigest()[:12]}.json"
        if not path.exists():
            step = portion(progress, at / len(plan), (at + 1) / len(plan), f"{recipe.title}, split {seed}")
            trial = _trial(random_split(corpus, seed), recipe, seed, device, step)
            with replacing(path) as partial:
                partial.write_text(json.dumps(asdict(trial)))
        trials[recipe.name].append(Trial(**json.loads(path.read_text())))
    return trials


def _data_hash(corpus: Corpus) -> str:
    values = (getattr(corpus, field.name) for field in fields(corpus))
    return sha256(repr([one.tolist() if isinstance(one, np.ndarray) else one for one in values]).encode()).hexdigest()


def _code_hash() -> str:
    """Gives a hash of what a trial's figures depend on: the library, the scoring, and the packages under them."""
    files = [*sorted(Path(gisnn.__file__).parent.rglob("*.py")), Path(__file__), Path(inspect.getfile(metrics))]
    releases = [one.version.encode() for package in _PACKAGES for one in distributions(name=package)]
    return sha256(b"\0".join([*releases, *(file.read_bytes() for file in files)])).hexdigest()


def tested(model: "Model", corpus: Corpus) -> Metrics:
    """Gives the model's scores on the corpus's test split."""
    rows = corpus.labelled(TEST)
    probabilities = model.score(corpus, rows, spans=False).probabilities
    predicted = np.array(model.intents)[probabilities.argmax(1)]
    return metrics(np.array(corpus.intents)[corpus.label[rows]], predicted, probabilities.max(1))


def _trial(corpus: Corpus, recipe: Recipe, seed: int, device: str | None, progress: Progress) -> Trial:
    from gisnn.text.recognition_errors import SoundAlikes
    from gisnn.training import train

    if not len(corpus.labelled(TEST)):
        raise InputError(
            "Split {seed} has no labelled test sample. Use a file with more labelled dialogues.", seed=seed
        )
    began = time.monotonic()
    model = train(corpus, recipe, seed=seed, device=device, progress=progress)
    seconds = time.monotonic() - began
    clean, test, random = tested(model, corpus), corpus.select(corpus.split == TEST), Random(seed)
    alikes = SoundAlikes(corpus.texts[text] for text in corpus.text[corpus.split == TRAIN])
    heard = [alikes.mishear_share(text, MISHEARD_SHARE, random) for text in test.texts]
    misheard = tested(model, replace(test, texts=heard, spans={}))
    answers = [prediction.intent for prediction in model.predict_many(list(TABLE_4_DIALOGUES))]
    return Trial(clean.accuracy, clean.weighted_f1, clean.macro_f1, misheard.accuracy, answers, seconds)
