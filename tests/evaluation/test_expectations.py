"""`expect` and `result`, beside the same sums made with pandas and SciPy."""

import io

import pandas as pd
import pytest
from scipy import stats

import connlang
from connlang.tables.table import Sum
from tests.support import SRN

MODEL = f"""{SRN}
param language = english
corpus odd = sentences("the the dog .", grammar="animals", language=english)
train (on=heard, updates=200, rate=rate, test_every=50)
subjects (count=4)
test next = predict(heard, record=[mass(@food), error(hidden)])
test outside = predict(odd, at=end)
variant slow {{
  param rate = 0.001
  result own = mean(next.loss)
}}

result plain       = mean(next.loss)
result conditional = mean(next.mass(@food), position == 2, AGENT in @animate, structure == "PASSIVE")
result compared    = mean(next.word == next.predicted, language == "english", error(hidden) >= 0)
result averaged    = mean(next.loss, update=[50, 100])
result gain        = mean(next.loss, variant=slow) - plain
result rows        = count(outside.cosine)
result when        = first(mean(next.loss) < mean(next.loss, update=50))
result then        = mean(next.loss, update=when)
result some        = share(mean(next.loss) < mean(next.loss, update=150))

expect reliable(gain)
expect reliable(-gain)
expect not reliable(mean(next.loss, word == "unheard"))
expect mean(next.loss, update=7) > 0
expect mean(outside.cosine) > 0 and language == "english"
"""


def model():
    with pytest.warns(connlang.ConnlangWarning, match='does not run at update 7|is never "unheard"') as told:
        loaded = connlang.loads(MODEL)
    assert len(told) == 2
    return loaded


@pytest.fixture(scope="module")
def run():
    return model().train(jobs=1)


def losses(run, variant="base", update=200):
    table = run.tests["next"]
    return table[(table.variant == variant) & (table["update"] == update)].groupby("subject").loss.mean()


def test_results(run):
    table = run.tests["next"].query("variant == 'base' and update == 200")
    passives = table.query("position == 2 and structure == 'passive'")
    falling = [
        update
        for update in range(0, 201, 50)
        if losses(run, update=update).mean() < losses(run, update=50).mean()
    ]
    base = run.results.query("variant == 'base' or result == 'own'")
    assert dict(zip(base.result, base.value, strict=True)) == pytest.approx(
        {
            "plain": losses(run).mean(),
            "conditional": passives.groupby("subject")["mass(@food)"].mean().mean(),
            "compared": table.groupby("subject").correct.mean().mean(),
            "averaged": (losses(run, update=50).mean() + losses(run, update=100).mean()) / 2,
            "gain": (losses(run, "slow") - losses(run)).mean(),
            "rows": 2,
            "when": falling[0],
            "then": losses(run, update=falling[0]).mean(),
            "some": (losses(run) < losses(run, update=150)).mean(),
            "own": losses(run, "slow").mean(),
        }
    )


def test_a_result_is_given_and_named_for_each_variant_that_ran_its_test(run):
    plain = run.results.query("result == 'plain'").set_index("variant").value
    assert dict(plain) == pytest.approx({name: losses(run, name).mean() for name in ("base", "slow")})
    assert all(f"({name}) plain" in str(run) for name in ("base", "slow"))
    assert list(run.results.query("result == 'gain'").variant) == ["base"]


def test_every_result_says_how_many_subjects_it_rests_on(run):
    assert set(run.results.subjects) == {4}


def test_the_folder_has_the_table_of_results(run):
    saved = pd.read_csv(run.path / "results.csv")
    pd.testing.assert_frame_equal(saved, pd.read_csv(io.StringIO(run.results.to_csv(index=False))))


@pytest.mark.slow
def test_first_keeps_the_subjects_that_have_stopped():
    """Subjects stop at different updates. Whoever remains, the mean is over all four."""
    text = """
    corpus odd = generate("animals", language=english, items=3)
    train (on=heard, updates=900, rate=0.5, test_every=10, stop=early(next.loss, patience=2))
    subjects (count=4)
    test next = predict(odd)
    param limit = 0
    result when = first(mean(next.loss) < limit)
    """
    table = connlang.loads(SRN + text).train(jobs=1).summary.query("measure == 'loss'")
    courses = table.pivot(index="update", columns="subject", values="value")
    everyone, survivors = courses.ffill().mean(axis=1), courses.mean(axis=1)
    limit = everyone.min() + 1e-6
    assert survivors.min() > limit
    (row,) = connlang.loads(SRN + text, limit=limit).train(jobs=1).results.itertuples()
    assert (row.value, "ended training before" in row.notes) == (everyone.idxmin(), True)


def test_a_share_has_only_the_subjects_that_both_variants_have():
    text = """
    train (on=heard, updates=50, rate=rate)
    subjects (count=4)
    test next = predict(heard)
    variant idle { param rate = 0
                   subjects (count=2) }
    result better = share(mean(next.loss) < mean(next.loss, variant=idle))
    """
    (row,) = connlang.loads(SRN + text).train(jobs=1).results.itertuples()
    assert (row.value, row.subjects, "only the first 2 subjects" in row.notes) == (1, 2, True)


