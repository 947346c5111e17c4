"""Sentences, messages and event features as they are written in a cell or on the command line."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.base.lower_case import lower
from connlang.corpus.items import Binding, Message

END_MARKS = (".", "?", "!", "。", "？", "！")
ONE_CRITICAL_WORD = "square brackets mark one critical word in a sentence, as in `the [owl] hoots`"
_END_CHARACTERS = "".join(END_MARKS)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # ＝ and Ａ, from a Japanese keyboard
_MESSAGE_FORM = "a message is written ROLE=CONCEPT,CONCEPT:0.5 ROLE=CONCEPT"
_EVENT_FORM = "event features are written PAST AGENT=0.3"


def fold_words(text: str, keep_case: bool = False, written_in: str = "en") -> str:
    """Returns one spelling for words that differ in case, in the encoding of accents or by a curly `’`."""
    return unicodedata.normalize("NFC", text if keep_case else lower(text, written_in)).replace("’", "'")


def parse_sentence(
    text: str, span: Span | None = None, keep_case: bool = False
) -> tuple[tuple[str, ...], int | None]:
    """The words, and the index of the one in square brackets."""
    words = fold_words(text, keep_case).split()
    if words and (stem := words[-1].rstrip(_END_CHARACTERS)):
        words[-1:] = [stem, *words[-1][len(stem) :]]
    if len(words) > limits.SENTENCE_WORDS:
        message = f"this sentence has {len(words):,} words; the limit is {limits.SENTENCE_WORDS:,}"
        raise Mistake(message, span, "write one sentence a line")
    if "[" not in text:
        return tuple(words), None
    marked = [index for index, word in enumerate(words) if re.fullmatch(r"\[[^\[\]]+\]", word)]
    if len(marked) != 1 or text.count("[") > 1:
        raise Mistake(ONE_CRITICAL_WORD, span)
    words[marked[0]] = words[marked[0]][1:-1]
    return tuple(words), marked[0]


def parse_message(text: str, event: str | None = None, span: Span | None = None) -> Message | None:
    """Returns a message, or None if it is empty. With `event=None`, each filled role has its feature."""
    try:
        bindings: dict[tuple[str, str], Binding] = {}
        for field in _fields(text):
            for binding in _bindings(field):
                if bindings.setdefault(binding[:2], binding) != binding:
                    raise Mistake(f"`{binding.concept}` is bound to `{binding.role}` with two strengths")
        events = tuple({role: 1.0 for role, _ in bindings}.items()) if event is None else _events(event)
    except Mistake as mistake:
        raise mistake.at(span) from None
    return Message(tuple(bindings.values()), events) if bindings or events else None


@lru_cache(maxsize=4096)  # a corpus has few distinct fields, however many messages it has
def _bindings(field: str) -> tuple[Binding, ...]:
    role, _, fillers = field.partition("=")
    if re.search(r"[,;][^,;=]+=", fillers):
        hint = f"part roles with spaces alone: {re.sub(r'[,;](?=[^,;=]+=)', ' ', field)}"
        raise Mistake(f"cannot read `{field}` as a role and its concepts", hint=hint)
    bindings = []
    for filler in fillers.split(","):
        concept, colon, strength = filler.partition(":")
        if not role or not concept or "=" in concept or ";" in field:
            raise Mistake(f"cannot read `{field}` as a role and its concepts", hint=_MESSAGE_FORM)
        bindings.append(Binding(role, concept, _number(strength, field) if colon else 1.0))
    if re.search(r":\d+,\d+(,|$)", field):
        raise Mistake(f"`{field}` has a decimal comma", hint="a comma parts concepts here: write 0.5")
    return tuple(bindings)


@lru_cache(maxsize=4096)
def _events(text: str) -> tuple[tuple[str, float], ...]:
    events: dict[str, float] = {}
    for field in _fields(text):
        name, equals, written = field.partition("=")
        if not name or "," in name or ":" in name or ";" in name:
            raise Mistake(f"cannot read `{field}` as an event feature", hint=_EVENT_FORM)
        value = _number(written.replace(",", "."), field) if equals else 1.0
        if events.setdefault(name, value) != value:
            raise Mistake(f"the event feature `{name}` has two values")
    return tuple(events.items())


def _fields(text: str) -> list[str]:
    if not text.isascii():
        text = text.translate(_FULL_WIDTH)
    text = " ".join(unicodedata.normalize("NFC", text.upper()).split())
    for mark in "=,:":
        text = text.replace(" " + mark, mark).replace(mark + " ", mark)
    return text.split()


def _number(text: str, field: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e30:
        raise Mistake(f"`{text}` in `{field}` is not a number")
    return value


def format_sentence(words: Sequence[str], critical: int | None = None) -> str:
    if critical is None:
        return " ".join(words)
    return " ".join(f"[{word}]" if index == critical else word for index, word in enumerate(words))


def format_message(message: Message | None) -> str:
    if message is None:
        return ""
    fillers: dict[str, list[str]] = {}
    for role, concept, strength in message.bindings:
        fillers.setdefault(role, []).append(concept if strength == 1 else f"{concept}:{_exact(strength)}")
    return " ".join(f"{role}={','.join(concepts)}" for role, concepts in fillers.items())


def format_event(message: Message | None) -> str:
    return _format_events(message.events) if message else ""


@lru_cache(maxsize=4096)
def _format_events(events: tuple[tuple[str, float], ...]) -> str:
    return " ".join(name if value == 1 else f"{name}={_exact(value)}" for name, value in events)


def _exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def format_cell(value: object) -> str:
    """Returns a cell as text. A number keeps every digit; None and NaN are empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if math.isnan(value) else _exact(value)
    return "" if value is None else str(value)
