"""The 95% intervals of a slope and of a gain in likelihood cover the truth in simulated experiments.

Sentences differ in their level and in their slope, and no model is told so. Half of the predictor's variance
lies between sentences. `python -m tests.regression.test_coverage` prints a table from more experiments.
"""

import math
from functools import cache

import numpy as np
import pytest

from connlang.claims.intervals import Shifts, one_way
from connlang.regression.design import Design, Grouping
from connlang.regression.fit import fit, held_out_logliks

pytestmark = pytest.mark.slow

SLOPE, READERS, FOLDS = 0.5, 10, 5
MODELS = "least squares", "intercepts", "slopes"
TRIALS = {"least squares": 500, "intercepts": 200}


def experiment(random, sentences, model):
    """Returns the design with a word's and a sentence's predictor, and that with only the sentence's."""
    sentence = np.repeat(np.arange(sentences), random.integers(2, 9, sentences))
    reader, word = np.divmod(np.arange(READERS * len(sentence)), len(sentence))

    def drawn(levels, spread):
        return random.normal(0, spread, levels.max() + 1)[levels]

    sentence = sentence[word]
    x, kind = drawn(word, 0.7) + drawn(sentence, 0.7), drawn(sentence, 1)
    y = (SLOPE + drawn(sentence, 0.15)) * x + SLOPE * kind + drawn(sentence, 0.3) + drawn(word, 0.4)
    y += random.normal(size=len(y))
    groupings = []
    if model != "least squares":
        y += drawn(reader, 0.5) + (drawn(reader, 0.15) * x if model == "slopes" else 0)
        slopes = {"x": x} if model == "slopes" else {}
        groupings = [Grouping("reader", reader, slopes), Grouping("word", word, {})]
    return Design(y, {"x": x, "kind": kind}, groupings, sentence), Design(
        y, {"kind": kind}, groupings, sentence
    )


def over_sentences(shifts):
    return one_way([Shifts(np.arange(len(shifts)), shifts)])


def slope_coverage(fits, term, with_readers=False):
    """Returns the share of intervals that cover, by the larger of the sentences' and the model's error."""
    covers = []
    for each in fits:
        variance = over_sentences(each.shifts[:, term])
        size = max(variance.size + with_readers * each.crossing_errors[term] ** 2, each.errors[term] ** 2)
        covers.append(abs(each.estimates[term] - SLOPE) < variance._replace(size=size).reach())
    return np.mean(covers)


def gain_coverage(gains):
    """Returns the share of intervals that cover the mean gain of all the experiments."""
    truth = np.mean([each.sum() for each in gains])
    return np.mean([abs(each.sum() - truth) < over_sentences(each).reach() for each in gains])


@cache
def fitted(model, sentences, trials):
    random = np.random.default_rng(0)
    return [tuple(map(fit, experiment(random, sentences, model))) for _ in range(trials)]


def held_out_gains(model, sentences, trials):
    random = np.random.default_rng(0)
    designs = (experiment(random, sentences, model) for _ in range(trials))
    return [held_out_logliks(a, FOLDS).logliks - held_out_logliks(b, FOLDS).logliks for a, b in designs]


def is_about(share, expected, trials):
    """Says whether a share lies within three standard errors of the expected one."""
    return abs(share - expected) < 3 * math.sqrt(expected * (1 - expected) / trials)


@pytest.mark.parametrize("sentences", [20, 100])
@pytest.mark.parametrize("model", TRIALS)
def test_the_interval_of_a_slope_covers(model, sentences):
    fits = [full for full, _ in fitted(model, sentences, TRIALS[model])]
    assert is_about(slope_coverage(fits, 1), 0.95, len(fits))
    assert is_about(slope_coverage(fits, 2), 0.95, len(fits))


@pytest.mark.parametrize(("sentences", "expected"), [(20, 0.9), (100, 0.95)])
@pytest.mark.parametrize("model", TRIALS)
def test_the_interval_of_a_gain_covers_but_less_often_with_few_sentences(model, sentences, expected):
    gains = [full.logliks - baseline.logliks for full, baseline in fitted(model, sentences, TRIALS[model])]
    assert is_about(gain_coverage(gains), expected, len(gains))


def test_the_interval_of_a_held_out_gain_covers():
    assert is_about(gain_coverage(held_out_gains("least squares", 100, 200)), 0.95, 200)


def test_the_interval_of_a_slope_that_differs_between_readers_covers_with_their_part():
    random = np.random.default_rng(0)
    fits = [fit(experiment(random, 100, "slopes")[0]) for _ in range(100)]
    assert is_about(slope_coverage(fits, 1, with_readers=True), 0.95, len(fits))


def main(trials=400):
    print("| Model | Sentences | Word's slope | with readers | Sentence's slope | Gain | Held-out gain |")
    for model in MODELS:
        for sentences in 12, 20, 100:
            pairs = fitted(model, sentences, trials)
            full = [each for each, _ in pairs]
            shares = [slope_coverage(full, 1), slope_coverage(full, 1, True), slope_coverage(full, 2)]
            shares.append(gain_coverage([a.logliks - b.logliks for a, b in pairs]))
            shares.append(gain_coverage(held_out_gains(model, sentences, trials // 5)))
            print(f"| {model} | {sentences} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
