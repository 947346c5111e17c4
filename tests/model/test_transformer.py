"""The transformer layer: what it sees, what it learns, and what it refuses."""

import numpy as np
import pytest

import connlang
from connlang.executors.native import NativeExecutor
from connlang.ir.optimisers import UpdateRule
from tests.model.test_gradients import CORPUS, assert_descends_the_slope
from tests.support import slow

PREDICTOR = """
layer input  = previous_word()
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
"""
ANIMALS = 'corpus heard = generate("animals", language=english, items=200)\n'
LETTERS = 'corpus heard = sentences("a b c d .")\n'


def network_of(layer, more="", corpus=LETTERS, backend="numpy"):
    model = connlang.loads(f"{corpus}{PREDICTOR}layer hidden = {layer}\n{more}")
    return model.network(backend=backend, dtype="float64")


def ticks_changed(network, first, second):
    a, b = (network.trace(sentence).activations["hidden"] for sentence in (first, second))
    return np.flatnonzero((a != b).any(1)).tolist()


def test_no_word_affects_an_earlier_tick(backend):
    network = network_of("transformer(8, heads=2, blocks=2)", backend=backend)
    network.weights["input->hidden"][network.labels["input"].index("d")] = np.nan
    words, whole = ["a", "b", "c", "a", "b", "c", "."], network.trace("a b c a b c .").activations
    for place in range(6):
        with pytest.warns(connlang.ConnlangWarning, match="diverged"):
            spoilt = network.trace(" ".join([*words[:place], "d", *words[place + 1 :]])).activations
        for name in set(whole) - {"input"}:
            assert spoilt[name][: place + 1].tobytes() == whole[name][: place + 1].tobytes(), name
        assert np.isnan(spoilt["hidden"][place + 1 :]).all()


@pytest.mark.parametrize(
    ("options", "ticks"),
    [("window=1", [1]), ("window=3", [1, 2, 3]), ("window=3, blocks=2", [1, 2, 3, 4, 5]), ("", range(1, 8))],
)
def test_how_far_a_word_reaches(options, ticks):
    network = network_of(f"transformer(8, {options})")
    assert ticks_changed(network, "a b b b b b b .", "c b b b b b b .") == list(ticks)


def test_recency_takes_so_much_from_a_score_for_each_word_back():
    network = network_of("transformer(8, heads=2, recency=[0, 0.7])")
    network.weights["block1.attention.input.weights->hidden"] = 0
    trace, falling = network.trace("a b c ."), np.exp(-0.7 * np.arange(4)[::-1])
    assert trace.attention("hidden.block1.head1").iloc[-1].tolist() == pytest.approx([0.25] * 4)
    assert trace.attention("hidden.block1.head2").iloc[-1].tolist() == pytest.approx(falling / falling.sum())


def test_positions_are_sines_and_cosines_to_the_last_word_allowed(backend):
    network = network_of("transformer(5, bias=none)", backend=backend)
    network.weights["input->hidden"] = 0
    angles = np.arange(1000)[:, None] / 10_000 ** (np.array([0, 0, 2, 2, 4]) / 5)
    expected = np.where([1, 0, 1, 0, 1], np.sin(angles), np.cos(angles))
    found = network.trace("a " * 999 + ".").activations["hidden.embedding"]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("through_time", ["0", "all"])
def test_gradients_with_a_message_and_within_a_loop(through_time, backend):
    loop = "link hidden -> hidden (delay=1)" if through_time == "all" else ""
    text = f"""{CORPUS}{PREDICTOR}
        param through_time = {through_time}
        layer message = slots()
        layer hidden = transformer(6, heads=2, blocks=2, window=3, recency=0.3, feedforward=5)
        link message -> hidden
        {loop}"""
    assert_descends_the_slope(text, backend)


