"""Each language with all that it inherits, and with its parts moved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake, Span, suggest
from connlang.language.check.context import Context
from connlang.language.check.signatures import LanguageOptions
from connlang.syntax.lang_nodes import (
    End,
    LanguageBlock,
    LanguageStatement,
    Listing,
    Part,
    Reordering,
    RuleStatement,
    Spelling,
)
from connlang.syntax.value_nodes import Name

Parts = tuple[Part, ...]
PLACES = ("first", "second", "last", "anywhere", "before", "after")


class Entry(NamedTuple):
    """A rule statement as one language has it.

    A rule of a higher `level` sets aside those it inherits. `share` is its part of the frequency, where a
    move has made several rules of one.
    """

    statement: RuleStatement
    level: int
    share: float = 1.0


@dataclass(frozen=True)
class LanguageDefinition:
    """A language as statements, before they are checked."""

    name: str
    span: Span
    level: int = 0
    entries: tuple[Entry, ...] = ()
    spellings: Mapping[tuple[str, str], Spelling] = field(default_factory=dict)
    word_sets: Mapping[str, Listing] = field(default_factory=dict)
    end: str = "."
    options: LanguageOptions = field(default_factory=LanguageOptions)


def resolve_languages(
    base: LanguageDefinition,
    shared: Sequence[LanguageStatement],
    blocks: Sequence[LanguageBlock],
    from_sheets: Mapping[str, Sequence[Spelling]],
    context: Context,
) -> dict[str, LanguageDefinition]:
    """What stands outside any language belongs to all; with no language, it is the only one."""
    base = _extended(base, from_sheets.get("", ()), shared, context)
    by_name: dict[str, LanguageBlock] = {}
    for block in blocks:
        if by_name.setdefault(block.name, block) is not block:
            message = f"the language `{block.name}` is already defined at {by_name[block.name].span}"
            context.diagnostics.error(message, block.span)
    done: dict[str, LanguageDefinition] = {}

    def resolve(block: LanguageBlock, children: tuple[str, ...]) -> LanguageDefinition:
        if block.name in done:
            return done[block.name]
        if block.name in children:
            raise Mistake(f"`{block.name}` cannot extend itself", block.span)
        if len(children) > limits.NESTING:
            raise Mistake(f"languages extend each other more than {limits.NESTING} deep", block.span)
        parent = base
        if block.parent:
            if block.parent.name not in by_name:
                raise context.unknown("language", block.parent.name, block.parent.span, by_name)
            parent = resolve(by_name[block.parent.name], (*children, block.name))
        stated = context.options(LanguageOptions, block.options, block.span)
        options = replace(parent.options, **{name: getattr(stated, name) for name in stated.given})
        own = replace(parent, name=block.name, span=block.span, level=parent.level + 1, options=options)
        done[block.name] = _extended(own, from_sheets.get(block.name, ()), block.statements, context)
        return done[block.name]

    for block in by_name.values():
        with context.diagnostics.gather():
            resolve(block, ())
    return {name: done[name] for name in by_name if name in done} if blocks else {base.name: base}


def _extended(
    definition: LanguageDefinition,
    from_sheets: Sequence[Spelling],
    statements: Sequence[LanguageStatement],
    context: Context,
) -> LanguageDefinition:
    spellings: dict[tuple[str, str], Spelling] = {}
    for each in (*from_sheets, *statements):
        if isinstance(each, Spelling):
            first = spellings.setdefault((each.name.lower(), each.attribute), each)
            if first.text != each.text:
                context.diagnostics.error(
                    f"`{each.name}` already has the word `{first.text}`, at {first.span}", each.span
                )
    ends = [each for each in statements if isinstance(each, End)]
    for each in ends[1:]:
        context.diagnostics.error(
            "the end marker is already given", each.span, 'for two, write `end "." "."`'
        )
    definition = replace(
        definition,
        entries=(
            *definition.entries,
            *(Entry(s, definition.level) for s in statements if isinstance(s, RuleStatement)),
        ),
        spellings={**definition.spellings, **spellings},
        word_sets={
            **definition.word_sets,
            **{each.name: each for each in statements if isinstance(each, Listing)},
        },
        end=ends[0].text if ends else definition.end,
    )
    for each in statements:
        if isinstance(each, Reordering):
            with context.diagnostics.gather():
                definition = reordered(definition, each, context)
    return definition


def typed_reorderings(
    moves: Iterable[tuple[str, str]], swaps: Iterable[tuple[str, str]], span: Span
) -> Iterator[Reordering]:
    """From pairs such as `("verb", "before object")` and `("subject", "object")`."""
    for part, where in moves:
        place, _, other = " ".join(where.split()).partition(" ")
        yield Reordering(
            span, Name(span, part.strip()), Name(span, place), Name(span, other) if other else None
        )
    for part, other in swaps:
        yield Reordering(span, Name(span, part.strip()), Name(span, "swap"), Name(span, other.strip()))


def reordered(definition: LanguageDefinition, reordering: Reordering, context: Context) -> LanguageDefinition:
    _check(definition, reordering, context)
    entries = []
    for entry in definition.entries:
        variants = _variants(entry.statement.parts, reordering) or [entry.statement.parts]
        share = entry.share / len(variants)
        entries += [Entry(replace(entry.statement, parts=parts), entry.level, share) for parts in variants]
        if len(entries) > limits.GRAMMAR_CASES // 30:
            raise Mistake(
                f"this makes more than {limits.GRAMMAR_CASES // 30:,} rules, which is the limit",
                reordering.span,
            )
    return replace(definition, entries=tuple(entries))


def _check(definition: LanguageDefinition, reordering: Reordering, context: Context) -> None:
    place = reordering.place.name
    if place not in (*PLACES, "swap"):
        raise Mistake(f"a part cannot be moved `{place}`", reordering.place.span, suggest(place, PLACES))
    if (place in ("before", "after", "swap")) != bool(reordering.other):
        form = f"move {reordering.part} {place}" + ("" if reordering.other else " PART")
        raise Mistake(f"this move is written `{form}`", reordering.span)
    if reordering.other == reordering.part:
        raise Mistake("two different parts are needed here", reordering.span)
    tags = dict.fromkeys(
        tag for entry in definition.entries for part in walk(entry.statement.parts) for tag in part.tags
    )
    for name in filter(None, (reordering.part, reordering.other)):
        if name.name not in tags:
            if not tags and not context.unreadable:
                raise Mistake(
                    f"no rule has a part `{name}`", name.span, f"tag it in the rules, as `{name}:...`"
                )
            raise context.unknown("part", name.name, name.span, tags)
    if not any(_variants(entry.statement.parts, reordering) for entry in definition.entries):
        raise Mistake(
            f"no rule has both `{reordering.part}` and `{reordering.other}` side by side", reordering.span
        )


def walk(parts: Parts) -> Iterator[Part]:
    for part in parts:
        yield part
        if isinstance(part.content, tuple):
            yield from walk(part.content)


def _variants(parts: Parts, reordering: Reordering) -> list[Parts] | None:
    """The new orders, or None if the tags are not here. A part moves within its own square brackets."""
    variants: list[Parts] = [()]
    is_changed = False
    for part in parts:
        inner = _variants(part.content, reordering) if isinstance(part.content, tuple) else None
        is_changed |= bool(inner)
        forms = [replace(part, content=content) for content in inner] if inner else [part]
        variants = [(*start, form) for start in variants for form in forms][: limits.GRAMMAR_CASES // 30]
    moved = [_moved(variant, reordering) for variant in variants]
    if moved[0]:
        return [each for group in moved for each in group]
    return variants if is_changed else None


def _moved(parts: Parts, reordering: Reordering) -> list[Parts]:
    """Several parts with one tag move together."""
    moving = tuple(part for part in parts if reordering.part.name in part.tags)
    rest = tuple(part for part in parts if reordering.part.name not in part.tags)
    others = [
        index for index, part in enumerate(rest) if reordering.other and reordering.other.name in part.tags
    ]
    if not moving or (reordering.other and not others):
        return []
    if reordering.other and reordering.place.name == "swap":
        tags = reordering.part.name, reordering.other.name
        blocks = {tags[0]: tuple(rest[index] for index in others), tags[1]: moving}
        swapped: list[Part] = []
        for part in parts:
            tag = next((each for each in tags if each in part.tags), None)
            swapped += blocks.pop(tag, ()) if tag else [part]
        return [tuple(swapped)]
    places: dict[str, Iterable[int]] = {
        "first": [0],
        "second": [1],
        "last": [len(rest)],
        "anywhere": range(len(rest) + 1),
        "before": others[:1],
        "after": [index + 1 for index in others[-1:]],
    }
    return [(*rest[:index], *moving, *rest[index:]) for index in places[reordering.place.name]]