def test_an_interval_is_that_of_the_paired_t_test(run):
    gain = run.results.set_index("result").loc["gain"]
    interval = stats.ttest_rel(losses(run, "slow"), losses(run)).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(tuple(interval), rel=1e-5)


def test_a_claim_with_nothing_to_go_on_is_not_met_and_empty_cells_are_counted(run):
    verdicts = run.expectations
    assert list(verdicts.met) == [True, False, False, False, True]
    assert "no subject has a value" in verdicts.notes[2]
    assert "8 empty cells" in verdicts.notes[4]
    assert "8 of 16 cells empty" in str(run)


def test_the_summary_has_each_subjects_mean(run):
    summary = run.summary.query(
        "variant == 'base' and update == 200 and test == 'next' and measure == 'loss'"
    )
    assert list(run.summary) == ["variant", "subject", "update", "test", "measure", "value"]
    assert list(summary.value) == pytest.approx(list(losses(run)))
    assert set(run.tests["outside"]["update"]) == {200}


def test_a_claim_about_a_variant_that_was_not_run_is_not_checked():
    run = model().train(subjects=1, variant="base")
    assert list(run.expectations.status[:2]) == ["not checked"] * 2
    assert "gain" not in set(run.results.result)


def test_one_subject_is_never_reliable():
    claims = "expect reliable(mean(t.loss))\nexpect not reliable(mean(t.loss))"
    verdicts = connlang.loads(SHORT + claims).train(jobs=1).expectations
    assert list(verdicts.met) == [False, False]
    assert all("two subjects" in note for note in verdicts.notes)


SHORT = f"{SRN}train (on=heard, updates=100 * 0.07)\ntest t = predict(heard, against=none)\n"


def test_a_result_may_have_the_name_of_a_column_that_it_reads():
    run = connlang.loads(SHORT + "result position = mean(t.position, t.position < 3)").train(jobs=1)
    assert list(run.results.value) == [1.5]
    assert set(run.summary["update"]) == {0, 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("expect mean(t.loss) < 1 or mean(t.loss)", "not true or false"),
        ("expect mean(t.loss, critical or word) > 1", "not true or false"),
        ("result both = [mean(t.loss), 2]", "a number is needed"),
        ("expect not reliable(first(mean(t.loss) > 0))", "needs a `mean`"),
        ("expect share(first(mean(t.loss) > 0) < 5) > 0.5", "needs a `mean`"),
        ("test u = predict(heard, at=[])", "never run"),
        ("test Aux = predict(heard)", "Windows"),
        (f"test {'u' * 300} = predict(heard)", "too long"),
    ],
)
def test_what_could_not_be_judged_or_saved_is_refused_before_training(text, message):
    with pytest.raises(connlang.Mistake, match=message):
        connlang.loads(SHORT + text)


def test_an_update_that_a_test_names_is_a_checkpoint_at_which_early_stopping_does_not_look():
    text = f"""{SRN}train (on=heard, updates=40, rate=0, test_every=10, stop=early(t.loss, patience=2))
               test t = predict(heard, against=none, at=end)\n"""
    run = connlang.loads(text + "test u = predict(heard, against=none, at=[3, 4, 5])").train(jobs=1)
    assert set(run.tests["u"]["update"]) == {3, 4, 5}
    assert set(run.tests["t"]["update"]) == {20}


@pytest.mark.parametrize(
    ("measure", "hint"),
    [
        ('said.produced_structure == "pasive"', "passive"),
        ('said.mistake in ["omission", "exchange"]', "role_exchange"),
        ('t.loss, "aple" != word', "apple"),
    ],
)
def test_a_misspelt_value_is_not_taken_for_a_finding(measure, hint):
    with pytest.warns(connlang.ConnlangWarning, match=f"(?s)is never.*did you mean `{hint}`") as told:
        connlang.loads(f"{SHORT}test said = produce(heard)\nexpect mean({measure}) < 0.1")
    assert len(told) == 1


def test_tests_of_different_variants_cannot_share_a_file_by_letter_case():
    with pytest.raises(connlang.Mistake, match="letter case"):
        connlang.loads(SHORT + "variant v {\ndrop test t\ntest T = predict(heard)\n}")


def test_early_stopping_takes_no_gain_in_the_last_bits_for_a_better_score(monkeypatch):
    scores = (Sum(2 - step * 1e-15, 1, 0) for step in range(100))
    monkeypatch.setattr("connlang.procedures.runner.summed", lambda rows, measure: next(scores))
    text = f"""{SRN}train (on=heard, updates=90, rate=0.1, test_every=10, stop=early(t.loss, patience=2))
    test t = predict(heard)"""
    assert connlang.loads(text).train(backend="numpy", jobs=1).summary["update"].max() <= 30
