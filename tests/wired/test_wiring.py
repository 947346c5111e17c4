"""Each way of wiring, against a whole matrix that is filled in pair by pair from the manual's words."""

from itertools import product

import numpy as np
import openpyxl
import pytest

from connlang.corpus.graded import graded_symbols
from tests.wired.support import READING, network, replaced

CHART = "symbol,voice,place\np,0,1\nb,1,1 2:0.4\nS,0,3:0.5\ns,,2\n"
FEATURES = [(dimension, level) for dimension in ("voice", "place") for level in "0123"]
HAS = {
    "p": {("voice", "0"): 1, ("place", "1"): 1},
    "b": {("voice", "1"): 1, ("place", "1"): 1, ("place", "2"): 0.4},
    "S": {("voice", "0"): 1, ("place", "3"): 0.5},
    "s": {("place", "2"): 1},
}
WORDS = {"one": "pbS", "two": "s", "three": "Sssb", "four": "bp"}
TOPICS = {"one": {"x": 1, "y": 0.5}, "two": {"y": 1}, "three": {}, "four": {"x": 0.25}}
LEXICON = "word,sound,topic\none,pbS,x y:0.5\ntwo,s,y\nthree,S s s b,\nfour,bp,x:0.25\n"


@pytest.fixture(autouse=True)
def files(here):
    (here / "chart.csv").write_text(CHART, encoding="utf-8")
    (here / "lexicon.csv").write_text(LEXICON, encoding="utf-8")


def assert_follows(net, item, weights, squared=()):
    """Each cycle must follow from the last. For each link, `weights` has a function of two labels."""
    trace = net.trace(item)
    a, labels = trace.activations, trace.labels
    for target in {target for _, target in weights}:
        last = {name: np.vstack([np.full(len(labels[name]), 0.02), y[:-1]]) for name, y in a.items()}
        sent = {name: a[name] if name == "input" else np.maximum(y, 0) for name, y in last.items()}
        net_input = sum(
            sent[source] ** (1 + ((source, end) in squared))
            @ np.array([[weight(i, j) for j in labels[end]] for i in labels[source]])
            for (source, end), weight in weights.items()
            if end == target
        )
        old = last[target]
        new = old + net_input * np.where(net_input > 0, 1 - old, old + 0.2) - 0.1 * (old - 0.02)
        assert np.ptp(new) > 0.02, f"too little happens in `{target}` to show a fault"
        np.testing.assert_allclose(a[target], np.clip(new, -0.2, 1), rtol=0, atol=1e-12, err_msg=target)


def parts(label):
    """Returns a unit's slot or slice, and its name. A feature's is a pair."""
    at, name = label.split(".", 1)
    return int(at), tuple(name.split(".")) if "." in name else name


def graded(strength, match, mismatch):
    return strength * match + (1 - strength) * mismatch


