"""Lesions of named units and of each unit in turn, against networks whose weights are set to 0 by hand."""

from itertools import product

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import connlang
from connlang.base import limits
from connlang.figures.selection import DoesNotApply
from connlang.procedures import runner
from tests.evaluation.support import prepared
from tests.support import SPEAKER, SRN, command
from tests.wired.support import NAMING, READING, network, refusal

EACH = "test t = predict(heard, lesion=silence(hidden, each=unit))\n"
TRAIN = "train (on=heard, updates=60, rate=0.1, test_every=30)\n"
LSTM = SRN.replace("layer context = copy(hidden)", "").replace(", context", "").replace("logistic", "lstm")


def turn(table, label):
    return table[table.silenced == label].drop(columns="silenced").reset_index(drop=True)


def without_outgoing(units):
    """Returns the table of a network in which those hidden units, counted from 1, send nothing."""
    net = network(SRN.replace("copy(hidden)", "copy(hidden, reset=0)") + "test t = predict(heard)")
    for link in ("hidden->output", "context->hidden"):
        net.weights[link][np.array(units, int) - 1] = 0
    return net.test("t")


def silenced(options, backend="numpy"):
    model = SRN.replace("copy(hidden)", "copy(hidden, reset=0)")
    return network(f"{model}test t = predict(heard, lesion=silence(hidden, {options}))", backend).test("t")


@pytest.mark.parametrize("units", [[2, 6], [1], []])
def test_silencing_named_units_equals_cutting_what_they_send(backend, units):
    assert_frame_equal(silenced(f"units={units}", backend), without_outgoing(units), rtol=1e-10)


def test_each_turn_equals_cutting_what_its_unit_sends(backend):
    table = silenced("each=unit", backend)
    assert list(table.silenced.unique()) == ["(none)", *"123456"]
    assert_frame_equal(turn(table, "(none)"), without_outgoing([]), rtol=1e-10)
    for unit in range(1, 7):
        assert_frame_equal(turn(table, str(unit)), without_outgoing([unit]), rtol=1e-10)


def test_each_head_equals_cutting_what_it_sends(backend):
    tests = """test t = predict(heard, lesion=silence(hidden, each=head))
               test second = predict(heard, lesion=silence(hidden.block2, each=head))
               test plain = predict(heard)"""
    net = network(LSTM.replace("lstm(6)", "transformer(6, heads=2, blocks=2)") + tests, backend)
    table = net.test("t")
    assert_frame_equal(turn(table, "(none)"), net.test("plain"), rtol=1e-10)
    assert list(net.test("second").silenced.unique()) == [
        "(none)",
        "hidden.block2.head1",
        "hidden.block2.head2",
    ]
    for block, head in product((1, 2), (1, 2)):
        name = f"block{block}.attention.output.weights->hidden"
        whole = net.weights[name].copy()
        net.weights[name][3 * head - 3 : 3 * head] = 0
        assert_frame_equal(turn(table, f"hidden.block{block}.head{head}"), net.test("plain"), rtol=1e-10)
        net.weights[name] = whole


def test_a_silenced_cell_equals_one_to_which_nothing_is_written():
    tests = "test t = predict(heard, lesion=silence(hidden.cell, each=unit))\ntest plain = predict(heard)"
    net = network(LSTM + tests)
    table, candidate = net.test("t"), 2 * 6 + 3  # g of the fourth unit
    for link in ("input->hidden", "hidden->hidden", "bias->hidden"):
        net.weights[link][..., candidate] = 0
    assert_frame_equal(turn(table, "4"), net.test("plain"), rtol=1e-10)


def test_a_share_is_of_the_listed_units():
    lesion = "silence(hidden, units=[1, 2, 5, 6], share=0.5)"
    table = network(
        f"{SRN}test t = predict(heard, lesion={lesion}, repeats=12, record=[activation(hidden)])"
    ).test("t")
    silent = (table.filter(like="activation") == 0).groupby(table["repeat"]).all()
    assert set(silent.sum(axis=1)) == {2}
    assert list(silent.any()) == [True, True, False, False, True, True]


def test_a_word_names_its_unit_in_any_letter_case():
    net = network(
        f'{SRN}test t = predict(heard, lesion=silence(input, units=["Dog"]))\ntest u = predict(heard)'
    )
    lesioned, intact = net.test("t"), net.test("u")
    net.weights["input->hidden"][net.labels["input"].index("dog")] = 0
    assert_frame_equal(lesioned, net.test("u"), rtol=1e-10)
    assert not np.allclose(lesioned.loss, intact.loss)


