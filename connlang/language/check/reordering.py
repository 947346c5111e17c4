"""Checks an `order`, `move` or `swap` statement against the rules that it is to change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from connlang.base.errors import Mistake, Span, suggest
from connlang.language.check.context import Context
from connlang.language.check.word_order import PLACES, moved_variants, new_orders, tags_in, walk
from connlang.syntax.lang_nodes import Order, Reordering, RuleStatement
from connlang.syntax.value_nodes import Name


def typed_reorderings(
    order: Sequence[str], moves: Iterable[tuple[str, str]], swaps: Iterable[tuple[str, str]], span: Span
) -> Iterator[Order | Reordering]:
    """Yield the statements for options that were given outside a grammar, in the order in which they apply.

    A move is a pair such as `("verb", "before object")`, and a swap one such as `("subject", "object")`.
    """
    if order:
        yield Order(span, tuple(Name(span, part.strip()) for part in order))
    for part, where in moves:
        place, _, other = " ".join(where.split()).partition(" ")
        yield Reordering(
            span, Name(span, part.strip()), Name(span, place), Name(span, other) if other else None
        )
    for part, other in swaps:
        yield Reordering(span, Name(span, part.strip()), Name(span, "swap"), Name(span, other.strip()))


def check_reordering(rules: Sequence[RuleStatement], statement: Order | Reordering, context: Context) -> None:
    """Raise if the statement cannot apply to these rules, and warn if one of them escapes it."""
    if isinstance(statement, Order):
        _check_order(rules, statement, context)
        return
    _check_form(statement)
    _check_tags(rules, filter(None, (statement.part, statement.other)), context)
    if not any(moved_variants(rule.parts, statement) for rule in rules):
        raise Mistake(
            f"no rule has both `{statement.part}` and `{statement.other}` side by side", statement.span
        )
    if statement.place.name == "swap":
        _warn_of_escaped_swap(rules, statement, context)
    elif statement.place.name in ("second", "before", "after"):
        _warn_of_escaped_move(rules, statement, context)


def _check_order(rules: Sequence[RuleStatement], order: Order, context: Context) -> None:
    if len(order.parts) < 2:
        raise Mistake("`order` needs two parts or more", order.span, "name them all: subject, verb, object")
    names: set[str] = set()
    for name in order.parts:
        if name.name in names:
            raise Mistake(f"`{name}` is in this order twice", name.span)
        names.add(name.name)
    _check_tags(rules, order.parts, context)
    by_rule = (names.intersection(tags_in(rule.parts)) for rule in rules)
    with_another = {name for own in by_rule if len(own) > 1 for name in own}
    for name in order.parts:
        if name.name not in with_another and not context.unreadable:
            hint = "parts are put in order within one rule, so tag them in the same rule"
            raise Mistake(f"no rule has `{name}` together with another of these parts", name.span, hint)


def _check_form(reordering: Reordering) -> None:
    place = reordering.place.name
    if place not in (*PLACES, "swap"):
        raise Mistake(f"a part cannot be moved `{place}`", reordering.place.span, suggest(place, PLACES))
    if (place in ("before", "after", "swap")) != bool(reordering.other):
        form = f"move {reordering.part} {place}" + ("" if reordering.other else " PART")
        raise Mistake(f"this move is written `{form}`", reordering.span)
    if reordering.other == reordering.part:
        raise Mistake("two different parts are needed here", reordering.span)


def _check_tags(rules: Sequence[RuleStatement], names: Iterable[Name], context: Context) -> None:
    tags = dict.fromkeys(tag for rule in rules for tag in tags_in(rule.parts))
    for name in names:
        if name.name not in tags:
            if not tags and not context.unreadable:
                raise Mistake(
                    f"no rule has a part `{name}`", name.span, f"tag it in the rules, as `{name}:...`"
                )
            raise context.unknown("part", name.name, name.span, tags)


def _warn_of_escaped_swap(rules: Sequence[RuleStatement], swap: Reordering, context: Context) -> None:
    """Warn of the first rule that has one of the two tags and some other part, but is left as it is."""
    pair = {str(swap.part), str(swap.other)}
    for rule in rules:
        lacking = pair.difference(tags_in(rule.parts))
        is_one_piece = len(rule.parts) == 1 and not isinstance(rule.parts[0].content, tuple)
        if lacking == pair or is_one_piece or moved_variants(rule.parts, swap):
            continue
        reason = f"that has no `{lacking.pop()}`" if lacking else "square brackets keep the two apart there"
        swapped = (each for each in rules if moved_variants(each.parts, swap))
        fullest = max(swapped, key=lambda each: len(tags_in(each.parts)))
        message = f"this swap leaves the rule at {rule.span} as it is, since {reason}"
        context.diagnostics.warn(message, swap.span, _advice(fullest, swap))
        return


def _warn_of_escaped_move(rules: Sequence[RuleStatement], move: Reordering, context: Context) -> None:
    """Warn of the first rule that lacks a part, so that the moved one stops short of where it goes in others.

    That is just what a verb-second language wants, so for `second` only a rule that omits a role counts.
    """
    passed_in: dict[tuple[str, bool], RuleStatement] = {}
    unpassed: list[tuple[tuple[str, bool], RuleStatement]] = []
    for rule in rules:
        after = _sides(tags_in(new_orders(rule, move)[0]), move.part.name)
        may_escape = move.other or any(option.name == "omit" for option in rule.options)
        for side in _sides(tags_in(rule.parts), move.part.name):
            if side not in after:
                passed_in.setdefault(side, rule)
            elif may_escape:
                unpassed.append((side, rule))
    for side, rule in unpassed:
        if fuller := passed_in.get(side):
            lacking = [tag for tag in tags_in(fuller.parts) if tag not in tags_in(rule.parts)]
            if lacking:
                message = (
                    f"`{move.part}` does not pass `{side[0]}` in the rule at {rule.span}, "
                    f"since that has no `{lacking[0]}`"
                )
                context.diagnostics.warn(message, move.span, _advice(fuller, move))
                return


def _sides(tags: Sequence[str], moved: str) -> list[tuple[str, bool]]:
    """Return each other tag with whether it stands before the moved one; none if that is not among them."""
    if moved not in tags:
        return []
    place = tags.index(moved)
    return [(tag, index < place) for index, tag in enumerate(tags) if index != place]


def _advice(rule: RuleStatement, reordering: Reordering) -> str:
    """Return a hint with the `order` that does to this rule what the `move` or `swap` does."""
    parts = new_orders(rule, reordering)[0]
    # The tags of the brackets in which the part moved: one for each part, and the moved ones by preference.
    levels = [parts, *(part.content for part in walk(parts) if isinstance(part.content, tuple))]
    named = {reordering.part.name, str(reordering.other or reordering.part)}
    level = next((each for each in levels if named <= {tag for part in each for tag in part.tags}), parts)
    tags = [next((tag for tag in part.tags if tag in named), part.tags[0]) for part in level if part.tags]
    return f"`order {' '.join(dict.fromkeys(tags))}` puts whichever of those parts a rule has in that order"
