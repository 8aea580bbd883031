"""Compares `gisnn suspects` with cleanlab at finding wrong labels, with 5% of labels changed at random.

python -m benchmarks.suspects CORPUS [--draws 0 1 2] [--correct]
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.common import FILES, command, corpus_file
from commands.printing import print_table
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.queries import samples
from db.queries.filtering import Filter
from db.workspace.store import Store
from gisnn.data.corpus import TRAIN, Corpus
from gisnn.formats import read_file
from gisnn.recipes import RECIPES
from gisnn.text.keys import Bools, Floats, Ints
from gisnn.training import train
from workflows.diagnosis.evidence import Analysis
from workflows.models.reproduction import tested

SHARE = 0.05
_SEEDS = 2


def with_noise(corpus: Corpus, rows: Ints, seed: int) -> Corpus:
    """Each new label is drawn from the other intents by their frequency."""
    rng, label, sizes = np.random.default_rng(seed), corpus.label.copy(), np.bincount(corpus.label[rows])
    for row in rng.choice(rows, round(SHARE * len(rows)), replace=False):
        others = sizes * (np.arange(len(sizes)) != label[row])
        label[row] = rng.choice(len(sizes), p=others / others.sum())
    return replace(corpus, label=label)


def cleanlab_precision(corpus: Corpus, rows: Ints, changed: Bools) -> float:
    """Scores cleanlab at its best settings, with five folds over all splits on n-grams of the turn and two before."""
    from cleanlab.rank import get_label_quality_scores

    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True).fit_transform(corpus.texts)
    blocks = [
        sparse.diags(share * (corpus.position[rows] >= back)) @ grams[corpus.text[rows - back]]
        for back, share in enumerate((1.0, 0.5, 0.3))
    ]
    features, label, found = sparse.hstack(blocks, "csr"), corpus.label[rows], []
    for strength in (1, 3, 10):
        model = OneVsRestClassifier(LogisticRegression(C=strength, solver="liblinear", dual=True, random_state=0))
        folds = KFold(5, shuffle=True, random_state=0)
        probabilities = cross_val_predict(model, features, label, cv=folds, method="predict_proba")
        for method in ("self_confidence", "normalized_margin"):
            quality = get_label_quality_scores(label, probabilities, method=method)
            found.append(average_precision_score(changed, -quality))
    return max(found)


def our_scores(name: str, noisy: Corpus, rows: Ints) -> tuple[Floats, Floats]:
    """Gives the doubts after the first stage of the analysis, and the refined ones that the command prints."""
    dialogues = read_file(corpus_file(name)).dialogues
    places = [(dialogue, at) for dialogue in dialogues for at in range(len(dialogue.turns))]
    for row in rows:
        dialogue, at = places[row]
        dialogue.turns[at].intent = noisy.intents[noisy.label[row]]
    with TemporaryDirectory() as folder:
        store = Store(Path(folder) / "noisy.db")
        import_dialogues(store, "default", [(name, dialogues)])
        dataset = dataset_named(store, "default")
        Analysis.open(dataset).store_answers(None)
        first = {(one.dialogue, one.turn): one.doubt for one in samples.find(dataset, None, Filter())}
        store.close()
        command("train", "--model", "linear", "--db", store.backend.path)  # The doubts owe nothing to the run's model.
        lines = map(json.loads, command("suspects", "--json", "--db", store.backend.path).output.splitlines())
    refined = {(line["id"], line["turn"]): line["score"] for line in lines}
    keys = [(places[row][0].id, places[row][1]) for row in rows]
    return np.array([first[key] for key in keys]), np.array([refined[key] for key in keys])


def correct_the_top(clean: Corpus, noisy: Corpus, rows: Ints, scores: Floats) -> None:
    """A reviewer who knows the original labels reads the top 5% of the training split's queue."""
    queue = rows[np.argsort(-scores)]
    queue = queue[clean.split[queue] == TRAIN]
    table = []
    for title, read in (("none", queue[:0]), ("the top 5%", queue[: round(SHARE * len(queue))]), ("all", queue)):
        label = np.where(clean.split == TRAIN, noisy.label, clean.label)
        label[read] = clean.label[read]
        models = (train(replace(clean, label=label), RECIPES["default"], seed=seed) for seed in range(_SEEDS))
        accuracy = float(np.mean([tested(model, clean).accuracy for model in models]))
        table.append([title, len(read), int((noisy.label != clean.label)[read].sum()), f"{accuracy:.4f}"])
    print_table(["reviewed", "samples", "corrected", f"test accuracy, mean of {_SEEDS} seeds"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=list(FILES)[:2])
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2], help="seeds of the noise")
    parser.add_argument("--correct", action="store_true", help="also retrain after correcting the top of the queue")
    given = parser.parse_args()
    clean = Corpus.from_dialogues(read_file(corpus_file(given.corpus)).dialogues, for_training=True)
    rows = np.flatnonzero(clean.target)
    table: list[list] = []
    for draw in given.draws:
        noisy = with_noise(clean, rows, draw)
        changed, stages = (noisy.label != clean.label)[rows], our_scores(given.corpus, noisy, rows)
        first, refined = (average_precision_score(changed, scores) for scores in stages)
        theirs = cleanlab_precision(noisy, rows, changed)
        table.append([f"draw {draw}", theirs, first, refined, refined - theirs])
        if given.correct:
            correct_the_top(clean, noisy, rows, stages[1])
    table.append(["mean", *np.mean([line[1:] for line in table], 0).tolist()])
    print_table([f"{given.corpus}, average precision", "cleanlab", "first stage", "refined", "lead"], table)


if __name__ == "__main__":
    main()
