"""Recording and drawing a transformer's attention."""

import numpy as np
import pytest

import connlang

MODEL = """
corpus items = read("items.csv", regions="|")
layer hidden = transformer(6, heads=2, blocks=2, window=4, recency=[0, 0.3])
layer output = softmax(@words)
link input -> hidden -> output
units @noun = ["key", "keys", "doors"]
"""
PREDICTING = "layer input = previous_word()\ntarget output = next_word()\n"
LISTENING = "layer input = this_word()\nlayer output = linear(@words)\ntarget output = copy(input, delay=0)\n"
SENTENCES = "the key | to the doors | is .", "keys | are ."
HEAD = "hidden.block2.head2"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "items.csv").write_text(
        f"sentence,far\n{SENTENCES[0]},2\n{SENTENCES[1]},\n", encoding="utf-8"
    )

    def loaded(test, kind=PREDICTING):
        own = MODEL.replace("layer output = softmax(@words)", "") if kind is LISTENING else MODEL
        (tmp_path / "m.conn").write_text(f"{own}{kind}test t = {test}", encoding="utf-8")
        return connlang.load(tmp_path / "m.conn")

    return loaded


def matrices(network, head=HEAD):
    return [network.trace(each.replace("|", "")).attention(head) for each in SENTENCES]


def test_the_shares_are_those_that_made_the_heads_output(load, backend):
    network = load("predict(items)").network(backend=backend, dtype="float64")
    trace, weights = network.trace("the key to the doors is ."), network.weights
    x = trace.activations["hidden.block1"]
    x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    values = (x @ np.asarray(weights["block2.attention.input.weights->hidden"]))[:, 15:]
    shares = trace.attention(HEAD)
    np.testing.assert_allclose(shares.to_numpy() @ values, trace.activations[HEAD], atol=1e-12)
    assert list(shares) == ["<start>", "the", "key", "to", "the", "doors", "is"]
    assert (shares > 0).sum(axis=1).tolist() == [1, 2, 3, 4, 4, 4, 4]


@pytest.mark.parametrize(("kind", "behind"), [(PREDICTING, 1), (LISTENING, 0)])
def test_a_condition_is_about_the_word_that_came_in(load, kind, behind):
    conditions = {
        "noun": "word in @noun",
        "second": "position == 2",
        "first": "region == 1",
        "now": "back == 0",
        "other": "word not in @noun",
        "own": "position == far",
    }
    records = ", ".join(f"{name}=attention({HEAD}, to={to})" for name, to in conditions.items())
    network = load(f"predict(items, record=[{records}])", kind).network(backend="numpy", dtype="float64")
    table, (long, short) = network.test("t"), (each.to_numpy()[:, behind:] for each in matrices(network))
    assert table.noun.tolist() == pytest.approx([*long[:, [1, 4]].sum(1), *short[:, 0]])
    assert table.second.tolist() == pytest.approx([*long[:, 1], *short[:, 1]])
    assert table["first"].tolist() == pytest.approx([*long[:, :2].sum(1), *short[:, 0]])
    assert table.now.tolist() == pytest.approx(np.concatenate(list(map(np.diag, matrices(network)))))
    assert (table.noun + table.other).tolist() == pytest.approx([1] * 10)
    assert table.own.tolist() == pytest.approx([*long[:, 1], *[np.nan] * 3], nan_ok=True)


def test_a_block_or_a_layer_gives_the_mean_of_its_heads(load):
    names = ["hidden", "hidden.block2", *(f"hidden.block{b}.head{h}" for b in (1, 2) for h in (1, 2))]
    records = ", ".join(f"attention({name}, to=back == 1)" for name in names)
    table = load(f"predict(items, record=[{records}])").network(backend="numpy").test("t")
    layer, block, *heads = (table[f"attention({name})"].to_numpy() for name in names)
    assert layer == pytest.approx(np.mean(heads, 0))
    assert block == pytest.approx(np.mean(heads[2:], 0))
    assert block != pytest.approx(layer)


def test_a_saved_run_keeps_the_record_and_draws_each_head(load, tmp_path):
    model = load(f"predict(items, per=region, record=[a=attention({HEAD}, to=word in @noun)])")
    model.train(out=tmp_path / "run", backend="numpy")
    run = connlang.open_run(tmp_path / "run")
    long, short = matrices(run.network())
    expected = [0, long.iloc[2, 2], long.iloc[5, [2, 5]].sum(), 0, short.iloc[1, 1]]
    assert run.tests["t"].a.tolist() == pytest.approx(expected, abs=1e-6)
    assert run.network().test("t").a.tolist() == pytest.approx(expected, abs=1e-6)
    images = run.plot("attention", layer="hidden.block2", sentence="keys are .").axes[0].images
    assert [each.get_label() for each in images[:-1]] == ["hidden.block2.head1", HEAD]
    np.testing.assert_allclose(images[1].get_array(), short, atol=1e-6)


def test_a_condition_that_is_never_met_gets_a_warning(load):
    with pytest.warns(connlang.ConnlangWarning, match="never above 0"):
        load('predict(items, record=attention(hidden, to=word == "kye"))').network(backend="numpy").test("t")


def test_while_it_produces_the_words_that_come_in_are_its_own(load):
    network = load("predict(items)").network(backend="numpy")
    network.weights["bias->output"][network.labels["output"].index("to")] = 100
    assert list(network.trace("keys are .", producing=True).attention(HEAD)) == ["<start>", "to", "to"]


def test_the_critical_word_is_attended_to_once_it_has_come_in():
    network = connlang.loads(f"""{PREDICTING}
        corpus items = sentences("the [key] is .", "[keys] are .")
        layer hidden = transformer(4)
        layer output = softmax(@words)
        link input -> hidden -> output
        test t = predict(items, record=[a=attention(hidden, to=critical)])""").network(backend="numpy")
    long, short = (
        network.trace(each).attention("hidden.block1.head1") for each in ("the key is .", "keys are .")
    )
    assert network.test("t").a.tolist() == pytest.approx([*long["key"], *short["keys"]])
