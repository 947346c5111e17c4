"""What a paper needs of a figure: regions by name, baselines as series, the user's words, and real text."""

import re
import xml.etree.ElementTree as ET

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy import stats

import connlang
from connlang.figures.drawing.style import MOST_LOOKS, look
from tests.support import command

GRAMMAR = """
class noun = cat dog owl
class verb = sees likes
language english {
  Sentence -> head:@noun main:@verb                                   (structure=simple)
  Sentence -> head:@noun that:"that" verb:@verb noun:@noun main:@verb (structure=src)
  Sentence -> head:@noun that:"that" noun:@noun verb:@verb main:@verb (structure=orc)
}
grammar (regions=[head, that, noun, verb, main])
"""
MODEL = """
corpus heard  = generate("clauses.lang", items=40)
corpus probes = generate("clauses.lang", items=24, shared=true)
param size = 3
param late = 2
layer input  = previous_word()
layer hidden = tanh(size)
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
train (on=heard, updates=40, rate=0.1, test_every=20)
subjects (count=3)
variant small = base
variant large {
  param size = 6
  param late = 4
}
test t = predict(probes, per=region, record=[ngram(2)])
result cells = mean(t.surprisal, structure != "simple", by=[region, structure])  (
    published=[noun=[src=9, orc=8]])
param source = [net=t.surprisal, bigram=t.ngram(2)]
result both = mean(source, structure == "orc", by=region)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "clauses.lang").write_text(GRAMMAR, encoding="utf-8")
    (folder / "m.conn").write_text(MODEL, encoding="utf-8")
    return connlang.load(folder / "m.conn").train(backend="numpy", jobs=1)


@pytest.fixture(scope="module")
def rows(run):
    return run.tests["t"].query("update == 40")


def mean(rows, column="surprisal", over="subject"):
    return rows.groupby(over)[column].mean().mean()


def ticks(picture):
    return [each.get_text().split("\n")[0] for each in picture.axes[0].get_xticklabels()]


def keys(picture):
    return [each.get_text() for each in picture.legends[0].get_texts()]


def test_regions_stand_side_by_side_by_name(run, rows):
    picture = run.plot("regions", measure="surprisal", variant="small")
    assert ticks(picture)[:2] == ["head", "that"] and ticks(picture)[-1] == "main"
    assert len(picture.points) == 2 + 5 + 5
    for point in picture.points:
        own = rows.query("variant == 'small' and region == @point.x and structure == @point.series")
        assert point.value == pytest.approx(mean(own))
    assert "Left out: 72 rows whose region is empty" in picture.caption
    assert "some sentences have them in another order" in picture.caption
    assert "another order" not in run.plot("regions", where='structure != "orc"').caption
    assert ticks(run.plot("regions", by="position,structure")) == list("123456")


@pytest.mark.parametrize("kind", ["regions", "contrast"])
def test_networks_and_a_baseline_are_series(run, rows, kind):
    picture = run.plot(kind, by="region,model", where='structure == "orc"')
    assert (len(picture.axes), keys(picture)) == (1, ["small", "large", "ngram(2)"])
    for point in picture.points:
        own = rows.query("structure == 'orc' and region == @point.x")
        if point.series == "ngram(2)":
            assert (point.value, point.subjects) == (pytest.approx(mean(own, "ngram(2)")), None)
        else:
            assert (point.value, point.subjects) == (pytest.approx(mean(own[own.variant == point.series])), 3)


def test_a_baseline_that_differs_by_variant_is_shown_for_each(here):
    (here / "clauses.lang").write_text(GRAMMAR, encoding="utf-8")
    other = MODEL.replace("param size = 6", 'corpus heard = generate("clauses.lang", items=9)')
    run = connlang.loads(other).train(1, backend="numpy", jobs=1)
    names = ["small", "large", "ngram(2) of small", "ngram(2) of large"]
    assert keys(run.plot("contrast", by="structure,model")) == names
    assert keys(run.plot("learning", test="t", measure="surprisal,ngram(2)")) == names


def test_a_learning_curve_has_its_baseline_beside_it(run):
    picture = run.plot("learning", measure="surprisal,ngram(2)")
    assert (len(picture.axes), keys(picture)) == (1, ["small", "large", "ngram(2)"])
    expected = run.tests["t"].query("variant == 'small'").groupby("update")["ngram(2)"].mean()
    assert [p.value for p in picture.points if p.series == "ngram(2)"] == pytest.approx(list(expected))


def test_by_gives_the_same_figure_in_every_kind(run):
    def cells(kind, **options):
        points = run.plot(kind, by="region,structure,variant", **options).points
        return {(p.panel, p.series, p.x): (p.value, p.low, p.high) for p in points}

    of_rows = {"measure": "surprisal", "where": 'structure != "simple"'}
    expected = cells("result", result="cells")
    assert len(expected) == 20
    for kind in ("contrast", "regions"):
        found = cells(kind, **of_rows)
        assert found.keys() == expected.keys()
        assert all(found[cell] == pytest.approx(expected[cell], abs=1e-5) for cell in found)


def test_a_kind_with_its_own_axis_begins_with_the_series(run):
    for kind, options in (("learning", {}), ("regions", {}), ("scatter", {"against": "ngram(2)"})):
        picture = run.plot(kind, by="variant,structure", measure="surprisal", **options)
        assert keys(picture) == ["small", "large"]
        assert {p.panel for p in picture.points} == {f"structure={s}" for s in ("simple", "src", "orc")}
    curve = run.plot("learning", by="structure", measure="surprisal", variant="large").numbers
    expected = run.tests["t"].query("variant == 'large'").groupby(["structure", "update"]).surprisal.mean()
    assert curve.set_index(["series", "x"]).value.to_dict() == pytest.approx(expected.to_dict())


def test_factors_in_brackets_share_a_place(run):
    picture = run.plot("regions", measure="surprisal", by=[["structure", "variant"]], order="simple,src")
    assert keys(picture) == [f"{s}, {v}" for s in ("simple", "src", "orc") for v in ("small", "large")]


def test_a_parameter_has_each_variants_own_value(run, rows):
    picture = run.plot("contrast", measure="surprisal", by="variant", where="position > late")
    expected = [
        mean(rows.query(f"variant == '{v}' and position > {n}")) for v, n in (("small", 2), ("large", 4))
    ]
    assert [point.value for point in picture.points] == pytest.approx(expected)
    assert ticks(run.plot("contrast", measure="surprisal", by="size")) == ["3", "6"]


def test_a_subject_counts_once_where_its_networks_are_pooled(run, rows):
    (point,) = run.plot("contrast", measure="surprisal", by='variant != ""').points
    assert keys(run.plot("contrast", by='variant != "",model')) == ["network", "ngram(2)"]
    own = rows.groupby("subject").surprisal.mean()
    assert (point.subjects, point.high - point.value) == (3, pytest.approx(stats.t.ppf(0.975, 2) * own.sem()))


def test_labels_and_order_move_no_value(run):
    options = {"measure": "surprisal", "by": "structure,variant"}
    plain = {(p.x, p.series): p.value for p in run.plot("contrast", **options).points}
    labels = {"orc": "Object", "structure.src": "Subject", "large": "6 units", "structure": "Clause"}
    picture = run.plot("contrast", labels=labels | {"surprisal": "Bits"}, order="src,orc,large", **options)
    assert (ticks(picture), keys(picture)) == (["Subject", "Object", "simple"], ["6 units", "small"])
    assert (picture.axes[0].get_xlabel(), picture.axes[0].get_ylabel()) == ("Clause", "Bits")
    drawn = picture.axes[0].lines[1].get_ydata()
    assert list(drawn) == [plain[name, "large"] for name in ("src", "orc", "simple")]
    assert keys(run.plot("learning", labels={"large": "6 units"}, order=["large"]))[:2] == [
        "6 units",
        "small",
    ]


def test_numbers_that_are_put_in_another_order_are_not_joined(run):
    picture = run.plot("contrast", measure="surprisal", by="position", order=[3, 1], variant="small")
    assert ticks(picture) == list("312456")
    assert picture.axes[0].lines[-1].get_linestyle() == "None"


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("regions", {"labels": {"orcc": "x"}}, "did you mean `orc`"),
        ("regions", {"order": "orc,sr"}, "`order` names `sr`"),
        ("regions", {"labels": {"orc": "x", "src": "x"}}, "would both be called `x`"),
        ("regions", {"labels": {"orc": "src"}}, "would both be called `src`"),
        ("regions", {"labels": "orc"}, "gives text for each name"),
        ("regions", {"by": "structure,variant,item"}, "too many factors"),
        ("contrast", {"by": "structure,structure"}, "each once"),
        ("result", {"where": "structure == orc"}, "a level is quoted"),
        ("result", {"caption": "no"}, "True or False"),
        ("weights", {"order": "a"}, "has no option `order`"),
    ],
)
def test_a_slip_is_refused(run, kind, options, said):
    with pytest.raises(connlang.Mistake, match=said):
        run.plot(kind, **options)


def test_where_picks_cells_and_published_values_stand_beside_ours(run):
    picture = run.plot("published", by="structure", where='region == "noun"', variant="small")
    ours = run.results.query("variant == 'small' and region == 'noun'").set_index("structure").value
    assert {(p.series, p.x): p.value for p in picture.points} == pytest.approx(
        {
            ("ours", "src"): ours["src"],
            ("ours", "orc"): ours["orc"],
            ("published", "src"): 9,
            ("published", "orc"): 8,
        }
    )
    assert 'Only where region == "noun"' in picture.caption
    listed = run.plot("published", labels={"orc": "Object"}, order="orc").numbers.query(
        "series == 'published'"
    )
    assert [(x.split(": ")[1], v) for x, v in zip(listed.x, listed.value, strict=True)] == [
        ("noun, Object", 8),
        ("noun, src", 9),
    ]


def test_every_figure_of_rows_counts_those_that_it_leaves_out(run, rows):
    formula = "surprisal / (position - 1)"  # which has no value in a sentence's first row
    for kind, more in (
        ("contrast", {"by": "structure"}),
        ("scatter", {"against": "entropy"}),
        ("regions", {}),
    ):
        picture = run.plot(kind, measure=formula, where='structure != "simple"', **more)
        picked = rows.query("structure != 'simple'")
        assert f": {len(picked):,} of {len(rows):,} over 6 networks." in picture.caption
        assert f"{(picked.position == 1).sum()} rows with no {formula}" in picture.caption
    assert "Left out: small, for lack" in run.plot("contrast", by="structure", where="size > 4").caption


def test_an_interval_of_surprisal_ends_at_0():
    model = """corpus c = sentences("a b .")
    layer input = previous_word()
    layer output = softmax(@words)
    defaults (init=uniform(4))
    link input -> output
    target output = next_word()"""
    run = connlang.loads(model).train(2, backend="numpy", jobs=1)
    assert run.plot("surprisal").numbers.low.min() == 0


def test_a_figure_for_one_column_has_no_caption_and_fits(run, here):
    picture = run.plot("regions", by="model", where='structure == "orc"', caption=False, size="3.3x2.6")
    assert not any(text.get_text() for text in picture.texts)
    canvas = FigureCanvasAgg(picture)
    canvas.draw()
    drawn = picture.get_tightbbox(canvas.get_renderer())
    assert (drawn.min >= -0.01).all() and (drawn.max <= picture.get_size_inches() + 0.01).all()
    assert [text.get_text() for text in run.plot("regions", caption=False, title="Mine").texts] == [
        "Mine",
        "",
    ]
    labels = "--labels", "position == 1=First, or not", "--labels", "true=n = 1"
    ending = command(
        "plot", run.path, "contrast", "--by", "position == 1", *labels, "--no-caption", "-o", "a.svg"
    )
    assert "For its caption: Rows of the test t" in ending.err
    texts = {each.text for each in ET.parse(here / "a.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"First, or not", "n = 1", "small"} < texts and not any("Rows of" in each for each in texts)


def test_a_result_has_a_shared_baseline_as_one_model(run):
    picture, results = (
        run.plot("result", result="both", by="region,model"),
        run.results.query("result == 'both'"),
    )
    assert (len(picture.axes), keys(picture), len(picture.points)) == (1, ["small", "large", "bigram"], 15)
    for point in picture.points:
        variant, source = ("small", "bigram") if point.series == "bigram" else (point.series, "net")
        own = results[(results.variant == variant) & (results.source == source) & (results.region == point.x)]
        assert [point.value, point.low] == own[["value", "low"]].to_numpy()[0].tolist()


def test_a_label_reaches_only_the_level_that_it_names(run):
    picture = run.plot("contrast", by='position,word == "that"', variant="small", labels={"true": "That"})
    assert (ticks(picture)[0], keys(picture)) == ("1", ["false", "That"])
    assert ticks(run.plot("contrast", by="position", labels={1: "the", 3: "the"}))[:3] == ["the", "2", "the"]
    options = {"by": 'position > 1,word == "that"', "variant": "small"}
    with pytest.raises(connlang.Mistake, match="is a level of both"):
        run.plot("contrast", labels={"true": "Late"}, **options)
    picture = run.plot("contrast", labels={"position > 1.true": "Late", "true": "That"}, **options)
    assert (ticks(picture), keys(picture)) == (["false", "Late"], ["false", "That"])


def test_panels_are_laid_out_for_the_size_that_is_asked_for(run):
    def columns(size):
        picture = run.plot("regions", by="model,structure", size=size, caption=False, ylim="0,2")
        assert {axes.get_ylim() for axes in picture.axes} == {(0, 2)}
        assert f"Off the axis: {sum(p.value > 2 for p in picture.points)} points." in picture.caption
        return picture.axes[0].get_subplotspec().get_gridspec().ncols

    assert (columns("9x2.8"), columns("3.3x8")) == (3, 1)
    with pytest.raises(connlang.Mistake, match="3 panels do not fit"):
        columns("2x2")


def test_text_in_a_pdf_is_in_a_real_font(run):
    pdf = run.plot("regions").encoded("pdf")
    assert b"/ToUnicode" in pdf and not re.search(rb"/Subtype\s*/Type3", pdf)


def test_series_differ_in_grey_even_without_lines():
    marks = {(each["marker"], each.get("markerfacecolor")) for each in map(look, range(MOST_LOOKS))}
    assert len(marks) == MOST_LOOKS
