"""Which statements are in force, once includes, variants and drops are worked in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from connlang.base import limits
from connlang.base.errors import Diagnostic, Diagnostics, Mistake, Source, Span, already_reported, suggest
from connlang.base.files import File, Files
from connlang.model.settings import swept_values
from connlang.syntax.conn import (
    Connection,
    Definition,
    Drop,
    Expect,
    Include,
    OptionsBlock,
    Statement,
    Variant,
    parse_conn,
)
from connlang.syntax.parser import Parsed
from connlang.syntax.value_nodes import Call, Dotted, Expression, Name, Settings, walk

BASE = "base"
_DEFINED = ("param", "sweep", "corpus", "units", "code", "layer", "target", "test", "variant", "figure")
DROPPABLE = ("layer", "link", "bind", "target", "test", "corpus", "variant", "sweep", "figure")
Pair = tuple[str, str]


@dataclass
class Statements:
    """The statements in force in one variant.

    The one definition of a `variant` is the plain model's name; the blocks are in `variants`.
    `dropped` holds the layers and pairs that were removed, and `drops` the statements that did it.
    """

    definitions: dict[str, dict[str, Definition]] = field(default_factory=lambda: {k: {} for k in _DEFINED})
    connections: dict[Pair, Connection] = field(default_factory=dict)
    blocks: dict[str, OptionsBlock] = field(default_factory=dict)
    stages: tuple[OptionsBlock, ...] = ()
    expects: tuple[Expect, ...] = ()
    variants: dict[str, Variant] = field(default_factory=dict)
    dropped: frozenset[str | Pair] = frozenset()
    drops: tuple[Drop, ...] = ()

    @property
    def plain_name(self) -> str:
        return next(iter(self.definitions["variant"]), BASE)

    @property
    def sweeps(self) -> dict[str, dict[str, Expression]]:
        """The values of each `sweep`, by their text as a setting."""
        return {name: swept_values(each.value) for name, each in self.definitions["sweep"].items()}

    def names(self, keyword: str) -> list[str]:
        """Returns the names that statements with that keyword define. A link's name is `a -> b`."""
        if keyword in ("link", "bind"):
            return [" -> ".join(pair) for pair in self.connections]
        return [*self.definitions[keyword], *(self.variants if keyword == "variant" else ())]


class IncludeResolver:
    """The reader of a model's files, which works in includes, variants and drops.

    `unreadable` holds the words of statements that were refused; `incomplete` says that a file is missing.
    """

    def __init__(self, files: Files, diagnostics: Diagnostics) -> None:
        self.files, self.diagnostics = files, diagnostics
        self.file_of: dict[Source, File] = {}
        self.unreadable: frozenset[str] = frozenset()
        self.incomplete = False

    def by_variant(self, file: File) -> dict[str, Statements]:
        """Returns the statements of each variant. The plain model comes first, under its name."""
        with self.diagnostics.gather():
            base = Statements()
            self._apply(base, self._statements(file), (file.key,), set())
            if len(base.variants) >= limits.VARIANTS:
                message = f"this model has more than {limits.VARIANTS:,} variants, which is the limit"
                raise Mistake(message, list(base.variants.values())[-1].span)
            others = {name: self._variant(base, each) for name, each in base.variants.items()}
            return {base.plain_name: base} | others
        self.diagnostics.raise_errors()
        raise AssertionError("a mistake was gathered")

    def _variant(self, base: Statements, variant: Variant) -> Statements:
        definitions = {keyword: dict(named) for keyword, named in base.definitions.items()}
        definitions["variant"] = {}
        statements = Statements(definitions, dict(base.connections), dict(base.blocks), base.stages)
        statements.dropped = base.dropped
        self._apply(statements, _standing(variant, base), (self.file_of[variant.span.source].key,), set())
        for inner in (*statements.variants.values(), *definitions["variant"].values()):
            self.diagnostics.error("a variant cannot hold another variant", inner.span)
        for each in variant.statements:
            if (each.keyword.name if isinstance(each, Drop) else getattr(each, "keyword", "")) == "figure":
                hint = f"write it outside the variant, with `variant={variant.name}` to show only that one"
                self.diagnostics.error(
                    "a figure belongs to the whole file, and to no variant", each.span, hint
                )
        self._refuse_other_sweeps(base, statements, variant)
        return statements

    def _refuse_other_sweeps(self, base: Statements, statements: Statements, variant: Variant) -> None:
        """Refuses a variant that changes what is swept, since its rows would show values that it lacks."""
        shared, own = base.definitions["sweep"], statements.definitions["sweep"]
        for name in own | shared:
            if name not in own:
                message = (
                    f"`{name}` is swept, so the variant `{variant.name}` cannot have its own value of it"
                )
                hint = f"put that value in the sweep, and remove the variant or `drop variant {variant.name}`"
                self.diagnostics.error(message, variant.span, hint)
            elif own[name] != shared.get(name):
                hint = "write it outside the variant: every variant is run with each value"
                self.diagnostics.error("a variant cannot hold a sweep", own[name].span, hint)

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
        """Works the written statements in. Includes come first and drops next, so that the others win."""
        for include in (each for each in written if isinstance(each, Include)):
            with self.diagnostics.gather():
                self._include(statements, include, chain, included)
        for drop in sorted((each for each in written if isinstance(each, Drop)), key=_is_layer):
            with self.diagnostics.gather():
                self._drop(statements, drop)
        for statement in written:
            if isinstance(statement, Definition) and statement.keyword == "param":
                statements.definitions["sweep"].pop(statement.name, None)
        places: dict[str, Span] = {}
        for statement in written:
            failures = self.diagnostics.failures
            with self.diagnostics.gather():
                _refuse_second(statement, places)
                _add(statements, statement)
            if isinstance(statement, Definition) and self.diagnostics.failures > failures:
                self.unreadable |= {statement.name}
        stages = tuple(each for each in written if isinstance(each, OptionsBlock) and each.keyword == "train")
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
        present = statements.names(keyword)
        if (name := " -> ".join(names)) not in present:
            if self.incomplete or self.unreadable.issuperset(names):
                raise already_reported()
            raise Mistake(f"there is no {keyword} `{name}` to drop", drop.span, suggest(name, present))
        _remove(statements, keyword, names)
        statements.drops += (drop,)


