"""`predict`, `produce` and `cluster`, with lesions, priming and adaptation."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import connlang
from connlang.procedures.cluster import principal_components
from connlang.procedures.runner import PreparedTest
from tests.support import SPEAKER, SRN, slow, weights_of

TRAIN = "train (on=input_language, updates=400, batch=5, rate=0.003, momentum=0.9, decay=0.0001)\n"
PRIMES = 'corpus primes = generate("animals", language=japanese, items=40)\n'


@cache
def learned_weights():
    return dict(connlang.loads(SPEAKER + TRAIN).network().train().weights)


def trained(tests, backend="native"):
    """Returns a speaker that has these tests. All get the weights of one training."""
    network = connlang.loads(SPEAKER + TRAIN + PRIMES + tests).network(backend=backend)
    network.weights.update(learned_weights())
    return network


def test_word_measures_follow_from_the_output(backend):
    net = trained(
        "test t = predict(few, message=true, record=[error(output), activation(hidden), mass(@food)])",
        backend,
    )
    table = net.test("t")
    rows = table[table["item"] == 1]
    message = " ".join(f"{role}={rows[role].iloc[0]}" for role in ("ACTION", "AGENT", "PATIENT"))
    trace = net.trace(rows.sentence.iloc[0], message)
    y, words = trace.frame("output").astype(float), list(rows.word)
    p = np.array([y.iloc[tick][word] for tick, word in enumerate(words)])
    assert words == list(trace.words)
    assert list(rows.position) == [1, 2, 3, 4, 5, 6]
    assert list(rows.predicted) == list(y.idxmax(axis=1))
    close = {"rtol": 1e-4, "atol": 1e-6}
    assert_allclose(rows.probability, p, **close)
    assert_allclose(rows.surprisal, -np.log2(p), **close)
    assert_allclose(rows.loss, -np.log(p), **close)
    assert_allclose(rows.entropy, -(y * np.log2(y)).sum(axis=1), **close)
    assert_allclose(rows["mass(@food)"], y.apple + y.cake, **close)
    assert_allclose(rows["activation(hidden, 3)"], trace.activations["hidden"][:, 2], **close)
    assert_allclose(table["error(output)"], 2 * (1 - table.probability), atol=1e-5)  # the N400


def test_distances_from_the_grammars_distribution():
    net = connlang.loads(f"{SRN}test t = predict(heard)").network(backend="numpy", dtype="float64")
    row = net.test("t").iloc[1]
    q = net.trace(row.sentence).frame("output").iloc[1]
    p = pd.Series(connlang.load_grammar("animals").language("english").next_words("the"))
    assert row.divergence == pytest.approx((p * np.log(p / q)).sum())
    assert row.cosine == pytest.approx((p * q).sum() / np.linalg.norm(p) / np.linalg.norm(q))
    assert row.city_block == pytest.approx(q.sub(p, fill_value=0).abs().sum())


def test_an_item_outside_the_grammar_has_empty_cells_and_keeps_its_conditions():
    text = f"""{SRN}train (on=heard, updates=0)
        corpus own = table(columns=["sentence", "word", "cloze"], rows=[["the [the] dog .", "007", "0,5"]],
                           grammar="animals", language=english)
        test t = predict(own)"""
    table = connlang.loads(text).network(backend="numpy").test("t")
    assert list(table.cosine.isna()) == [False, False, True, True]
    assert list(table.critical) == [False, True, False, False]
    assert (set(table["item.word"]), set(table.cloze)) == ({"007"}, {0.5})


def test_production_is_judged_by_the_grammar(backend):
    net = trained("test t = produce(odd_meals)", backend)
    japanese = connlang.load_grammar("animals").language("japanese")
    for row in net.test("t").itertuples():
        assert row.produced == net.say(row.message)
        assert row.meaning == japanese.score(row.message, row.produced).meaning
        assert row.exact == (row.produced == row.sentence)
        assert not row.seen_message


def test_production_has_a_limit_a_threshold_and_a_draw(backend):
    tests = """test short = produce(few, limit=2)
               test strict = produce(few, threshold=2)
               test drawn = produce(few, choose=sample, repeats=2)"""
    net = trained(tests, backend)
    with pytest.warns(connlang.ConnlangWarning, match="cut at the limit of 2 words"):
        short = net.test("short")
    assert {len(words.split()) for words in short.produced} == {2}
    assert set(" ".join(net.test("strict").produced).split()) == {"…"}
    first, second = (list(rows.produced) for _, rows in net.test("drawn").groupby("repeat"))
    assert first != second
    assert list(net.test("drawn").produced) == first + second


@pytest.mark.parametrize("lesion", ["cut(concepts -> output, share={})", "silence(hidden, share={})"])
def test_a_lesion_of_share_0_changes_nothing(backend, lesion):
    tests = [f"test t{n} = predict(few, message=true, lesion={lesion.format(n / 2)})" for n in (0, 1)]
    net = trained("\n".join(["test whole = predict(few, message=true)", *tests]), backend)
    before = weights_of(net)
    assert_frame_equal(net.test("t0"), net.test("whole"), check_exact=True)
    assert net.test("t1").loss.mean() > net.test("whole").loss.mean()
    assert weights_of(net) == before


def test_a_lesion_takes_exactly_its_share_and_each_repeat_has_its_own(backend):
    test = """test t = predict(few, message=true, lesion=silence(hidden, share=0.3), repeats=4,
                               record=[activation(hidden)])"""
    table = trained(test, backend).test("t")
    silent = (table.filter(like="activation") == 0).groupby(table["repeat"]).all()
    assert list(silent.sum(axis=1)) == [6] * 4
    assert len(silent.drop_duplicates()) > 1


def test_cutting_a_whole_link_equals_setting_it_to_0():
    net = trained(
        """test cut = predict(few, message=true, lesion=cut(concepts -> output))
           test t = predict(few, message=true)"""
    )
    cut = net.test("cut")
    net.weights["concepts->output"] = 0
    assert_frame_equal(cut, net.test("t"))


def test_a_prime_with_rate_0_has_no_effect(backend):
    after = "after=prime(primes, rate={}, lag=[0, 2], fillers=primes)"
    tests = [f"test t{n} = predict(few, message=true, {after.format(n / 100)})" for n in (0, 1)]
    net = trained("\n".join(["test plain = predict(few, message=true)", *tests]), backend)
    plain = net.test("plain").set_index(["item", "position"]).probability
    shifts = [
        (table.set_index(["item", "position"]).probability - plain).abs()
        for table in map(net.test, ["t0", "t1"])
    ]
    assert len(shifts[0]) == 2 * len(plain)
    assert shifts[0].max() < 1e-6 < 1e-3 < shifts[1].max()


def test_a_primed_trial_is_one_update_on_the_prime_without_its_message(backend):
    text = SPEAKER + "corpus prime = {}\ntrain (on=prime, updates={}, rate=0.05, no_message=1)\n{}"
    prime = 'generate("animals", language=japanese, items=1)'
    primed = connlang.loads(
        text.format(prime, 0, "test t = predict(few, message=true, after=prime(prime, rate=0.05))")
    )
    taught = connlang.loads(text.format(prime, 1, "test t = predict(few, message=true)"))
    options = {"backend": backend, "dtype": "float64"}
    found = primed.network(**options).test("t").sort_values(["item", "position"])
    assert_allclose(found.probability, taught.network(**options).train().test("t").probability, rtol=1e-10)


def test_weights_and_optimiser_state_come_back_to_the_bit(backend):
    test = "test t = produce(few, after=prime(primes, rate=0.5, produced=true))"
    text = SPEAKER + TRAIN.replace("400", "10") + PRIMES + test
    subject = connlang.loads(text).network(backend=backend).train()._subject
    before = {name: array.tobytes() for name, array in subject.state.arrays().items()}
    assert subject.state.moment1.any()
    PreparedTest(subject.simulation.tests["t"], subject).run()
    assert {name: array.tobytes() for name, array in subject.state.arrays().items()} == before


def test_factors_are_crossed_within_the_condition():
    after = """prime(primes, rate=0.01, lag=[0, 3], fillers=few, items=7, where=prime.AGENT != AGENT,
                     each=[prime.structure, prime.ACTION == ACTION])"""
    table = trained(f"test t = produce(few, after={after})").test("t")
    cells = table.groupby(["prime.structure", table["prime.ACTION"] == table.ACTION, "lag"])
    assert list(cells.size()) == [7] * 8
    assert (table["prime.AGENT"] != table.AGENT).all()
    assert (table.groupby("trial")[["item", "prime.item"]].nunique() == 1).all().all()


def test_adaptation_scores_each_item_before_it_learns_from_it(backend):
    text = (
        SRN + 'train (on=heard, updates=0)\ncorpus own = sentences("the dog .", "the dog .", "the dog .")\n'
    )
    net = connlang.loads(text + "test still = predict(own)\ntest adapting = predict(own, rate=0.1)").network(
        backend=backend
    )
    still, adapting = (net.test(name).groupby("item").loss.sum() for name in ("still", "adapting"))
    assert adapting[1] == pytest.approx(still[3])
    assert adapting[1] > adapting[2] > adapting[3]


def test_clusters_are_of_the_mean_state_after_each_word():
    text = SRN + "train (on=heard, updates=0)\ntest words = predict(heard, record=[activation(hidden)])\n"
    net = connlang.loads(
        text + "test tree = cluster(heard, layer=hidden, classes=[@animate, @food])"
    ).network(backend="numpy")
    for word, row in zip(net.labels["input"], net.weights["input->hidden"], strict=True):
        row[:] = 9 if word in ("apple", "cake") else -9 if word != "cat" else [9, 9, 9, 9, 9, -9]
    tree, words = net.test("tree").set_index("word"), net.test("words")
    means = words.filter(like="activation").groupby(words.previous).mean()
    assert_allclose(tree.filter(like="activation"), means.loc[tree.index], atol=1e-6)
    assert sorted(sorted(rows.index) for _, rows in tree.groupby("group")) == [
        ["apple", "cake", "cat"],
        ["boy", "dog", "girl"],
    ]
    assert tree.purity.mean() == pytest.approx(5 / 6)
    assert tree.nearest["apple"] == "cake"
    assert tree.pc1.var() > tree.pc2.var() > tree.pc3.var()


@pytest.mark.parametrize("backend", [slow("numpy"), "native"])
def test_adding_tests_changes_no_training_result(backend):
    tests = """test a = produce(few, after=prime(primes, rate=0.3), lesion=silence(roles, share=0.5))
               test b = predict(few, message=false, rate=0.02, record=[error(hidden)])"""
    stage = "train (on=input_language, updates=15, batch=5, rate=0.003, momentum=0.9, test_every=5)\n"
    bare, tested = (
        connlang.loads(SPEAKER + stage + PRIMES + each).train(backend=backend) for each in ("", tests)
    )
    assert weights_of(bare.network()) == weights_of(tested.network())
    assert_frame_equal(bare.training, tested.training, check_exact=True)


def test_overlap_with_training_is_reported_for_messages_and_sentences_apart(here):
    (here / "she.lang").write_text(
        """
