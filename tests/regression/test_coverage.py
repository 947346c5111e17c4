"""The 95% intervals of a slope and of a gain in likelihood cover the truth in simulated experiments.

Sentences differ in their level and in their slope, and no model is told so. Half of the predictor's variance
lies between sentences. `python -m tests.regression.test_coverage` prints a table from more experiments.
"""

import math
from functools import cache

import numpy as np
import pytest

from connlang.claims.fit_shifts import gain_shifts, slope_shifts, variance_over_sentences
from connlang.regression.design import Design, Grouping
from connlang.regression.fit import fit, held_out_logliks

pytestmark = pytest.mark.slow

SLOPE, READERS, FOLDS = 0.5, 10, 5
MODELS = "least squares", "intercepts", "slopes"
TRIALS = {"least squares": 500, "intercepts": 200, "slopes": 100}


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


@cache
def outcomes(model, sentences, trials, folds=None):
    """Returns the value and the shifts in each experiment, for the two slopes and for the gain."""
    random, found = np.random.default_rng(0), {"word": [], "sentence": [], "gain": []}
    for _ in range(trials):
        designs = experiment(random, sentences, model)
        full, baseline = map(fit, designs)
        for term, name in enumerate(["word", "sentence"], 1):
            found[name].append((full.estimates[term], slope_shifts(designs[0], full, term)))
        scored = [held_out_logliks(each, folds) for each in designs] if folds else [full, baseline]
        parts = scored[0].logliks - scored[1].logliks
        found["gain"].append((parts.sum(), gain_shifts(parts, full.loglik - baseline.loglik, 1)))
    return found


def coverage(found, truth=None):
    """Returns the share of intervals that cover the truth, which for a gain is the mean of them all."""
    truth = np.mean([value for value, _ in found]) if truth is None else truth
    return np.mean([abs(value - truth) < variance_over_sentences(shifts).reach() for value, shifts in found])


def is_about(share, trials):
    """Says whether a share lies within three standard errors of 95%."""
    return abs(share - 0.95) < 3 * math.sqrt(0.95 * 0.05 / trials)


@pytest.mark.parametrize("sentences", [20, 100])
@pytest.mark.parametrize("model", TRIALS)
def test_the_interval_of_a_slope_covers(model, sentences):
    found = outcomes(model, sentences, TRIALS[model])
    assert is_about(coverage(found["word"], SLOPE), TRIALS[model])
    assert is_about(coverage(found["sentence"], SLOPE), TRIALS[model])


@pytest.mark.parametrize("model", TRIALS)
def test_the_interval_of_a_gain_covers(model):
    assert is_about(coverage(outcomes(model, 100, TRIALS[model])["gain"]), TRIALS[model])


def test_the_interval_of_a_held_out_gain_covers():
    assert is_about(coverage(outcomes("least squares", 100, 200, FOLDS)["gain"]), 200)


def main(trials=400):
    print("| Model | Sentences | A word's slope | A sentence's slope | Gain | Held-out gain |")
    for model in MODELS:
        for sentences in 20, 100:
            found = outcomes(model, sentences, trials)
            shares = [
                coverage(found["word"], SLOPE),
                coverage(found["sentence"], SLOPE),
                coverage(found["gain"]),
            ]
            shares.append(coverage(outcomes(model, sentences, trials // 2, FOLDS)["gain"]))
            print(f"| {model} | {sentences} |", *(f"{share:.0%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
