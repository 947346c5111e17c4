"""Running text, and tables with a row for each word."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connlang.corpus.tokenising import Tokeniser
from tests.corpus.support import read, refusal, sentences

PROSE = """Mr. Brown paid $3.50 [sic] for it -- he didn't
mind. "Really?" She laughed.

A heading

The _end_..."""
CUT = [
    "mr . brown paid $ 3.50 [ sic ] for it -- he didn't mind .",
    '" really ? "',
    "she laughed .",
    "a heading",
    "the _ end _ ...",
]


def test_prose_is_cut_into_sentences_and_words():
    corpus = read("a.txt", PROSE, format="prose")
    assert sentences(corpus) == CUT
    assert [item.span.line for item in corpus.items] == [1, 2, 2, 4, 6]
    assert {item.critical for item in corpus.items} == {None}


def test_an_opening_apostrophe_is_parted_even_from_a_vowel():
    assert Tokeniser(prose=True).words("'Ah,'I l'eau") == ("'", "ah", ",", "'", "i", "l'eau")


def test_typography_and_line_ends_make_no_difference():
    typeset = "\ufeff" + PROSE.replace("'", "’").replace('"Really?"', "“Really?”").replace("\n", "\r\n")
    assert sentences(read("a.txt", typeset, format="prose")) == CUT


def test_a_file_of_one_paragraph_is_cut_as_a_short_one_is():
    assert sentences(read("a.txt", "The owl saw\nit. It ran.\n" * 6000, format="prose")) == (
        ["the owl saw it .", "it ran ."] * 6000
    )


@given(st.text("ab Z.,!?\"'()[]-_\n’é9", min_size=1).filter(str.strip))
def test_prose_loses_no_character(text):
    words = [word for item in read("a.txt", text, format="prose").items for word in item.words]
    assert "".join(words) == "".join(text.lower().replace("’", "'").split())


@given(st.lists(st.text("ab.,'\"-é9", min_size=1), min_size=1))
def test_rows_are_cut_as_their_running_text_is(rows):
    tokeniser = Tokeniser(prose=True)
    assert tokeniser.regions(rows, None, marks=False)[0] == tokeniser.words(" ".join(rows))


def test_columns_belong_to_the_item_or_to_the_row():
    text = "item;kind;Word;RT\n1;easy;Owls;NA\n1;easy;hoot.;310,5\n2;hard;null;200\n2;hard;NA;\n"
    corpus = read("a.csv", text, format="words")
    assert sentences(corpus) == ["owls hoot .", "null na"]
    assert [item.columns["kind"] for item in corpus.items] == ["easy", "hard"]
    times = [region.columns["rt"] for item in corpus.items for region in item.regions]
    assert times == [None, 310.5, 200, None]


def test_a_story_is_cut_into_its_sentences():
    rows = "".join(f"1\t{word}\n" for word in ["Dr.", "Owl", "hoots.", "It", "flies."])
    corpus = read("a.tsv", "item\tword\n" + rows, format="words")
    assert [[region.name for region in item.regions] for item in corpus.items] == [[1, 2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,a\n2,1,b\n1,2,c\n", "comes again here"),
        ("1,1,a\n1,3,b\n", "goes from 1 to 3"),
        ("1,1,a\n1,1,a\n", "a row for each reader"),
        ("1,1,a\n,2,b\n", "nothing in `item`"),
    ],
)
def test_rows_that_would_make_another_sentence_are_refused(rows, message):
    assert message in refusal("a.csv", "item,position,word\n" + rows, format="words")


def test_bars_that_are_not_asked_for_get_a_warning():
    (warning,) = read("a.txt", "owls | hoot\nbats | fly\n").warnings
    assert 'regions="|"' in warning.hint


def test_a_held_out_share_keeps_pairs_together():
    rows = "".join(f"a{n} good,a{n} bad\n" for n in range(10))
    corpus = read("a.csv", "sentence_good,sentence_bad\n" + rows, hold_out=0.3)
    kept, held = ({item.columns["item"] for item in part} for part in (corpus.items, corpus.held_out))
    assert (len(kept), len(held), len(corpus.held_out)) == (7, 3, 6) and kept.isdisjoint(held)