@pytest.mark.parametrize(
    ("stride", "slices", "covers", "kernel"),
    [(3, 11, (0, 1), (0.2, 1, 0.5)), (1, 19, (-1, 1), (0.1, 0.3, 1, 0.6, 0)), (2, 5, (0, 0), (1,))],
)
def test_slices(backend, stride, slices, covers, kernel):
    spacing, half = covers[1] - covers[0] + 1, len(kernel) // 2
    net = network(
        f"""
        corpus lexicon = read("lexicon.csv")
        code chart = dimensions("chart.csv")
        param kernel = {list(kernel)}
        settle (time=14)
        layer input    = speech("sound", chart, slices={stride * slices}, every=2)
        layer features = bounded(chart, slices={stride * slices}, rest=0.02, decay=0.1)
        layer phonemes = bounded(symbols(chart), slices={slices}, covers=[-1, 0], rest=0.02, decay=0.1)
        layer words    = bounded(rows(lexicon, "word"), slices={slices}, covers={list(covers)}, rest=0.02,
            decay=0.1)
        layer topics   = bounded(symbols(lexicon, "topic"), rest=0.02, decay=0.1)
        link input -> features (match=0.9)
        link features -> phonemes (match=0.2, mismatch=-0.01, kernel=kernel)
        link phonemes -> features (match=0.03, mismatch=-0.02, kernel=kernel)
        link phonemes -> words (match=0.2, mismatch=-0.02, kernel=kernel, column="sound")
        link words -> phonemes (match=0.04, mismatch=-0.003, kernel=kernel, column="sound")
        link words -> topics -> words (match=0.03, mismatch=-0.002)
        link features -> features (mismatch=-0.05)
        link phonemes -> phonemes (mismatch=-0.04, match=0.01)
        link words -> words (mismatch=-0.03, squared=true)
        """,
        backend,
    )

    def k(distance):
        return kernel[distance + half] if abs(distance) <= half else 0

    def of_feature(feature, phoneme, *strengths):
        (t, own), (s, symbol) = parts(feature), parts(phoneme)
        return k(t - stride * s) * graded(HAS[symbol].get(own, 0), *strengths)

    def of_phoneme(phoneme, word, *strengths):
        (s, symbol), (u, name) = parts(phoneme), parts(word)
        places = enumerate(WORDS[name])
        return sum(k(s - u - spacing * j) * graded(each == symbol, *strengths) for j, each in places)

    def shared(first, second, cells):
        return len(set(cells(*parts(first))) & set(cells(*parts(second))) & set(range(slices)))

    def word_cells(u, name):
        return range(u + covers[0], u + covers[0] + spacing * len(WORDS[name]))

    def of_topic(word, topic):
        return graded(TOPICS[parts(word)[1]].get(topic, 0), 0.03, -0.002)

    def of_levels(i, j):
        return -0.05 * (i != j and i.split(".")[:2] == j.split(".")[:2])

    weights = {
        ("input", "features"): lambda i, j: 0.9 * (i == j),
        ("features", "phonemes"): lambda i, j: of_feature(i, j, 0.2, -0.01),
        ("phonemes", "features"): lambda i, j: of_feature(j, i, 0.03, -0.02),
        ("phonemes", "words"): lambda i, j: of_phoneme(i, j, 0.2, -0.02),
        ("words", "phonemes"): lambda i, j: of_phoneme(j, i, 0.04, -0.003),
        ("words", "topics"): of_topic,
        ("topics", "words"): lambda i, j: of_topic(j, i),
        ("features", "features"): of_levels,
        ("phonemes", "phonemes"): lambda i, j: (
            0.01 if i == j else -0.04 * shared(i, j, lambda s, _: (s - 1, s))
        ),
        ("words", "words"): lambda i, j: 0 if i == j else -0.03 * shared(i, j, word_cells),
    }
    assert_follows(net, "pbSs", weights, squared=[("words", "words")])


