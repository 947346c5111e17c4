"""Puts items together into the passages that a pretrained model reads in one piece."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from connlang.corpus.items import Item
from connlang.corpus.written_text import pieces_of, space_between
from connlang.pretrained.conventions import Passage


def passages_of(items: Sequence[Item], joins_stories: bool) -> list[tuple[Passage, list[int]]]:
    """Returns each passage, which has a piece for each token, and the places of its items among them all."""
    found = []
    for members in _stories(items) if joins_stories else ([each] for each in range(len(items))):
        passage: list[str] = []
        for pieces in (pieces_of(items[each]) for each in members):
            if passage and pieces:
                pieces[0] = space_between(passage[-1], pieces[0]) + pieces[0]
            passage += pieces
        found.append((tuple(passage), members))
    return found


def _stories(items: Sequence[Item]) -> Iterator[list[int]]:
    """Yields the sentences that follow one another in a story or a text, however a mix orders them."""
    tellings = Counter[tuple[Hashable, int]]()  # a mix can hold a story several times
    by_story: dict[Hashable, dict[int, int]] = {}
    for index, item in enumerate(items):
        story, number = _story_of(item)
        if not number:
            yield [index]
            continue
        tellings[story, number] += 1
        by_story.setdefault((story, tellings[story, number]), {})[number] = index
    for sentences in by_story.values():
        run: list[int] = []
        for number in sorted(sentences):
            run.append(sentences[number])
            if number + 1 not in sentences:
                yield run
                run = []


def _story_of(item: Item) -> tuple[Hashable, int]:
    """Returns what tells the item's story from others, and its number there from 1; or 0 if it is in none."""
    if item.in_prose:
        return item.columns.get("corpus"), item.in_prose
    if item.place:
        return item.place._replace(sentence=0), item.place.sentence
    return None, 0
