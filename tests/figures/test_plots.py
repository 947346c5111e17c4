import subprocess
import sys

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from scipy import stats

import connlang
from connlang.figures.registry import KINDS
from connlang.figures.selection import DoesNotApply
from tests.support import command, slow

pytestmark = pytest.mark.slow

OF_PATTERNS, OF_WORDS = {"boundary", "recoding"}, {"clusters", "components", "surprisal", "timecourse"}
OF_OTHER_MODELS = {
    "published",
    "result",
    "regions",
    "scatter",
    "partial_effects",
    "meaning",
    "slices",
    "lesions",
    "attention",
    "similarity",
}
MEAL = {"sentence": "cat ga girl o eats .", "message": "ACTION=EATS AGENT=CAT PATIENT=GIRL"}


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def images(figure):
    return [(image.get_label(), image.get_array()) for image in figure.axes[0].images]


def means(axes):
    return [line.get_ydata() for line in axes.lines if line.get_marker() != "."]


@pytest.mark.parametrize(("name", "others"), [slow("untrained", OF_PATTERNS), ("diverging", OF_WORDS)])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_fits_its_page_or_says_that_it_does_not_apply(request, name, others, kind):
    """matplotlib warns of a missing glyph and of a layout that does not fit, which fails the test."""
    run = request.getfixturevalue(name)
    if kind in others or kind in OF_OTHER_MODELS:
        with pytest.raises(DoesNotApply):
            run.plot(kind)
        return
    figure = run.plot(kind, **({"by": "AGENT"} if (name, kind) == ("untrained", "contrast") else {}))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    drawn = figure.get_tightbbox(canvas.get_renderer())
    assert (drawn.min >= -0.01).all()
    assert (drawn.max <= figure.get_size_inches() + 0.01).all()


def test_learning_shows_the_mean_and_its_interval(dualpath):
    (axes,) = dualpath.plot("learning", test="trained", measure="words_correct").axes
    rows = dualpath.summary.query("test == 'trained' and measure == 'words_correct'")
    assert means(axes)[0] == pytest.approx(rows.groupby("update")["value"].mean())
    last, band = rows.query("update == 120")["value"], axes.collections[0].get_paths()[0].vertices
    interval = stats.t.interval(0.95, 2, last.mean(), stats.sem(last))
    assert np.unique(band[band[:, 0] == 120, 1]) == pytest.approx(interval)


def test_nothing_correct_is_a_flat_line_in_view(untrained):
    (axes,) = untrained.plot("learning", test="novel", measure="meaning").axes
    assert list(means(axes)[0]) == [0]
    assert axes.get_ylim()[0] < 0


def test_sweeps_stand_side_by_side_and_divergence_is_told(diverging):
    shown = texts(diverging.plot("learning"))
    assert {"rate=50", "rate=0.01"} < set(shown)
    assert any("2 networks diverged" in text for text in shown)
    (axes,) = diverging.plot("weight_change", swept={"rate": 0.01}, layer="hidden", subject=2).axes
    rows = diverging.training.query("rate == '0.01' or rate == 0.01").query(
        "layer == 'hidden' and subject == 2"
    )
    assert means(axes)[0] == pytest.approx(rows["weight_change"][rows["weight_change"] > 0])


def test_activations_are_the_traces_with_the_target_beside_the_output(dualpath):
    shown, trace = images(dualpath.plot("activations", subject=2, **MEAL)), dualpath.network(2).trace(**MEAL)
    for layer, values in trace.activations.items():
        assert np.array_equal(dict(shown)[layer], values.T)
    after_output = shown[[name for name, _ in shown].index("output") + 1]
    assert np.array_equal(after_output[1], trace.targets["output"].T)


def test_weights_are_matrices_or_numbers_on_arrows(dualpath, xor):
    shown = dict(images(dualpath.plot("weights", update=0, layer="hidden")))
    assert np.array_equal(shown["input → hidden"], dualpath.network(update=0).weights["input->hidden"])
    written = " ".join(texts(xor.plot("weights"))).replace("−", "-").split()
    assert {f"{w:.2f}" for array in xor.network().weights.values() for w in array.flat} < set(written)


def test_the_error_surface_and_the_path_of_learning(xor):
    axes = xor.plot("error_surface", weights="input -> hidden[b, 2], bias->output[out]").axes[0]
    path, first, last = axes.lines[0].get_xydata(), xor.network(update=0).weights, xor.network()
    assert len(path) == 101
    assert list(path[0]) == [first["input->hidden"][1, 1], first["bias->output"][0]]
    assert list(path[-1]) == [last.weights["input->hidden"][1, 1], last.weights["bias->output"][0]]
    assert path[-2] == pytest.approx(path[-1], abs=0.02)

    def loss(x, y):
        last.weights["input->hidden"][1, 1], last.weights["bias->output"][0] = x, y
        return last.test("answers")["loss"].mean()

    grid = [loss(x, y) for x in np.linspace(*axes.get_xlim(), 3) for y in np.linspace(*axes.get_ylim(), 3)]
    surface = axes.collections[0]
    assert surface.zmin <= min(grid) + 1e-6
    assert surface.zmax == pytest.approx(max(grid), rel=0.1)


def test_the_boundary_is_where_the_output_changes_sign(xor):
    axes, network = xor.plot("boundary", variant="base").axes[0], xor.network()
    for point in axes.collections[0].get_paths()[0].vertices[::40]:
        assert network.trace(point).activations["output"][0, 0] == pytest.approx(0, abs=0.02)


def test_recoding_puts_patterns_at_their_hidden_values(xor):
    axes, network = xor.plot("recoding", variant="base").axes[0], xor.network()
    on = [network.trace(pattern).activations["hidden"][0] for pattern in ([0.9, -0.9], [-0.9, 0.9])]
    assert axes.lines[1].get_xydata() == pytest.approx(np.array(on))


