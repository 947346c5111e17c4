"""Tables of results: `by=`, named lists, the picking of cells, and published values for cells."""

import pandas as pd
import pytest

import connlang
from tests.claims.support import NETWORK

BASE = f"""{NETWORK}
param rate = 0.3
corpus heard = generate("animals", language=english, items=30, shared=true)
train (on=heard, epochs=2, rate=rate, test_every=epochs(1))
subjects (count=3)
test t = predict(heard)
"""
MODEL = f"""{BASE}
test late = predict(heard, at=end)
variant slow {{
  param rate = 0.01
  drop test late
}}
param words    = [nouns=word in @animate, first=position == 1, all=position > 0]
param measures = [bits=t.surprisal, right=t.correct]

result cells    = mean(t.surprisal, by=[structure, position], variant=base)
result voices   = mean(t.surprisal, by=[variant, structure])  (
    published=[base=[active=1, passive=about(2)], slow=3])
result listed   = mean(measures, by=words, variant=slow)
result curve    = mean(t.surprisal, by=epoch, epoch=[0, 2], variant=base)
result gaps     = effect(t.surprisal, structure == "passive", by=variant)
result centred  = voices - mean(t.surprisal, variant=base)
result only     = mean(late.surprisal, by=variant)
result onsets   = first(mean(t.surprisal, variant=base) < 2.5, by=[epoch, structure])

result by_name  = voices(variant=slow, structure="passive")
result in_order = voices(slow, "passive")
result a_row    = voices(structure="active")
result an_entry = listed(measures=right, words=nouns)
result at_start = by_name(update=0)

expect mean(t.surprisal, by=position, position <= 2) < 1.5  (control=[update=0])
"""


@pytest.fixture(scope="module")
def run():
    return connlang.loads(MODEL).train(jobs=1, backend="numpy")


def found(run, name, *factors):
    rows = run.results[run.results.result == name]
    return rows.set_index(list(factors)).value.to_dict() if factors else rows.value.item()


def rows_of(run, query):
    return run.tests["t"].query(query)


def means(rows, *factors, measure="surprisal"):
    return pytest.approx(rows.groupby(list(factors), observed=True)[measure].mean().to_dict())


def test_a_table_by_columns(run):
    rows = rows_of(run, "variant == 'base' and epoch == 2")
    assert found(run, "cells", "structure", "position") == means(rows, "structure", "position")
    assert [position for structure, position in found(run, "cells", "structure", "position")][:3] == [1, 2, 3]


def test_a_table_by_networks(run):
    last, base = rows_of(run, "epoch == 2"), rows_of(run, "variant == 'base' and epoch != 1")
    assert found(run, "voices", "variant", "structure") == means(last, "variant", "structure")
    assert found(run, "curve", "epoch") == means(base, "epoch")
    assert list(found(run, "only", "variant")) == ["base"]


def test_formulas_of_tables(run):
    voices = pd.Series(found(run, "voices", "variant", "structure"))
    overall = rows_of(run, "variant == 'base' and epoch == 2").surprisal.mean()
    assert found(run, "centred", "variant", "structure") == pytest.approx((voices - overall).to_dict())
    gaps = voices.unstack().eval("passive - active")
    assert found(run, "gaps", "variant") == pytest.approx(gaps.to_dict())


def test_first_in_each_cell(run):
    curves = rows_of(run, "variant == 'base'").groupby(["epoch", "structure"], observed=True).surprisal.mean()
    assert found(run, "onsets", "structure") == (curves.unstack() < 2.5).idxmax().to_dict()


def test_named_lists_are_factors_whose_levels_may_overlap(run):
    rows, cells = rows_of(run, "variant == 'slow' and epoch == 2"), found(run, "listed", "measures", "words")
    assert len(cells) == 6
    assert cells["bits", "all"] == pytest.approx(rows.surprisal.mean())
    assert cells["right", "first"] == pytest.approx(rows[rows.position == 1].correct.mean())
    assert found(run, "an_entry") == cells["right", "nouns"]


def test_picking_cells(run):
    voices = found(run, "voices", "variant", "structure")
    assert found(run, "by_name") == found(run, "in_order") == voices["slow", "passive"]
    assert found(run, "a_row", "variant") == {name: voices[name, "active"] for name in ("base", "slow")}
    untrained = rows_of(run, "variant == 'slow' and epoch == 0 and structure == 'passive'")
    assert found(run, "at_start") == pytest.approx(untrained.surprisal.mean())


def test_a_result_that_reads_one_variant_stands_under_it(run):
    assert set(run.results.query("result in ['listed', 'by_name']").variant) == {"slow"}


def test_published_values_go_to_their_cells(run):
    published = run.results.query("result == 'voices'").set_index(["variant", "structure"]).published_as
    assert published.to_dict() == {
        ("base", "active"): "1",
        ("base", "passive"): "about 2",
        ("slow", "active"): "3",
        ("slow", "passive"): "3",
    }


def test_a_claim_is_judged_in_each_cell(run):
    assert run.expectations.set_index("position").status.to_dict() == {1: "met", 2: "not met"}
    assert "(base, position=2) mean(" in str(run)


