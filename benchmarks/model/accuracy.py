"""Measures the default model's accuracy and calibration, and whether its attention and gate show what decided.

These models learn no slots; `benchmarks.slots` measures those that do.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import torch

from analysis.scores.intervals import paired_interval
from analysis.scores.metrics import auroc, metrics
from benchmarks.baselines.linear import linear_accuracy
from benchmarks.common import corpus_file, corpus_named
from commands.printing import print_table
from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus
from gisnn.inference.model import Model
from gisnn.inference.shifts import shifts_at, topic_shifts_at
from gisnn.inference.trust import measure_trust
from gisnn.paper import random_split
from gisnn.recipes import RECIPES
from gisnn.training import train
from gisnn.training.calibration import calibrate_mix
from workflows.models.reproduction import tested

TEACHER = "google-bert/bert-base-chinese"
_MOST_MEASURED = 10_000  # more than any of these test splits has
_NETWORK_ALONE = "network alone"  # trained as usual, and then calibrated and asked without the n-grams
ABLATIONS: dict[str, dict[str, Any]] = {
    "the n-gram path": {"name": _NETWORK_ALONE},
    "the network (n-grams alone)": {"network": "linear", "gated": False, "token_size": 0},
    "word attention's loss": {"word_weight": 0},
    "turn attention's loss": {"turn_weight": 0},
    "the gate's loss": {"gate_weight": 0},
    "history dropout": {"history_dropout": 0},
    "token dropout": {"token_dropout": 0},
    "learning from inferred labels": {"inferred_weight": 0},
    "bigram embeddings": {"bigram_size": 0},
    "pinyin": {"final_size": 0, "grams": ("tokens", "edges", "letters", "names")},
}
_TRUST = {
    "word": "The most attended character is the most needed",
    "turn": "The most attended turn is the most needed",
    "earlier_turn": "The same, where that is not the last turn",
    "last_turn_only": "The last turn has over 95% of the attention",
    "gate_open": "Gate open where the history rescued the answer",
    "gate_shut": "Gate shut at a new topic",
}
_MEANS = {
    "gate": "AUROC of the gate value, for topic shifts",
    "shift": "AUROC of `shift`",
    "topic_shift": "AUROC of `topic_shift`",
    "accuracy": "Accuracy",
}


@dataclass(frozen=True)
class Setting:
    corpus: str
    lists: bool = False
    labels: int | None = None  # how many training labels are kept
    teacher: str | None = None
    most_splits: int = 100
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        notes = [self.lists and "name lists", self.teacher and "teacher", self.labels and f"{self.labels} labels"]
        return ", ".join([self.corpus, *filter(None, notes)])  # type: ignore[list-item]


def accuracy(splits: int, processes: int, device: str | None) -> None:
    settings = [Setting("CCKS2018"), Setting("CCKS2018", lists=True)]
    settings += [Setting("NLPCC 2018"), Setting("CrossWOZ", most_splits=3), Setting("BANKING77", most_splits=1)]
    settings += [Setting(name, labels=labels) for name in ("CCKS2018", "NLPCC 2018") for labels in (50, 500)]
    _print_scores(settings, _measure(settings, splits, processes, device, baseline=True))


def truthfulness(splits: int, processes: int, device: str | None) -> None:
    settings = [Setting("NLPCC 2018"), Setting("CCKS2018"), Setting("CrossWOZ", most_splits=3)]
    _print_truthfulness(settings, _measure(settings, splits, processes, device, baseline=False))


def teacher(splits: int, device: str | None) -> None:
    settings = [Setting("CCKS2018", lists=True), Setting("CCKS2018", lists=True, teacher=TEACHER)]
    _print_scores(settings, [[_trial(setting, seed, device, True) for seed in range(splits)] for setting in settings])


def ablation(splits: int, processes: int, device: str | None) -> None:
    for corpus in ("CCKS2018", "NLPCC 2018"):
        settings = [Setting(corpus, changes=changes) for changes in ({}, *ABLATIONS.values())]
        results = _measure(settings, splits, processes, device, baseline=False)
        rows = []
        for title, trials in zip(["nothing", *ABLATIONS], results, strict=True):
            change, half = paired_interval(*([one["accuracy"] for one in some] for some in (trials, results[0])))
            means = [_mean(trials, key) for key in ("accuracy", "alone", "gate")]
            shares = [_pooled(trials, key) for key in ("word", "earlier_turn")]
            rows.append((title, means[0], f"{change:+.4f} ± {half or 0:.4f}", *means[1:], *shares))
        titles = [
            "Accuracy",
            "Change",
            "Asked without history",
            "Gate AUROC",
            "Needed character",
            "Needed earlier turn",
        ]
        print_table([f"{corpus}, without", *titles], rows)
        print()


def _print_scores(settings: list[Setting], results: list[list[dict[str, Any]]]) -> None:
    keys = ("linear", "accuracy", "ece", "shift_ece")
    rows = [
        (one.title, len(trials), *(_mean(trials, key) for key in keys))
        for one, trials in zip(settings, results, strict=True)
    ]
    print_table(["Data", "Splits", "Linear baseline", "Default", "ECE", "Shift ECE"], rows)


def _print_truthfulness(settings: list[Setting], results: list[list[dict[str, Any]]]) -> None:
    rows = [(title, *(_pooled(trials, key) for trials in results)) for key, title in _TRUST.items()]
    rows += [(title, *(_mean(trials, key) for trials in results)) for key, title in _MEANS.items()]
    titles = [f"{one.title}, {len(trials)} splits" for one, trials in zip(settings, results, strict=True)]
    print_table(["", *titles], rows)


def _pooled(trials: list[dict[str, Any]], key: str) -> str | None:
    """Gives a measure of trust over the samples of all splits together, with their number."""
    hits, count = (sum(trial[key][part] for trial in trials if key in trial) for part in ("hits", "of"))
    return f"{hits / count:.3f} of {count:,}" if count else None


def _mean(trials: list[dict[str, Any]], key: str) -> str | None:
    values = [trial[key] for trial in trials if trial.get(key) is not None]
    return f"{np.mean(values):.4f}" if values else None


def _measure(
    settings: list[Setting], splits: int, processes: int, device: str | None, *, baseline: bool
) -> list[list[dict[str, Any]]]:
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        waiting = [
            [pool.submit(_trial, one, seed, device, baseline) for seed in range(min(splits, one.most_splits))]
            for one in settings
        ]
        return [[future.result() for future in futures] for futures in waiting]


def _trial(setting: Setting, seed: int, device: str | None, baseline: bool) -> dict[str, Any]:
    corpus = random_split(corpus_named(setting.corpus), seed)
    if setting.labels:
        corpus = thinned(corpus, seed, setting.labels)
    lists, recipe = _name_lists() if setting.lists else None, replace(RECIPES["default"], **setting.changes)
    model = train(corpus, recipe, seed=seed, device=device, lexicons=lists, teacher=setting.teacher, slots=False)
    if recipe.name == _NETWORK_ALONE:
        for weight in model.network.get_submodule("linear").parameters():
            weight.zero_()
        calibrate_mix(model, corpus, corpus.labelled(VAL))
    return _figures(model, corpus) | ({"linear": linear_accuracy(corpus, lists)} if baseline else {})


def _figures(model: Model, corpus: Corpus) -> dict[str, Any]:
    scores, rows = tested(model, corpus), corpus.labelled(TEST)
    result: dict[str, Any] = {"accuracy": scores.accuracy, "ece": scores.ece}
    result["alone"] = tested(model, replace(corpus, position=np.zeros_like(corpus.position))).accuracy
    result |= measure_trust(model, corpus, most=_MOST_MEASURED)
    rows = rows[corpus.previous[rows] >= 0]
    if len(rows) and model.recipe.gated:
        shifted, scored = shifts_at(model, corpus, rows)[0], model.score(corpus, rows)
        left_topic = topic_shifts_at(model, corpus, rows)[0]
        result |= {"gate": auroc(left_topic, -scored.gate), "topic_shift": auroc(left_topic, scored.topic_shift)}
        result["shift"] = auroc(shifted, scored.shift)
        result["shift_ece"] = metrics(shifted, np.ones_like(shifted), scored.shift).ece
    return result


def thinned(corpus: Corpus, seed: int, labels: int) -> Corpus:
    """Keeps only the dialogues that hold the first `labels` training labels, and a seventh as many for validation."""
    rank = np.random.default_rng(seed).permutation(corpus.dialogue[-1] + 1)[corpus.dialogue]
    keep = corpus.split == TEST
    for split, count in ((TRAIN, labels), (VAL, labels // 7)):
        keep |= (corpus.split == split) & (rank <= np.sort(rank[corpus.labelled(split)])[count - 1])
    return corpus.select(keep)


@cache
def _name_lists() -> dict[str, list[str]]:
    return {name: corpus_file(f"ccks2018/{name}.txt").read_text("utf-8").splitlines() for name in ("singers", "songs")}
