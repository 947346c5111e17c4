"""The report's tables of coefficients, and the ranges of the intervals in its other tables."""

import math
import re
from dataclasses import replace

import pytest

import connlang
from connlang.claims.fit_records import Coefficient
from connlang.claims.intervals import Estimate
from connlang.figures.fit_tables import fit_tables
from connlang.runs.rerun.outcome import _differences
from connlang.syntax.parser import parse_value
from connlang.tables.bounds import measure_bounds
from connlang.tables.column import Column
from tests.figures.conftest import trained
from tests.support import SRN

FITS = """
corpus times = read("reading_sample.csv", format=words, reader="reader")
test reading = predict(times, per=region)
result cost = slope(reading.rt, reading.length, random=[reader, word], slopes=[reader=[reading.length]])
result gain = delta_loglik(reading.rt, [reading.length], given=reading.position, folds=4)  (label="<Gain>")
"""


@pytest.fixture(scope="module")
def fits():
    return trained(connlang.loads(FITS))


@pytest.fixture(scope="module")
def two_subjects():
    text = f"""{SRN}
defaults (init=uniform(3))
train (on=heard, updates=1)
subjects (count=2)
test t = predict(heard, record=[change(hidden)])
result bits = mean(t.surprisal, item == 1, position == 2)
result gap  = bits - mean(t.surprisal, item == 2, position == 3)
"""
    return trained(connlang.loads(text), backend="numpy")._saved.outcome


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("bits", (0, math.inf)),
        ("bits * bits + 1", (1, math.inf)),
        ("1 - bits", (-math.inf, 1)),
        ("bits - bits", (-math.inf, math.inf)),
        ("bits / bits", (-math.inf, math.inf)),
    ],
)
def test_a_loss_is_never_below_0(formula, expected):
    assert measure_bounds(parse_value(formula, "measure"), {"bits": Column("bits", "loss")}) == expected


def test_an_interval_of_surprisal_ends_at_0_and_that_of_a_difference_does_not(two_subjects):
    bits, gap = (each.estimate for each in two_subjects.results)
    assert bits.low == 0 < bits.mean < bits.high / 2
    assert gap.low < 0 and gap.high - gap.mean == pytest.approx(gap.mean - gap.low)
    assert all(each.estimate.low >= 0 for each in two_subjects.averages)


def test_a_rerun_allows_that_an_older_releases_interval_went_below_0(two_subjects):
    fresh = two_subjects.results[0]
    stored = replace(fresh, estimate=Estimate(fresh.estimate.mean, -3.0, *fresh.estimate[2:]))
    assert not list(_differences([stored], [fresh], (), is_older=True))
    assert list(_differences([stored], [fresh], (), is_older=False))


def test_random_effects_stand_by_grouping_with_the_residual_last(fits):
    table = fit_tables(fits._saved.outcome.results, False)[0]
    assert [each[:2] for each in table.spreads] == [
        ("reader", "SD of intercept"),
        ("reader", "SD of length"),
        ("reader", "correlation of intercept and length"),
        ("word", "SD of intercept"),
        ("residual", "SD"),
    ]


def test_a_table_tells_of_a_fit_that_cannot_be_trusted(fits):
    table = fit_tables(fits._saved.outcome.results, False)[1]
    exact = (Coefficient("length", 2.0, 0.0, None, None),)
    troubled = table._replace(full=replace(table.full, has_converged=False, coefficients=exact))
    assert not table.troubles and "has not converged" in troubled.troubles[0]
    assert troubled.rows == [("length", "2.000", "0.000", "-", "")]


def test_the_report_sets_a_fit_beside_its_baseline(fits, tmp_path):
    page = fits.report(tmp_path / "report.html").read_text(encoding="utf-8")
    gain = fits._saved.outcome.results[1].estimate.mean
    assert "Coefficients of gain: &lt;Gain&gt;" in page
    assert "Its baseline is <code>rt ~ position</code>" in page
    assert re.search(rf'Gain</th><td class="figure">[\d.]+</td><td class="figure">{gain:.2f}<', page)
