"""Whatever tells networks apart is a factor, and every plotted point is the mean in the run's tables."""

import pandas as pd
import pytest
from scipy import stats

import connlang
from connlang.base.errors import Mistake
from tests.support import SRN, command

pytestmark = pytest.mark.slow

MODEL = (
    SRN.replace("logistic(6)", "logistic(h)")
    + """
param h = 2
train (on=heard, epochs=4, rate=rate, test_every=epochs(1))
subjects (count=3)
test t = predict(heard)
variant slow { train (on=heard, epochs=4, rate=rate / 10, test_every=epochs(1)) }
result s      = mean(t.surprisal)  (best=lowest)
result soon   = first(mean(t.surprisal) < 3.2)
result larger = effect(t.surprisal, [h == 2, h == 10])
result slower = effect(t.surprisal, [variant == "slow", variant == "base"])
"""
)
FACTORS = ["variant", "h", "rate"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sweep = {"h": [2, 10, 5], "rate": [0.1, 0.3]}
    return connlang.loads(MODEL).train(sweep=sweep, out=tmp_path_factory.mktemp("sweep") / "run", jobs=1)


def expected(rows, factors):
    own = rows.groupby([*factors, "subject"]).surprisal.mean().groupby(factors)
    return own.mean(), stats.t.ppf(0.975, 2) * own.sem()


def levels(point, by, rest):
    """The value of each factor at a point, read from the figure's own labels."""
    found = {by[0]: point.x}
    labels = point.panel.split(", ") + (
        [f"{by[1]}={point.series}"] if len(by) > 1 else point.series.split(", ")
    )
    for name, _, value in (label.rpartition("=") for label in labels):
        if name or value in ("base", "slow"):
            found[name or "variant"] = value if value in ("base", "slow") else float(value)
    return tuple(found[name] for name in rest)


@pytest.mark.parametrize("kind", ["contrast", "result"])
@pytest.mark.parametrize("by", ["h", "variant", "rate,h", "h,variant,rate", "update", "epoch,h", "h,update"])
def test_each_point_is_the_mean_of_the_table(run, kind, by):
    names, rows = by.split(","), run.tests["t"]
    factors = list(dict.fromkeys(FACTORS + names))
    means, reach = expected(rows if len(factors) > 3 else rows[rows["update"] == 120], factors)
    options = {"measure": "surprisal"} if kind == "contrast" else {"result": "s"}
    points = run.plot(kind, by=by, **options).points
    assert sorted(levels(point, names, factors) for point in points) == sorted(means.index)
    for point in points:
        cell = levels(point, names, factors)
        assert (point.value, point.high - point.value) == pytest.approx((means[cell], reach[cell]), abs=1e-5)


def test_the_points_are_drawn_where_the_numbers_say(run):
    picture = run.plot("result", result="s", by="h", variant="base", swept={"rate": 0.1})
    drawn = picture.axes[0].lines[-1].get_xydata().tolist()
    assert drawn == [[point.x, point.value] for point in picture.points]
    assert [x for x, _ in drawn] == [2, 5, 10]


def test_results_that_compare_settings(run):
    means, _ = expected(run.tests["t"].query("update == 120"), FACTORS)
    results = run.results.set_index(["result", "variant", "param.h", "param.rate"]).value
    assert results["larger", "base", "", "0.3"] == pytest.approx(
        means["base", 2, 0.3] - means["base", 10, 0.3]
    )
    assert results["slower", "base", "5", "0.1"] == pytest.approx(
        means["slow", 5, 0.1] - means["base", 5, 0.1]
    )
    assert (len(results["larger"]), len(results["slower"])) == (4, 6)
    with pytest.raises(Mistake, match="--result s"):
        run.plot("contrast", measure="s", by="h")
    with pytest.raises(Mistake, match="write `update=0`"):
        connlang.loads(MODEL + "result early = mean(t.surprisal, update == 0)")
    with pytest.raises(Mistake, match="compares the values of `h`"):
        run.plot("result", result="larger", by="h")


def test_first_has_the_interval_that_its_mean_gives(run):
    means, reach = expected(run.tests["t"].query("variant == 'base' and h == 10 and rate == 0.1"), ["update"])
    picture = run.plot("result", result="soon", by="h", variant="base", swept={"rate": 0.1})
    point = next(each for each in picture.points if each.x == 10)
    first = [curve.index[curve < 3.2][0] for curve in (means, means - reach, means + reach)]
    assert [point.value, point.low, point.high] == first


def test_the_summary_is_one_table_that_names_the_best(run):
    means, _ = expected(run.tests["t"].query("update == 120"), FACTORS)
    variant, h, rate = means.idxmin()
    assert f"s is lowest with {variant}, h={h}, rate={rate}: {means.min():.3f}" in str(run)
    assert str(run).count("variant  h   rate  s") == 1


def test_title_labels_size_and_numbers(run, tmp_path):
    picture = run.plot("result", result="s", title="Mine", xlabel="Units", ylabel="Bits", size=(7, 4))
    assert (picture.get_label(), *picture.get_size_inches()) == ("Mine", 7, 4)
    assert {(axes.get_xlabel(), axes.get_ylabel()) for axes in picture.axes} == {("Units", "Bits")}
    assert list(run.plot("diagram", size="6x5").get_size_inches()) == [6, 5]
    arguments = "plot", run.path, "result", "--result", "s", "-o", tmp_path / "s.png", "--numbers"
    assert command(*arguments, tmp_path / "s.csv").status == 0
    assert list(pd.read_csv(tmp_path / "s.csv").value) == pytest.approx(list(picture.numbers.value))
    assert command(*arguments, run.path / "results.csv").status == 2
    for options in ({"size": "7"}, {"size": "900x4"}, {"by": "size"}, {"result": "z"}, {"by": "h,h"}):
        with pytest.raises(Mistake):
            run.plot("result", **options)
