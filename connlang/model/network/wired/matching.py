"""Checks a link into a hand-wired layer, and finds which units of its two ends match."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, listing
from connlang.corpus.items import column_key
from connlang.model.data.alphabets import Alphabet
from connlang.model.data.codes import Seeds
from connlang.model.data.stimulus_codings import too_long
from connlang.model.network.graph import Layer, Link
from connlang.model.network.layer_options import Surroundings
from connlang.model.network.link_options import OF_WIRING, BindOptions, LinkOptions
from connlang.model.network.wired.pool import Matches, Pool
from connlang.syntax.value_nodes import Name


class _End(NamedTuple):
    name: str
    pool: Pool


def refuse_wiring(options: LinkOptions | BindOptions, target: Layer) -> None:
    """Refuse the options of hand-wiring on a link into a layer that is not hand-wired."""
    if stated := options.first_given(*OF_WIRING):
        message = f"`{stated}` is for a link into a hand-wired layer, and `{target.name}` is `{target.kind}`"
        raise Mistake(message, options.span_of(stated), "make it `bounded` or `spreading`")


def wired_link(
    source: Layer, target: Layer, options: LinkOptions | BindOptions, around: Surroundings
) -> Link:
    """Return a checked link into a hand-wired layer. One that is `fixed` has no matches."""
    if isinstance(options, BindOptions):
        raise Mistake(f"a bind cannot end at the hand-wired layer `{target.name}`", options.span)
    if source.is_wired:
        options = options.delayed("a link between hand-wired layers reads the last cycle")
    if options.fixed is not None:
        if stated := options.first_given(*OF_WIRING):
            raise Mistake(f"a fixed link has no use for `{stated}`", options.span_of(stated))
        return Link(source.name, target.name, options)
    if not options.strengths:
        message = f"nothing is learned in `{target.name}`, so this link needs its weights"
        raise Mistake(message, options.span, "give it `match=`, `mismatch=` or both")
    if stated := options.first_given("init", "rate", "one_to_one", "omit"):
        raise Mistake(f"a link that is wired by match has no use for `{stated}`", options.span_of(stated))
    if source.units.pool is None or target.units.pool is None:
        message = f"the units of `{source.name}` stand for no symbols, so none can match"
        raise Mistake(message, options.span, "show the input with `display` or `speech`, or write `fixed=`")
    sender, receiver = _End(source.name, source.units.pool), _End(target.name, target.units.pool)
    return Link(source.name, target.name, options, matches=_matches(sender, receiver, options, around))


def _matches(sender: _End, receiver: _End, options: LinkOptions, around: Surroundings) -> Matches | None:
    """Return the matches across a link, or None within one layer, where a unit matches only itself."""
    if sender.name == receiver.name:
        if stated := options.first_given("column", "kernel"):
            hint = "there a unit matches itself alone, and `covers` says which units overlap"
            raise Mistake(f"a link within a layer has no use for `{stated}`", options.span_of(stated), hint)
        return None
    part, whole = _part_and_whole(sender, receiver, options)
    _check_copies(part, whole, options)
    if _match_by_name(part.pool, whole.pool, options):
        numbers = tuple(range(len(whole.pool.names)))
        found = Matches(
            tuple(map(part.pool.numbers.__getitem__, whole.pool.names)), numbers, (1.0,) * len(numbers)
        )
    elif whole.pool.origin == "rows":
        found = _by_column(part, whole, options, around)
    else:
        found = _by_code(part, whole, options, around)
    if (count := len(found.parts) * len(options.kernel) * whole.pool.copies) > limits.WEIGHTS:
        raise Mistake(f"this link has {count:,} weights; the limit is {limits.WEIGHTS:,}", options.span)
    return replace(found, is_downward=whole is sender)


def _lists_own_column(whole: Pool, part: Pool) -> bool:
    return (whole.origin, part.origin) == ("rows", "symbols") and whole.table == part.table


def _has_own_features(whole: Pool, part: Pool) -> bool:
    return (whole.origin, part.origin) == ("symbols", "features") and whole.code == part.code


def _match_by_name(first: Pool, second: Pool, options: LinkOptions) -> bool:
    """Return whether two layers have the same units, and no table or code says which of them match."""
    pairs = (first, second), (second, first)
    is_told = any(_lists_own_column(*pair) or _has_own_features(*pair) for pair in pairs)
    return options.column is None and not is_told and set(first.names) == set(second.names)


def _part_and_whole(sender: _End, receiver: _End, options: LinkOptions) -> tuple[_End, _End]:
    """Return the end whose units are listed, and the end whose table or code lists them."""
    if _match_by_name(sender.pool, receiver.pool, options):
        return (receiver, sender) if sender.pool.slices < receiver.pool.slices else (sender, receiver)
    pairs = (sender, receiver), (receiver, sender)
    of_rows = [pair for pair in pairs if pair[1].pool.origin == "rows"]
    if len(of_rows) == 2:
        of_rows = [pair for pair in of_rows if column_key(options.column or "") in pair[1].pool.cells]
        if len(of_rows) != 1:
            message = f"both `{sender.name}` and `{receiver.name}` are rows, so either could list the other"
            raise Mistake(
                message, options.span_of("column"), 'name a column that only one has: `column="..."`'
            )
    if of_rows:
        return of_rows[0]
    if options.column is not None:
        message = (
            f"`column` names a column, but neither `{sender.name}` nor `{receiver.name}` is `rows` of a table"
        )
        raise Mistake(message, options.span_of("column"))
    for part, whole in pairs:
        if _has_own_features(whole.pool, part.pool):
            return part, whole
    hint = "link a code's features with its `symbols`, or a table's `rows` with what they list"
    raise Mistake(
        f"nothing says which units of `{sender.name}` and `{receiver.name}` match", options.span, hint
    )


def _check_copies(part: _End, whole: _End, options: LinkOptions) -> None:
    ours, theirs = part.pool, whole.pool
    if not (ours.slices and theirs.slices) and "kernel" in options.given:
        raise Mistake("`kernel` is for a link between two layers with `slices`", options.span_of("kernel"))
    if len(options.kernel) % 2 == 0:
        raise Mistake(
            "a `kernel` needs an odd count of numbers, so that it has a middle", options.span_of("kernel")
        )
    if not (ours.has_copies and theirs.has_copies):
        return
    sizes = [f"`{each.name}` has {counted(each.pool.copies, each.pool.copy_noun)}" for each in (part, whole)]
    if ours.slots != theirs.slots:
        raise Mistake(f"{sizes[0]}, but {sizes[1]}", options.span, "give them the same `slots`")
    if ours.slices and ours.slices % theirs.slices:
        hint = f"`{part.name}` needs as many, or a whole multiple"
        raise Mistake(f"{sizes[0]}, but {sizes[1]}", options.span, hint)


def _by_code(part: _End, whole: _End, options: LinkOptions, around: Surroundings) -> Matches:
    """Return the features that each symbol has, by its vector."""
    code = around.code(Name(options.place, whole.pool.code or ""))
    vectors = code.vectors(whole.pool.names, Seeds(), any_case=False)
    wholes, parts = np.nonzero(vectors)
    return Matches(tuple(parts.tolist()), tuple(wholes.tolist()), tuple(vectors[wholes, parts].tolist()))


def _by_column(part: _End, whole: _End, options: LinkOptions, around: Surroundings) -> Matches:
    """Return the parts that each row's cell lists or, if the parts have copies, is spelt with."""
    is_own_column = _lists_own_column(whole.pool, part.pool)
    column = options.column or (part.pool.column if is_own_column else whole.pool.column) or ""
    lexicon = around.lexicon(Name(options.place, whole.pool.table or ""))
    cells = lexicon.column(column, options.span_of("column"))
    lacking = f"the layer `{part.name}` has no unit for"
    if part.pool.code and part.pool.origin == "symbols":
        lacking = f"the layer `{part.name}` has no unit, with features from `{part.pool.code}`, for"
    alphabet, numbers = Alphabet(part.pool.names, cells, lacking), part.pool.numbers
    if not part.pool.has_copies:
        listed = list(map(alphabet.listed, cells, lexicon.spans))
        wholes = tuple(row for row, own in enumerate(listed) for _ in own)
        strengths = tuple(strength for own in listed for strength in own.values())
        return Matches(tuple(numbers[name] for own in listed for name in own), wholes, strengths)
    if whole.pool.slots or bool(whole.pool.slices) != bool(part.pool.slices):
        need = "`slices` too" if part.pool.slices else "no slots or slices of its own"
        message = (
            f"`{whole.name}` is spelt in the {part.pool.copy_noun}s of `{part.name}`, so it needs {need}"
        )
        raise Mistake(message, options.span)
    spelt = list(map(alphabet.sequence, cells, lexicon.spans))
    for cell, symbols, span in zip(cells, spelt, lexicon.spans, strict=True):
        _check_length(cell, len(symbols), part, whole, column, span)
    parts = tuple(numbers[symbol] for own in spelt for symbol in own)
    wholes = tuple(row for row, own in enumerate(spelt) for _ in own)
    return Matches(parts, wholes, (1.0,) * len(parts), tuple(at for own in spelt for at in range(len(own))))


