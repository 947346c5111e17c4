"""Takes passages through the steps of scoring: tokens, predictions, the correction, and sums over pieces."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from connlang.base.errors import RunFailure
from connlang.pretrained import words
from connlang.pretrained.checkpoint import Checkpoint
from connlang.pretrained.conventions import Conventions, Passage
from connlang.pretrained.delimiters import end_tokens, start_token
from connlang.pretrained.loading import load_model, load_tokenizer
from connlang.pretrained.tokeniser import Tokeniser, Tokens
from connlang.pretrained.windows import Ids, predict


class LanguageModel:
    """A loaded model with its tokeniser."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._name = checkpoint.name
        self._network = load_model(checkpoint)
        size = len(self._network.get_input_embeddings().weight)
        self._tokeniser = Tokeniser(self._name, load_tokenizer(checkpoint), size)
        ends = end_tokens(self._tokeniser, self._network)
        self._classes = words.token_classes(self._tokeniser.spellings, ends, size)

    def surprisals(
        self, passages: Sequence[Passage], conventions: Conventions, progress: Callable[[int, int], None]
    ) -> list[NDArray[np.float64]]:
        """Returns for each passage the bits of each of its pieces."""
        start = self._opening(conventions)
        seen = [_with_space(each) if conventions.space else each for each in passages]
        tokens = {text: self._tokeniser.encode(text) for text in dict.fromkeys(map("".join, seen))}
        sequences = (start + each.ids for each in tokens.values() if each.ids)
        tables = predict(self._network, sequences, self._classes, progress)
        if any(np.isnan(table).any() for table in tables.values()):
            raise RunFailure(
                f"`{self._name}` gives predictions that are not numbers: its weights are damaged"
            )
        scored = {}
        for passage in dict.fromkeys(seen):
            own = tokens["".join(passage)]
            if own.ids:
                scored[passage] = self._pieces(passage, own, tables[start + own.ids], conventions)
            else:
                scored[passage] = np.zeros(len(passage))
        return [scored[passage].copy() for passage in seen]

    def _opening(self, conventions: Conventions) -> Ids:
        """Returns the tokens that precede every text, or refuses conventions that the model cannot follow."""
        if conventions.corrected:
            self._tokeniser.check_corrected()
        if conventions.space:
            self._tokeniser.check_space()
        if not conventions.start:
            return ()
        return (start_token(self._tokeniser, self._network),)

    def _pieces(
        self, passage: Passage, tokens: Tokens, table: NDArray[np.float64], conventions: Conventions
    ) -> NDArray[np.float64]:
        """Returns the bits of a passage's pieces, from the table that `predict` gave for its tokens."""
        if not conventions.start:  # Nothing predicts the first token.
            table = np.vstack([np.full(table.shape[1], np.nan), table])
        bits = table[:-1, 0]
        if conventions.corrected and not self._tokeniser.marks_ends:
            spellings = [self._tokeniser.spellings[each] for each in tokens.ids]
            change = words.correction("".join(passage), spellings, table[:, 1:])
            bits = np.maximum(bits + change, 0)  # Rounding can take a token that is certain below 0.
        pieces = words.sum_by_piece(passage, tokens.offsets, bits)
        if not conventions.start:
            pieces[words.first_word(passage, tokens.offsets)] = np.nan
        return pieces


def _with_space(passage: Passage) -> Passage:
    """Returns the passage with a space before its first word, unless it has one there or has no text."""
    for number, piece in enumerate(passage):
        if piece:
            return (*passage[:number], " " + piece.removeprefix(" "), *passage[number + 1 :])
    return passage
