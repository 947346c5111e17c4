"""Items whose sentences come in regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from connlang.base.errors import Span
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
        shown = list(map(_unmarked, shown))
    own = names or range(1, len(texts) + 1), shown, stops, cells or [NO_CELLS] * len(texts)
    return Item(words, critical=critical, span=span, regions=tuple(map(Region, *own)))


def marked_item(text: str, tokeniser: Tokeniser, mark: str | None, span: Span | None) -> Item:
    """A sentence, in regions if there is a `mark` that parts them."""
    if mark is None:
        words, critical = tokeniser.sentence(text, span)
        return Item(words, critical=critical, span=span, text=text if critical is None else _unmarked(text))
    return item_in_regions(region_texts(text, mark), tokeniser, span)


def _unmarked(text: str) -> str:
    return text.replace("[", "").replace("]", "")


def region_texts(text: str, mark: str | None) -> list[str]:
    """Returns the text of each region of a sentence. With no `mark`, the sentence is one."""
    if mark is None:
        return [text]
    return text.strip().removeprefix(mark).removesuffix(mark).split(mark)


def with_warnings_of_marks(corpus: Corpus, mark: str | None) -> Corpus:
    """Warns of bars that were probably meant to part regions, and of sentences that lack the mark."""
    items = corpus.items
    if mark is None and all("|" in item.words for item in items):
        return corpus.with_warning("every sentence has a `|`, which is read as a word", items[0].span, BARS)
    if mark is not None and (whole := [item for item in items if len(item.regions) == 1]):
        message = f"{len(whole):,} of the {len(items):,} sentences have no `{mark}`, so each is one region"
        return corpus.with_warning(message, whole[0].span)
    return corpus


BARS = 'if bars part its regions, add regions="|" to `read`, or --regions "|" to `connlang test`'