def test_slots(backend):
    net = network(
        """
        corpus lexicon = read("lexicon.csv")
        corpus ideas = table(columns=["idea", "words"], rows=[["odd", "one three"], ["small", "two:0.5"]])
        code chart = dimensions("chart.csv")
        settle (time=10)
        layer input    = display([sound=1], chart, slots=5)
        layer features = bounded(chart, slots=5, rest=0.02, decay=0.1)
        layer phonemes = bounded(symbols(chart), slots=5, rest=0.02, decay=0.1)
        layer anywhere = bounded(symbols(chart), rest=0.02, decay=0.1)
        layer words    = bounded(rows(lexicon, "word"), rest=0.02, decay=0.1)
        layer concepts = bounded(rows(ideas, "idea"), rest=0.02, decay=0.1)
        link input -> features (fixed=0.5, one_to_one=true)
        link features -> phonemes -> features (match=0.2, mismatch=-0.03)
        link phonemes -> anywhere (match=0.1, mismatch=-0.02)
        link phonemes -> words -> phonemes (match=0.2, mismatch=-0.02, column="sound")
        link words -> concepts -> words (match=0.3, column="words")
        link features -> features (mismatch=-0.05)
        link phonemes -> phonemes (mismatch=-0.04)
        link concepts -> concepts (fixed=-0.1)
        """,
        backend,
    )

    def of_feature(feature, phoneme):
        (slot, own), (other, symbol) = parts(feature), parts(phoneme)
        return (slot == other) * graded(HAS[symbol].get(own, 0), 0.2, -0.03)

    def of_phoneme(phoneme, word):
        slot, symbol = parts(phoneme)
        return graded(WORDS[word][slot - 1 : slot] == symbol, 0.2, -0.02)

    ideas = {("one", "odd"): 0.3, ("three", "odd"): 0.3, ("two", "small"): 0.15}
    weights = {
        ("input", "features"): lambda i, j: 0.5 * (i == j),
        ("features", "phonemes"): of_feature,
        ("phonemes", "features"): lambda i, j: of_feature(j, i),
        ("phonemes", "anywhere"): lambda i, j: graded(parts(i)[1] == j, 0.1, -0.02),
        ("phonemes", "words"): of_phoneme,
        ("words", "phonemes"): lambda i, j: of_phoneme(j, i),
        ("words", "concepts"): lambda i, j: ideas.get((i, j), 0),
        ("concepts", "words"): lambda i, j: ideas.get((j, i), 0),
        ("features", "features"): lambda i, j: -0.05 * (i != j and i.split(".")[:2] == j.split(".")[:2]),
        ("phonemes", "phonemes"): lambda i, j: -0.04 * (i != j and i[0] == j[0]),
        ("concepts", "concepts"): lambda i, j: -0.1,
    }
    assert_follows(net, "pbS", weights)


def test_a_chart_has_every_level_of_a_scale_and_else_those_that_it_lists(here):
    (here / "named.csv").write_text(
        'symbol,voice,place\np,no,lips\nd,yes,"ridge, teeth:0,3"\n', encoding="utf-8"
    )
    text = 'code c = dimensions("{}.csv")\nsettle (time=1)\nlayer input = display([x=1], c)\n'
    text += "layer f = bounded(c, decay=0)\nlink input -> f (match=1)"
    assert network(text.format("chart")).labels["f"] == tuple(map(".".join, FEATURES))
    shown = network(text.format("named")).trace("d").frame("input").loc[1].to_dict()
    assert shown == {"voice.no": 0, "voice.yes": 1, "place.lips": 0, "place.ridge": 1, "place.teeth": 0.3}


def test_a_chart_can_lie_on_any_sheet(here):
    book = openpyxl.Workbook()
    for name in ("voice", "place"):
        sheet = book.create_sheet(name)
        sheet.append(["symbol", name])
        sheet.append(["p", "some"])
    book.save("charts.xlsx")
    text = 'code c = dimensions("charts.xlsx", sheet="place")\nsettle (time=1)\n'
    text += "layer input = display([x=1], c)\nlayer f = bounded(c, decay=0)\nlink input -> f (match=1)"
    assert network(text).labels["f"] == ("place.some",)


def shown_in(net, item):
    """Returns the first letter on the page at each cycle."""
    page = net.trace(item).frame("page").filter(regex=r"^1\.")
    return "".join(row.idxmax()[2:] if row.any() else " " for _, row in page.iterrows())


def test_displays_follow_one_another(backend):
    text = replaced(READING, ("[word=1, mask=12]", '[prime=2, word="soa", mask=6]'), ("time=20", "time=7"))
    net = network(text, backend)
    assert shown_in(net, {"prime": "f", "word": "work", "mask": "d", "soa": 4}) == " ffwwdd"
    assert shown_in(net, {"prime": "f", "word": "work", "mask": "d", "soa": 7}) == " ffffdw"
    assert shown_in(net, {"prime": "f", "word": "work", "soa": 2}) == " wwwwww"
    assert shown_in(net, "f, , d") == " ffffdd"


