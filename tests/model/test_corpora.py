"""Sources of items, inventories, includes, variants and settings."""

import os
import subprocess
import sys
from collections import Counter

import pytest

import connlang
from tests.support import SRN

HEARD = f"{SRN}train (on=heard, updates=1)\n"


def items(text, name, subject=1, variant="base"):
    subject = connlang.loads(text).network(subject=subject, variant=variant, backend="numpy")._subject
    return list(subject.sample(subject.simulation.corpora[name]).items)


def test_each_subject_draws_its_own_corpus_unless_it_is_shared():
    text = (
        f'{HEARD}corpus common = generate("animals", items=20, shared=true)\nvariant v {{ param rate = 1 }}'
    )
    assert items(text, "heard") == items(text, "heard", variant="v") != items(text, "heard", subject=2)
    assert items(text, "common") == items(text, "common", subject=2)


def test_a_word_that_is_held_out_of_training_still_has_a_unit():
    text = HEARD.replace("items=30", 'items=30, where=AGENT != "dog" and PATIENT != "dog"')
    assert all("dog" not in item.words for item in items(text, "heard"))
    assert "dog" in connlang.loads(text).describe()["inventories"]["words"]


@pytest.mark.parametrize(
    ("options", "counts"),
    [("", (30, 2)), (", shares=[0.75, 0.25]", (6, 2)), (", shares=[0.2, 0.8], items=10", (2, 8))],
)
def test_mixing(options, counts):
    text = (
        f'{HEARD}corpus two = sentences("the dog .", "the cat .")\ncorpus both = mix([heard, two]{options})'
    )
    found = Counter(item.columns["corpus"] for item in items(text, "both"))
    assert (found["heard"], found["two"]) == counts


def test_alternating_items():
    text = f'{HEARD}corpus a = sentences("dog", "cat")\ncorpus b = sentences("boy", "girl")\n'
    mixed = items(text + "corpus both = mix([a, b], order=alternating)", "both")
    assert [item.words[0] for item in mixed] == ["dog", "boy", "cat", "girl"]


def test_a_bilingual_network_speaks_the_language_that_it_is_asked_for():
    network = (
        connlang.loads("""
        include "dualpath"
        param hidden_size = 20
        corpus in_english  = generate("animals", language=english, items=100)
        corpus in_japanese = generate("animals", language=japanese, items=100)
        corpus input_language = mix([in_english, in_japanese], shares=[0.5, 0.5])
        test english  = produce(in_english)
        test japanese = produce(in_japanese)
    """)
        .network()
        .train()
    )
    assert min(network.test(name).meaning.mean() for name in ("english", "japanese")) > 0.7
    message = "ACTION=EATS AGENT=DOG PATIENT=CAKE"
    assert "the" in network.say(message, "ACTION AGENT PATIENT ENGLISH").split()
    assert "ga" in network.say(message, "ACTION AGENT PATIENT JAPANESE").split()


def test_a_replaced_word_keeps_its_class_and_its_place_in_the_grammar():
    text = HEARD + 'units @words = [@words, "zog"]\ntest t = predict(new)\n'
    text += 'corpus new = generate("animals", language=english, items=30, replace=[dog="zog"])'
    table = connlang.loads(text).network(backend="numpy").test("t")
    assert "dog" not in set(table.word)
    assert set(table["class"][table.word == "zog"]) == {"animate"}
    assert table.cosine.notna().all()


def test_words_beyond_the_vocabulary_are_flagged_and_every_word_has_a_row(here):
    (here / "text.txt").write_text("Owls hoot.\nOwls hoot.\nFoxes bark.\n", encoding="utf-8")
    text = HEARD.replace('generate("animals", language=english, items=30)', 'read("text.txt", vocabulary=3)')
    text += 'corpus own = sentences("owls zorp .")\ntest t = predict(own)'
    with pytest.warns(connlang.ConnlangWarning, match="takes 1 of the 3 words of `own`"):
        table = connlang.loads(text).network(backend="numpy").test("t")
    assert list(zip(table.word, table.unknown, strict=True)) == [
        ("owls", False),
        ("zorp", True),
        (".", False),
    ]
    assert (table.surprisal > 0).all()


