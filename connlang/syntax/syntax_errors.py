"""Says in plain words why a text does not parse."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence

from lark import Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from connlang.base.errors import Diagnostic, Source, Span, suggest

# What slides and word processors put in place of what was typed.
_LOOK_ALIKES = (
    ("“”„‟«»‘’‚「」″", "a curly or angled quote", '"'),
    ("→⟶⇒⟹➔➜➝➞⇨⮕\uf0e0\uf0e8", "an arrow symbol", "->"),
    ("−–—‐‑", "a typographic dash", "-"),
    ("×·∗", "a multiplication sign", "*"),
    ("≥", "a typographic sign", ">="),
    ("≤", "a typographic sign", "<="),
    ("≠", "a typographic sign", "!="),
    ("、", "an ideographic comma", ","),
)

# Habits from other languages: what stands at the error, and the advice.
_HABITS = (
    (r"<-", "write `=` to give something a name"),
    (r"=>|-->|- >", "an arrow is written `->`"),
    (r"=[<>]", "write `>=` or `<=`"),
    (r";", "write one statement a line, with no semicolon"),
    (r"//|/\*|%(?! *[,)]| *$)", "a comment starts with `#`"),
    (r"%", "write a share as a number between 0 and 1, such as 0.95"),
    (r"is not ", "write `!=` for `is not`"),
    (r"is ", "write `==` to compare"),
    (r"&", "write `and`"),
    (r"\|", "write `or`"),
)

_NLTK_PROBABILITY = re.compile(r"((\d+\.?\d*|\.\d+)([eE]-?\d+)?)\s*\]")  # what follows the `[` of [0.7]

_PLAIN_WORDS = {
    "NAME": "a name",
    "CALLEE": "a name",
    "NUMBER": "a number",
    "STRING": "text in quotes",
    "SET": "a set such as `@words`",
    "_ARROW": "`->`",
    "EQUAL": "`=`",
    "COMMA": "`,`",
    "COLON": "`:`",
    "LPAR": "`(`",
    "RPAR": "`)`",
    "LSQB": "`[`",
    "RSQB": "`]`",
    "LBRACE": "`{`",
    "RBRACE": "`}`",
    "_NL": "the end of the line",
}


def at_end(error: UnexpectedInput) -> bool:
    return isinstance(error, UnexpectedToken) and error.token.type == "$END"


def unclosed(bracket: Token, source: Source) -> Diagnostic:
    closing = {"(": ")", "[": "]"}[str(bracket)]
    span = Span(source, bracket.line or 1, bracket.column or 1)
    return Diagnostic(f"this `{bracket}` is never closed", span, f"add the missing `{closing}`")


def explain(error: UnexpectedInput, source: Source, keywords: Sequence[str]) -> Diagnostic:
    """Words a syntax error. `keywords` are those that may start a statement, if one starts there."""
    number = min(max(error.line, 1), len(source.lines))
    line, column = source.lines[number - 1], max(error.column, 1)
    if at_end(error):
        column = len(line) + 1
    before, rest = line[: column - 1], line[column - 1 :]
    found = match.group() if (match := re.match(r"\w+|\S", rest)) else ""
    span = Span(source, number, column, len(found) or 1)
    if strange := _strange_character(rest, span):
        return strange
    if keywords and found.isidentifier() and not before.strip() and found not in keywords:
        return Diagnostic(f"no statement starts with `{found}`", span, suggest(found, keywords))
    expected = _expected(error)
    ending = "the end of the file" if at_end(error) else "the end of the line"
    what = f"`{found}`" if found else ending
    wanted = _in_words(expected, at_end(error))
    message = f"expected {wanted}, but found {what}" if wanted else f"did not expect {what} here"
    return Diagnostic(message, span, _advice(before, rest, expected))


def _strange_character(rest: str, span: Span) -> Diagnostic | None:
    if not rest:
        return None
    character = rest[0]
    if character in "\"'" and rest.count(character) == 1:
        return Diagnostic("this quote is never closed", span, f"end the text with a straight {character}")
    for characters, name, plain in _LOOK_ALIKES:
        if character in characters:
            message = f"`{character}` is {name}, as pasted from a slide or a word processor"
            return Diagnostic(message, span, f"type `{plain}` instead")
    name = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
    if not character.isprintable():
        hint = "save the file as UTF-8" if character == "\0" else "delete it, or type the line again"
        return Diagnostic(f"there is an invisible character here ({name})", span, hint)
    plain = unicodedata.normalize("NFKC", character)
    if plain != character and plain.isascii() and not character.isidentifier():
        return Diagnostic(
            f"`{character}` only looks like `{plain}` ({name})", span, f"type `{plain}` instead"
        )
    return None


def _expected(error: UnexpectedInput) -> Collection[str]:
    if isinstance(error, UnexpectedToken):
        return error.accepts or error.expected
    return error.allowed if isinstance(error, UnexpectedCharacters) else ()


def _in_words(expected: Collection[str], at_end: bool) -> str:
    if {"NUMBER", "STRING", "LSQB", "MINUS"} <= set(expected):
        return "a value"
    if at_end and "RBRACE" in expected:
        return "`}`"
    words = list(dict.fromkeys(plain for name, plain in _PLAIN_WORDS.items() if name in expected))
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _advice(before: str, rest: str, expected: Collection[str]) -> str | None:
    if re.search(r"(->|^\s*\|).*\[\s*$", before) and (share := _NLTK_PROBABILITY.match(rest)):
        return f"a rule's frequency stands in round brackets, after a space: ({float(share[1])})"
    for pattern, advice in _HABITS:
        if re.match(pattern, rest) or re.match(pattern, before[-1:] + rest):
            return advice
    if rest.startswith("(") and re.search(r"\w\s+$", before):
        return "the `(` of a call touches its name: remove the space"
    if re.match("=[^=]", rest) and (number := re.search(r"[\[,]\s*(\d[\d.]*)\s*$", before)):
        return f'write `==` to compare; as a name, a number needs quotes: "{number[1]}"='
    if rest.startswith("=") and "COMPARE" in expected:
        return "write `==` to compare; between options, is a comma missing?"
    if re.match(r",\d", rest) and before[-1:].isdigit():
        return "a number has a decimal point and no commas: 0.5, 40000"
    if "COMPARE" in expected and "COMMA" in expected and rest[:1].isalnum():
        return "is a comma missing?"
    if "COMPARE" not in expected and re.match(r"[<>]", rest) and re.search(r"[<>]", before):
        return "join two comparisons with `and`"
    return None
