"""Which statements are in force, once includes, variants and drops are worked in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from connlang.base import limits
from connlang.base.errors import Diagnostic, Diagnostics, Mistake, Source, Span, already_reported, suggest
from connlang.base.files import File, Files
from connlang.syntax.conn import (
    Block,
    Connection,
    Definition,
    Drop,
    Expect,
    Include,
    Program,
    Statement,
    Variant,
    parse_conn,
)
from connlang.syntax.value_nodes import Call, Dotted, Name, Settings, walk

BASE = "base"
_DEFINED = ("param", "corpus", "units", "code", "layer", "target", "test")
DROPPABLE = ("layer", "link", "bind", "target", "test", "corpus", "variant")
Pair = tuple[str, str]


@dataclass
class Statements:
    """The statements in force in one variant.

    `dropped` holds the layers and pairs that were removed, and `drops` the statements that did it.
    """

    definitions: dict[str, dict[str, Definition]] = field(default_factory=lambda: {k: {} for k in _DEFINED})
    connections: dict[Pair, Connection] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    stages: tuple[Block, ...] = ()
    expects: tuple[Expect, ...] = ()
    variants: dict[str, Variant] = field(default_factory=dict)
    dropped: frozenset[str | Pair] = frozenset()
    drops: tuple[Drop, ...] = ()

    def has(self, keyword: str, names: tuple[str, ...]) -> bool:
        if len(names) == 2:
            return names in self.connections
        return names[0] in (self.variants if keyword == "variant" else self.definitions[keyword])


class IncludeResolver:
    """The reader of a model's files, which works in includes, variants and drops.

    `unreadable` holds the words of statements with syntax errors; `incomplete` says that a file is missing.
    """

    def __init__(self, files: Files, diagnostics: Diagnostics) -> None:
        self.files, self.diagnostics = files, diagnostics
        self.file_of: dict[Source, File] = {}
        self.unreadable: frozenset[str] = frozenset()
        self.incomplete = False

    def base(self, file: File) -> Statements:
        statements = Statements()
        self._apply(statements, self._statements(file), (file.key,), set())
        return statements

    def variant(self, base: Statements, variant: Variant) -> Statements:
        definitions = {keyword: dict(named) for keyword, named in base.definitions.items()}
        statements = Statements(definitions, dict(base.connections), dict(base.blocks), base.stages)
        statements.dropped = base.dropped
        self._apply(statements, _standing(variant, base), (self.file_of[variant.span.source].key,), set())
        for inner in statements.variants.values():
            self.diagnostics.error("a variant cannot hold another variant", inner.span)
        return statements

    def _statements(self, file: File) -> tuple[Statement, ...]:
        source, program, syntax_errors = _parsed(file)
        self.file_of[source] = file
        for diagnostic in syntax_errors:
            self.diagnostics.add(diagnostic)
        if program is None:
            raise already_reported()
        self.unreadable |= program.unreadable
        return program.statements

    def _apply(
        self, statements: Statements, written: Sequence[Statement], chain: tuple[str, ...], included: set[str]
    ) -> None:
        """Includes come first and drops next, so that the statements themselves win."""
        for include in (each for each in written if isinstance(each, Include)):
            with self.diagnostics.gather():
                self._include(statements, include, chain, included)
        for drop in sorted((each for each in written if isinstance(each, Drop)), key=_is_layer):
            with self.diagnostics.gather():
                self._drop(statements, drop)
        places: dict[str, Span] = {}
        for statement in written:
            with self.diagnostics.gather():
                _refuse_second(statement, places)
                _add(statements, statement)
        stages = tuple(each for each in written if isinstance(each, Block) and each.keyword == "train")
        statements.stages = stages or statements.stages

    def _include(
        self, statements: Statements, include: Include, chain: tuple[str, ...], included: set[str]
    ) -> None:
        was_incomplete, self.incomplete = self.incomplete, True
        file = self.files.open(include.name, ".conn", self.file_of[include.span.source], include.span)
        if file.key in chain:
            hint = "to build on a bundled model, give your own file another name" if len(chain) == 1 else None
            raise Mistake(f"`{include.name}` includes itself", include.span, hint)
        if len(included) >= limits.INCLUDES:
            raise Mistake(f"more than {limits.INCLUDES} files are included, which is the limit", include.span)
        written = () if file.key in included else self._statements(file)
        self.incomplete = was_incomplete
        included.add(file.key)
        self._apply(statements, written, (*chain, file.key), included)

    def _drop(self, statements: Statements, drop: Drop) -> None:
        keyword, names = _what(drop)
        if keyword not in DROPPABLE:
            raise Mistake(f"a `{keyword}` cannot be dropped", drop.keyword.span, suggest(keyword, DROPPABLE))
        if (keyword in ("link", "bind")) != (len(names) == 2):
            form = "a -> b" if len(names) == 1 else "NAME"
            raise Mistake(f"this is written `drop {keyword} {form}`", drop.span)
        if len(names) == 2:
            present = [" -> ".join(pair) for pair in statements.connections]
        else:
            present = list(statements.variants if keyword == "variant" else statements.definitions[keyword])
        if (name := " -> ".join(names)) not in present:
            if self.incomplete or self.unreadable.issuperset(names):
                raise already_reported()
            raise Mistake(f"there is no {keyword} `{name}` to drop", drop.span, suggest(name, present))
        _remove(statements, keyword, names)
        statements.drops += (drop,)


@lru_cache(maxsize=8)
def _parsed(file: File) -> tuple[Source, Program | None, tuple[Diagnostic, ...]]:
    """A sweep or an editor checks one text many times."""
    source, found = file.source(), Diagnostics()
    with found.gather():
        return source, parse_conn(source, found), found.errors
    return source, None, found.errors


def _what(drop: Drop) -> tuple[str, tuple[str, ...]]:
    return drop.keyword.name, tuple(name.name for name in drop.names)


def _standing(variant: Variant, base: Statements) -> list[Statement]:
    """An included variant's statements, less those about what the including file has dropped."""
    drops = [_what(drop) for drop in base.drops if drop.span.source is not variant.span.source]
    defined = [each for each in variant.statements if isinstance(each, Definition)]
    parameters = base.definitions["param"] | {each.name: each for each in defined if each.keyword == "param"}
    own: set[tuple[str, ...]] = {(each.keyword, each.name) for each in defined}
    gone = {(keyword, *names) for keyword, names in drops if not base.has(keyword, names)}

    def layers(*names: str) -> set[tuple[str, ...]]:
        return {("layer", name) for name in names}

    def needs(statement: Statement) -> set[tuple[str, ...]]:
        match statement:
            case Drop():
                keyword, names = _what(statement)
                of_layers = keyword in ("link", "bind", "target")
                return {(keyword, *names), *(layers(*names) if of_layers else ())}
            case Connection(source=source, target=target):
                return layers(source.name, target.name) - own
            case Definition(keyword="target", name=name):
                return layers(name) - own
            case Expect():
                return _named_in(statement, parameters) - own
        return set()

    return [each for each in variant.statements if not (gone and gone & needs(each))]


