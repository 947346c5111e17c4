"""Items whose sentences come in regions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from connlang.base.errors import Diagnostic, Span
from connlang.corpus.items import NO_CELLS, Cell, Corpus, Item, Region
from connlang.corpus.tokenising import Tokeniser


def item_in_regions(
    texts: Sequence[str],
    tokeniser: Tokeniser,
    span: Span | None,
    names: Sequence[Cell] = (),
    cells: Sequence[Mapping[str, Cell]] = (),
    marks: bool = True,
) -> Item:
    """Regions with no `names` count from 1. With `marks`, square brackets mark the critical word."""
    words, stops, critical = tokeniser.regions(texts, span, marks)
    shown = [" ".join(text.split()) for text in texts]
    if critical is not None:
        shown = [text.replace("[", "").replace("]", "") for text in shown]
    own = names or range(1, len(texts) + 1), shown, stops, cells or [NO_CELLS] * len(texts)
    return Item(words, critical=critical, span=span, regions=tuple(map(Region, *own)))


def marked_item(text: str, tokeniser: Tokeniser, mark: str | None, span: Span | None) -> Item:
    """A sentence, in regions if there is a `mark` that parts them."""
    if mark is None:
        words, critical = tokeniser.sentence(text, span)
        return Item(words, critical=critical, span=span)
    return item_in_regions(region_texts(text, mark), tokeniser, span)


def region_texts(text: str, mark: str | None) -> list[str]:
    """Returns the text of each region of a sentence. With no `mark`, the sentence is one."""
    if mark is None:
        return [text]
    return text.strip().removeprefix(mark).removesuffix(mark).split(mark)


def warnings_of_marks(corpus: Corpus, mark: str | None) -> Iterator[Diagnostic]:
    """Of bars that were probably meant to part regions, and of sentences that lack the mark."""
    if mark is None:
        if corpus.items and all("|" in item.words for item in corpus.items):
            message = "every sentence has a `|`, which is read as a word"
            yield Diagnostic(message, corpus.items[0].span, BARS, "warning")
    elif whole := [item for item in corpus.items if len(item.regions) == 1]:
        message = (
            f"{len(whole):,} of the {len(corpus.items):,} sentences have no `{mark}`, so each is one region"
        )
        yield Diagnostic(message, whole[0].span, None, "warning")


BARS = 'if bars part its regions, add regions="|" to `read`, or --regions "|" to `connlang test`'
