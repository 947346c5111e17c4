"""Running text: lines wrap, an empty line ends a paragraph, and brackets are text."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Generator, Iterator
from itertools import accumulate, groupby

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted
from connlang.corpus.items import Corpus, Item
from connlang.corpus.tokenising import Tokeniser, Words

_STRETCH = 100_000  # characters of a paragraph that are cut at a time, since a whole file may be one


def read_prose(source: Source, tokeniser: Tokeniser) -> Corpus:
    items, long, most = [], [], limits.SENTENCE_WORDS
    for line, words in _sentences(source, tokeniser):
        span = Span(source, line)
        items += [Item(words[start : start + most], span=span) for start in range(0, len(words), most)]
        if len(words) > most:
            long.append(span)
        if len(items) > limits.CORPUS_ITEMS:
            raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
    if not long:
        return Corpus(tuple(items))
    message = (
        f"{counted(len(long), 'sentence')} passed the limit of {most:,} words, and went into several items"
    )
    hint = "sentences are found by their punctuation; for one sentence a line, use format=text"
    return Corpus(tuple(items), warnings=(Diagnostic(message, long[0], hint, "warning"),))


def _sentences(source: Source, tokeniser: Tokeniser) -> Iterator[tuple[int, Words]]:
    """Each with the number of the line on which it starts."""
    # Not `source.lines`, which would keep a second copy of the text.
    numbered = enumerate((" ".join(line[0].split()) for line in re.finditer(r".*\n?", source.text)), 1)
    for is_filled, paragraph in groupby(numbered, key=lambda each: bool(each[1])):
        lines, size, bound = list[tuple[int, str]](), 0, _STRETCH
        for each in paragraph if is_filled else ():
            lines.append(each)
            if (size := size + len(each[1])) > bound:
                lines = yield from _all_but_last(lines, tokeniser)
                size = sum(len(text) for _, text in lines)
                bound = max(_STRETCH, 2 * size)
        text, starts = _joined(lines)
        for offset, words in tokeniser.sentences(text) if lines else ():
            yield lines[bisect(starts, offset) - 1][0], words


def _joined(lines: list[tuple[int, str]]) -> tuple[str, list[int]]:
    """The text of the lines, and the offset of each."""
    starts = accumulate((len(text) + 1 for _, text in lines[:-1]), initial=0)
    return " ".join(text for _, text in lines), list(starts)


def _all_but_last(
    lines: list[tuple[int, str]], tokeniser: Tokeniser
) -> Generator[tuple[int, Words], None, list[tuple[int, str]]]:
    """Returns the lines of the last sentence, which may go on."""
    text, starts = _joined(lines)
    *whole, (last, _) = tokeniser.sentences(text)
    for offset, words in whole:
        yield lines[bisect(starts, offset) - 1][0], words
    place = bisect(starts, last) - 1
    number, line = lines[place]
    return [(number, line[last - starts[place] :]), *lines[place + 1 :]]
