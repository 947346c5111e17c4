"""Steps through a model of each kind, and compares what the page shows with the run's own tables."""

import re
from contextlib import chdir
from functools import cache, partial

import pytest

import connlang
from tests.figures import browsers, kinds
from tests.figures.conftest import trained

pytestmark = pytest.mark.slow

MODELS = [name for name in vars(kinds) if name.isupper() and name not in ("SRN", "READING", "TIMES")]
shown_as = partial(pytest.approx, abs=0.0051)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """A function that gives a model's run and its report."""
    folder = tmp_path_factory.mktemp("kinds")
    (folder / "times.csv").write_text(kinds.TIMES)

    @cache
    def made(name):
        with chdir(folder):
            run = trained(connlang.loads(getattr(kinds, name)), backend="numpy")
        return run, run.report(folder / f"{name}.html")

    return made


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request, tmp_path_factory):
    with browsers.window_in(request.param, tmp_path_factory.mktemp(request.param)) as opened:
        yield opened


@pytest.fixture(params=[(1280, 720), (390, 720)], ids=["laptop", "phone"])
def size(request):
    return request.param


@pytest.fixture
def visit(window, size, reports):
    """A function that opens a model's report, and gives its run."""

    def opened(name):
        run, page = reports(name)
        window.open(page, size)
        assert window.run("[innerWidth, innerHeight]") == list(size)
        return run

    return opened


def at_end(run, test, **wanted):
    """The rows of the last checkpoint that have those values, by default of the first subject."""
    rows = run.tests[test]
    for name, value in ({"subject": 1} | wanted).items():
        rows = rows[rows[name] == value]
    return rows[rows["update"] == rows["update"].max()]


def line(window, kind):
    return " ".join(window.text(f'[data-line="{kind}"]').split())


def units(window, layer):
    """The labels and the values in a row."""
    labels, values = (window.texts(f'[data-layer="{layer}"] .{part}') for part in ("label", "value"))
    return list(zip(labels, map(float, values), strict=True))


def verdict(is_right):
    return "right" if is_right else "wrong"


def is_within(inner, outer):
    return all(a >= b - 1 for a, b in zip([*inner[:2], *outer[2:]], [*outer[:2], *inner[2:]], strict=True))


def test_numeric_patterns(window, visit):
    run = visit("PATTERNS")
    for variant, subject in [("base", 1), ("one_unit", 2)]:
        window.choose("#round", 0)
        window.choose_text("#variant", variant)
        window.choose_text("#subject", str(subject))
        rows = at_end(run, "answers", variant=variant, subject=subject)
        assert len(rows) == len(window.texts("#steps button")) == 4
        for row in rows.itertuples():
            assert line(window, "place") == f"Item {row.item} of 4: {row.a} {row.b}"
            assert units(window, "output") == [("out", shown_as(row.output))]
            told = re.match(r"Output “out” is (\S+), with target (\S+) (\w+)", line(window, "outputs"))
            assert [float(each.replace("−", "-")) for each in told.groups()[:2]] == shown_as(
                [row.output, row.target]
            )
            assert told[3] == verdict(row.correct)
            window.click("#next")


def step_through_words(window, rows):
    assert window.texts("#steps button") == list(rows["word"])
    for row in rows.itertuples():
        assert line(window, "place").startswith(f"Word {row.position} of {len(rows)}.")
        told = re.fullmatch(r"Expects “(.+?)” .* Next comes “(.+)” \((.+)\)\.", line(window, "word"))
        assert (told[1], told[2], float(told[3])) == (row.predicted, row.word, shown_as(row.probability))
        assert dict(units(window, "output"))[row.word] == shown_as(row.probability)
        yield row
        window.click("#next")


def test_next_words(window, visit):
    rows = at_end(visit("NEXT_WORD"), "next", item=1)
    assert len(list(step_through_words(window, rows))) > 3
    assert "training has this sentence." in window.text("#message") and rows["seen_sentence"].all()


def test_a_long_string_keeps_its_word_in_sight(window, visit, size):
    rows = at_end(visit("COUNTING"), "next").set_index("position")
    assert "training does not have this sentence." in window.text("#message")
    window.scroll_to("#menus")
    window.run(
        "Object.assign(document.getElementById('slider'), {value: 147}).dispatchEvent(new Event('input'))"
    )
    window.click("#next")
    window.press_right()
    assert line(window, "place").startswith("Word 150 of 209.")
    current = window.box('#steps [aria-current="true"]')
    assert is_within(current, window.box("#steps")) and is_within(current, [0, 0, *size])
    assert units(window, "hidden.cell") == [(n, shown_as(rows.loc[150, f"cell.{n}"])) for n in "123"]
    assert window.text("#charted option:checked") == "hidden.cell"
    lines = window.run("[...document.querySelectorAll('#chart polyline')].map((each) => each.points.length)")
    assert sorted(lines) == [150] * 3 + [209] * 3


def test_production(window, visit):
    run = visit("PRODUCTION")
    (said,) = at_end(run, "said", item=1).itertuples()
    assert f"Message: {said.message}" in window.text("#message .message")
    assert window.text("#message .said").startswith(f"Left to itself, it says “{said.produced}")
    for _ in step_through_words(window, at_end(run, "next", item=1)):
        role, strength = max(units(window, "roles"), key=lambda unit: unit[1])
        assert f"{role} ({strength:.2f})" in line(window, "binding")


