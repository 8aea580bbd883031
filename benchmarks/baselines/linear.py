"""Trains the accuracy baseline: TF-IDF over character n-grams and logistic regression, in plain scikit-learn.

The weight of the history and the regularisation are chosen on the validation split. English also gets words.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus


def linear_accuracy(corpus: Corpus, lists: Mapping[str, list[str]] | None = None) -> float:
    rows = [corpus.labelled(split) for split in (TRAIN, VAL, TEST)]
    texts = np.array([*corpus.texts, ""], object)

    def back(steps: int, at: np.ndarray) -> np.ndarray:
        return texts[np.where(corpus.position[at] >= steps, corpus.text[at - steps], -1)]

    def features(views: list[np.ndarray]) -> list[sparse.csr_matrix]:
        if not any(views[0]):
            return [sparse.csr_matrix((len(view), 1)) for view in views]
        kinds = [{"analyzer": "char", "ngram_range": (1, 3)}]
        if "".join(views[0]).count(" ") > 3 * len(views[0]):
            kinds = [{"analyzer": "char_wb", "ngram_range": (2, 5)}, {"analyzer": "word", "ngram_range": (1, 2)}]
        fitted = [TfidfVectorizer(sublinear_tf=True, **kind).fit(views[0]) for kind in kinds]
        return [sparse.hstack([one.transform(view) for one in fitted]) for view in views]

    current = features([back(0, at) for at in rows])
    history = list(zip(*(features([back(steps, at) for at in rows]) for steps in (1, 2)), strict=True))
    for names in map(set, (lists or {}).values()):
        current = [sparse.hstack([x, _longest(back(0, at), names)]) for x, at in zip(current, rows, strict=True)]
    results = []
    for weight in (0.35, 0.6) if corpus.position.any() else (0,):
        x = [
            sparse.hstack([now, *(weight * block for block in before)], "csr")
            for now, before in zip(current, history, strict=True)
        ]
        for c in (10, 40):
            model = LogisticRegression(C=c, max_iter=300).fit(x[0], corpus.label[rows[0]])
            results.append([model.score(x[part], corpus.label[rows[part]]) for part in (1, 2)])
    return float(max(results, key=lambda scores: scores[0])[1])


def _longest(texts: np.ndarray, names: set[str]) -> sparse.csr_matrix:
    """Gives the length of the longest listed name in each text, one-hot, and the share of the text that it covers."""
    table = np.zeros((len(texts), 9))
    for row, text in enumerate(texts):
        found = (n for n in range(12, 1, -1) if any(text[at : at + n] in names for at in range(len(text) - n + 1)))
        length = next(found, 0)
        table[row, min(length, 7)], table[row, 8] = 0.5, length / max(len(text), 1)
    return sparse.csr_matrix(table)
