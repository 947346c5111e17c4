"""A `figure` statement: its check, its files in the run, and what becomes of them when the run changes."""

import zipfile

import pytest

import connlang
from tests.support import command

MODEL = """
corpus heard = table(columns=["sentence", "kind"], rows=[["a b .", "x"], ["b a a .", "y"]])
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, updates=4)
subjects (count=2)
variant slow { train (on=heard, updates=4, rate=0.001) }
test t = predict(heard)
test u = predict(heard)
result cells = mean(t.surprisal, by=kind)
"""
FIGURE = """figure kinds = contrast(t, measure=surprisal, by=[kind, variant], where=position > 1,
    labels=[x="Short", "variant.slow"="Slow"], order=[y], size=[3.3, 2.5], caption=false)
"""
QUICK = {"backend": "numpy", "jobs": 1}
FILES = ["kinds.pdf", "kinds.png", "kinds.svg"]


def names(folder):
    return sorted(each.name for each in folder.glob("figures/*"))


def train(text, **options):
    return connlang.loads(text).train(out="run", **QUICK, **options)


def test_a_declared_figure_is_the_one_that_its_options_draw(here):
    (here / "m.conn").write_text(MODEL + FIGURE, encoding="utf-8")
    ending = command("train", "m.conn", "--out", "run", "--backend", "numpy", "--jobs", 1)
    assert (ending.status, names(here / "run")) == (0, FILES) and "figures: kinds" in ending.out
    run = connlang.open_run("run")
    same = run.plot(
        "contrast",
        test="t",
        measure="surprisal",
        by="kind,variant",
        where="position > 1",
        labels={"x": "Short", "slow": "Slow"},
        order="y",
        size="3.3x2.5",
        caption=False,
    )
    assert [(p.series, p.x) for p in same.points] == [
        (s, x) for s in ("base", "Slow") for x in ("y", "Short")
    ]
    assert (here / "run/figures/kinds.png").read_bytes() == same.encoded("png")
    assert command("plot", "run", "kinds", "--labels", "y=Long", "--numbers", "n.csv").status == 0
    assert {"Long", "Short"} < set((here / "n.csv").read_text(encoding="utf-8").replace("\n", ",").split(","))
    assert "did you mean `kinds`" in command("plot", "run", "kind").err


@pytest.mark.slow
def test_the_report_has_it_first_with_its_caption(here):
    page = train(MODEL + FIGURE).report().read_text(encoding="utf-8")
    assert page.index("connlang plot RUN kinds") < page.index("connlang plot RUN diagram")
    assert "Rows of the test t where position &gt; 1" in page


def test_an_extension_draws_again_and_loses_nothing(here):
    train(MODEL + FIGURE)
    old = (here / "run/figures/kinds.svg").read_bytes()
    (here / "run/figures/kinds.pdf").write_bytes(b"my own retouching")
    (here / "run/figures/notes.txt").write_bytes(b"mine")
    with pytest.warns(connlang.ConnlangWarning):
        train(MODEL + "figure other = result(cells)", extend=True)
    assert names(here / "run") == ["kinds.pdf", "notes.txt", "other.pdf", "other.png", "other.svg"]
    assert (here / "run/figures/kinds.pdf").read_bytes() == b"my own retouching"
    with zipfile.ZipFile(here / "run/superseded/1.zip") as archive:
        assert archive.read("figures/kinds.svg") == old
    with pytest.warns(connlang.ConnlangWarning):
        train(MODEL, overwrite=True)
        train(MODEL + FIGURE, overwrite=True)
    assert names(here / "run") == ["kinds-kept.pdf", *FILES, "notes.txt"]


def test_a_temporary_run_gets_its_figures_when_it_is_saved(here):
    connlang.loads(MODEL + FIGURE).train(**QUICK).save("kept")
    assert names(here / "kept") == FILES


def test_a_figure_that_cannot_be_drawn_does_not_cost_the_run(here):
    text = MODEL + FIGURE + "figure theirs = result(cells, variant=slow)"
    with pytest.warns(connlang.ConnlangWarning) as told:
        run = train(text, variant="base")
    assert (names(here / "run"), len(run.results)) == (FILES, 2)
    assert "the figure `theirs` is left out: this run has no variant `slow`" in str(told[-1].message)


def test_no_figure_is_written_through_a_link(here):
    train(MODEL)
    (here / "outside").mkdir()
    (here / "run/figures").symlink_to(here / "outside")
    with pytest.warns(connlang.ConnlangWarning, match="is a link"):
        train(MODEL + FIGURE, overwrite=True)
    assert not list((here / "outside").iterdir())


@pytest.mark.parametrize(
    ("drop", "left"),
    [
        ("", ["kinds", "table", "theirs"]),
        ("drop figure kinds", ["table", "theirs"]),
        ("drop test t", ["theirs"]),
        ("drop variant slow", ["kinds", "table"]),
    ],
)
def test_an_included_figure_goes_with_what_it_shows(here, drop, left):
    more = "figure table = result(cells)\nfigure theirs = contrast(u, variant=slow)"
    (here / "part.conn").write_text(MODEL + FIGURE + more, encoding="utf-8")
    assert list(connlang.loads(f'include "part.conn"\n{drop}')._study.figures) == left


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("figure f = contrats(t)", "did you mean `contrast`"),
        ("figure f = contrast(tt)", "there is no test `tt`"),
        ("figure f = contrast(t, by=knid)", "did you mean `kind`"),
        ("figure f = contrast(t, measure=word)", "is not a number"),
        ('figure f = contrast(t, by="kind")', "with no quotes"),
        ("figure f = contrast(t, by=[kind, word, item, variant])", "only an axis, series and panels"),
        ("figure f = regions(t, by=[kind, word, variant])", "beside its own axis"),
        ("figure f = learning(measure=surprisal * 2)", "shows no formula"),
        ("figure f = learning(measure=all, by=kind)", "no column `all`"),
        ("figure f = contrast(by=[])", "`by` is empty"),
        ("figure f = contrast(t, where=kind == x)", "is quoted"),
        ("figure f = result(cell)", "did you mean `cells`"),
        ("figure f = result(cells, by=word)", "have no factor `word`"),
        ("figure f = learning(variant=slwo)", "did you mean `slow`"),
        ("figure f = learning(swept=[size=3])", "no parameter `size`"),
        ("figure f = weights(layer=outptu)", "did you mean `output`"),
        ("figure f = weights(by=kind)", "has no option `by`"),
        ("figure f = diagram(size=[90, 3])", "each from 2 to 50"),
        ("figure learning = learning()", "is the name of a kind"),
        ("figure aux = learning()", "Windows allows no file"),
        ("figure f = learning()\nfigure F = diagram()", "differ only in letter case"),
        ("variant v { figure f = learning() }", "belongs to the whole file"),
    ],
)
def test_a_slip_shows_before_training(text, said):
    with pytest.raises(connlang.Mistake, match=said):
        connlang.loads(MODEL + text)


def test_figure_is_still_a_name_that_a_file_may_use():
    connlang.loads(MODEL + "param figure = 2\nresult r = mean(t.surprisal, position == figure)").train(
        **QUICK
    )