def _is_layer(drop: Drop) -> bool:
    return drop.keyword.name == "layer"


def _remove(statements: Statements, keyword: str, names: tuple[str, ...]) -> None:
    name = names[0]
    if len(names) == 2:
        del statements.connections[name, names[1]]
        statements.dropped |= {(name, names[1])}
    elif keyword == "variant":
        del statements.variants[name]
    else:
        del statements.definitions[keyword][name]
    if keyword == "layer":
        statements.definitions["target"].pop(name, None)
        statements.connections = {
            pair: each for pair, each in statements.connections.items() if name not in pair
        }
        statements.dropped |= {name}
    elif keyword in ("test", "variant"):
        parameters = statements.definitions["param"]
        statements.expects = tuple(
            each for each in statements.expects if (keyword, name) not in _named_in(each, parameters)
        )


def _named_in(expect: Expect, parameters: Mapping[str, Definition]) -> set[tuple[str, ...]]:
    """("test", NAME) and ("variant", NAME) for those that a claim, its parameters or its control name."""
    unread, waiting, named = dict(parameters), [expect.claim], set[tuple[str, ...]]()
    waiting += [option.value for option in expect.options if option.name == "control"]
    while waiting:
        for part in walk(waiting.pop()):
            if isinstance(part, Dotted):
                named.add(("test", part.parts[0]))
            elif isinstance(part, Call):
                picked = (each.value for each in part.arguments if each.name == "variant")
                named |= {("variant", str(each).strip('"')) for each in picked}
            elif isinstance(part, Settings):
                named |= {
                    ("variant" if each.name == "variant" else "test", str(each.value))
                    for each in part.entries
                }
            elif isinstance(part, Name) and part.name in unread:
                waiting.append(unread.pop(part.name).value)
    return named


def _refuse_second(statement: Statement, places: dict[str, Span]) -> None:
    match statement:
        case Definition(keyword=keyword, name=name):
            what = f"the {keyword} `{name}`"
        case Connection(source=source, target=target):
            what = f"the pair `{source} -> {target}`"
        case Variant(name=name):
            what = f"the variant `{name}`"
        case Block(keyword="defaults" | "settle" | "start" | "subjects" as keyword):
            what = f"`{keyword}`"
        case _:
            return
    if what in places:
        raise Mistake(f"{what} is defined twice", statement.span, f"it is first on line {places[what].line}")
    places[what] = statement.span


def _add(statements: Statements, statement: Statement) -> None:
    match statement:
        case Definition():
            statements.definitions[statement.keyword][statement.name] = statement
        case Connection():
            statements.connections[statement.source.name, statement.target.name] = statement
        case Block(keyword="defaults" | "settle" | "start" | "subjects" as keyword):
            named = {option.name or "count" for option in statement.options}  # `subjects (10)`
            earlier = statements.blocks[keyword].options if keyword in statements.blocks else ()
            kept = tuple(option for option in earlier if (option.name or "count") not in named)
            statements.blocks[keyword] = replace(statement, options=statement.options + kept)
        case Expect() if statement not in statements.expects:
            statements.expects += (statement,)
        case Variant(name=name) if name == BASE:
            raise Mistake(f"`{BASE}` is the name of the plain model", statement.span, "choose another name")
        case Variant():
            statements.variants[statement.name] = statement
