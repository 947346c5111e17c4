"""What a `.conn` file defines, and which of it a name may mean where it stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from pygments.token import Name

from connlang.claims.statistics.registry import STATISTICS
from connlang.editor import lang_names, symbols
from connlang.editor.arguments import CALLS, KINDS, ArgumentPlace, argument_of
from connlang.editor.documents import Document, Documents
from connlang.editor.facts import Facts
from connlang.editor.symbols import Symbol, defined, of_kind
from connlang.editor.tokens import Token
from connlang.language.check.word_order import PLACES
from connlang.model.data.vocabulary import INVENTORIES
from connlang.model.includes import BASE, DROPPABLE

_DEFINING = ("param", "sweep", "result", "corpus", "code", "layer", "test", "variant", "figure")
_PARAMETERS = ("param", "sweep", "result")
_OF_GRAMMARS = ("language", "message", "role", "feature", "tag")
_SYNONYMS = {"part": "tag", "link": "layer", "bind": "layer", "target": "layer"}


def definitions(model: Document) -> Iterator[Symbol]:
    for statement in model.statements:
        if statement.name and statement.keyword in (*_DEFINING, "units"):
            yield defined(model, statement.name, "set" if statement.keyword == "units" else statement.keyword)


class ModelNames:
    """The names of a model, of its included files and of its grammars, as one token sees them.

    `root` is the model as part of which the token's document is checked.
    """

    def __init__(
        self, token: Token, document: Document, root: Document, documents: Documents, facts: Facts
    ) -> None:
        self._token, self._documents, self._facts = token, documents, facts
        self._document, self._root = document, root

    def visible(self) -> list[Symbol]:
        """Returns what the token could stand for, the likeliest first."""
        token, keyword = self._token, self._token.statement.keyword
        if token.previous is None:
            return symbols.keywords(".conn")
        if token.text.startswith("@"):
            return self._sets()
        if token.follows(".") and token.kind is Name.Function:  # as in `test.mass(@food)`
            return symbols.calls(CALLS.values())
        if token.follows("."):
            return self._after_dots(token.path())
        if argument := argument_of(token, ".conn"):
            return [*symbols.options(argument, token), *self._values(argument)]
        if keyword == "drop":
            what = token.statement.tokens[1]
            return symbols.constants(DROPPABLE) if token is what else self._named(what.text)
        if keyword in ("link", "bind") or (keyword == "target" and token is token.statement.name):
            return self._named("layer")
        if token is token.statement.name and keyword != "expect":
            return []
        if keyword in KINDS:
            return symbols.calls(KINDS[keyword].values()) + self._named(*_PARAMETERS)
        if keyword == "param" and token.kind is Name.Attribute:  # in a list that `set=` will be given
            return self._keys("set")
        if keyword in ("param", "sweep"):  # it may hold anything
            named = self._named(*_PARAMETERS, "test", "corpus", "layer", "code", "language", "message")
            return named + self._columns() + symbols.calls(CALLS.values()) + symbols.functions()
        return self._named(*_PARAMETERS, "test") + _statistics() if keyword in ("expect", "result") else []

    @cached_property
    def own(self) -> list[Symbol]:
        """A definition comes before those that it overrides, and those of other variants come last."""
        parts = dict.fromkeys([self._document, *self._documents.with_includes(self._root)])
        found = [self._with_size(symbol) for part in parts for symbol in definitions(part)]
        order = {None: 1, symbols.block_of(self._token): 0}
        return sorted(found, key=lambda each: order.get(each.block, 2))

    def _with_size(self, symbol: Symbol) -> Symbol:
        about = self._facts.about_layer(symbol.name) if symbol.kind == "layer" and not symbol.block else ""
        return replace(symbol, about=about)

    @cached_property
    def _of_grammars(self) -> list[Symbol]:
        """The symbols of the grammar that the statement names, or else of all grammars."""
        named = self._documents.named_by(self._document, ".lang")
        grammars = [each for token, each in named if token.statement is self._token.statement]
        grammars = grammars or self._documents.grammars(self._root)
        return [symbol for grammar in grammars for symbol in lang_names.definitions(grammar)]

    def _named(self, *kinds: str) -> list[Symbol]:
        found: list[Symbol] = []
        for kind in (_SYNONYMS.get(each, each) for each in kinds):
            found += of_kind(self._of_grammars if kind in _OF_GRAMMARS else self.own, kind)
            if kind == "column":
                found += self._columns()
            elif kind == "variant":
                found += symbols.constants([BASE], "The plain model.")
            elif kind == "place":
                found += symbols.constants(PLACES)
        return found

    def _sets(self) -> list[Symbol]:
        written = of_kind([*self.own, *self._of_grammars], "set")
        names = {each.name for each in written}
        gathered = [Symbol(f"@{name}", "set") for name in INVENTORIES if f"@{name}" not in names]
        return self._facts.with_sets(gathered + written)

    def _values(self, argument: ArgumentPlace) -> list[Symbol]:
        token, option = self._token, argument.option
        parameters = self._named(*_PARAMETERS)
        if token.kind is Name.Attribute and token is argument.outermost:
            return []
        if option is None:
            return parameters if token.option else []
        if token.begins_argument and token is not argument.outermost and (keys := self._keys(option.name)):
            return keys
        accepted, found = option.type, list[Symbol]()
        for word in accepted.keywords:
            is_call = word in accepted.calls
            about = symbols.about_option(option)
            found += symbols.calls([CALLS[word]]) if is_call else symbols.constants([word], about)
        if option.name == "control":
            return self._named("variant" if token.option == "variant" else "test") + parameters
        named = self._named(*accepted.refers_to)
        # Where a size is asked for, a parameter hides a layer of its name.
        found += parameters + named if option.name == "size" else named + parameters
        if "column" in accepted.refers_to:
            return found + _statistics()
        return found + (symbols.functions() if token.kind is Name.Function else [])

    def _keys(self, option: str) -> list[Symbol]:
        """Returns what may stand to the left of `=` in an option's list of settings."""
        match option:
            case "set" | "each":
                return of_kind(self._of_grammars, "param")
            case "swept":
                return self._named("param", "sweep")
            case "move":
                return self._named("tag")
            case "control":
                return [Symbol("update", "option"), Symbol("variant", "option"), *self._named("test")]
        return []

    def _columns(self) -> list[Symbol]:
        """Returns the columns of the tests that the statement names, or else of all tests."""
        words = {each.text for each in self._token.statement.tokens}
        tests = [name for name in self._facts.columns if name in words] or list(self._facts.columns)
        return [symbol for test in tests for symbol in self._facts.columns_of(test)]

    def _after_dots(self, path: list[str]) -> list[Symbol]:
        """Returns what may follow a dotted path, which may be part of `prime.kind` or `hidden.cell`."""
        if path and path[0] in self._facts.columns:
            whole, path = self._facts.columns_of(path[0]), path[1:]
        else:
            whole = self._columns() + [Symbol(name, "layer") for name in self._facts.sizes]
        start = "".join(f"{name}." for name in path)
        return [
            replace(each, name=each.name.removeprefix(start)) for each in whole if each.name.startswith(start)
        ]


def _statistics() -> list[Symbol]:
    return symbols.calls(each.signature for each in STATISTICS.values()) + symbols.functions()
