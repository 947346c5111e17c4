"""Statistics of pairs of items, and their intervals.

`python -m tests.claims.test_pairs` prints the manual's table.
"""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from connlang.claims.networks import Checkpoint, History
from connlang.claims.ranks import ranks_of
from connlang.claims.tally import tallied
from connlang.claims.verdicts import measure
from connlang.tables.keys import PairKeys, RowKeys
from connlang.tables.table import Rows
from tests.claims.support import claims_of, estimate, networks

PAIRS = 'test p = similarity(c, layer=output, column="rt")\nresult r = '


def of_pairs(formula, tables, contents=None):
    """Returns the claim, and the subjects whose tables those are."""
    (claim,) = claims_of(PAIRS + formula)
    first, second = np.triu_indices(len(squareform(tables[0]["distance"], checks=False)), 1)
    histories = {}
    for number, table in enumerate(tables, 1):
        pairs = PairKeys(second, np.column_stack([first, second]) + (contents[number - 1] if contents else 0))
        keys = RowKeys(first, first, first, 0 * first, 0 * first - 1, pairs=pairs)
        rows, histories[number] = Rows.of(table, lambda keys=keys: keys), History()
        tallies = {each.tally.key: tallied(rows, each.tally) for each in claim.all_queries}
        histories[number].add(0, None, Checkpoint(tallies))
    return claim, {"base": histories}


def test_spearman_is_scipys_with_ties_and_empty_cells_and_can_be_partial():
    random = np.random.default_rng(1)
    x, y, z = random.integers(0, 6, (3, 50)) + random.integers(0, 4, 50) * 1.0
    y[:5], table = np.nan, {"surprisal": x, "rt": y, "side": z}
    claims = claims_of(
        "result a = spearman(t.surprisal, t.rt)\nresult b = spearman(t.surprisal, t.rt, given=side)"
    )
    whole, partial = (estimate(each, networks(claims, [table], np.arange(50))).mean for each in claims)
    r = stats.spearmanr(np.column_stack([x, y, z])[5:])[0]
    assert whole == pytest.approx(r[0, 1])
    assert partial == pytest.approx(
        (r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt((1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2))
    )


def test_numbers_that_differ_by_rounding_are_tied():
    assert list(ranks_of(np.array([0.3 - 0.2, 0.2 - 0.1, 0.1001, 0]))) == [2.5, 2.5, 4, 1]


def test_spearmans_interval_is_that_of_ranking_again_without_each_item():
    random = np.random.default_rng(2)
    points = random.normal(size=(80, 3))
    x, y = pdist(points), pdist(points + random.normal(0, 0.2, points.shape))
    found = estimate(*of_pairs("spearman(p.distance, p.gap.rt)", [{"distance": x, "gap.rt": y}]))
    kept = [(np.array(np.triu_indices(80, 1)) != item).all(0) for item in range(80)]
    without = [stats.spearmanr(x[rows], y[rows])[0] for rows in kept]
    assert found.high - found.mean == pytest.approx(
        stats.t.ppf(0.975, 79) * np.sqrt(79 * np.var(without)), 0.03
    )


def test_pairs_that_all_share_one_item_have_no_interval_over_items():
    table = {"distance": np.arange(15.0), "first.item": np.triu_indices(6, 1)[0]}
    found = estimate(*of_pairs("mean(p.distance, first.item == 0, over=items)", [table]))
    assert (found.mean, found.low) == (2, None)


def test_consistency_has_the_jackknifes_interval_and_leaves_out_a_lost_subject():
    random = np.random.default_rng(3)
    distances = random.normal(size=45) + random.normal(size=(6, 45))
    tables = [{"distance": each} for each in (*distances, np.full(45, np.nan))]
    found, r = estimate(*of_pairs("consistency(p.distance)", tables)), stats.spearmanr(distances.T)[0]
    without = [squareform(np.delete(np.delete(r, k, 0), k, 1), checks=False).mean() for k in range(6)]
    assert (found.mean, found.subjects) == (pytest.approx(squareform(r, checks=False).mean()), 6)
    assert found.high - found.mean == pytest.approx(stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var(without)))
    assert estimate(*of_pairs("consistency(p.distance)", tables[:2])).low is None


@pytest.mark.parametrize(("contents", "words"), [([0, 0, 1], "different pairs"), ([0], "two subjects")])
def test_consistency_has_no_value_for_subjects_that_cannot_be_compared(contents, words):
    tables = [{"distance": np.arange(10.0)} for _ in contents]
    (found,) = measure(*of_pairs("consistency(p.distance)", tables, contents))
    assert found.estimate.mean is None and words in " ".join(found.notes)


def _experiment(random, items, subjects, likeness):
    """Returns tables in which the states and the judgements both follow the items' own points, with noise."""
    points = random.normal(size=(items, 3))
    judged = pdist(likeness * points + random.normal(size=points.shape))
    own = (points + random.normal(0, random.uniform(0.2, 1), points.shape) for _ in range(subjects))
    return [{"distance": pdist(each), "gap.rt": judged} for each in own]


CASES = {
    "`spearman`, 8 subjects": ("spearman(p.distance, p.gap.rt)", 8, 2),
    "`spearman`, where nothing is shared": ("spearman(p.distance, p.gap.rt)", 8, 0),
    "`cor`, 8 subjects": ("cor(p.distance, p.gap.rt)", 8, 2),
    "a mean over both": ("mean(p.distance, over=[subjects, items])", 8, 2),
}


def coverage(formula, subjects, likeness, trials=1000):
    """Returns the share of intervals that hold the mean of all the experiments' values."""
    random = np.random.default_rng(4)
    found = [estimate(*of_pairs(formula, _experiment(random, 20, subjects, likeness))) for _ in range(trials)]
    truth = np.mean([each.mean for each in found])
    return np.mean([each.low <= truth <= each.high for each in found])


def coverage_of_consistency(trials=1000):
    random = np.random.default_rng(5)
    tables = _experiment(random, 20, 8 * trials, 0)
    found = [estimate(*of_pairs("consistency(p.distance)", tables[n::trials])) for n in range(trials)]
    truth = np.mean([each.mean for each in found])
    return np.mean([each.low <= truth <= each.high for each in found])


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_an_interval_over_paired_items_is_not_too_narrow(case):
    assert coverage(*CASES[case]) >= 0.92


@pytest.mark.slow
def test_the_interval_of_consistency_is_not_too_narrow():
    assert coverage_of_consistency() >= 0.92


if __name__ == "__main__":
    for name, case in CASES.items():
        print(f"| {name} | {coverage(*case):.0%} |")
    print(f"| `consistency`, 8 subjects | {coverage_of_consistency():.0%} |")
