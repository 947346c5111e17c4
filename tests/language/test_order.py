"""`order`, and the warnings for a `move` or `swap` that some rule escapes."""

from itertools import permutations

import pytest
from pygments.token import Keyword

import connlang
from connlang.syntax.highlighting import LangLexer
from tests.language.helpers import grammar_of, mistakes_of, sentences_of
from tests.support import command

DROPPING = """
message event = (ACTION=sees, AGENT=dog, PATIENT=cat)
language sov {
  Sentence -> subject:AGENT object:PATIENT verb:ACTION
  Sentence -> object:PATIENT verb:ACTION  (omit=[AGENT])
  Sentence -> subject:AGENT verb:ACTION   (omit=[PATIENT])
}
"""
WORDS = {"subject": "dog", "verb": "sees", "object": "cat"}
OVS = {"cat sees dog .", "cat sees .", "sees dog ."}


def extended(statement, base=DROPPING):
    return grammar_of(f"{base}language new extends sov {{ {statement} }}")


@pytest.fixture
def dropping(tmp_path):
    (tmp_path / "dropping.lang").write_text(DROPPING)
    return tmp_path / "dropping.lang"


@pytest.mark.parametrize("order", list(permutations(WORDS)), ids="-".join)
def test_every_rule_gets_the_order_of_the_parts_that_it_has(order):
    grammar = extended("order " + " ".join(order))
    expected = {
        " ".join([*(WORDS[part] for part in order if part != dropped), "."])
        for dropped in (None, "subject", "object")
    }
    assert set(sentences_of(grammar, 60, language="new")) == expected
    assert not grammar.warnings


@pytest.mark.parametrize(
    ("right_side", "order", "expected"),
    [
        ('"x" a:"a" "y" b:"b" other:"z"', "b a", "x b y a z"),
        ('a:"a" a:"ga" "x" b:"b"', "b a", "b x a ga"),
        ('a:"a" b:"ne" "x" b:"pas"', "a b", "a ne x pas"),
        ('a:["a" "ga"] ["that" a:"c" b:"d"] b:"b"', "b a", "b that d c a ga"),
        ('a:["a" [a:"c" b:"d"]] b:"b"', "b a", "b a d c"),
        ('a:"a" phrase:[b:"b" c:"c"]', "c b a", "c b a"),
        ('a:"a" [b:"b" "o"] c:"c"', "c b a", "c b o a"),
        ('a:b:"ab" c:"c"', "b c a", "ab c"),
    ],
)
def test_what_moves_and_what_stays(right_side, order, expected):
    grammar = grammar_of(f"Sentence -> {right_side}\norder {order}\nend none")
    assert sentences_of(grammar) == [expected]


@pytest.mark.parametrize(
    ("order", "says"),
    [
        ("subject", "two parts or more"),
        ("subject verb subject", "`subject` is in this order twice"),
        ("subject vreb", "there is no part `vreb`"),
        ("verb subject object", "`subject` cannot come between `verb` and `object`"),
        ("time subject verb", "no rule has `time` together with another"),
        ("subject, verb", "but found `,`"),
    ],
)
def test_an_order_that_cannot_be_had_is_refused(order, says):
    rules = 'Sentence -> subject:"a" [verb:"b" object:"c"] Time\nTime -> time:"now"\n'
    ((line, message, _),) = mistakes_of(f"{rules}order {order}")
    assert line == 3 and says in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Sentence -> order\norder -> "a"', "a"),
        ('param p = true\nSentence -> order\norder if p -> "a"\norder otherwise -> "b"', "a"),
        ('param p = false\nSentence -> order\norder if p -> "a"\norder otherwise\n  -> "b"', "b"),
        ("class c = a\nSentence -> order\norder for x in @c -> x", "a"),
        ('param order = 1\nSentence if order == 1 -> "a"', "a"),
        ('class c = order\nSentence -> @c\norder = "a"', "a"),
        ("class c = law*0\n  order peace*0 chaos*0\nSentence -> @c", "order"),
        ('class c = order law\nSentence -> "a"\n  order law', "a order law"),
        ('Sentence -> order:"a" verb:"b"\nswap order verb', "b a"),
        ('Sentence -> order:"a" format:"b"\norder format order', "b a"),
    ],
)
def test_order_is_still_a_name(text, expected):
    assert set(sentences_of(grammar_of(text), 5)) == {expected + " ."}


def test_order_is_coloured_only_as_a_statement():
    def is_keyword(line):
        return (Keyword, "order") in LangLexer().get_tokens(line)

    assert is_keyword("language b extends a { order verb subject }")
    assert not any(map(is_keyword, ['order if p -> "a"', 'order = "a"', "param order = 1"]))


def test_order_in_python_and_on_the_command_line(dropping):
    for order in (["object", "verb", "subject"], "object verb subject", "object, verb, subject"):
        assert {item.sentence for item in connlang.generate(dropping, order=order)} == OVS
    language = connlang.load_grammar(dropping).language(order=("object", "verb", "subject"))
    assert set(language.next_words()) == {"cat", "sees"}
    rows = command("generate", dropping, "--order", "object,verb,subject").out.splitlines()[1:]
    assert {row.split("\t")[0] for row in rows} == OVS
    with pytest.raises(TypeError, match="a set has no order"):
        connlang.generate(dropping, order={"verb", "subject"})


def test_order_comes_before_a_move(dropping):
    corpus = connlang.generate(dropping, order="object subject verb", move={"verb": "first"})
    assert {item.sentence for item in corpus} == {"sees cat dog .", "sees cat .", "sees dog ."}


@pytest.mark.parametrize(
    ("statement", "says", "fix"),
    [
        ("swap subject object", "test.lang:5:3 as it is, since that has no `subject`", "object subject verb"),
        ("move verb second", "test.lang:5:3, since that has no `subject`", "subject verb object"),
        ("move verb after subject", "test.lang:5:3, since that has no `subject`", "subject verb object"),
        ("move subject after object", None, None),
        ("move verb first", None, None),
        ("move verb anywhere", None, None),
    ],
)
def test_a_rule_that_escapes_is_pointed_out(statement, says, fix):
    warnings = extended(statement).warnings
    if says:
        assert len(warnings) == 1 and says in warnings[0].message and f"`order {fix}`" in warnings[0].hint
    else:
        assert not warnings


def test_a_verb_second_language_gets_no_warning():
    base = 'language sov { Sentence -> time:"now" subject:"he" verb:"eats" | subject:"he" verb:"eats" }\n'
    grammar = extended("move verb second", base)
    assert set(sentences_of(grammar, language="new")) == {"now eats he .", "he eats ."}
    assert not grammar.warnings


def test_a_swap_outside_the_grammar_is_pointed_out_too(dropping):
    with pytest.warns(connlang.ConnlangWarning, match="order object subject verb"):
        connlang.generate(dropping, swap=[("subject", "object")])
    assert "order object subject verb" in command("generate", dropping, "--swap", "subject,object").err
    (model := dropping.with_name("m.conn")).write_text(
        'corpus c = generate("dropping.lang", items=5, swap=[subject, object])\n'
        "layer input = previous_word()\nlayer output = softmax(@words)\nlink input -> output\n"
        "target output = next_word()\ntrain (on=c, updates=1)\n"
    )
    with pytest.warns(connlang.ConnlangWarning, match=r"m.conn:1:\d+: warning: this swap leaves"):
        connlang.load(model)
