import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from analysis.scores.intervals import paired_interval, paired_test
from analysis.scores.metrics import auroc, metrics


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 3)), min_size=1, max_size=30))
def test_f1_equals_scikit_learns(rows):
    labels, predicted, counts = np.array(rows).T
    ours = metrics(labels, predicted, np.ones(len(rows)), counts)
    for average, value in (("micro", ours.accuracy), ("macro", ours.macro_f1), ("weighted", ours.weighted_f1)):
        present = None if average == "micro" else np.unique(labels)
        assert value == pytest.approx(
            f1_score(labels, predicted, labels=present, average=average, sample_weight=counts, zero_division=0)
        )


def test_ece_is_the_gap_between_confidence_and_accuracy_in_each_bin():
    assert metrics([1, 1, 1, 1], [1, 0, 1, 1], [0.9, 0.9, 0.55, 0.55]).ece == pytest.approx((0.4 + 0.45) / 2)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1, max_size=30))
def test_auroc_equals_scikit_learns(rows):
    truth, score = zip(*rows, strict=True)
    assert auroc(truth, score) == (pytest.approx(roc_auc_score(truth, score)) if len(set(truth)) == 2 else None)


def test_the_paired_interval_is_scipys():
    first, second = [0.88, 0.87, 0.9], [0.87, 0.875, 0.88]
    mean, half = paired_interval(first, second)
    assert (mean - half, mean + half) == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))
    assert paired_interval([1], [0.5]) == (0.5, None)


def test_an_intent_that_is_only_predicted_does_not_count_in_macro_f1():
    assert metrics([1] * 50 + [2] * 50, [1] * 50 + [2] * 49 + [3], np.ones(100)).macro_f1 == pytest.approx(197 / 198)


@example({1: 9, -1: 2})
@example({1: 2100, -1: 1990})
@given(st.dictionaries(st.integers(-3, 3), st.integers(0, 25)))
def test_a_change_exceeds_the_margin_of_chance_exactly_when_it_is_significant(gains):
    found = paired_test(gains, 5000)
    assert (abs(found.change) > found.half_width) == found.significant == (float(found.p_text[4:]) < 0.05)


def test_a_p_value_is_never_printed_as_zero():
    assert [paired_test(gains, 100).p_text for gains in ({1: 30}, {1: 9, -1: 2})] == ["p < 0.001", "p = 0.065"]
