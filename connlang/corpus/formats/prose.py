"""Running text: lines wrap, an empty line ends a paragraph, and brackets are text."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from connlang.base import limits
from connlang.base.errors import Mistake, Source, Span, counted
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.items import Corpus, Item
from connlang.corpus.scripts import separator
from connlang.corpus.tokenising import Tokeniser, Words
from connlang.corpus.written_text import pieces_of

_STRETCH = 100_000  # characters of a paragraph that are cut at a time, since a whole file may be one


def read_prose(source: Source, reading: ReadRequest) -> Corpus:
    tokeniser = replace(reading.choice.for_texts(_lines(source)), cuts_sentences=True)
    items, long, most = list[Item](), [], limits.SENTENCE_WORDS
    for line, text, words in _sentences(source, tokeniser):
        span = Span(source, line)
        if len(words) > most:
            long.append(span)
            pieces = pieces_of(Item(words, text=text))
            for part in (slice(start, start + most) for start in range(0, len(words), most)):
                items.append(
                    Item(words[part], span=span, text="".join(pieces[part]), in_prose=len(items) + 1)
                )
        elif words:
            items.append(Item(words, span=span, text=text, in_prose=len(items) + 1))
        if len(items) > limits.CORPUS_ITEMS:
            raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
    corpus = Corpus(tuple(items), tokeniser=tokeniser)
    if not long:
        return corpus
    message = (
        f"{counted(len(long), 'sentence')} passed the limit of {most:,} words, and went into several items"
    )
    hint = "sentences are found by their punctuation; for one sentence a line, use format=text"
    return corpus.with_warning(message, long[0], hint)


def _lines(source: Source) -> Iterator[str]:
    """Yields each line with single spaces. `source.lines` would keep a second copy of the text."""
    return (" ".join(line[0].split()) for line in re.finditer(r".*\n?", source.text))


def _sentences(source: Source, tokeniser: Tokeniser) -> Iterator[tuple[int, str, Words]]:
    """Yields the text and the words of each sentence, with the number of the line on which it starts."""
    for is_filled, paragraph in groupby(enumerate(_lines(source), 1), key=lambda each: bool(each[1])):
        if not is_filled:
            continue
        lines, size, bound = list[tuple[int, str]](), 0, _STRETCH
        for each in paragraph:
            lines.append(each)
            if (size := size + len(each[1])) > bound:
                lines = yield from _all_but_last(lines, tokeniser)
                size = sum(len(text) for _, text in lines)
                bound = max(_STRETCH, 2 * size)
        text, starts = _joined(lines, tokeniser)
        for offset, sentence, words in tokeniser.sentences(text):
            yield lines[bisect(starts, offset) - 1][0], sentence, words


def _joined(lines: list[tuple[int, str]], tokeniser: Tokeniser) -> tuple[str, list[int]]:
    """Returns the text of the lines, and the offset of each. Raw Japanese may wrap within a word."""
    pieces = [
        text + (separator(text, following) if tokeniser.analyser else " ")
        for (_, text), (_, following) in pairwise(lines)
    ]
    return "".join([*pieces, lines[-1][1]]), list(accumulate(map(len, pieces), initial=0))


def _all_but_last(
    lines: list[tuple[int, str]], tokeniser: Tokeniser
) -> Generator[tuple[int, str, Words], None, list[tuple[int, str]]]:
    """Returns the lines of the last sentence, which may go on."""
    text, starts = _joined(lines, tokeniser)
    *whole, (last, _, _) = tokeniser.sentences(text)
    for offset, sentence, words in whole:
        yield lines[bisect(starts, offset) - 1][0], sentence, words
    place = bisect(starts, last) - 1
    number, line = lines[place]
    return [(number, line[last - starts[place] :]), *lines[place + 1 :]]
