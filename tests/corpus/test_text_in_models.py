"""A word is cut and folded alike in a file, in a model, and in what is given to a trained network."""

import pytest
from click.testing import CliRunner

import connlang
from connlang.cli.main import application
from connlang.corpus.tokenising import Tokeniser
from tests.corpus.support import read, sentences

MODEL = """
corpus text = read("text.txt", {options})
layer input = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=text, updates=1)
subjects (count=1)
"""


def trained(folder, text, options, more=""):
    (folder / "text.txt").write_text(text, encoding="utf-8")
    (folder / "m.conn").write_text(MODEL.format(options=options) + more, encoding="utf-8")
    return connlang.load(folder / "m.conn").train(out=folder / "run", jobs=1, backend="numpy")


def heard(run, sentence):
    """The words of a sentence, which scoring and tracing must agree on."""
    words = list(run.score([sentence]).word)
    assert list(run.network().trace(sentence).words) == words
    return " ".join(words)


@pytest.mark.parametrize("code", ["tr", "az", "tr-TR"])
@pytest.mark.parametrize("format_", ["prose", "text"])
def test_turkish_capitals(code, format_):
    corpus = read("a.txt", "İki IŞIK I\u0307ki", format=format_, written_in=code, unknown="BİLİNMEYEN")
    assert (sentences(corpus), corpus.unknown) == (["iki ışık iki"], "bilinmeyen")


def test_a_greek_word_ends_in_the_final_sigma_whatever_follows():
    assert Tokeniser(prose=True).words("ΟΔΟΣ...οδος") == ("οδος", "...", "οδος")


@pytest.mark.slow
def test_turkish_words_named_in_a_model_or_typed(tmp_path):
    more = """
    units @lights = ["Işık"]
    test t = predict(text, at=end)
    result share = mean(t.word == "KIR")
    result lights = mean(t.word in @lights)
    """
    run = trained(tmp_path, "İki kır ışık kır kir", 'written_in="tr"', more)
    assert list(run.results.value) == pytest.approx([0.4, 0.2])
    assert heard(run, "İki KIR Işık") == "iki kır ışık"


def test_turkish_capitals_in_a_unit_and_in_a_region(tmp_path):
    more = """
    layer hidden = tanh(2)
    link input -> hidden (omit=["KIR", "İki"])
    link hidden -> output
    test t = predict(text, record=[activation(input)], at=end)
    test r = predict(text, per=region, at=end)
    result unit = mean(t.activation(input, "KIR"))
    result light = mean(r.word == "ışık")
    result field = mean(r.word in ["Kır"])
    """
    run = trained(tmp_path, "Işık | KIR | kır | kir | İki", 'written_in="tr", regions="|"', more)
    assert list(run.results.value) == pytest.approx([0.4, 0.2, 0.4])


def test_raw_japanese_for_a_grammar_is_cut_into_its_own_words(tmp_path):
    rules = 'end "。"\nSentence -> "猫" "が" "食べた" | "猫" "は" "いる" | "猫" "はいる"'
    (tmp_path / "g.lang").write_text(rules, encoding="utf-8")
    language = connlang.load_grammar(tmp_path / "g.lang").language()
    assert language.next_words("猫が") == {"食べた": 1}
    assert language.score(None, "猫が食べた。").grammatical
    assert language.score(None, "猫 はいる").grammatical
    assert language.score(None, "猫が 走った").outside_from == 2
    with pytest.raises(connlang.Mistake, match="could be `猫 はいる` or `猫 は いる`"):
        language.score(None, "猫はいる")
    with pytest.raises(connlang.Mistake, match="limit of 1,000"):
        language.next_words("猫" * 100_000)


def test_raw_japanese_typed_in_a_model_or_given_to_its_network(tmp_path):
    pytest.importorskip("sudachipy")
    more = 'corpus typed = sentences("魚を猫が食べた。")\ntest t = predict(typed, at=end)'
    run = trained(tmp_path, "猫が魚を食べた。学校へ行く。", "format=prose", more)
    assert " ".join(run.tests["t"].word) == heard(run, "魚を猫が食べた。") == "魚 を 猫 が 食べ た 。"
    assert heard(run, "学校猫") == "学校 猫"


def test_a_network_of_parted_japanese_takes_its_own_words_whole(tmp_path):
    run = trained(tmp_path, "猫 が 魚 を 食べました 。", "format=text")
    assert heard(run, "食べました。") == "食べました 。"


def test_a_network_of_letters_hears_letters(tmp_path):
    assert heard(trained(tmp_path, "many years", "tokens=characters"), "Any") == "a n y"


def test_the_options_reach_the_command_line(tmp_path):
    (path := tmp_path / "a.csv").write_text("right,wrong\nIşık,ışk\n", encoding="utf-8")
    flags = "--pair right --pair wrong --written-in tr --tokens characters"
    assert "ı (3)" in CliRunner().invoke(application, ["corpus", str(path), *flags.split()]).stdout


def test_typed_text_takes_the_options_of_text(tmp_path):
    more = """
    corpus typed = sentences("KIR", tokens=characters, written_in="tr")
    corpus rows = table(columns=["sentence"], rows=[["İR"]], like=text, replace=[İ="K"])
    test t = predict(typed, at=end)
    test u = predict(rows, at=end)
    """
    run = trained(tmp_path, "kır kir", 'tokens=characters, written_in="tr"', more)
    assert ["".join(run.tests[name].word) for name in "tu"] == ["kır", "kr"]


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("Hound", 'replace=[Hound="dog"]'),
        ("hound", 'case=keep, replace=[Hound="dog"]'),
        ("hound", 'like=cased, replace=[hound="Dog"]'),
    ],
)
def test_sentences_that_become_the_same_are_held_out_together(tmp_path, written, options):
    text = "".join(f"{x} {y} {last}\n" for last in ("dog", written) for x in "abc" for y in "abc")
    more = "corpus rest = held_out(text)\ntest t = predict(rest, per=sentence, at=end)"
    more += '\ncorpus cased = sentences("A", case=keep)'
    rows = trained(tmp_path, text, f"hold_out=0.3, {options}", more).tests["t"]
    assert len(rows) == 6 and rows.sentence.nunique() == 3 and not rows.seen_sentence.any()


@pytest.mark.parametrize(
    ("text", "other", "cause"),
    [
        ("猫が魚を食べた。", "猫が 魚を 食べた。", "`猫が` is one word here, but .* has `猫 が`"),
        ("猫 が 魚 を 食べた 。", "猫が魚を食べた。", "cut into `食べ た`, but .* has `食べた` as one word"),
    ],
)
def test_text_that_is_cut_otherwise_than_training_is_refused(tmp_path, text, other, cause):
    pytest.importorskip("sudachipy")
    (tmp_path / "other.txt").write_text(other, encoding="utf-8")
    for source in ('read("other.txt", like=text)', f'sentences("{other}", like=text)'):
        with pytest.raises(connlang.ConnlangError, match=cause):
            trained(tmp_path, text, "vocabulary=20", f"corpus other = {source}")
    run = trained(tmp_path, text, "vocabulary=20")
    with pytest.raises(connlang.ConnlangError, match=cause):
        run.score([other])
    words = list(run.score([text]).word)
    assert list(run.score([" ".join(words)]).word) == words
    assert list(run.score(["猫が 魚を"], tokens="words").word) == ["猫", "が", "魚", "を"]