@pytest.mark.parametrize(
    ("model", "test"),
    [
        (SRN, "predict(heard, rate=0.1, repeats=2, lesion=[cut(input -> hidden, share=0.3), {}])"),
        (SRN, "predict(heard, repeats=2, lesion=[silence(hidden, share=0.5), {}])"),
        (SRN, "cluster(heard, layer=hidden, lesion=[{}])"),
        (SPEAKER, "produce(few, choose=sample, after=prime(few, rate=0.3, items=3), lesion=[{}])"),
    ],
    ids=["learning", "random lesion", "cluster", "primes and sampling"],
)
def test_every_turn_has_the_draws_and_the_start_that_it_would_have_alone(model, test):
    def table(options):
        return network(f"{model}test t = {test.format(f'silence(hidden, {options})')}").test("t")

    turns = table("units=[4, 2], each=unit")
    for label, units in {"(none)": [], "4": [4], "2": [2]}.items():
        alone = table(f"units={units}")
        assert turn(turns, label).to_csv() == alone.to_csv()


def test_every_turn_of_a_hand_wired_network_has_the_same_noise():
    def table(options):
        test = (
            f"respond(pictures, repeats=40, record=[a=activation(words)], lesion=silence(words, {options}))"
        )
        return network(f"{NAMING}test t = {test}").test("t")

    turns = table("each=unit")
    assert turn(turns, "(none)")["a.cat"].nunique() == 40
    for label in ("cat", "dog"):
        assert turn(turns, label).to_csv() == table(f'units=["{label}"]').to_csv()
        assert (turn(turns, label)[f"a.{label}"] == 0).all()


def test_a_name_in_a_hand_wired_layer_stands_for_all_its_copies():
    def silent(unit):
        test = f'respond(lexicon, record=[a=activation(letters)], lesion=silence(letters, units=["{unit}"]))'
        table = network(f"{READING}test t = {test}").test("t")
        return [name for name in table.filter(regex=r"^a\.") if (table[name] == 0).all()]

    assert silent("o") == ["a.1.o", "a.2.o", "a.3.o", "a.4.o"]
    assert silent("2.o") == ["a.2.o"]


def test_turns_count_in_the_limit_on_cells(monkeypatch):
    net = network(SRN + EACH + "test plain = predict(heard)")
    monkeypatch.setattr(limits, "TEST_CELLS", 3 * net.test("plain").size)
    prepared(net, "plain")
    with pytest.raises(connlang.Mistake, match="cells at a checkpoint"):
        prepared(net)


@pytest.mark.parametrize(
    ("lesion", "said"),
    [
        ("silence(hidden, units=[0])", "`hidden` has no unit `0`"),
        ('silence(input, units=["dgo"])', "`input` has no unit `dgo`"),
        ("silence(hidden, units=[1.5])", "must be units, by their numbers"),
        ("silence(hidden.cell)", "has no `cell`"),
        ("silence(hidden, each=unit, share=0.5)", "takes no `share`"),
        ("silence(hidden, each=unit, units=[])", "no unit to silence in turn"),
        ("silence(hidden, each=head)", "needs a transformer layer"),
        ("silence(hidden, each=head, units=[1])", "takes no `units`"),
        ("[silence(hidden, each=unit), silence(input, each=unit)]", "only one lesion"),
    ],
)
def test_a_lesion_that_cannot_be_made_is_refused(lesion, said):
    mistake = refusal(f"{SRN}test t = predict(heard, lesion={lesion})")
    assert said in mistake.message
    assert mistake.span.line == SRN.count("\n") + 1


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("result r = mean(t.loss)", "would mix them"),
        ("result r = effect(t.loss, position == 2, position > 1)", "would mix them"),
        ("expect mean(plain.loss) < 1 (control=[plain=t])", "would mix them"),
        ("result r = largest_rise(plain.loss)", "silences nothing in turn"),
        ("result r = largest_rise(t.loss, silenced != 3)", "compares all the lesions"),
        ("result r = largest_rise(t.loss, over=items)", "can run over"),
        ("result r = slope(t.position, t.loss, silenced != 3)", "would count it often"),
    ],
)
def test_a_claim_must_say_which_lesions_it_is_about(claim, said):
    assert said in refusal(f"{SRN}{EACH}test plain = predict(heard)\n{claim}").message


CLAIMS = """
subjects (count=3)
test plain = predict(heard)
test t = predict(heard)
variant turns {
test t = predict(heard, lesion=silence(hidden, each=unit))
result rise = largest_rise(t.loss, position > 1)
result fall = largest_rise(-t.probability)
result errors = largest_rise(not t.correct)
result intact = mean(t.loss, silenced == "(none)", over=items)
result alone = mean(plain.loss, over=items)
result lagged = mean(lag(t.loss), silenced == 2)
result crossing = mean(lag(t.silenced) != t.silenced)
result sentences = throughout(t.probability > 0.02, silenced != "(none)")
}
"""


@pytest.fixture(scope="module")
def run():
    return connlang.loads(SRN + TRAIN + CLAIMS).train(backend="numpy", dtype="float64", jobs=1)


