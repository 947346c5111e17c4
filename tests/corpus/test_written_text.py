"""An item's text as it was written, cut where its tokens begin."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connlang.corpus.items import Item
from connlang.corpus.tokenising import Tokeniser
from connlang.corpus.written_text import in_written_words, pieces_of, text_of, with_text_exchanged
from tests.corpus.support import read


@pytest.mark.parametrize(
    ("name", "content", "options", "pieces"),
    [
        ("a.txt", "The  Owl\u00a0hoots.", {}, ["The", " Owl", " hoots", "."]),
        ("a.txt", "The [owl] hoots .", {}, ["The", " owl", " hoots", " ."]),
        (
            "a.txt",
            "“İt’s\nlate,” I said.",
            {"format": "prose"},
            ["“", "İt’s", " late", ",", "”", " I", " said", "."],
        ),
        ("a.txt", "The owl | | hoots | .", {"regions": ("|",)}, ["The", " owl", " hoots", "."]),
        (
            "a.csv",
            "item,word\n1,ふくろう\n1,が\n1,鳴く。\n",
            {"format": "words"},
            ["ふくろう", "が", "鳴く", "。"],
        ),
        ("a.csv", "item,word\n1,부엉이가\n1,운다\n", {"format": "words"}, ["부엉이가", " 운다"]),
        ("a.csv", "sentence_good,sentence_bad\nOwls hoot.,Owls hoots.\n", {}, ["Owls", " hoot", "."]),
        ("a.txt", "Rare owls\nowls owls", {"vocabulary": 1}, ["Rare", " owls"]),
    ],
)
def test_each_token_has_its_piece_of_the_text(name, content, options, pieces):
    assert pieces_of(read(name, content, **options).items[0]) == pieces


def test_generated_words_are_spaced_as_text_is():
    assert text_of(Item(("the", "owl", ",", "too", "."))) == "the owl, too."


@given(st.text("aBİẞΣé’“'.,-_ 1<>", min_size=1, max_size=20), st.booleans(), st.sampled_from(["en", "tr"]))
def test_the_pieces_are_the_text_and_each_has_its_token(text, prose, language):
    tokeniser = Tokeniser(prose=prose, written_in=language)
    if words := tokeniser.regions([text], None, marks=False)[0]:
        pieces = pieces_of(Item(words, text=text))
        assert "".join(pieces) == " ".join(text.split())
        assert [len(each.strip()) for each in pieces] == [len(word.replace("\u0307", "")) for word in words]


def test_written_words_keep_their_punctuation_and_their_regions_names():
    item = in_written_words(read("a.txt", "The owl, | hoots.", regions=("|",)).items[0])
    assert [(each.name, each.text) for each in item.regions] == [(1, "The"), (1, "owl,"), (2, "hoots.")]


@pytest.mark.parametrize("text", ["It was .5 of it.", "Qui est là ?", "The ball ... fell ."])
def test_cutting_a_sentence_into_its_written_words_changes_no_space(text):
    (item,) = read("a.txt", text, format="prose").items
    assert text_of(in_written_words(item)) == text


def test_a_replaced_word_is_replaced_in_the_text_however_it_is_written():
    (item,) = read("a.txt", "Owls | nap.", regions=("|",)).items
    changed = with_text_exchanged(item, {"owls": "birds", "nap": "sleep"})
    assert [each.text for each in changed.regions] == ["birds", "sleep."]