def test_code_does_not_grow_with_a_sentence_or_a_window():
    def lines(words, window):
        network = network_of(
            f"transformer(8, window={window})", corpus=f'corpus c = sentences("{"a " * words}.")'
        )
        graph = network._subject.executor.graph
        rule = UpdateRule(tuple(graph.weights_named), "adam")
        return NativeExecutor(graph).learning_text(rule).count("\n")

    assert lines(3, 2) == lines(999, 2) == lines(999, 1000)


@pytest.mark.parametrize("defaults", ["", slow("defaults (init=uniform(0))")])
def test_it_starts_from_weights_that_learn(defaults):
    more = f"{defaults}\ntrain (on=heard, updates=1000, method=adam)\ntest t = predict(heard)"
    network = network_of("transformer(32, heads=4, blocks=2)", more, ANIMALS, "native")
    assert network.test("t").surprisal.mean() < np.log2(len(network.labels["output"])) + 0.5
    assert network.train().test("t").cosine.mean() > 0.9


def test_an_init_of_its_own_holds_for_the_links_and_not_the_blocks():
    wide = PREDICTOR.replace("@words", "@words, init=uniform(3)")
    network = connlang.loads(f"{LETTERS}{wide}layer hidden = transformer(16, init=uniform(0.01))").network()
    largest = {name: np.abs(weights).max() for name, weights in network.weights.items()}
    assert largest["input->hidden"] <= 0.01
    assert largest["hidden->output"] > 2
    assert largest["block1.feedforward.output.weights->hidden"] == pytest.approx(1 / 8, abs=0.01)


@pytest.mark.slow
def test_it_speaks_from_a_message():
    more = """
        layer message = slots()
        link message -> hidden
        train (on=heard, updates=2000, batch=4, method=adam)
        test with = produce(heard)
        test without = produce(heard, lesion=cut(message -> hidden))"""
    network = network_of("transformer(32, heads=4)", more, ANIMALS, "native").train()
    assert network.test("with").meaning.mean() > 0.95
    assert network.test("without").meaning.mean() < 0.2


@pytest.mark.slow
@pytest.mark.parametrize(("window", "understands"), [(20, True), (1, False)])
def test_it_comprehends(window, understands):
    network = connlang.loads(f"""
        corpus heard = generate("typology", language=svo, items=600)
        layer input   = this_word()
        layer hidden  = transformer(32, heads=4, window={window})
        layer meaning = logistic()
        link input -> hidden -> meaning
        target meaning = slots([AGENT, ACTION, PATIENT])
        train (on=heard, updates=1500, batch=8, method=adam, rate=0.003)
        test t = comprehend(heard)""").network()
    assert (network.train().test("t").query("last").understood.mean() > 0.9) == understands


def test_a_whole_block_can_be_frozen():
    train = "train (on=heard, updates=3, method=adam, freeze=[block1 -> hidden, final.gain -> hidden])"
    network = network_of("transformer(4, blocks=10)", train)
    before = {name: weights.copy() for name, weights in network.weights.items()}
    still = {name for name, weights in network.train().weights.items() if (weights == before[name]).all()}
    assert still == {name for name in before if name.startswith(("block1.", "final.gain"))}


