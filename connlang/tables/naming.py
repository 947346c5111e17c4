"""The one rule for names, and the only code that knows the prefixes `computed.`, `item.` and `param.`.

A bare name may be a column that a procedure computes, a column of the user's items, or a parameter. In a
table, two columns that clash both take their prefix. In a formula, a bare name that could mean two different
things is a mistake. A prefixed name always works.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from connlang.base.errors import Mistake, Span
from connlang.semantics.expressions import PARAM
from connlang.tables.column import Column, Identity

# These say which network a row is from. Every table has the first three, and some the epoch.
KEYS = tuple(Column(name, "condition") for name in ("variant", "subject", "update"))
EPOCH = Column("epoch", "number")

PREFIXES = {"computed": "computed", "item": "item", "region": "item", "param": PARAM}
_OWNERS = {
    "computed": "the column that connlang computes",
    "item": "your items' column",
    "region": "your regions' column",
    "param": "your parameter or result",
}


def parameter_column(name: str) -> Column:
    """Returns the column of a swept or drawn parameter."""
    return Column(name, "condition", "The value that the network has for this parameter.", "param")


def prefixed(column: Column) -> str:
    """Returns the spelling that means this column, whatever else has its name."""
    is_renamed = column.name != column.own_name
    return column.name if is_renamed else f"{PREFIXES[column.source]}.{column.name}"


def parameter_of(spelling: str) -> str:
    """Returns a parameter's own name, from that or from `param.NAME`."""
    return spelling.removeprefix(f"{PARAM}.")


def named(columns: Iterable[Column], agreeing: Collection[str] = ()) -> dict[Identity, Column]:
    """Returns the columns of one table by their identities, each once and under the name that it has there.

    A parameter among the `agreeing` has the same values as the column of its name, which is no clash.
    Nor is a user's column that `is_copy`: it alone takes its prefix.
    """
    columns = list(columns)
    own = {each.identity for each in columns if not each.is_copy}
    distinct = {each.identity: each.but(name=each.own_name, renamed_from=None) for each in columns}
    counts = Counter(each.name for key, each in distinct.items() if key in own)
    clashing = {
        key: prefixed(each)
        for key, each in distinct.items()
        if key not in own or (counts[each.name] > 1 and (each.source == "param" or each.name not in agreeing))
    }
    taken = Counter(clashing.values())
    for key, each in distinct.items():
        if key in clashing or each.name in taken:  # the user may have a column that is called `item.word`
            is_twin = each.source == "region" and taken[prefixed(each)] > 1  # the items have one too
            name = f"region.{each.name}" if is_twin else prefixed(each)
            distinct[key] = each.but(name=name, renamed_from=each.name)
    return distinct


def saved_name(column: Column, others: Iterable[Column], header: Collection[str]) -> str | None:
    """Returns what a saved table calls one of a test's columns; None if it lacks the column.

    A run's table also has swept parameters and other variants' columns, so more names may clash there. Older
    releases gave only one of two columns its prefix, and left the bare name to the other.
    """
    for name in (column.name, prefixed(column)):
        if name in header:
            return name
    rivals = (each for each in others if each.own_name == column.own_name and each.source != "computed")
    is_theirs = column.source == "computed" and any(each.name not in header for each in rivals)
    return column.own_name if column.own_name in header and not is_theirs else None


def meanings(name: str, columns: Collection[Column], any_case: bool = False) -> list[Column]:
    """Returns the columns that a formula may mean by a name, which may have a prefix."""
    fold = str.casefold if any_case else str
    name = fold(name)
    spelt = [each for each in columns if ("." in name or each.renamed_from) and fold(prefixed(each)) == name]
    return spelt or [each for each in columns if fold(each.own_name) == name and not each.is_copy]


def spellings(columns: Iterable[Column]) -> dict[str, Column]:
    """Returns each name that has `meanings` among the columns, with a column that it may mean."""
    return {name: each for each in columns for name in (each.own_name, prefixed(each))}


_KEY_SPELLINGS = spellings((*KEYS, EPOCH))


def ambiguity(name: str, rivals: Sequence[Column], span: Span, before: str = "") -> Mistake:
    """Returns the mistake of a bare name with several meanings. `before` stood in front of it."""
    ways = [f"`{before}{prefixed(each)}` for {_OWNERS[each.source]}" for each in rivals]
    hint = f"write {', '.join(ways[:-1])}, or {ways[-1]}"
    return Mistake(f"`{before}{name}` could mean {len(rivals)} different things here", span, hint)


def key_of(spelling: str) -> str | None:
    """Returns the key or `epoch` that a name stands for, with or without its prefix."""
    return _KEY_SPELLINGS[spelling].name if spelling in _KEY_SPELLINGS else None