def test_recoding_into_many_units_keeps_the_direction_that_parts_the_patterns():
    axes = connlang.load("interactions").train(1, backend="numpy", jobs=1).plot("recoding").axes[0]
    off, on = (line.get_xdata() for line in axes.lines)
    assert max(off) < axes.collections[0].get_paths()[0].vertices[0, 0] < min(on)


def test_surprisal_is_in_bits_for_every_word(dualpath):
    traces = [dualpath.network(subject).trace(**MEAL) for subject in (1, 2, 3)]
    bits = [-np.log2((each.activations["output"] * each.targets["output"]).sum(1)) for each in traces]
    assert means(dualpath.plot("surprisal", **MEAL).axes[0])[0] == pytest.approx(np.mean(bits, 0), abs=1e-5)


def test_components_are_those_of_the_cluster_test():
    text = """include "srn"
    test words = cluster(input_language, layer=hidden)"""
    run = connlang.loads(text, updates=10).train(1, backend="numpy", jobs=1)
    table = run.tests["words"].query("update == 10")
    words, sentences = run.plot("components", sentence="the boy eats the cake .").axes
    assert words.lines[0].get_xydata() == pytest.approx(table[["pc1", "pc2"]].to_numpy(), abs=1e-6)
    assert len(sentences.lines[0].get_xydata()) == 6
    leaves = [label.get_text() for label in run.plot("clusters").axes[0].get_yticklabels()]
    groups = table.set_index("word")["group"][leaves]
    assert (groups.diff().dropna() != 0).sum() == 1


def test_a_contrast_averages_within_subjects_first(dualpath):
    options = {"test": "trained", "measure": "words_correct", "where": 'AGENT != "CAT"'}
    figure = dualpath.plot("contrast", by=["structure", "ACTION"], **options)
    rows = dualpath.tests["trained"].query("update == 120 and AGENT != 'CAT'")
    cells = (
        rows.groupby(["ACTION", "structure", "subject"])["words_correct"].mean().groupby(level=[0, 1]).mean()
    )
    structures = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    actions = [text.get_text() for text in figure.legends[0].get_texts()]
    assert len(actions) == len(structures) == 2
    for action, shown in zip(actions, means(figure.axes[0]), strict=True):
        assert shown == pytest.approx([cells[action, structure] for structure in structures])


def test_the_default_contrast_is_the_one_that_the_file_claims():
    run = connlang.load("feedforward", updates=5).train(1, backend="numpy", jobs=1)
    (axes,) = run.plot("contrast").axes
    rows = run.tests["next"].query("update == 5 and position == 5")
    assert means(axes)[0] == pytest.approx(
        rows.groupby(rows["word"].isin(["apple", "cake"]))["mass(@food)"].mean()
    )


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        ("activations", {}, {"<script>", "$x^", "_owl", "$x^$", "ふくろう", "_隠れ"}),
        ("clusters", {}, {"<script>", "$x^$", "_owl", "ふくろう"}),
        ("surprisal", {"sentence": "$x^$ _owl ふくろう ."}, {"$x^$", "ふくろう", "base", "_owl"}),
        ("contrast", {"by": "position, side"}, {"_owl", "$x^$", "<b>"}),
    ],
)
def test_users_words_stay_text(odd_words, kind, options, words):
    figure = odd_words.plot(kind, **options)
    assert figure.encoded("pdf").startswith(b"%PDF")
    assert words < set(texts(figure))


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("lerning", {}, "did you mean `learning`"),
        ("learning", {"sentence": "cat"}, "has no option `sentence`"),
        ("learning", {"test": "novle"}, "did you mean `novel`"),
        ("learning", {"measure": "meening"}, "did you mean `meaning`"),
        ("learning", {"subject": 4}, "from 1 to 3"),
        ("learning", {"variant": "other"}, "no variant `other`"),
        ("weights", {"layer": "hiden"}, "did you mean `hidden`"),
        ("weights", {"update": 7}, "no checkpoint at update 7"),
        ("activations", {"sentence": "cat zorp ."}, "zorp"),
        ("surprisal", {"sentence": "cat zorp ."}, "zorp"),
        ("error_surface", {"weights": "a,b"}, "cannot read `a,b` as two weights"),
        ("error_surface", {"weights": "bias->hidden[1],bias->hidden[999]"}, "no unit `999`"),
        ("contrast", {"by": "structur"}, "did you mean `structure`"),
        ("contrast", {"where": "item > 999"}, "no row"),
        ("contrast", {"update": 7}, "did not run at update 7"),
    ],
)
def test_a_wrong_option_is_a_plain_mistake(dualpath, kind, options, said):
    with pytest.raises(connlang.Mistake, match=said):
        dualpath.plot(kind, **options)


def test_the_command(here, xor):
    assert command("plot", xor.path, "weights").status == 0
    assert (here / "weights.png").read_bytes().startswith(b"\x89PNG")
    ending = command("plot", xor.path, "surprisal")
    assert (ending.status, "predicts no words" in ending.err) == (2, True)
    assert "train first" in command("plot", "nowhere", "learning").err
    assert all(kind in command("plot", "--help").out for kind in KINDS)


def test_a_figure_leaves_the_users_matplotlib_alone(xor):
    script = """
import sys, matplotlib, connlang
matplotlib.rcParams.update({"text.usetex": True, "font.family": "serif"})
before = matplotlib.rcParams.copy()
assert connlang.open_run(sys.argv[1]).plot("weight_change")._repr_png_()[1:4] == b"PNG"
assert dict.items(matplotlib.rcParams) == dict.items(before)
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, xor.path], check=True)
