"""A grammar's numbers depend neither on Python's release nor on what was done with it before."""

import builtins

import numpy as np
import pytest

from connlang.base import resources
from connlang.base.files import Files
from connlang.language import load_grammar
from connlang.language.parse import prefix_parser
from tests.language.helpers import corpus_of, grammar_of, opened
from tests.support import slow

QUICK = ("chang2002.lang", "elman1990.lang")
GRAMMARS = [
    name if name in QUICK else slow(name) for name in resources.bundled("corpora") if name.endswith(".lang")
]


def fresh(name):
    files = Files()
    return load_grammar(files.open(name, ".lang"), files, on_demand=True)


@pytest.mark.parametrize("name", GRAMMARS)
def test_no_weights_are_added_by_pythons_sum(name, monkeypatch):
    """From Python 3.12 it makes up for rounding, and so gives other bits for three floats or more."""
    added, plain_sum = [], sum

    def watched(numbers, start=0):
        numbers = list(numbers)
        if len(numbers) > 2 and any(type(each) is float for each in numbers):
            added.append(numbers)
        return plain_sum(numbers, start)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "sum", watched)
        grammar = fresh(name)
        items = corpus_of(grammar, 20).items
        if name in QUICK:
            grammar.language().next_words(items[0].words)
    assert len(items) == 20
    assert not added


def test_next_words_do_not_depend_on_the_sentences_before():
    sentences = [item.words for item in corpus_of(opened("chang2002"), 300).items]
    forwards, backwards = fresh("chang2002").language(), fresh("chang2002").language()
    first = [forwards.next_words(each) for each in sentences]
    second = [backwards.next_words(each) for each in reversed(sentences)]
    assert np.array_equal(np.vstack(first), np.vstack(second[::-1]))


STREAM = """
grammar (depth=6)
end none
Sentence -> "a" (0.3) | "a" Rest (0.7)
Rest -> "a" (0.1) | "b" (0.6) | "a" "a" "b" (0.2) | "a" "b" "a" (0.1)
"""


def test_a_stream_is_the_same_if_the_parser_lets_its_states_go(monkeypatch):
    sentences = [item.words for item in corpus_of(grammar_of(STREAM), 100).items]

    def streamed():
        predictor, places, parts = grammar_of(STREAM).language().predictor, {}, []
        for words in sentences:
            rows, places = predictor.stream(words, places)
            parts.append(rows)
        return np.vstack(parts)

    kept = streamed()
    monkeypatch.setattr(prefix_parser, "_KEPT", 0)
    assert np.array_equal(streamed(), kept)
