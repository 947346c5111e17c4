"""Simulated designs, and a fit's likelihood from the whole covariance matrix, which only small ones allow."""

from typing import NamedTuple

import numpy as np
from scipy.stats import multivariate_normal

from connlang.regression.design import Design, Grouping


class Case(NamedTuple):
    """`random` gives each grouping's slopes, and `loadings` the true Λ of those for which it is not I / 2."""

    random: dict
    loadings: dict | None = None
    readers: int = 12
    sentences: int = 12
    kept: float = 0.8


CASES = {
    "least squares": Case({}),
    "crossed": Case({"reader": "", "word": ""}),
    "nested": Case({"sentence": "", "word": ""}),
    "types": Case({"reader": "", "sentence": "", "word": "", "type": ""}),
    "tiny": Case({"reader": "", "word": ""}, readers=4, sentences=3),
    "sparse": Case({"reader": "c", "word": ""}, readers=60, sentences=30, kept=0.06),
    "no variance": Case({"reader": "", "word": ""}, {"reader": [[0]], "word": [[0]]}),
    "slope": Case({"reader": "a", "word": ""}),
    "correlation of one": Case({"reader": "ac"}, {"reader": [[1], [0.5], [-0.5]]}),
    "two slopes": Case({"reader": "ab", "word": ""}),
    "slopes on two": Case({"reader": "a", "word": "c"}),
    "nested slopes": Case({"reader": "", "sentence": "a", "word": "c"}),
}


def columns_of(name):
    """Returns a case's columns. `a` and `b` are a word's, and `c` is a row's and has no fixed slope."""
    case, random = CASES[name], np.random.RandomState(0)  # whose draws no version of NumPy changes
    words = case.sentences * 4
    reader, word = np.divmod(np.flatnonzero(random.rand(case.readers * words) < case.kept), words)
    a, b, kind = random.randn(words)[word], random.randn(words)[word], random.randint(0, words // 2, words)
    columns = {"reader": reader, "word": word, "sentence": word // 4, "type": kind[word]}
    columns |= {"a": a, "b": b + a / 2, "c": random.randn(len(word))}
    y = 2 + 0.3 * a + 0.1 * b + random.randn(len(word))
    for grouping, slopes in case.random.items():
        loadings = np.array((case.loadings or {}).get(grouping, np.eye(1 + len(slopes)) / 2))
        effects = random.randn(columns[grouping].max() + 1, loadings.shape[1]) @ loadings.T
        terms = np.column_stack([np.ones(len(y)), *(columns[each] for each in slopes)])
        y += (effects[columns[grouping]] * terms).sum(axis=1)
    return columns | {"y": y}


def design_of(name, **changes):
    """Returns a case's design, in which each function of `changes` has been applied to its column."""
    columns = columns_of(name)
    columns |= {column: change(columns[column]) for column, change in changes.items()}
    groupings = [
        Grouping(grouping, columns[grouping], {each: columns[each] for each in slopes})
        for grouping, slopes in CASES[name].random.items()
    ]
    return Design(columns["y"], {each: columns[each] for each in "ab"}, groupings, columns["sentence"])


def fixed_columns(design):
    return np.column_stack([np.ones(len(design.outcome)), *design.predictors.values()])


def covariance_of(design, found):
    """Returns the covariance of the design's rows, from the spreads and correlations of a fit."""
    rows = len(design.outcome)
    covariance = found.spreads[-1][2] ** 2 * np.eye(rows)
    for name, levels, slopes in design.groupings:
        terms = np.column_stack([np.ones(rows), *slopes.values()])
        terms *= [spread for grouping, _, spread in found.spreads if grouping == name]
        upper = np.zeros((1 + len(slopes),) * 2)
        upper[np.triu_indices(len(upper), 1)] = [each[3] for each in found.correlations if each[0] == name]
        correlations = np.nan_to_num(upper + upper.T) + np.eye(len(upper))
        covariance += terms @ correlations @ terms.T * (levels[:, None] == levels)
    return covariance


def density_of(design, found):
    """Returns the log density of the design's outcome under a fit."""
    mean = fixed_columns(design) @ found.estimates
    return multivariate_normal(mean, covariance_of(design, found)).logpdf(design.outcome)
