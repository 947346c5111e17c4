"""What a name can stand for, with the Markdown that describes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pygments.token import Name

from connlang.editor.arguments import STATEMENTS, ArgumentPlace
from connlang.editor.documents import Document
from connlang.editor.tokens import Token
from connlang.semantics.expressions import FUNCTIONS
from connlang.semantics.options import REQUIRED, Option, Signature
from connlang.syntax.keywords import CONN_STATEMENTS, LANG_STATEMENTS

_SHOWN_LINES = 8

# The keywords that have no signature to describe them.
_EXPLANATIONS = {
    "param": "`param NAME = value`: a setting that can be changed from outside the file.",
    "sweep": "`sweep NAME = [a, b]`: trains the model once for each value of a parameter.",
    "corpus": "`corpus NAME = source(...)`: a set of items.",
    "units": "`units @NAME = [...]`: fixes an inventory, or names a set of words.",
    "code": "`code NAME = kind(...)`: a vector for each word, concept or symbol.",
    "layer": "`layer NAME = kind(...)`: a group of units.",
    "target": "`target LAYER = source(...)`: what a layer is taught.",
    "test": "`test NAME = procedure(...)`: a test, run at every checkpoint.",
    "figure": "`figure NAME = kind(...)`: a figure that the run and its report hold.",
    "variant": "`variant NAME { ... }`: the same model, with changes. `= base` names the plain model.",
    "include": '`include "file"`: the statements of another file.',
    "drop": "`drop layer NAME`: removes what the plain model or an included file has.",
    "end": '`end "."`: the marker that ends each sentence, or `end none`.',
    "order": "`order TAG TAG ...`: puts whichever of these parts a rule has in this order, in all rules.",
    "move": "`move TAG PLACE`: moves the part with that tag, in all rules.",
    "swap": "`swap TAG TAG`: the two parts change places, in all rules.",
}


@dataclass(frozen=True)
class Symbol:
    """One meaning of a name. `kind` is a statement's keyword, or a word such as `option` or `column`.

    What a file defines has the `document` and the `token` of its definition, which are quoted before `about`.
    """

    name: str
    kind: str
    about: str = ""
    document: Document | None = None
    token: Token | None = None

    @property
    def block(self) -> str | None:
        """The variant or language in which it is defined."""
        return block_of(self.token) if self.token else None

    def is_at(self, token: Token, document: Document) -> bool:
        own = self.token
        return (
            self.document == document
            and own is not None
            and (own.line, own.column) == (token.line, token.column)
        )


def block_of(token: Token) -> str | None:
    block = token.statement.block
    return block.name.text if block and block.name else None


def defined(document: Document, token: Token, kind: str) -> Symbol:
    return Symbol(token.name, kind, document=document, token=token)


def of_kind(symbols: Iterable[Symbol], *kinds: str) -> list[Symbol]:
    """Returns the symbols of those kinds, in the order of the kinds."""
    return sorted((each for each in symbols if each.kind in kinds), key=lambda each: kinds.index(each.kind))


def markdown(alike: Iterable[Symbol], seen_from: Document) -> str:
    """Returns the description of a name that one statement or several define."""
    first, *others = alike
    parts = [first.about]
    if first.document:
        lines = [line for each in (first, *others) for line in _statement_lines(each)]
        shown = [*lines[:_SHOWN_LINES], "..."] if len(lines) > _SHOWN_LINES else lines
        parts.insert(0, "\n".join([f"```{first.document.suffix[1:]}", *shown, "```"]))
        parts += [] if first.document.path == seen_from.path else [f"In `{first.document.path.name}`."]
    return "\n\n".join(filter(None, parts))


def _statement_lines(symbol: Symbol) -> list[str]:
    assert symbol.document and symbol.token
    first, last = symbol.token.statement.tokens[0], symbol.token.statement.tokens[-1]
    lines = symbol.document.lines[first.line : last.line + 1]
    return [line.removeprefix(" " * first.column) for line in lines]


def keywords(suffix: str) -> list[Symbol]:
    words = CONN_STATEMENTS if suffix == ".conn" else LANG_STATEMENTS
    signatures = STATEMENTS[suffix]
    return [
        Symbol(
            word, "keyword", _about_signature(signatures[word]) if word in signatures else _EXPLANATIONS[word]
        )
        for word in words
    ]


def calls(signatures: Iterable[Signature]) -> list[Symbol]:
    return [Symbol(each.name, "call", _about_signature(each)) for each in signatures]


def functions() -> list[Symbol]:
    return [Symbol(name, "call", f"`{name}(x)`: a function of a number.") for name in FUNCTIONS]


def constants(names: Iterable[str], about: str = "") -> list[Symbol]:
    return [Symbol(name, "constant", about) for name in names]


def options(argument: ArgumentPlace, token: Token) -> Iterator[Symbol]:
    """Yields the options that are not yet given, if the token begins an argument."""
    if token is not argument.outermost or not token.begins_argument:
        return
    siblings = [each for each in token.statement.tokens if each.opener is token.opener and each is not token]
    given = {each.text for each in siblings if each.kind is Name.Attribute}
    for each in argument.signature.options:
        if each.name not in given or each.name == token.text:
            yield Symbol(each.name, "option", about_option(each))


def about_option(option: Option) -> str:
    default = {REQUIRED: " It is required.", None: ""}.get(option.default, f" By default `{option.default}`.")
    return f"`{option.name}`: {option.doc}.\n\nIt takes {option.type.description}.{default}"


def _about_signature(signature: Signature) -> str:
    def line(option: Option) -> str:
        default = "" if option.default in (None, REQUIRED) else f"={option.default}"
        return f"- `{option.name}{default}`: {option.doc}"

    listed = "\n".join(map(line, signature.options))
    return f"`{signature.name}`: {signature.doc}\n\n{listed}".strip()