def test_comprehension(window, visit):
    for row in at_end(visit("COMPREHENSION"), "understood", item=1).to_dict("records"):
        told = re.findall(r"(\w+)=(\w+) \(\S+\) (\w+)", line(window, "meaning"))
        heard = {role: row[f"heard.{role}"] for role in ("AGENT", "ACTION", "PATIENT")}
        assert told == [(role, each, verdict(each == row[role])) for role, each in heard.items()]
        assert sum(each == "right" for *_, each in told) / 3 == pytest.approx(row["roles_correct"])
        window.click("#next")


def answer_in(row):
    return f"Answers “{row['response']}” {verdict(row['correct'])} The right answer is “{row['target']}”."


def test_forms(window, visit):
    run = visit("FORMS")
    for test, training in [("reading", "has this item"), ("novel", "does not have this item")]:
        for row in at_end(run, test, variant="feedforward").to_dict("records"):
            window.choose_text("#round", row["item"])
            assert line(window, "response") == answer_in(row)
            assert window.texts('[data-layer="sound"] .slot small') == ["onset", "vowel", "coda"]
            assert window.texts('[data-layer="sound"] .holds') == [row[f"response.{n}"] for n in (1, 2, 3)]
            assert f"training {training}." in window.text("#message")


def test_one_word_settles_for_as_long_as_its_test_runs(window, visit):
    (row,) = at_end(visit("FORMS"), "reading", variant="attractor", item="pint").to_dict("records")
    window.choose_text("#round", "pint")
    window.choose_text("#variant", "attractor")
    assert line(window, "place") == "pint: time 0.25 of 6."
    for _ in range(7):
        window.click("#next")
    for variant in ("feedforward", "attractor"):
        window.choose_text("#variant", variant)
        assert "pint" in line(window, "place")
    assert line(window, "place") == "pint: time 2 of 6."
    assert line(window, "response") == answer_in(row)
    assert (
        line(window, "settling") == f"The test reads the answer at time 2. It settles at time {row['rt']:g}."
    )
    recorded = [(name.split(".")[-1], shown_as(y)) for name, y in row.items() if name.startswith("y.")]
    assert units(window, "sound") == recorded and len(recorded) == 9


def test_competitors_over_cycles(window, visit):
    rows = at_end(visit("HAND_WIRED"), "read", word="fork")
    window.choose_text("#round", "fork")
    assert window.texts("#legend > span")[0].strip() == "fork"
    for row in rows.itertuples():
        assert line(window, "place") == f"fork: cycle {row.cycle} of 25."
        assert dict(units(window, "words"))["fork"] == pytest.approx(row.level, abs=0.00051)
        assert line(window, "response").startswith(f"Answers “{row.response}” {verdict(row.correct)}")
        assert (f"fork ({row.level:.3f})" in line(window, "competitors")) == (row.level > 0)
        window.press_right()
    assert set(rows["correct"]) == {False, True}


def test_attention(window, visit):
    rows = at_end(visit("TRANSFORMER"), "next", item=1)
    for row in step_through_words(window, rows):
        shares = dict(units(window, "attention of hidden.block1.head2"))
        assert list(shares) == ["<start>", *rows["word"]][: row.position]
        assert shares.get("owl", 0) == shown_as(row.to_owl)
    assert rows["to_owl"].max() > 0.05


def test_coefficients_with_no_network(window, visit, size):
    full = visit("NO_NETWORK").coefficients.query("fit == 'full'").dropna(subset="term")
    table = "#coefficients > .scrolling"  # the tables of random effects and of likelihoods lie deeper
    assert window.texts(f"{table} tbody th") == list(full["term"]) and len(full) == 3
    shown = window.texts(f"{table} td:nth-child(2)")
    assert [float(each.replace("−", "-")) for each in shown] == pytest.approx(
        list(full["estimate"]), rel=1e-3
    )
    assert window.box(".coefficients")[2] <= size[0]
    assert not window.texts("#stepper")


@pytest.mark.parametrize("name", MODELS)
def test_the_page_and_its_figures_fit_the_window(window, visit, size, name):
    visit(name)
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    window.run("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert window.run(overflow) == 0
    edges = window.run("[...document.images].map((each) => each.getBoundingClientRect().right)")
    assert edges and max(edges) <= size[0]
    if name != "NO_NETWORK":
        window.scroll_to("#layers")
        assert is_within(window.box("#panel"), [0, 0, size[0], size[1] / 2])


def test_a_figure_that_has_shrunk_can_be_enlarged(window, reports):
    window.open(reports("NEXT_WORD")[1], (390, 720))
    figure = '[data-kind="activations"]'
    scrolls = f"((each) => each.scrollWidth > each.clientWidth)(document.querySelector('{figure} .picture'))"
    assert not window.run(scrolls)
    window.click(f"{figure} .enlarge")
    assert window.run(scrolls) and "Scroll" in window.text(f"{figure} .enlarge")
    assert window.run("document.documentElement.scrollWidth") <= 390
    window.click(f"{figure} .enlarge")
    assert not window.run(scrolls)
