"""Finds the unit that a file names."""

from __future__ import annotations

from collections.abc import Collection

from connlang.base.errors import Mistake, suggest
from connlang.corpus.notation import fold_words
from connlang.model.data.vocabulary import Vocabulary
from connlang.syntax.value_nodes import Literal


def find_label(unit: Literal, labels: Collection[str], layer: str, vocabulary: Vocabulary) -> str:
    """Returns the label that is meant, which may be written in another letter case."""
    written = str(unit.value)
    folded = fold_words(written, written_in=vocabulary.written_in)
    for spelling in (written, folded, written.lower(), written.upper()):
        if spelling in labels:
            return spelling
    is_numbered = all(label == str(number) for number, label in enumerate(labels, 1))
    hint = f"its units are numbered from 1 to {len(labels):,}" if is_numbered else suggest(written, labels)
    raise Mistake(f"`{layer}` has no unit `{written}`", unit.span, hint)