def test_tables_are_printed_saved_and_plotted(run, tmp_path):
    assert "structure=active" in str(run).split("  voices\n")[1].splitlines()[0]
    saved = pd.read_csv(run.path / "results.csv")
    assert list(saved.columns) == list(run.results.columns)
    assert saved.value.tolist() == pytest.approx(run.results.value.tolist())
    assert len(run.plot("result", result="voices").numbers) == 4
    assert len(run.plot("result", result="voices", by="update,structure").numbers) == 12
    assert len(run.plot("published").numbers) == 8


@pytest.mark.slow
def test_the_report_has_the_tables(run, tmp_path):
    assert "<th>variant by structure</th>" in run.report(tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_table_by_a_sweep():
    lines = 'sweep rate = [0.01, 0.3]\nresult all = mean(t.surprisal, by=rate)  (published=["0.3"=2])\n'
    run = connlang.loads(f"{BASE}{lines}result fast = all(rate=0.3)").train(jobs=1, backend="numpy")
    cells = run.results.query("result == 'all'")
    assert cells.value.tolist() == pytest.approx(rows_of(run, "epoch == 2").groupby("rate").surprisal.mean())
    assert cells.published.fillna(0).tolist() == [0, 2]
    assert found(run, "fast") == cells.value.iloc[1]


def test_a_table_by_a_parameter_has_each_variants_own_value():
    lines = """param stops = [10, 20]
variant slow {
  param rate  = 0.01
  param stops = [5]
}
result by_rate  = mean(t.loss, by=rate)
result by_stops = mean(t.loss, by=stops)
"""
    results = connlang.loads(BASE + lines).train(jobs=1, backend="numpy").results.set_index("variant")
    assert results.rate.dropna().to_dict() == {"base": "0.3", "slow": "0.01"}
    assert results.stops.dropna().to_dict() == {"base": "[10, 20]", "slow": "[5]"}


def test_a_table_cannot_be_by_what_only_follows_from_a_draw():
    lines = "param n = draw(between=[0, 1])\nparam twice = 2 * n\nresult r = mean(t.loss, by=twice)"
    with pytest.raises(connlang.Mistake, match="differs between them by a drawn parameter"):
        connlang.loads(BASE + lines).train(jobs=1, backend="numpy")


def test_a_named_list_may_pick_subjects_by_a_drawn_parameter():
    lines = """
    param age    = draw(among=[1, 2, 3], balanced=true)
    param groups = [young=age == 1, old=age >= 2]
    result r = mean(t.surprisal, by=groups)
    """
    run = connlang.loads(BASE + lines).train(jobs=1, backend="numpy")
    rows = rows_of(run, "epoch == 2")
    rows = rows.assign(groups=["young" if age == 1 else "old" for age in rows.age])
    assert found(run, "r", "groups") == means(rows, "groups")
    assert run.results.subjects.tolist() == [1, 2]


def test_a_published_value_with_no_cell_is_named():
    model = connlang.loads(f"{BASE}result r = mean(t.loss, by=structure)  (published=[pasive=1])")
    with pytest.warns(connlang.ConnlangWarning, match="no cell for the value that is published for `pasive`"):
        model.train(jobs=1, backend="numpy")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("result b = a(positon=1)", "`a` is not by `positon`"),
        ("result b = a(1, 2)", "`a` has no such cell"),
        ("result b = a(1, position=2)", "`position` is given twice"),
        ("result b = a(update=0)\nresult c = b(update=30)", "`b` has its own `update`"),
        ("result b = b(1)", "goes round in a circle"),
        ("result b = first(b > 1)", "goes round in a circle"),
        ("result b = mean(t.loss, by=structur)", "has no column `structur`"),
        ("result b = mean(t.loss, by=update, epoch=1)", "not both"),
        ("result b = mean(t.loss)  (published=[x=1])", "more factors than the result has"),
        ("param m = [x=t.loss, y=t.correct]\nparam b = mean(m)\nresult c = b(z)", "`m` has no entry `z`"),
        (
            "param position = 2\nparam m = [x=position > 1]\nresult b = mean(t.loss, by=m)",
            "could mean 2 different things",
        ),
        ("param m = [x=position > 1]\nresult b = mean(t.loss, m)", "write `by=m`"),
        ("result b = count(t.loss, over=items)", "can run over `subjects`"),
        ("result b = mean(lag(t.loss, 0))", "`rows` must be a whole number"),
    ],
)
def test_mistakes(lines, message):
    with pytest.raises(connlang.Mistake, match=message):
        connlang.loads(f"{BASE}result a = mean(t.loss, by=position)\n{lines}")


def test_a_variant_may_hold_a_table_of_all_variants():
    variants = """
        variant a { test u = predict(heard) }
        variant b {
          param rate = 0.01
          test u = predict(heard)
          result both = mean(u.surprisal, by=variant)
        }"""
    run = connlang.loads(BASE + variants).train(backend="numpy", jobs=1)
    rows = run.tests["u"].query("epoch == 2")
    expected = rows.groupby("variant", observed=True).surprisal.mean().to_dict()
    assert dict(zip(run.results.variant, run.results.value, strict=True)) == pytest.approx(expected)