@lru_cache(maxsize=8)
def _parsed(file: File) -> tuple[Source, Parsed[Statement] | None, tuple[Diagnostic, ...]]:
    """Parses a file. The result is kept, since a sweep or an editor checks one text many times."""
    source, found = file.source(), Diagnostics()
    with found.gather():
        return source, parse_conn(source, found), found.errors
    return source, None, found.errors


def _what(drop: Drop) -> tuple[str, tuple[str, ...]]:
    return drop.keyword.name, tuple(name.name for name in drop.names)


def _standing(variant: Variant, base: Statements) -> list[Statement]:
    """Returns a variant's statements, less those about what the including file has dropped."""
    drops = [_what(drop) for drop in base.drops if drop.span.source is not variant.span.source]
    defined = [each for each in variant.statements if isinstance(each, Definition)]
    parameters = base.definitions["param"] | {each.name: each for each in defined if each.keyword == "param"}
    own: set[tuple[str, ...]] = {(each.keyword, each.name) for each in defined}
    gone = {(keyword, *names) for keyword, names in drops if " -> ".join(names) not in base.names(keyword)}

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
    elif keyword == "variant" and name in statements.variants:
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
        statements.definitions["figure"] = {
            own: each
            for own, each in statements.definitions["figure"].items()
            if (keyword, name) not in _shown_in(each, parameters)
        }


def _shown_in(figure: Definition, parameters: Mapping[str, Definition]) -> set[tuple[str, ...]]:
    """Returns the tests and variants that a figure or its results name, with keywords."""
    named = set[tuple[str, ...]]()
    for each in (*(figure.value.arguments if isinstance(figure.value, Call) else ()), *figure.options):
        if each.name in (None, "test", "variant"):
            named |= {(each.name or "test", str(part).strip('"')) for part in walk(each.value)}
        if each.name in (None, "result", "measure"):
            named |= _named_in(Expect(figure.span, each.value), parameters)
    return named


def _named_in(expect: Expect, parameters: Mapping[str, Definition]) -> set[tuple[str, ...]]:
    """Returns the tests and variants that a claim, its parameters or its control name, with keywords."""
    unread, waiting, named = dict(parameters), [expect.claim], set[tuple[str, ...]]()
    controls = [option.value for option in expect.options if option.name == "control"]
    waiting += controls
    for control in (each for each in controls if isinstance(each, Settings)):
        named |= {("variant", str(each.value)) for each in control.entries}  # as in `[late=early]`
    while waiting:
        for part in walk(waiting.pop()):
            if isinstance(part, Dotted):
                named.add(("test", part.parts[0]))
            elif isinstance(part, Call):
                picked = (each.value for each in part.arguments if each.name == "variant")
                named |= {("variant", str(each).strip('"')) for each in picked}
                if part.name in unread:  # it picks a cell of that result
                    waiting.append(unread.pop(part.name).value)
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
        case Definition(keyword="variant"):
            what = "the plain model's name"
        case Definition(keyword=keyword, name=name):
            what = f"the {keyword} `{name}`"
        case Connection(source=source, target=target):
            what = f"the pair `{source} -> {target}`"
        case Variant(name=name):
            what = f"the variant `{name}`"
        case OptionsBlock(keyword="defaults" | "settle" | "start" | "subjects" as keyword):
            what = f"`{keyword}`"
        case _:
            return
    if what in places:
        raise Mistake(f"{what} is defined twice", statement.span, f"it is first on line {places[what].line}")
    places[what] = statement.span


def _add(statements: Statements, statement: Statement) -> None:
    match statement:
        case Definition(keyword="sweep", name=name):
            first = next(iter(swept_values(statement.value).values()))
            statements.definitions["param"].setdefault(name, replace(statement, keyword="param", value=first))
            statements.definitions["sweep"][name] = statement
        case Definition(keyword="variant", name=name):
            if str(statement.value) != BASE:
                hint = (
                    f"write `variant {name} = {BASE}`, or else `variant {name} {{ ... }}` with what differs"
                )
                raise Mistake("only the plain model can be given a name", statement.value.span, hint)
            if name in statements.variants:
                raise Mistake(f"there is a variant `{name}` already", statement.span, "choose another name")
            statements.definitions["variant"] = {name: statement}
        case Definition():
            statements.definitions[statement.keyword][statement.name] = statement
        case Connection():
            statements.connections[statement.source.name, statement.target.name] = statement
        case OptionsBlock(keyword="defaults" | "settle" | "start" | "subjects" as keyword):
            named = {option.name or "count" for option in statement.options}  # `subjects (10)`
            earlier = statements.blocks[keyword].options if keyword in statements.blocks else ()
            kept = tuple(option for option in earlier if (option.name or "count") not in named)
            statements.blocks[keyword] = replace(statement, options=statement.options + kept)
        case Expect() if statement not in statements.expects:
            statements.expects += (statement,)
        case Variant(name=name) if name in (BASE, statements.plain_name):
            raise Mistake(f"`{name}` is the name of the plain model", statement.span, "choose another name")
        case Variant():
            statements.variants[statement.name] = statement
