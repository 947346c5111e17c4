"""Messages that a grammar never draws share what is compiled for them."""

from itertools import permutations

import pytest

from connlang.corpus.notation import parse_message
from connlang.language.cfg import undrawn
from tests.language.helpers import grammar_of

GRAMMAR = """
class animal = owl crow
class thing = cake stone
message meal = (AGENT=@animal, PATIENT=@thing)
Sentence -> Subject(AGENT) "eats" PATIENT
Subject(n) if n != "stone" -> "the" n
"""
MEANINGS = {
    ("AGENT=CAKE PATIENT=OWL", "the cake eats owl"): True,
    ("AGENT=CAKE PATIENT=CROW", "the cake eats owl"): False,
    ("AGENT=STONE PATIENT=OWL", "eats owl"): None,
    ("AGENT=STONE PATIENT=CROW", "eats crow"): None,
}


@pytest.mark.parametrize("kept", [0, 100])
def test_each_is_scored_alike_whichever_came_before(kept, monkeypatch):
    """No rule says a stone as the subject, and that must be found each time."""
    monkeypatch.setattr(undrawn, "_KEPT", kept)
    for order in permutations(MEANINGS):
        language = grammar_of(GRAMMAR).language()
        found = {(m, words): language.score(parse_message(m), words.split()).meaning for m, words in order}
        assert found == MEANINGS
