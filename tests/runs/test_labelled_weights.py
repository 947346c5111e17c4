"""Arrays of weights go by the labels of their units through NumPy, and never keep labels that do not fit."""

import numpy as np
import pandas as pd
import pytest

import connlang
from tests.support import SRN, quoted

LINK, BIAS = "hidden->output", "bias->output"


@pytest.fixture
def twins():
    """The weights of two networks that differ only in the order of their words."""
    first = connlang.loads(SRN).network()
    words = first.labels["output"]
    first.weights[BIAS] = np.arange(len(words))
    second = connlang.loads(f"{SRN}units @words = {quoted(words[::-1])}").network()
    second.weights.update(first.weights)
    return first.weights, second.weights


@pytest.mark.parametrize("change", [lambda w: w.round(1), lambda w: np.around(w, 1), lambda w: np.round(a=w)])
def test_rounded_weights_go_by_label(twins, change):
    first, second = twins
    second[LINK] = change(first[LINK] * 9)
    assert np.array_equal(np.asarray(second[LINK])[:, ::-1], change(np.asarray(first[LINK]) * 9))


def test_functions_of_two_arrays_pair_their_units(twins):
    first, second = twins
    plain = np.array(first[LINK])
    assert np.array_equal(first[LINK], second[LINK])
    assert np.array_equal(np.stack([first[LINK], second[LINK]]), [plain, plain])
    np.copyto(src=first[LINK] * 2, dst=second[LINK])
    assert np.array_equal(np.asarray(second[LINK]), plain[:, ::-1] * 2)


def test_a_vector_is_spread_by_label(twins):
    first, second = twins
    wanted = np.asarray(first[LINK]) + np.asarray(first[BIAS])
    assert np.array_equal(np.asarray(first[LINK] + second[BIAS]), wanted)
    assert np.array_equal(np.asarray(second[BIAS] + first[LINK]), wanted)


def test_sorted_weights_have_no_labels(twins):
    first, second = twins
    assert not (np.sort(first[BIAS]) - np.sort(second[BIAS])).any()


def test_a_series_and_a_mask_survive_arithmetic(twins):
    bias = twins[0][BIAS]
    assert (bias * pd.Series(np.full(len(bias), 2))).iloc[3] == 6
    assert (bias + np.ma.masked_greater(np.asarray(bias), 2)).sum() == 6
