"""Small hand-wired models, which need no extra."""

import pytest

import connlang

READING = """
corpus lexicon = table(columns=["word", "base", "kind"], rows=[
  ["work", 0, "job"], ["word", -0.01, "speech"], ["fork", -0.04, "tool"], ["weak", -0.03, "state"]])
settle (time=20)
layer page    = display([word=1, mask=12], letters)
layer letters = bounded(symbols(lexicon, "word"), slots=4, decay=0.07)
layer words   = bounded(rows(lexicon, "word"), rest=base, decay=0.07)
link page -> letters  (match=0.07, mismatch=-0.15)
link letters -> words (match=0.07, mismatch=-0.04)
link words -> letters (match=0.3)
link words -> words   (mismatch=-0.21)
"""

HEARING = """
include "trace_network"
corpus lexicon = table(columns=["word", "sound"], rows=[
  ["-", "-"], ["see", "si"], ["she", "Si"], ["seat", "sit"]])
settle (time=45)
"""

NAMING = """
include "naming_network"
param lexicon = with_rat
param s = 0.01
param p = 0.02
corpus pictures = table(columns=["picture"], rows=[["cat"]])
"""


def replaced(text, *pairs):
    for old, new in pairs:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def network(text, backend="numpy", **options):
    return connlang.loads(text).network(backend=backend, dtype="float64", **options)


def table(text, backend="numpy"):
    return network(text, backend).test("t")


def refusal(text):
    """Returns the first mistake in a model."""
    with pytest.raises(connlang.Mistake) as caught:
        connlang.loads(text)
    return caught.value.diagnostics[0]