@pytest.mark.parametrize(
    ("layer", "more", "message", "place"),
    [
        ("transformer(10, heads=4)", "", "4 heads cannot share 10 units equally", "4)"),
        ("transformer(1)", "", "1 unit is its own mean", "1)"),
        ("transformer(8, heads=4, recency=[1, 2])", "", "there are 4 heads", "[1, 2]"),
        ("transformer(8, window=0)", "", "`window`", "0)"),
        ("transformer(8)", "settle (time=2, step=0.5)", "cannot settle", "settle"),
        ("transformer(8, integrate=input)", "", "cannot settle", "input)"),
        ("transformer(8)", "train (on=heard, updates=1, restart=never)", "one whole item", "never"),
        ("transformer(8)", "train (on=heard, updates=1, restart=every(3))", "one whole item", "every"),
        ("transformer(8)", "train (on=heard, updates=1, batch=word)", "all the words", "word"),
        ("transformer(8)", "train (on=heard, updates=1, through_time=2)", "cut off", "2)"),
        (
            "transformer(8)",
            "test t = predict(heard, record=activation(hidden.block2))",
            "no `block2`",
            "hidden.b",
        ),
        (
            "lstm(8)",
            "test t = predict(heard, record=attention(hidden, to=back == 1))",
            "no heads",
            "hidden, to",
        ),
        (
            "transformer(8)",
            "test t = predict(heard, record=attention(hidden, to=wrod == 1))",
            "`wrod`",
            "wrod",
        ),
        (
            "transformer(8)",
            "test t = predict(heard, producing=true, record=attention(hidden, to=back == 1))",
            "its own words",
            "attention(",
        ),
    ],
)
def test_what_cannot_work_is_refused_at_its_place(layer, more, message, place):
    with pytest.raises(connlang.Mistake, match=message) as refusal:
        network_of(layer, more)
    (span,) = (each.span for each in refusal.value.diagnostics)
    assert span.source.text.splitlines()[span.line - 1][span.column - 1 :].startswith(place)


def test_single_patterns_have_no_past_but_sequences_do(tmp_path):
    (tmp_path / "rows.csv").write_text("trial,a,out\n1,1,0\n1,0,1\n", encoding="utf-8")
    text = f"""
        corpus c = read('{tmp_path / "rows.csv"}', format=ticks, item="trial")
        layer input = columns(["a"])
        layer hidden = transformer(4)
        layer output = logistic()
        link input -> hidden -> output
        target output = columns(["out"])
        test t = predict(c, record=[first=attention(hidden, to=position == 1)])"""
    network = connlang.loads(text).network(backend="numpy")
    shares = network.trace("1 | 0").attention("hidden.block1.head1")
    assert network.test("t")["first"].tolist() == pytest.approx(shares[0].tolist())
    with pytest.raises(connlang.Mistake, match="no past to attend to"):
        connlang.loads(text.replace(', format=ticks, item="trial"', ""))


def test_plain_descent_at_the_usual_rate_gets_a_warning():
    with pytest.warns(connlang.ConnlangWarning, match="method=adam"):
        network_of("transformer(8)", "train (on=heard, updates=1)")


def test_a_run_starts_only_from_a_transformer_of_its_shape(tmp_path):
    text = f"{LETTERS}{PREDICTOR}train (on=heard, updates=2, method=adam)\nlayer hidden = transformer"
    first = connlang.loads(f"{text}(8, heads=2)").train(out=tmp_path / "first", backend="numpy")
    start = f"\nstart (from='{tmp_path / 'first'}')"
    second = connlang.loads(f"{text}(8, heads=2, window=2){start}").network(backend="numpy")
    for name, weights in first.network().weights.items():
        assert (second.weights[name] == weights).all(), name
    with pytest.raises(connlang.Mistake, match="had 8 units and 2 heads"):
        connlang.loads(f"{text}(8, heads=4){start}").network()


def test_adam_makes_no_steps_from_the_rounding_in_the_keys_bias(backend):
    text = f"{LETTERS}{PREDICTOR}layer hidden = transformer(4)\ntrain (on=heard, updates=5, method=adam)"
    weights = connlang.loads(text).network(backend=backend).train().weights
    moved = weights["block1.attention.input.bias->hidden"] != 0
    assert moved.tolist() == [True] * 4 + [False] * 4 + [True] * 4


def test_a_probe_cannot_feed_it():
    with pytest.raises(connlang.Mistake, match="a `probe` cannot feed it") as refusal:
        connlang.loads(f"""{ANIMALS}
            layer input = this_word()
            layer question = probe()
            layer hidden = transformer(4)
            layer output = logistic(question)
            link input, question -> hidden -> output
            target output = answer(question)""")
    assert [each.span.line for each in refusal.value.diagnostics] == [5]
