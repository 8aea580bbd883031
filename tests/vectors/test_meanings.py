"""An encoder's vectors find what the words alone cannot, and no label bears on its own score."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.diagnosis import neighbours
from analysis.diagnosis.meanings import meaning_scores, meanings_of
from gisnn import Dialogue, Turn
from gisnn.data.corpus import TEST, Corpus
from workflows.diagnosis.evidence import Analysis

COUNT = 200


@pytest.fixture(scope="module")
def unlike():
    """Gives samples of two intents with no character in common, and meanings that tell the intents apart."""
    splits = ["train"] * 8 + ["val", "test"]
    said = [Turn(chr(0x4E00 + at), intent="ab"[at // 10 % 2]) for at in range(COUNT)]
    corpus = Corpus.from_dialogues(
        [Dialogue([turn], split=splits[at % 10]) for at, turn in enumerate(said)], for_training=True
    )
    vectors = np.random.default_rng(0).normal(3, 0.1, (COUNT, 8)).astype(np.float32)
    vectors[corpus.text, corpus.label] += 1
    return corpus, vectors


def test_neighbours_share_a_meaning_and_a_text_without_one_goes_by_its_words(unlike):
    (corpus, vectors), rows = unlike, np.arange(COUNT)
    meanings = meanings_of(vectors * (rows != corpus.text[0])[:, None].astype(np.float32))
    near = neighbours.neighbours(corpus, rows, neighbours.text_vectors(corpus), meanings)
    assert (corpus.label[near.training.rows[1:]] == corpus.label[1:, None]).all() and not near.training.likeness[
        0
    ].any()
    assert (near.training.rows[1:] != rows[1:, None]).all() and not near.familiarity.any()
    assert not (corpus.split[near.voters.rows[1:]] == TEST)[corpus.split[1:] != TEST].any()


def test_a_score_owes_nothing_to_its_own_label_or_to_the_test_split(unlike):
    (corpus, vectors), rows = unlike, np.arange(COUNT)
    scores, tested = meaning_scores(corpus, rows, meanings := meanings_of(vectors)), corpus.split == TEST
    assert (scores.argmax(1) == corpus.label).all()
    for changed, same in ((rows == 0, rows == 0), (tested, ~tested)):
        again = meaning_scores(replace(corpus, label=corpus.label ^ changed), rows, meanings)
        assert again[same] == pytest.approx(scores[same], abs=1e-3) and again != pytest.approx(scores, abs=1e-3)


def test_the_analysis_reads_the_active_runs_vectors_and_encodes_nothing(frozen, encoded):
    analysis = Analysis.open(frozen)
    analysis.store_map(analysis.store_answers(None))
    assert analysis.meanings.any(1).all() and encoded == []
