"""What is cut short, rounded away or passed over is told."""

import pytest

import connlang
from connlang.base.errors import ConnlangWarning
from tests.evaluation.support import examined, prepared, told, warnings_of
from tests.support import SPEAKER, SRN

UNTRAINED = SRN + "train (on=heard, updates=0)\n"
MEAL = "ACTION=EATS AGENT=DOG PATIENT=CAKE"


def network_of(text):
    return connlang.loads(text).network(backend="numpy")


def always_saying(network, word):
    network.weights["bias->output"][network.labels["output"].index(word)] = 50
    return network


def drawing_warnings(text, name):
    subject = network_of(text)._subject
    return [each.message for each in subject.sample(subject.simulation.corpora[name]).warnings]


@pytest.mark.parametrize("lesion", ["silence(hidden, share={})", "cut(context -> hidden, share={})"])
def test_a_lesion_that_rounds_to_nothing(lesion, recwarn):
    text = UNTRAINED + f"test t = predict(heard, lesion={lesion})"
    connlang.loads(text.format(0))
    connlang.loads(text.format(0.1))
    assert not recwarn
    with pytest.warns(ConnlangWarning, match="so the lesion does nothing"):
        connlang.loads(text.format(0.01))


def test_a_part_of_a_mix_that_rounds_to_nothing():
    text = UNTRAINED + 'corpus rare = sentences("dog")\ncorpus both = mix([heard, rare], shares={}, items=20)'
    assert "no item of `rare`" in drawing_warnings(text.format([0.99, 0.01]), "both")[0]
    assert not drawing_warnings(text.format([1, 0]), "both")


def test_sentences_that_cannot_be_kept_out_for_want_of_a_message():
    text = (
        UNTRAINED
        + 'corpus own = sentences("dog")\ncorpus new = generate("animals", items=3, disjoint_from={})'
    )
    assert "passes over 1 item with none" in drawing_warnings(text.format("own"), "new")[0]
    assert not drawing_warnings(text.format("heard"), "new")


def test_priming_pairs_that_are_repeated():
    text = (
        UNTRAINED
        + 'corpus two = sentences("dog", "cat")\ntest t = predict(two, after=prime(two, rate=1, items={}))'
    )
    assert "6 of 10 are repeats" in warnings_of(network_of(text.format(10)))[0]
    assert not warnings_of(network_of(text.format(4)))


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("produce(bare)", 1),
        ("predict(bare, message=true)", 1),
        ("produce(few, after=prime(bare, rate=0.1, produced=true))", 1),
        ("produce(few, after=prime(bare, rate=0.1))", 0),
        ("predict(bare, message=false)", 0),
    ],
)
def test_messages_that_are_asked_for_but_missing(test, count):
    found = warnings_of(network_of(f'{SPEAKER}corpus bare = sentences("dog .")\ntest t = {test}'))
    assert sum("the messages of `bare`, but it has none" in each for each in found) == count


def test_a_message_that_the_network_cannot_take():
    with pytest.warns(ConnlangWarning, match="takes no message"):
        network_of(UNTRAINED).trace("the dog", MEAL)


def test_speech_that_is_cut_off(here):
    (here / "g.lang").write_text('Sentence -> "dog" "dog" | "cat"', encoding="utf-8")
    text = UNTRAINED.replace('"animals", language=english', '"g.lang"') + "test t = produce(heard, limit={})"
    cut, longer = (always_saying(network_of(text.format(limit)), "dog") for limit in (2, 3))
    assert told(examined(cut)[1], "reached `limit`") == 30
    assert not examined(longer)[1]
    with pytest.warns(ConnlangWarning, match="stopped after 100 words"):
        cut.say()


def test_a_message_with_too_many_sayings_to_compare(here):
    rules = "Sentence -> X" + " Any" * 7 + '\nAny -> "a" | "b" | "c" | "d"'
    (here / "g.lang").write_text(f"message m = (X=dog)\n{rules}", encoding="utf-8")
    text = UNTRAINED.replace('"animals", language=english, items=30', '"g.lang", items=2')
    table, notices = examined(always_saying(network_of(text + "test t = produce(heard, limit=1)"), "dog"))
    assert (list(table.mistake), told(notices, "too many sayings")) == (["other"] * 2, 2)


def test_a_softmax_output_is_correct_at_any_of_its_largest_targets():
    network = network_of("""
    corpus patterns = table(columns=["x", "a", "b"], rows=[[1, 0.5, 0.5], [1, 1, 0], [1, 0, 0]])
    layer input = columns("x")
    layer output = softmax(2)
    link input -> output
    target output = columns("a", "b")
    test t = predict(patterns)
    """)
    network.weights["bias->output"] = [0, 9]
    table, notices = examined(network)
    assert (list(table.correct[::2]), told(notices, "targets of a softmax")) == ([True, False, None], 2)


def test_a_word_that_only_another_corpus_puts_into_a_class_is_not_missed_from_the_clusters():
    text = f"""{UNTRAINED}units @words = [@words, "zog"]
    corpus other = generate("animals", language=english, items=3, replace=[dog="zog"])
    test t = cluster(heard, layer=hidden, classes=[@animate])"""
    assert not warnings_of(network_of(text))


@pytest.mark.slow
def test_items_with_no_prime():
    text = SPEAKER + (
        'corpus all = generate("animals", language=japanese, items=all)\n'
        'corpus dogs = generate("animals", language=japanese, items=all, where=AGENT == "dog")\n'
        "test t = produce(all, after=prime(dogs, rate=0.1, where={}))"
    )
    network = network_of(text.format("prime.AGENT != AGENT"))
    dogs = len(prepared(network).procedure.sample.items) - len(examined(network)[0])
    assert dogs > 0
    assert any(f"no prime for {dogs} items" in each for each in warnings_of(network))
    meant = network_of(text.format('prime.AGENT != AGENT and AGENT != "dog"'))
    assert not any("no prime" in each for each in warnings_of(meant))


@pytest.mark.parametrize(("words", "is_told"), [(20, False), (30, True)])
def test_a_message_with_too_many_readings(tmp_path, monkeypatch, words, is_told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "open.lang").write_text(
        f"class noun = n1..n{words}\n"
        "message m = (ACTION=go, A=@noun, B=@noun, C=@noun) (unbound=[A, B, C])\n"
        "Sentence -> A ACTION B C\n"
    )
    (tmp_path / "mine.tsv").write_text("sentence\tmessage\nn1 go n2 n3 .\tACTION=GO\n")
    text = SRN.replace('"animals", language=english', '"open"') + (
        'train (on=heard, updates=0)\ncorpus mine = read("mine.tsv", grammar="open")\ntest t = produce(mine)'
    )
    assert any("20,000 readings" in each for each in warnings_of(network_of(text))) == is_told
