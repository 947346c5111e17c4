"""`slope` and `delta_loglik` in model files: their numbers, their tables and their messages."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import connlang
from connlang.base import limits
from connlang.claims.fit_records import FitRecord, RandomTerm, mean_fits
from tests.support import command

pytestmark = pytest.mark.usefixtures("here")

TEXT = 'corpus c = read("times.csv", format=words, reader="reader")\ntest t = predict(c, per=region)\n'
NETWORK = """
corpus heard = sentences("w0 w1 w2 w3", "w1 w1 w0", "w3 w2 w2 w0")
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, updates=20, rate=0.3, test_every=10)
subjects (count=3)
"""


def simulated(readers=6, items=14):
    random = np.random.default_rng(3)
    words = pd.DataFrame(
        [(item, position) for item in range(1, items + 1) for position in range(1, 6)],
        columns=["item", "position"],
    )
    words["word"] = [f"w{n}" for n in random.integers(4, size=len(words))]
    words["x"], words["z"] = random.normal(size=(2, len(words))).round(3)
    words["kind"] = random.choice(["Noun", "verb", "other"], len(words))
    rows = words.merge(
        pd.DataFrame({"reader": range(1, readers + 1), "own": random.normal(size=readers)}), how="cross"
    )
    rows["rt"] = (9 + 0.5 * rows.x + 0.2 * rows.z + rows.pop("own") + random.normal(size=len(rows))).round(3)
    return rows


def run_of(results, rows=None, before="", **options):
    (simulated() if rows is None else rows).to_csv("times.csv", index=False)
    return connlang.loads(before + TEXT + results).train(jobs=1, backend="numpy", **options)


def least_squares(y, *predictors):
    """Returns the coefficients after the intercept, and the log-likelihood."""
    x = np.column_stack([np.ones(len(y)), *predictors])
    beta = np.linalg.lstsq(x, y, rcond=None)[0]
    return beta[1:], -len(y) / 2 * (np.log(2 * np.pi * np.mean((y - x @ beta) ** 2)) + 1)


def test_slopes_and_gains_are_those_of_least_squares_on_the_same_rows():
    rows = simulated().sort_values(["reader", "item", "position"])
    rows["before"] = rows.groupby(["reader", "item"]).x.shift()
    results = """
        param controls = [z, t.z * t.x]
        result cost = slope(log(t.rt), t.x, given=[lag(t.x), controls])
        result gain = delta_loglik(log(t.rt), lag(t.x), given=[t.x, controls])
    """
    found, kept = run_of(results).results.set_index("result"), rows.dropna()
    beta, full = least_squares(np.log(kept.rt), kept.x, kept.before, kept.z, kept.z * kept.x)
    _, baseline = least_squares(np.log(kept.rt), kept.x, kept.z, kept.z * kept.x)
    assert found.value.to_dict() == pytest.approx({"cost": beta[0], "gain": full - baseline})
    assert list(found.rows_left_out) == [len(rows) - len(kept)] * 2
    assert "84 of 420 rows are left out for an empty cell: `lag(x)` in 84" in found.notes["gain"]


def test_the_interval_of_a_slope_is_the_jackknifes_over_sentences():
    from scipy import stats

    rows = simulated()
    without = [least_squares(own.rt, own.x)[0][0] for own in (rows[rows.item != k] for k in range(1, 15))]
    reach = stats.t.ppf(0.975, 13) * np.sqrt(13 * np.var(without))
    (found,) = run_of("result cost = slope(t.rt, t.x)").results.itertuples()
    assert (found.high - found.value, found.over) == (pytest.approx(reach), "items")
    assert "the 6 readers are not in `random`" in found.notes


def test_cross_validation_holds_out_whole_sentences_whatever_the_file_is_called():
    rows, total = simulated(), 0.0
    for fold in range(3):
        held = (rows.item - 1) % 3 == fold
        for sign, names in ((1, ["x", "z"]), (-1, ["z"])):
            x = np.column_stack([np.ones(len(rows)), rows[names]])
            misses = rows.rt - x @ np.linalg.lstsq(x[~held], rows.rt[~held], rcond=None)[0]
            variance = np.mean(misses[~held] ** 2)
            total -= sign * np.sum(np.log(2 * np.pi * variance) + misses[held] ** 2 / variance) / 2
    assert run_of("result gain = delta_loglik(t.rt, t.x, given=t.z, folds=3)").results.value[
        0
    ] == pytest.approx(total)


def test_text_is_a_factor_whose_first_level_by_alphabet_is_the_reference():
    rows, table = simulated(), run_of("result cost = slope(t.rt, t.x, given=kind)").coefficients
    beta, _ = least_squares(rows.rt, rows.x, rows.kind == "other", rows.kind == "verb")
    assert table.set_index("term").estimate[
        ["x", 'kind == "other"', 'kind == "verb"']
    ].tolist() == pytest.approx(beta)


def test_each_network_and_checkpoint_is_fitted_and_the_result_is_their_mean():
    run = run_of("result cost = slope(t.rt, t.surprisal, given=t.x, by=update)", before=NETWORK)
    own = run.tests["t"].groupby(["update", "subject"])[["rt", "surprisal", "x"]]
    slopes = own.apply(lambda rows: least_squares(rows.rt, rows.surprisal, rows.x)[0][0])
    assert list(run.results.value) == pytest.approx(list(slopes.groupby("update").mean()), rel=1e-5)
    assert set(run.results.over) == {"subjects and items"}
    kept = run.coefficients[run.coefficients.term == "surprisal"].set_index(["update", "subject"]).estimate
    assert kept.sort_index().tolist() == pytest.approx(slopes.tolist(), rel=1e-5)
    assert "cost (update=20): rt ~ surprisal + x" in str(run)
    assert "the mean of 3 fits" in str(run)


def test_a_named_list_compares_predictors_and_by_parts_the_rows():
    rows = simulated()
    run = run_of(
        "param models = [one=t.x, both=[t.x, t.z]]\nresult gain = delta_loglik(t.rt, models, by=kind)"
    )
    verbs = rows[rows.kind == "verb"]
    found = run.results.set_index(["models", "kind"]).value["both", "verb"]
    assert found == pytest.approx(least_squares(verbs.rt, verbs.x, verbs.z)[1] - least_squares(verbs.rt)[1])
    assert "models=both, kind=verb" in set(run.coefficients.cell)


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (lambda rows: rows.assign(z=2 * rows.x + 1), "t.x, given=t.z", "no fit: .*`z`.*`x`"),
        (lambda rows: rows.assign(z=None), "t.x, given=log(t.z)", "no fit: `z` is empty in every row"),
        (lambda rows: rows.assign(z=-1.5), "t.x, given=log(t.z)", r"`log\(z\)` has no value in every row"),
        (
            lambda rows: rows.assign(z=rows.z.where(rows.x > 0), x=rows.x.where(rows.x < 0)),
            "t.x, given=t.z",
            "each of the 420 rows has an empty cell",
        ),
        (
            lambda rows: rows.assign(rt=rows.rt.where(rows.index != 5, "#DIV/0!").astype(str)),
            "t.x",
            'has the text "#DIV/0!"',
        ),
        (
            lambda rows: rows.assign(z=rows.z.astype(str).where(rows.item != 5, "low")),
            "t.x, given=t.z",
            'has the text "low"',
        ),
        (lambda rows: rows, "t.kind", "text with over two values"),
        (lambda rows: rows, "t.x, position > 9", "no row meets the conditions"),
    ],
)
def test_a_regression_that_cannot_be_fitted_has_no_value_and_names_the_cause(change, arguments, cause):
    rows = simulated().astype({"rt": object})
    run = run_of(f"result cost = slope(t.rt, {arguments})", change(rows))
    assert run.results.value.isna().all()
    assert run.results.notes.str.contains(cause).all(), run.results.notes[0]


def test_a_reader_with_one_row_is_named():
    rows = simulated()
    rows = rows[(rows.reader != 4) | (rows.index == 3)]
    with pytest.warns(connlang.ConnlangWarning, match="the reader `4` has only one row"):
        (found,) = run_of("result cost = slope(t.rt, t.x, random=reader)", rows).results.itertuples()
    assert found.notes == "the fit has only one row of 1 reader: `4`"
    assert found.low < 0.5 < found.high


@pytest.mark.parametrize(
    "line",
    ['slope(t.rt, kind == "verb"%s)', "slope(t.rt, t.x%s, given=kind)", 'effect(t.rt, kind == "verb"%s)'],
)
def test_rs_mark_for_a_missing_text_is_refused_until_it_is_left_out(line):
    marked, emptied = (simulated().replace({"kind": {"other": each}}) for each in ("NA", None))
    with pytest.raises(connlang.Mistake, match="could be a value, or R's mark for none"):
        run_of(f"result r = {line % ''}", marked)
    found = run_of("result r = " + line % ', kind != "NA"', marked).results.value[0]
    assert found == pytest.approx(run_of(f"result r = {line % ''}", emptied).results.value[0])


def test_among_truth_values_rs_mark_is_an_empty_cell():
    rows = simulated().replace({"kind": {"other": "NA", "verb": "TRUE", "Noun": "FALSE"}})
    kept = rows[rows.kind != "NA"]
    found = run_of("result r = slope(t.rt, t.kind)", rows).results.value[0]
    assert found == pytest.approx(least_squares(kept.rt, kept.kind == "TRUE")[0][0])


def test_levels_of_a_grouping_differ_by_letter_case_and_by_file():
    rows = simulated()
    rows["word"] = rows.word.where(rows.position > 1, rows.word.str.upper())
    rows["kind"] = pd.factorize(rows.word)[0]
    by_text, by_number = run_of(
        "result a = slope(t.rt, t.x, random=word)\nresult b = slope(t.rt, t.x, random=kind)", rows
    ).results.value
    assert by_text == pytest.approx(by_number)
    rows["rt"] += 3 * np.sin(rows.item)
    rows[rows.item <= 7].to_csv("a.csv", index=False)
    rows[rows.item > 7].assign(item=rows.item - 7).to_csv("b.csv", index=False)
    mixed = """
        corpus a = read("a.csv", format=words, reader="reader")
        corpus b = read("b.csv", format=words, reader="reader")
        corpus both = mix([a, b])
        test u = predict(both, per=region)
        result one = slope(t.rt, t.x, random=item)
        result two = slope(u.rt, u.x, random=item)
    """
    one, two = run_of(mixed, rows).results.value
    assert one == pytest.approx(two)


def test_the_dots_of_a_partial_effect_leave_out_the_readers_own_levels():
    rows = simulated()
    rows = rows.assign(z=rows.z + rows.reader, rt=rows.rt - 0.2 * rows.z + 5 * rows.reader)
    run = run_of("result r = slope(t.rt, t.z, given=t.x, random=reader)", rows)
    (_, first), *_, (_, last) = run._saved.outcome.results[0].fits[0].coefficients[1].bins
    assert abs(last - first) < 1  # the readers' own levels differ by 25


def test_too_many_crossed_effects_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "CROSSED_EFFECTS", 5)
    run = run_of("result cost = slope(t.rt, t.x, random=[reader, item])")
    assert "6 random effects, of `reader`, cross the largest grouping; the limit is 5" in run.results.notes[0]


def test_a_singular_fit_says_so_in_its_row():
    rows = simulated()
    rows["rt"] -= rows.groupby("reader").rt.transform("mean")
    run = run_of("result cost = slope(t.rt, t.x, random=reader)", rows)
    assert "the fit is singular" in run.results.notes[0]
    assert run.coefficients.singular.all()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("result r = slope(t.rt)", "needs an outcome, and then one predictor"),
        ("result r = slope(t.rt, [t.x, t.z])", "put the others in `given`"),
        ("result r = delta_loglik(t.rt, t.x, given=[t.z, t.x])", "`x` comes twice"),
        ('result r = slope(t.rt, t.x, random=["reader"])', "a column's name has no quotes"),
        ("result r = slope(t.rt, t.x, random=item, slopes=[reader=t.x])", "is not in `random`"),
        ("test w = predict(c)\nresult r = slope(w.rt, w.x)", "give the test `per=region`"),
        ("test w = predict(c, per=region, repeats=2)\nresult r = slope(w.rt, w.x)", "add `by=repeat`"),
    ],
)
def test_a_regression_that_would_mislead_is_refused_before_any_work(line, cause):
    simulated().to_csv("times.csv", index=False)
    with pytest.raises(connlang.Mistake, match=cause):
        connlang.loads(NETWORK + TEXT + line)


def test_a_product_without_its_parts_is_warned_of():
    with pytest.warns(connlang.ConnlangWarning, match="is the product alone, without `x`"):
        run_of("result r = slope(t.rt, t.x * t.z)")


@pytest.mark.parametrize(
    "line",
    [
        "test u = produce(c)",
        "test u = predict(c, record=[ngram(1)])",
        "test u = predict(c, rate=0.1)",
        "train (on=c, updates=1)",
    ],
)
def test_what_needs_a_network_is_refused_in_a_file_with_none(line):
    with pytest.raises(connlang.Mistake, match="no layers"):
        run_of(line)


@pytest.mark.slow
def test_the_terminal_workbook_report_and_figure_show_the_coefficients():
    run = run_of("result gain = delta_loglik(t.rt, t.x, given=t.z, random=reader)", out="run")
    table = run.coefficients
    estimate = table[(table.fit == "full") & (table.term == "x")].estimate.item()
    assert f"{estimate:.4f}" in str(run)
    assert f"{estimate:.4f}" in run.report().read_text(encoding="utf-8")
    cells = [cell for row in openpyxl.load_workbook(run.export())["coefficients"].values for cell in row]
    assert pytest.approx(estimate) in [cell for cell in cells if isinstance(cell, float)]
    line = run.plot("partial_effects").numbers.query("panel == 'gain: x' and series == 'fit'")
    assert np.diff(line.value) / np.diff(line.x.astype(float)) == pytest.approx(estimate)
    assert command("rerun", "run").status == 0
    assert "has no network" in command("say", "run", "A=B").err
    assert "this run has none" in command("plot", "run", "weights").err


@pytest.mark.slow
def test_a_result_is_added_to_a_finished_run():
    run_of("", before=NETWORK, out="run")
    fresh = run_of("result cost = slope(t.rt, t.surprisal)", before=NETWORK)
    with pytest.warns(connlang.ConnlangWarning):
        extended = run_of("result cost = slope(t.rt, t.surprisal)", before=NETWORK, out="run", extend=True)
    pd.testing.assert_frame_equal(extended.coefficients, fresh.coefficients)


LME4 = [
    ("", -21567.0958, -21443.7114, (0.0084472, 0.0032318), None),
    (", random=[reader, word_id]", -18620.9226, -18587.1569, (0.0083276, 0.0029104), (0.0011661, 0.0008484)),
    (
        ", random=[reader, word_id], slopes=[reader=t.gpt2]",
        -18533.8543,
        -18512.3388,
        (0.0081595, 0.0029087),
        (0.0014666, 0.0008480),
    ),
]


@pytest.mark.slow
def test_real_reading_times_give_what_lme4_gives(shared):
    Path("eye.tsv.gz").write_bytes((shared / "text" / "ucl-eye.tsv.gz").read_bytes())
    lines = [
        'corpus eye = read("eye.tsv.gz", format=words, item="sentence_number", reader="reader")',
        "test t = predict(eye, per=region)",
        "param baseline = [t.log_freq, t.length, t.position]",
        *(
            f"result r{n} = delta_loglik(log(t.first_pass), [t.gpt2, lag(t.gpt2)], given=baseline{row[0]})"
            for n, row in enumerate(LME4)
        ),
    ]
    run = connlang.loads("\n".join(lines)).train(jobs=1)
    for n, (_, baseline, full, slopes, errors) in enumerate(LME4):
        table = run.coefficients.query(f"result == 'r{n}' and effect == 'fixed'")
        assert table.groupby("fit").loglik.first().tolist() == pytest.approx([baseline, full], abs=0.01)
        assert run.results.value[n] == pytest.approx(full - baseline, abs=0.01)
        own = table[table.term.isin(["gpt2", "lag(gpt2)"])]
        assert own.estimate.tolist() == pytest.approx(slopes, rel=1e-4)
        assert errors is None or own.error.tolist() == pytest.approx(errors, rel=0.02)
        assert set(table.rows) == {40_247}
        assert not table.singular.any()


def test_a_correlation_that_some_networks_lack_is_the_mean_of_the_others():
    def fitted(sd, *correlation):
        spreads = [RandomTerm("sd", "reader", "x", sd)]
        spreads += [RandomTerm("correlation", "reader", "intercept and x", r) for r in correlation]
        return FitRecord("full", "rt", "rt ~ x", 9, 3, 0.0, -sd, None, (), tuple(spreads), not sd, True)

    (mean,) = mean_fits([fitted(0.0), fitted(1.0, 0.25), fitted(2.0, 0.75)])
    assert [(each.kind, each.estimate) for each in mean.spreads] == [("sd", 1.0), ("correlation", 0.5)]
    assert (mean.networks, mean.is_singular) == (3, True)
