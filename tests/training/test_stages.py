"""What each option of `train` does, against calculations made by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import connlang
from connlang.base.seeds import Seed
from connlang.training.batches import BatchSchedule
from tests.support import SPEAKER, SRN, weights_of

X = np.array([[1.0, 0.5], [-1.0, 0.25], [0.5, -2.0], [2.0, 1.0], [0.0, -1.0]])
Y = np.array([1.0, -1.0, 1.0, 1.0, -1.0])
LINEAR = f"""
corpus rows = table(columns=["a", "b", "y"], rows={np.column_stack([X, Y]).tolist()})
layer input = columns("a", "b")
layer output = linear(1, bias=none)
link input -> output
target output = columns("y")
"""


def network(text, backend="numpy", **options):
    return connlang.loads(text).network(backend=backend, dtype="float64", **options)


def descend(w, batches, rates):
    for batch, rate in zip(batches, rates, strict=True):
        w = w - rate * X[batch].T @ (X[batch] @ w - Y[batch])
    return w


@pytest.mark.parametrize(
    ("options", "batches", "rates"),
    [
        ("updates=3, rate=0.1", [[0], [1], [2]], [0.1] * 3),
        ("epochs=2, batch=all, rate=0.05", [[0, 1, 2, 3, 4]] * 2, [0.05] * 2),
        ("updates=3, batch=3, rate=0.1", [[0, 1, 2], [3, 4, 0], [1, 2, 3]], [0.1] * 3),
        ("epochs=2, batch=3, rate=0.1", [[0, 1, 2], [3, 4]] * 2, [0.1] * 4),
        ("updates=5, rate=schedule([1, 0.2], [3, 0.1])", [[n] for n in range(5)], [0.2, 0.2, 0.15, 0.1, 0.1]),
    ],
)
def test_batches_and_schedules(backend, options, batches, rates):
    net = network(f"{LINEAR}train (on=rows, order=fixed, {options})", backend)
    expected = descend(net.weights["input->output"][:, 0].copy(), batches, rates)
    assert_allclose(net.train().weights["input->output"][:, 0], expected, rtol=1e-12)


def test_stages_follow_one_another_and_each_has_its_own_schedule(backend):
    stage = "train (on=rows, order=fixed, updates=2, rate=schedule([0, 0.2], [1, 0.1]))\n"
    net = network(LINEAR + stage * 2, backend)
    expected = descend(net.weights["input->output"][:, 0].copy(), [[0], [1]] * 2, [0.2, 0.1] * 2)
    assert_allclose(net.train().weights["input->output"][:, 0], expected, rtol=1e-12)


def test_a_linear_model_finds_the_least_squares_fit(backend):
    net = network(f"{LINEAR}train (on=rows, epochs=300, batch=all, rate=0.1)", backend).train()
    assert_allclose(net.weights["input->output"][:, 0], np.linalg.lstsq(X, Y)[0], atol=1e-9)


def test_logistic_regression_finds_the_maximum_of_the_likelihood(backend):
    net = connlang.load("regression").network(variant="logistic", backend=backend, dtype="float64").train()
    items = net._subject.sample(net._subject.simulation.corpora["words"]).items
    x = np.array([[item.columns["frequency"], item.columns["length"], 1] for item in items])
    known, w = np.array([item.columns["known"] for item in items]), np.zeros(3)
    for _ in range(30):  # Newton's method
        p = 1 / (1 + np.exp(-x @ w))
        w -= np.linalg.solve(x.T * p * (1 - p) @ x, x.T @ (p - known))
    assert_allclose([*net.weights["input->output"][:, 0], *net.weights["bias->output"]], w, atol=1e-6)


def test_the_perceptron_rule(backend):
    net = network(
        LINEAR.replace("linear", "step") + "train (on=rows, epochs=3, order=fixed, rate=0.5)", backend
    )
    w = net.weights["input->output"][:, 0].copy()
    start = w.copy()
    for x, y in list(zip(X, Y, strict=True)) * 3:
        if (1 if x @ w >= 0 else -1) != y:
            w += 0.5 * y * x
    assert (w != start).any()
    assert_allclose(net.train().weights["input->output"][:, 0], w)


def test_interactions_give_the_exact_solution_of_xor(backend):
    net = connlang.load("interactions").network(backend=backend, dtype="float64").train()
    assert net.labels["terms"] == ("a", "b", "a×b")
    assert_allclose(net.weights["terms->output"][:, 0], [0, 0, -1], atol=1e-6)


def blocks(text):
    subject = network(text)._subject
    return list(BatchSchedule(subject.simulation.stages[0], subject, Seed(1)).blocks())


def presented(text, field="item"):
    return np.concatenate([getattr(block.trials, field) for block in blocks(text)])


def test_a_shuffled_pass_has_every_item_once_also_across_blocks():
    passes = presented(f"{SRN}train (on=heard, updates=3000, batch=3)").reshape(-1, 30)
    assert (np.sort(passes, axis=1) == np.arange(30)).all()
    assert len(np.unique(passes, axis=0)) == len(passes) == 300


def test_a_sampled_batch_repeats_no_item():
    batches = presented(f"{SRN}train (on=heard, updates=200, batch=10, order=sampled)").reshape(-1, 10)
    assert all(len(set(batch)) == 10 for batch in batches)
    assert len(set(batches[:3].ravel())) < 30


def test_shares_of_presentations():
    text = f"{SPEAKER}train (on=few, updates=8000, no_message=0.7, producing=0.25)"
    assert presented(text, "message").mean() == pytest.approx(0.3, abs=0.02)
    assert presented(text, "producing").mean() == pytest.approx(0.25, abs=0.02)


def test_updates_count_words_when_each_word_is_a_batch():
    assert (
        sum(block.trials.ticks.sum() for block in blocks(f"{SRN}train (on=heard, updates=40001, batch=word)"))
        == 40001
    )


def test_limited_memory_cuts_sentences_into_stretches():
    (block,) = blocks(f"{SRN}train (on=heard, updates=100, restart=every(2, 3))")
    trials = block.trials
    goes_on = trials.start[1:] > 0
    assert (trials.start[1:][goes_on] == trials.stop[:-1][goes_on]).all()
    assert set(trials.ticks[:-1][goes_on]) == {2, 3}
    assert (trials.start[block.trial_at[:-1]] == 0).all()


def test_dropout_and_noise_are_drawn_as_stated():
    text = SRN.replace("logistic(6)", "logistic(6, dropout=0.2, noise=0.3)")
    draws = presented(
        text.replace("next_word()", "next_word(noise=0.05)") + "train (on=heard, updates=1000)", "draws"
    )
    noise, mask, target = draws[:, :6], draws[:, 6:12], draws[:, 12:]
    assert set(mask.ravel()) == {0, 1.25}
    assert [(mask == 0).mean(), noise.std(), target.std()] == pytest.approx([0.2, 0.3, 0.05], rel=0.03)


def test_dropout_and_noise_by_hand(backend):
    text = LINEAR.replace(
        "input -> output", "input -> hidden (one_to_one=true, fixed=1)\nlink hidden -> output"
    )
    text += "layer hidden = linear(2, bias=none, dropout=0.5, noise=0.1)\n"
    text = text.replace('columns("y")', 'columns("y", noise=0.2)') + "train (on=rows, epochs=1, order=fixed)"
    net = network(text, backend)
    subject = net._subject
    (block,) = BatchSchedule(subject.simulation.stages[0], subject, subject.seed.at("stage", 0)).blocks()
    w = net.weights["hidden->output"][:, 0].copy()
    assert net.trace([1, 0.5]).activations["output"][0, 0] == pytest.approx(X[0] @ w)
    for x, y, draws in zip(X, Y, block.trials.draws, strict=True):
        hidden = (x + draws[:2]) * draws[2:4]
        w -= 0.1 * hidden * (hidden @ w - y - draws[4])
    assert_allclose(net.train().weights["hidden->output"][:, 0], w, rtol=1e-12)


def test_frozen_links_and_links_with_their_own_rate():
    text = SRN.replace("link input, context ->", "link context -> hidden (rate=0)\nlink input ->")
    net = network(f"{text}train (on=heard, updates=5, freeze=[hidden -> output, bias -> hidden])")
    before = weights_of(net)
    after = weights_of(net.train())
    assert {name for name in before if before[name] != after[name]} == {"input->hidden", "bias->output"}


@pytest.mark.parametrize(
    ("init", "deviation"), [("uniform(0.3)", 0.3 / 3**0.5), ("normal(2)", 2), ("fan_in", 1 / 212 / 3**0.5)]
)
def test_initial_weights(init, deviation):
    net = network(SRN.replace("logistic(6)", f"logistic(200, init={init})"))
    assert net.weights["context->hidden"].std() == pytest.approx(deviation, rel=0.02)
    assert 0.9 < abs(net.weights["hidden->output"]).max() <= 1


def test_subjects_may_start_from_the_same_weights():
    def alike(text):
        return weights_of(network(text, subject=1)) == weights_of(network(text, subject=2))

    assert alike(f"{SRN}subjects (same_weights=true)")
    assert not alike(SRN)


def test_one_stream_carries_the_context_and_the_last_word_over(backend):
    text = SRN.replace('generate("animals", language=english, items=30)', "sentences({})")
    stage = "train (on=heard, epochs=2, order=fixed, batch=word, restart=never)"
    parted = network(text.format('"a b", "c a", "b"') + stage, backend).train()
    joined = network(
        text.format('"a b c a b a b c a b"') + stage.replace("epochs=2", "epochs=1"), backend
    ).train()
    assert weights_of(parted) == weights_of(joined)


@pytest.mark.parametrize("options", ["batch=4, momentum=0.9", "batch=word", "restart=never, no_message=0.5"])
def test_checkpoints_change_no_weight(backend, options):
    def trained(every):
        return weights_of(network(f"{SRN}train (on=heard, updates=150, {options}{every})", backend).train())

    assert trained("") == trained(", test_every=7")


def test_early_stopping_restores_the_best_checkpoint(backend):
    text = f"""{LINEAR}
        corpus other = table(columns=["a", "b", "y"], rows=[[1, 0, 0.3], [0, 1, 0]])
        defaults (init=uniform(0))
        test held_out = predict(other)
        train (on=rows, updates=100, batch=all, rate=0.01, test_every=2,
               stop=early(held_out.loss, patience=3))
    """
    path = [descend(np.zeros(2), [range(5)] * n, [0.01] * n) for n in range(0, 100, 2)]
    best = int(np.argmin([((w - [0.3, 0]) ** 2).sum() for w in path]))
    run = connlang.loads(text).train(backend=backend, dtype="float64")
    assert 0 < best < 40
    assert run.summary["update"].max() == 2 * (best + 3)
    assert_allclose(run.network().weights["input->output"][:, 0], path[best], rtol=1e-12)


def test_the_log_has_the_mean_loss_and_the_mean_squared_change(backend):
    model = connlang.loads(f"{LINEAR}train (on=rows, updates=1, batch=all, rate=0.1)")
    run = model.train(backend=backend, dtype="float64")
    before, after = (run.network(update=update).weights["input->output"][:, 0] for update in (0, 1))
    (row,) = run.training.itertuples()
    assert (row.layer, row.update) == ("output", 1)
    assert row.loss == pytest.approx(((X @ before - Y) ** 2).mean() / 2)
    assert row.weight_change == pytest.approx(((after - before) ** 2).mean())


def test_divergence_names_the_layer_and_the_update_and_keeps_the_last_good_weights(backend):
    def net(updates):
        text = f"{LINEAR}train (on=rows, updates={updates}, rate=50, momentum=0.99)"
        return connlang.loads(text).network(backend=backend)

    diverging = net(5000)
    with pytest.raises(
        connlang.RunFailure, match=r"`output` diverged at update \d+ \(epoch \d+\).*lower rate"
    ) as caught:
        diverging.train()
    assert weights_of(diverging) == weights_of(net(caught.value.last_good).train())
    with pytest.raises(connlang.RunFailure):
        net(caught.value.last_good + 1).train()


@pytest.mark.parametrize(("copied", "reset"), [("hidden", 0), ("context", 0.5)])
def test_a_copied_target_goes_on_from_the_last_sentence(copied, reset, backend):
    """The error of `guess` is its bias less the target, which is the copied layer a tick before."""
    model = connlang.loads(f"""
        corpus heard = sentences("a b c .", "b c a .", "c a b .")
        layer input   = previous_word()
        layer hidden  = tanh(2)
        layer context = copy(hidden)
        layer guess   = linear(2)
        layer output  = softmax(@words)
        link input, context -> hidden -> output
        target output = next_word()
        target guess  = copy({copied})
        train (on=heard, updates=1, batch=3, order=fixed, rate=0.1, restart=never)
        test t = predict(heard, layer=output, record=[activation({copied})])""")
    network = model.network(backend=backend, dtype="float64")
    seen = network.test("t").filter(like="activation").to_numpy()
    bias = network.weights["bias->guess"].copy()
    errors = bias - np.vstack([[reset, reset], seen[:-1]])
    assert network.train().weights["bias->guess"] == pytest.approx(bias - 0.1 * errors.sum(0))