def _check_length(cell: str, symbols: int, part: _End, whole: _End, column: str, span: Span) -> None:
    if not symbols:
        raise Mistake(f"this row has nothing in `{column}`", span)
    if part.pool.slots and symbols > part.pool.slots:
        raise too_long(cell, symbols, part.name, counted(part.pool.slots, "slot"), span)
    if whole.pool.slices and symbols > (room := (whole.pool.slices - 1) // whole.pool.spacing + 1):
        raise too_long(cell, symbols, whole.name, f"slices for {room}", span)


def symbol_counts(layer: Layer, links: tuple[Link, ...]) -> list[int]:
    """Return how many symbols each name of a layer with slices has, as its links spell it, or else 1."""
    assert layer.units.pool is not None
    names, spellings = len(layer.units.pool.names), dict[tuple[int, ...], Link]()
    for link in links:
        if link.matches and link.matches.places and link.whole == layer.name and layer.units.pool.slices:
            spellings.setdefault(tuple(link.matches.lengths(names).tolist()), link)
    if len(spellings) > 1:
        ways = listing([link.name.replace("->", " -> ") for link in spellings.values()])
        message = f"the links {ways} differ in how long the units of `{layer.name}` are"
        raise Mistake(message, layer.span, "spell them by one column")
    return list(next(iter(spellings), (1,) * names))
