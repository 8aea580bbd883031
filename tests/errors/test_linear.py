"""The linear models' cross-validation, and the signals behind the doubts."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.diagnosis import neighbours, signals
from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.linear.features import Features, sources
from gisnn.linear.fitting import fit
from gisnn.linear.folds import NO_FOLD, cross_validate, deal_folds
from gisnn.recipes import RECIPES
from gisnn.training import train
from tests.planted import planted_dialogues


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_dialogues(planted_dialogues(), for_training=True)


def relabelled(corpus, changed):
    return replace(corpus, label=np.where(changed, (corpus.label + 1) % 3, corpus.label))


def test_it_answers_as_the_linear_recipe_does(corpus):
    features, taught, tested = Features.of(corpus), corpus.labelled(TRAIN), corpus.labelled(TEST)
    paths = fit(features.matrix(taught), corpus.label[taught], 3).paths(features.bags, sources(corpus, tested))
    model = train(corpus, RECIPES["linear"], device="cpu")
    logs, scores = np.log(model.score(corpus, tested).probabilities), paths @ model.network.mix.numpy()
    assert logs - logs[:, :1] == pytest.approx(scores - scores[:, :1], abs=1e-3)


def test_no_score_depends_on_a_label_of_its_own_fold_or_outside_training(corpus):
    honest = cross_validate(Features.of(corpus))
    held = honest.fold == 2
    changed = cross_validate(Features.of(relabelled(corpus, held | (corpus.split != TRAIN))))
    assert np.array_equal(honest.paths[held], changed.paths[held])
    assert not np.allclose(honest.paths[~held], changed.paths[~held])
    assert honest.reworded(honest.rows, corpus.texts_at(honest.rows)) == pytest.approx(honest.with_history, abs=1e-5)


@given(st.integers(1, 240), st.integers(0, 9))
def test_folds_are_even_and_stay_as_dialogues_are_added(corpus, size, seed):
    fold, first = deal_folds(corpus, seed), corpus.dialogue < size
    assert np.array_equal(deal_folds(corpus.select(first), seed), fold[first])
    assert np.array_equal(fold == NO_FOLD, corpus.split != TRAIN)
    assert np.ptp(np.bincount(fold[(corpus.position == 0) & (fold != NO_FOLD)])) <= 1


@pytest.mark.parametrize("split", [TRAIN, TEST])
def test_a_sample_gets_no_vote_from_its_own_label(corpus, split):
    rows, bags, row = np.arange(len(corpus.text)), Features.of(corpus).bags, corpus.labelled(split)[-1]
    honest, changed = (signals.gram_votes(one, rows, bags) for one in (corpus, relabelled(corpus, rows == row)))
    for one, other in zip(honest, changed, strict=True):
        assert one[row] == pytest.approx(other[row], abs=0.05)  # It still counts among the intents' usual shares.


@given(st.integers(0, 700), st.integers(1, 30))
def test_the_nearest_are_those_of_a_full_sort(width, count):
    alike = np.random.default_rng(width).random((3, width), np.float32).round(2)
    rows, likeness = neighbours.top_likenesses(alike, np.arange(width), count)
    assert np.array_equal(likeness, -np.sort(-alike)[:, :count])
    assert np.array_equal(np.take_along_axis(alike, rows, 1), likeness)
