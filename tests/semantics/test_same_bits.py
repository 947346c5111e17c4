"""Logarithms, schedules and choices that no processor or library can change."""

import math

import numpy as np
import pytest

from connlang.base.same_bits import highest, sum_in_order
from connlang.model.option_types import rates_at
from connlang.procedures.read_back import nearest_rows
from connlang.semantics.expressions import evaluate
from connlang.syntax.parser import parse_value


def value(text):
    return evaluate(parse_value(text, "test"), lambda name: None)


def test_a_sum_keeps_its_rounding():
    assert sum_in_order([0.1] * 10) == 0.9999999999999999


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("log(2)", float("0.69314718055994530941723212145818")),
        ("log(10)", float("2.30258509299404568401799145468436")),
        ("log(1)", 0),
        ("log(0)", None),
        ("log(-1)", None),
    ],
)
def test_a_logarithm_is_the_nearest_float_or_empty(text, wanted):
    assert value(text) == wanted


def test_a_logarithm_agrees_with_the_systems_but_for_the_last_bit():
    for number in (10 ** np.random.default_rng(1).uniform(-30, 30, 200)).tolist():
        assert abs(value(f"log({number!r})") - math.log(number)) <= math.ulp(math.log(number))


def test_a_schedule_rounds_its_product_before_it_adds():
    points, updates = ((10, 0.3), (1000, 0.07), (1500, 0.11)), np.arange(1600)
    wanted = [0.3] * 10
    wanted += [(0.07 - 0.3) / 990 * (n - 10) + 0.3 for n in range(10, 1000)]
    wanted += [(0.11 - 0.07) / 500 * (n - 1000) + 0.07 for n in range(1000, 1500)]
    assert rates_at(points, updates, 0).tolist() == wanted + [0.11] * 100
    assert rates_at(((0, 0.2),), updates, 0).tolist() == [0.2] * 1600


@pytest.mark.parametrize("seed", range(3))
def test_rounding_in_the_rough_scores_decides_nothing(seed):
    scores = np.array([[1.0, 1.0, 1.0, 0.0], [0.0, 1.0, 1 + 2e-16, 1.0], [0.0, 0.0, 0.0, 1.0]] * 20)
    rough = scores + np.random.default_rng(seed).uniform(-1e-14, 1e-14, scores.shape)
    assert highest(rough, 1.0, lambda rows, column: scores[rows, column]).tolist() == [0, 2, 3] * 20


def test_the_nearest_of_nearly_tied_patterns_is_that_of_sums_in_a_fixed_order():
    random = np.random.default_rng(1)
    patterns = random.permuted(np.tile(random.random(37), (23, 1)), axis=1)
    y = np.repeat(random.random((50, 1)), 37, axis=1)  # equally far from all, but for rounding
    wanted = [np.argmax([2 * (row * each).sum() - (each**2).sum() for each in patterns]) for row in y]
    assert nearest_rows(y, patterns).tolist() == wanted