def test_conditions_are_the_same_with_decimal_commas(here):
    (here / "a.csv").write_text("sentence,cloze,id\nthe dog .,0.5,007\nthe cat .,,1\n", encoding="utf-8")
    (here / "b.csv").write_text("Sentence;Cloze;ID\nthe dog .;0,5;007\nthe cat .;;1\n", encoding="utf-8")
    text = f'{HEARD}corpus a = read("a.csv")\ncorpus b = read("b.csv")'
    assert items(text, "a") == items(text, "b")
    assert [dict(item.columns) for item in items(text, "b")] == [
        {"cloze": 0.5, "id": "007"},
        {"cloze": None, "id": "1"},
    ]


def test_paths_are_relative_to_the_file_that_names_them(here):
    (here / "lab" / "parts").mkdir(parents=True)
    (here / "lab" / "parts" / "words.txt").write_text("inner words .", encoding="utf-8")
    (here / "words.txt").write_text("outer words .", encoding="utf-8")
    network = HEARD.replace('generate("animals", language=english, items=30)', "read(data)")
    (here / "lab" / "parts" / "net.conn").write_text(f'param data = "words.txt"\n{network}', encoding="utf-8")
    (here / "lab" / "main.conn").write_text('include "parts/net.conn"', encoding="utf-8")
    assert "inner" in connlang.load("lab/main").describe()["inventories"]["words"]
    assert "outer" in connlang.load("lab/main", data="words.txt").describe()["inventories"]["words"]


def test_variants_replace_add_and_drop():
    model = connlang.loads(
        """
        include "dualpath"
        test hurt = produce(odd_meals, lesion=cut(compress -> output, share=0.1))
        variant small { param hidden_size = 3 }
        variant direct {
          drop layer compress
          link hidden -> output
          subjects (same_weights=true)
        }""",
        hidden_size=7,
    )
    base, small, direct = map(model.describe, model.variants)
    assert [each["weights"]["bias->hidden"]["shape"] for each in (base, small, direct)] == [(7,), (3,), (7,)]
    assert set(base["weights"]) ^ set(direct["weights"]) == {
        "hidden->compress",
        "compress->output",
        "bias->compress",
        "hidden->output",
    }
    assert (list(direct["tests"]), direct["subjects"]) == (["trained", "novel"], 10)


def test_the_order_of_statements_does_not_matter_to_the_result():
    def output(text):
        return (
            connlang.loads(text)
            .network(backend="numpy", dtype="float64")
            .train()
            .trace("the dog .")
            .activations["output"]
        )

    assert output("\n".join(reversed(HEARD.split("\n")))) == pytest.approx(output(HEARD), rel=1e-12)


def test_keywords_may_name_layers():
    text = (
        HEARD.replace("hidden", "target").replace("context", "event").replace("layer input ", "layer link ")
    )
    assert connlang.loads(text.replace("link input,", "link link,")).describe()["order"] == [
        "link",
        "event",
        "target",
        "output",
    ]


@pytest.mark.slow
def test_no_result_depends_on_pythons_hash_seed(here):
    def summary(hash_seed):
        arguments = [
            "train",
            "dualpath",
            "--subjects=1",
            "--set=updates=20",
            "--backend=numpy",
            f"--out={hash_seed}",
        ]
        subprocess.run(
            [sys.executable, "-m", "connlang", *arguments],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            check=True,
            capture_output=True,
        )
        return [
            (here / hash_seed / name).read_bytes()
            for name in ("summary.csv", "tests/trained.csv", "run.json")
        ]

    assert summary("1") == summary("2")


def test_a_language_cannot_be_cued_by_a_feature_that_means_something_else(here):
    rules = "message m = (A=hoots, X=owl)\nlanguage a { Sentence -> X A }\nlanguage b { Sentence -> A X }"
    (here / "two.lang").write_text(rules, encoding="utf-8")
    text = 'include "prodsrn"\ndrop test novel\ncorpus input_language = mix([both])\n'
    with pytest.raises(connlang.Mistake, match="`A` is already an event feature"):
        connlang.loads(text + 'corpus both = generate("two", language=[a, b], items=2)')
