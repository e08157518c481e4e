import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_rcrc.models.configuration_base import Calibration
from modeling_rcrc.models.decoding import Acts, Candidate, Ranking
from modeling_rcrc.training.calibration import best_threshold, fit_calibration, fit_score_scaling
from modeling_rcrc.training.reliability import reliability
from tests.tiny import dialog


@given(st.lists(st.tuples(st.integers(-5, 5), st.sampled_from([-1, 0, 0.5, 1])), min_size=1, max_size=20))
def test_no_threshold_beats_the_best(turns):
    margins, gains = np.array(turns, dtype=float).T
    best = gains[margins > best_threshold(margins, gains)].sum()
    assert best == max(gains[margins > threshold].sum() for threshold in range(-6, 6))


def test_the_threshold_parts_right_answers_from_made_up_ones():
    labelled = dialog("loud", ("a?", "loud"), ("b?", None), ("c?", "loud"), ("d?", None))
    rankings = [Ranking("loud", [Candidate("span", 0, 4, margin)], margin, Acts()) for margin in (9.0, 3.0, 5.0, 1.0)]
    assert fit_calibration([labelled], [rankings]).unknown_threshold == 4


@pytest.mark.parametrize(("rule", "threshold"), [("f1", 6), ("rate", 2)])
def test_a_quote_that_misses_its_one_reference_raises_the_threshold_by_f1_alone(rule, threshold):
    labelled = dialog("loud fan", ("a?", "fan"), ("b?", "fan"), ("c?", None), ("d?", "loud"))
    margins = (1.0, 3.0, 5.0, 7.0)
    rankings = [Ranking("loud fan", [Candidate("span", 0, 4, margin)], margin, Acts()) for margin in margins]
    assert fit_calibration([labelled], [rankings], rule).unknown_threshold == threshold


def test_empty_documents_leave_the_calibration_alone():
    assert fit_calibration([dialog("", ("a?", None))], [[Ranking("", [], -np.inf, Acts())]]) == Calibration()


def test_scaling_recovers_an_overconfident_models_true_odds():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 4, 20_000)
    right = rng.random(len(log_odds)) < 1 / (1 + np.exp(-(0.4 * log_odds - 0.5)))
    assert fit_score_scaling(log_odds, right) == pytest.approx((0.4, -0.5), abs=0.05)


def test_reliability():
    labelled = dialog("loud fan", ("a?", "loud"), ("b?", "loud"), ("c?", None), ("d?", "fan"))
    given = [("loud", 0.95), ("fan", 0.55), ("", 0.55), ("", 0.25)]
    answers = [{"answer": text, "kind": "span" if text else "unknown", "score": score} for text, score in given]
    error, cutoffs = reliability([labelled], [answers])
    assert error == pytest.approx(100 * (0.05 + 2 * 0.05 + 0.25) / 4)
    assert (cutoffs[5], cutoffs[6], len(cutoffs)) == ((0.5, 50, 50), (0.6, 25, 100), 10)
