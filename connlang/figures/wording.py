"""The user's own labels for the levels, factors and measures of a figure, and the order of its levels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from connlang.base.errors import Mistake, suggest
from connlang.corpus.items import Cell
from connlang.figures.result_tables import level_text
from connlang.semantics.expressions import as_number
from connlang.study.figure_kinds import MEASURE, MODEL


class Wording:
    """A figure's `labels` and `order`.

    Each names a level as it is or, to mean that of one factor alone, as `FACTOR.LEVEL`. What the figure asks
    about is remembered, so that a misspelt name can be refused.
    """

    def __init__(self, labels: Mapping[str, str], order: Sequence[str]) -> None:
        self._labels, self._order = labels, order
        self._used: dict[str, set[str]] = {"labels": set(), "order": set()}
        self._known: dict[str, None] = {}
        self._factor_of: dict[str, tuple[str, str]] = {}

    def name(self, name: str, usual: str | None = None) -> str:
        """Returns the label of a factor or a measure; or else the `usual` text, or else its name."""
        return self.labels("", [name]).get(0, name if usual is None else usual)

    def labels(self, factor: str, levels: Sequence[Cell], may_repeat: bool = False) -> dict[int, str]:
        """Returns the labels of those levels that have one, by their places."""
        general_first = sorted(self._labels, key=lambda key: key.startswith(f"{factor}."))
        keys = {n: key for key, n in self._matches("labels", general_first, factor, levels)}
        # A variant is also a model, and a measure may be one.
        own = MODEL if factor.removeprefix("computed.") in ("variant", MODEL, MEASURE) else factor
        for key in keys.values() if factor else ():
            if (first := self._factor_of.setdefault(key, (own, factor)))[0] != own:
                hint = f'say which: "{first[1]}.{key}" or "{factor}.{key}"'
                raise Mistake(f"`{key}` is a level of both `{first[1]}` and `{factor}`", hint=hint)
        found = {n: self._labels[key] for n, key in keys.items()}
        texts = [found.get(n, level_text(level)) for n, level in enumerate(levels)] if found else []
        if not may_repeat and (twice := next((t for t in found.values() if texts.count(t) > 1), None)):
            hint = "a label only renames; to pool levels, make `by` a formula"
            raise Mistake(f"two levels of `{factor}` would both be called `{twice}`", hint=hint)
        return found

    def ranked(self, factor: str, levels: Sequence[Cell]) -> list[int]:
        """Returns the places of the levels: first those that `order` lists, and then the rest as they are."""
        listed = [n for _, n in self._matches("order", self._order, factor, levels)]
        return list(dict.fromkeys([*listed, *range(len(levels))]))

    def _matches(
        self, option: str, keys: Iterable[str], factor: str, levels: Sequence[Cell]
    ) -> list[tuple[str, int]]:
        """Returns each key with the place of the level that it names."""
        texts = list(map(level_text, levels))
        self._known |= dict.fromkeys(texts)
        found = []
        for key in keys:
            own = key.removeprefix(f"{factor}.") if factor and key not in texts else key
            places = [n for n, text in enumerate(texts) if text.replace(" ", "") == own.replace(" ", "")]
            if not places and (number := as_number(own)) is not None:  # as `0.50` for 0.5, or `true`
                places = [n for n, level in enumerate(levels) if _is_same(as_number(level), number)]
            found += [(key, n) for n in places]
        self._used[option] |= {key for key, _ in found}
        return found

    def unused(self) -> Mistake | None:
        """Returns the mistake of a name that stands for nothing in the figure, if there is one."""
        for option, keys in (("labels", self._labels), ("order", self._order)):
            for key in keys:
                if key not in self._used[option]:
                    message = f"`{option}` names `{key}`, which is not in this figure"
                    return Mistake(message, hint=suggest(key, self._known))
        return None


def _is_same(level: float | None, number: float) -> bool:
    """Returns whether two numbers, or two truths, are equal. Here `true` is not 1."""
    return level == number and isinstance(level, bool) == isinstance(number, bool)