def last_rows(run):
    rows = run.tests["t"].query("variant == 'turns' and update == 60")
    return rows.assign(silenced=rows.silenced.astype(str))


def changes(rows, measure):
    means = rows.groupby(["subject", "silenced"])[measure].mean().unstack()
    return means.drop(columns="(none)").sub(means["(none)"], axis=0)


def result(run, name):
    return run.results.query("variant == 'turns'").set_index("result").loc[name]


def test_the_largest_change_is_that_of_each_subjects_own_costliest_unit(run):
    rises = changes(last_rows(run).query("position > 1"), "loss")
    assert rises.idxmax(axis=1).nunique() > 1
    assert result(run, "rise")["value"] == pytest.approx(rises.max(axis=1).mean())
    assert result(run, "errors")["value"] == pytest.approx(
        -changes(last_rows(run), "correct").min(axis=1).mean()
    )
    assert result(run, "fall")["value"] == pytest.approx(
        -changes(last_rows(run), "probability").min(axis=1).mean()
    )


def test_an_item_is_one_item_under_all_lesions_and_no_trial_spans_two(run):
    ends = ["value", "low", "high"]
    assert list(result(run, "intact")[ends]) == pytest.approx(list(result(run, "alone")[ends]))
    rows = last_rows(run)
    assert result(run, "crossing")["value"] == 0
    before_last = rows[(rows.silenced == "2") & (rows.position.shift(-1) > 1)]
    assert result(run, "lagged")["value"] == pytest.approx(before_last.groupby("subject").loss.mean().mean())
    lowest = rows[rows.silenced != "(none)"].groupby(["subject", "silenced", "item"]).probability.min()
    assert result(run, "sentences")["value"] == pytest.approx((lowest > 0.02).mean())


def test_the_summary_and_other_figures_are_of_the_intact_network(run):
    summary = run.summary.set_index(["test", "variant", "subject", "update", "measure"])["value"].sort_index()
    assert list(summary["t"]) == pytest.approx(list(summary["plain"]))
    drawn = [run.plot("contrast", test=test, by="position").numbers for test in ("t", "plain")]
    assert_frame_equal(*drawn)
    assert str(run).count("no unit silenced in turn") == 1


def test_early_stopping_watches_the_intact_network():
    def score(test):
        subject = network(
            f"{SRN}{test}train (on=heard, updates=4, test_every=2, stop=early(t.loss))"
        )._subject
        (monitor,) = subject.simulation.monitors.values()
        return runner.TestRunner(subject, subject.simulation.tests).score(monitor)

    assert score(EACH) == score("test t = predict(heard)\n")


def test_the_figure_has_every_change_from_the_costliest_down(run):
    expected = changes(last_rows(run).query("position > 1"), "loss")
    figure = run.plot("lesions", measure="loss", where="position > 1")
    assert set(figure.numbers.panel) == {"turns"}
    for subject, own in expected.iterrows():
        drawn, ranked = figure.numbers.query(f"series == 'subject {subject}'"), own.sort_values()[::-1]
        assert list(drawn.x) == list(ranked.index)
        assert list(drawn.value) == pytest.approx(list(ranked))
    assert [text.get_text() for text in figure.axes[0].texts] == list(expected.idxmax(axis=1))
    (bars,) = run.plot("lesions", measure="correct", subject=2).axes
    falls = changes(last_rows(run), "correct").loc[2].astype(float)
    assert [bar.get_width() for bar in bars.patches] == pytest.approx(sorted(falls))


@pytest.mark.slow
def test_the_report_has_the_figure(run, here):
    run.report("report.html")
    page = (here / "report.html").read_text(encoding="utf-8")
    assert "connlang plot RUN lesions --test t" in page
    assert "Test t, with no unit silenced in turn" in page


def test_the_figure_says_what_it_lacks(run):
    with pytest.raises(DoesNotApply, match="`plain` does not silence units in turn"):
        run.plot("lesions", test="plain")
    with pytest.raises(DoesNotApply, match="beside the intact network"):
        run.plot("lesions", where="silenced == 3")


def test_a_saved_run_gains_turns_and_is_tested_again(here):
    model, options = here / "m.conn", ("--out", "run", "--backend", "numpy", "--jobs", 1, "--subjects", 1)
    named = "test named = predict(heard, lesion=silence(hidden, units=[3]))\n"
    model.write_text(SRN + TRAIN + named)
    assert command("train", model, *options).status == 0
    model.write_text(SRN + TRAIN + named + EACH)
    assert command("train", model, *options, "--extend").status == 0
    assert command("train", model, *options[:-1], 2, "--extend").status == 0
    run = connlang.open_run("run")
    assert list(turn(run.tests["t"], "3").loss) == list(run.tests["named"].loss)
    net = run.network(subject=2)
    assert list(turn(net.test("t"), "3").loss) == list(net.test("named").loss)
