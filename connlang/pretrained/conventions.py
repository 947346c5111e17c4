"""What is scored, and the choices on which a word's surprisal depends."""

from dataclasses import dataclass

# Pieces whose concatenation is the text exactly as the model is to see it, such as ("Anne", " lost", ".").
# A space belongs to the piece after it. A piece may be empty, a part of a word, or many words.
Passage = tuple[str, ...]


@dataclass(frozen=True)
class Conventions:
    """The choices on which a word's surprisal depends.

    With `start`, a start token precedes the text. Without it, the first word's bits are NaN.
    With `corrected`, a word pays for its own end, and not for that of the word before it.
    With `space`, a space precedes the first word.
    """

    start: bool = True
    corrected: bool = True
    space: bool = False