class woman = aunt queen nurse
message sleep = (ACTION=sleeps, AGENT=@woman)
language pronouns {
  aunt = "she"
  queen = "she"
  nurse = "she"
  Sentence -> AGENT ACTION
}""",
        encoding="utf-8",
    )
    text = """include "prodsrn"
        corpus input_language = generate("she", items=1)
        corpus odd_meals = generate("she", items=all, disjoint_from=input_language)"""
    with pytest.warns(connlang.ConnlangWarning, match="0 of the messages and 2 of the sentences"):
        novel = connlang.loads(text, updates=0).train(subjects=1, backend="numpy").tests["novel"]
    assert novel.seen_sentence.all()
    assert not novel.seen_message.any()


def test_words_that_are_replaced_by_one_share_their_true_probability():
    merged = 'corpus c = generate("animals", language=english, items=1, replace=[dog="cat"])\n'
    with pytest.warns(connlang.ConnlangWarning, match="`cat` now stands for several"):
        net = connlang.loads(f"{SRN}{merged}test t = predict(c)").network(backend="numpy", dtype="float64")
    row = net.test("t").iloc[1]
    q = net.trace(row.sentence).frame("output").iloc[1]
    p = pd.Series(connlang.load_grammar("animals").language("english").next_words("the"))
    p = p.rename({"dog": "cat"}).groupby(level=0).sum()
    assert row.divergence == pytest.approx((p * np.log(p / q)).sum())


@pytest.mark.parametrize(
    "points", [np.eye(6), np.array([[0.1, 0.7, 0.3], [0.9, 0.2, 0.3]])], ids=["alike", "two"]
)
def test_rounding_does_not_choose_among_tied_components(points):
    """Six one-hot points have five components of one variance, and two points are equally far out."""
    scores, random = principal_components(points, 3), np.random.default_rng(1)
    assert scores[0, 0] == pytest.approx(np.linalg.norm(points[0] - points.mean(0)))
    variances = np.linalg.eigvalsh(np.cov(points.T))[::-1][:3]
    assert_allclose(np.cov(scores.T), np.diag(variances), atol=1e-12)
    for _ in range(20):
        rounded = points + random.normal(0, 1e-14, points.shape)
        assert_allclose(principal_components(rounded, 3), scores, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "layer"), [("this_word", "input"), ("this_word", "last"), ("previous_word", "last")]
)
def test_a_word_is_clustered_by_the_state_that_it_has_just_reached(kind, layer):
    network = connlang.loads(f"""
        corpus heard = sentences("a b c d e .", "c a b e d .")
        layer input = {kind}()
        layer last = copy(input, reset=0)
        layer output = softmax(@words)
        link last -> output
        target output = next_word()
        test t = cluster(heard, layer={layer})""").network(backend="numpy")
    table = network.test("t")
    assert len(table) >= 5
    assert [row[f"activation({layer}, {row.word})"] for _, row in table.iterrows()] == [1] * len(table)
