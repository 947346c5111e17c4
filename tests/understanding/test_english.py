"""The corpus of English monosyllables, and what happens without its extra."""

from importlib.metadata import PackageNotFoundError

import pytest

from connlang.corpus import english
from connlang.corpus.first_rules import FIRST_RULES
from tests.support import command


@pytest.fixture
def words():
    pytest.importorskip("wordfreq")
    return {item.columns["item"]: item.columns for item in english.monosyllables(3000, None).items}


@pytest.mark.slow
def test_words_are_cut_into_marks(words):
    assert (words["back"]["spelling"], words["back"]["sound"]) == ("b | a | c k ck", "B | AE | K")
    assert (words["six"]["sound"], words["ask"]["sound"]) == ("S | IH | KS S K", "| AE | S K")
    assert (words["have"]["consistency"], words["best"]["consistency"]) == ("exception", "consistent")
    assert len(words) == 3000 and "does" in words and "things" not in words


@pytest.mark.slow
def test_endings_are_told_from_stems(words):
    stems = "need feed seed weed breed speed shed red bus gas this has its news lens"
    inflected = "dogs ads leads winds flies days times stopped planned cried played freed"
    assert [word for word in f"{stems} {inflected}".split() if word in words] == stems.split()


@pytest.mark.slow
def test_an_old_run_has_the_words_that_it_had(words):
    old = {item.columns["item"] for item in english.monosyllables(3000, None, FIRST_RULES.is_inflected).items}
    assert "dogs" in old and "need" not in old and len(old - set(words)) == 52


@pytest.mark.slow
def test_nonwords_are_new(words):
    nonwords = {item.columns["item"] for item in english.nonwords(600, 3000, None).items}
    assert len(nonwords) == 600 and not nonwords & set(words)


@pytest.mark.slow
def test_without_the_extra_it_is_named_and_other_studies_go_on(here, monkeypatch):
    def missing(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(english, "distribution", missing)
    english._dictionary.cache_clear(), english._words.cache_clear()
    alone = command("train", "plaut1996")
    assert alone.status != 0 and "extra `english`" in alone.err
    both = command("replicate", "plaut1996", "elman1990", "--set", "scale=0.01", "--subjects", 2, "--jobs", 1)
    assert both.status == 0 and "plaut1996 is left out" in both.err and "elman1990" in both.out
