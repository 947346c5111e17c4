"""What connlang needs of other packages. `.ci/lowest` runs these with their lowest versions."""

import importlib
import importlib.util

import pytest

from tests.corpus.support import read, sentences


@pytest.mark.parametrize("name", ["pocketsphinx", "pylangacq", "sudachipy", "wordfreq"])
def test_an_extra_that_is_installed_can_be_imported(name):
    """The tests that need an extra are skipped if its import fails, so they would hide a broken version."""
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"{name} is not installed")
    assert importlib.import_module(name).__name__ == name


def test_regex_finds_the_boundaries_of_characters_and_words():
    assert sentences(read("a.txt", "क्षत्रिय", tokens="characters")) == ["क्ष त्रि य"]
    assert sentences(read("a.txt", "'An owl,' I said.", format="prose")) == ["' an owl , ' i said ."]