def test_speech_overlaps_and_each_slice_comes_once():
    text = 'code c = marks("a", "b", "-")\nsettle (time=9)\nlayer f = bounded(c, slices=10, decay=0)\n'
    text += (
        'layer input = speech("x", c, slices=10, every=2, silence="-", pace={})\nlink input -> f (match=1)'
    )
    expected = {
        "a": [0, 0, 0, 0.5, 1, 0.5 + 0.5 * 0.25, 0.25, 0.125, 0, 0],
        "b": [0, 0, 0, 0, 0, 0.375, 0.75, 0.375, 0, 0],
        "-": [0, 0.5, 1, 0.5, 0, 0, 0, 0.5, 1, 0.5],
    }
    for pace, typed in product((1, 4), ("a[a b:3]", "- a [a:0.25 b:0.75] -")):
        x = network(text.format(pace)).trace(typed).frame("input")
        for symbol, at in product(expected, range(1, 10)):
            assert list(x[f"{at}.{symbol}"]) == [
                expected[symbol][at] * (c == -(-at // pace)) for c in x.index
            ]


def test_pulses_come_once_and_a_boost_goes_to_all_that_tie(backend):
    text = """
        code c = marks("a", "b", "c")
        settle (time=3)
        layer units = spreading(c, decay=0.5, pulse=[cue("x", size=8), boost(size=10, after=2)])
    """
    net = network(text, backend)
    assert net.trace("a b:0.5").activations["units"].tolist() == [[4, 2, 0], [2, 1, 0], [6, 0.5, 0]]
    assert net.trace("a c").activations["units"][-1].tolist() == [6, 0, 6]


def test_noise_has_its_two_deviations(backend):
    text = """
        code c = marks("up", "down")
        corpus items = table(columns=["x", "y"], rows=[["up", "down"]])
        settle (time=1)
        layer units = spreading(c, decay=0.5, noise=0.3, relative_noise=0.1, pulse=[cue("x", size=8),
            cue("y", size=-8)])
        test t = respond(items, repeats=20000, record=[a=activation(units)])
    """
    rows = network(text, backend).test("t")[["a.up", "a.down"]]
    np.testing.assert_allclose(rows.mean(), [4, -4], atol=0.015)
    np.testing.assert_allclose(rows.std(), [0.5, 0.3], rtol=0.02)
    assert abs(rows.corr().iloc[0, 1]) < 0.03


def test_the_strengths_are_weights_that_python_can_change():
    net = network(READING)
    assert net.weights["letters->words"].tolist() == [0.07, -0.04]
    net.weights["words->letters"] = 0.1
    other = network(replaced(READING, ("match=0.3", "match=0.1")))
    np.testing.assert_array_equal(*(each.trace("word").activations["words"] for each in (net, other)))


def test_a_table_says_what_matches_even_where_both_layers_have_the_same_names():
    net = network("""
        corpus pairs = table(columns=["word", "associate"], rows=[["cat", "dog"], ["dog", "cat"]])
        settle (time=1)
        layer words      = spreading(rows(pairs, "word"), decay=0, pulse=cue("word", size=1))
        layer associates = spreading(symbols(pairs, "associate"), decay=0)
        link words -> associates (match=0.5)
    """)
    assert net.trace("cat").frame("associates").loc[1].to_dict() == {"dog": 0.5, "cat": 0}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("fur:1e-05 tail:5E-01", {"fur": 1e-5, "tail": 0.5}),
        ("8, 7:.2; 6: 0,3", {"8": 1, "7": 0.2, "6": 0.3}),
        ("1.0 a: e::0.5", {"1": 1, "a:": 1, "e:": 0.5}),
    ],
)
def test_lists_as_people_write_them(cell, expected):
    assert graded_symbols(cell, None) == expected


def test_numbers_may_have_a_typographic_minus_or_wide_digits():
    plain, typed = network(READING), network(replaced(READING, ("-0.01", '"−0.01"'), ("-0.03", '"-０.０３"')))
    np.testing.assert_array_equal(*(each.trace("word").activations["words"] for each in (plain, typed)))
    assert graded_symbols("４ 5", None) == {"4": 1, "5": 1}
