"""The Bilingual Dual-path's corpus files: `the owl hoots .## AGENT=def,OWL;EVENT-SEM=PAST;TARGET-LANG=en`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted
from connlang.corpus.formats.decoding import filled_lines, read_each
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.formats.weakening import MARK, Weakening
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.notation import parse_message
from connlang.corpus.tokenising import Tokeniser

_FORM = "a line is written `the owl hoots .## AGENT=OWL;ACTION=HOOT;EVENT-SEM=PAST`"
_EVENTS, _OLD_EVENTS, _LANGUAGE = "EVENT-SEM", "E", "TARGET-LANG"


def read_pairs(source: Source, reading: ReadRequest) -> Corpus:
    weakening = Weakening(reading.options.weaken)
    tokeniser = reading.choice.for_texts(line.partition("##")[0] for line in source.lines)
    by_spaces = replace(tokeniser, prose=False)  # punctuation stays on its word in this format
    older: list[Span] = []

    def read(line: tuple[str, Span]) -> Item:
        sentence, fields = _parts(*line)
        if _OLD_EVENTS in fields and _EVENTS not in fields:
            fields[_EVENTS] = fields.pop(_OLD_EVENTS)
            older.append(line[1])
        return _pair(sentence, fields, line[1], by_spaces, weakening)

    items = read_each(filled_lines(source), read)
    warnings = weakening.warnings()
    if older:
        message = f"in {counted(len(older), 'line')}, `E=` is read as the older name of `{_EVENTS}=`"
        hint = f"rename it `{_EVENTS}=` or, if E is a role, add `;{_EVENTS}=` to the line"
        warnings = (Diagnostic(message, older[0], hint, "warning"), *warnings)
    columns = ("language",) if any(item.columns for item in items) else ()
    return Corpus(tuple(items), columns, warnings, tokeniser=tokeniser)


def _parts(line: str, span: Span) -> tuple[str, dict[str, list[str]]]:
    """The sentence, and what each field of the message holds."""
    sentence, parting, written = line.partition("##")
    if not parting or not sentence.strip():
        raise Mistake("this line is not a sentence, `##` and a message", span, _FORM)
    fields: dict[str, list[str]] = {}
    for field in filter(str.strip, written.split(";")):
        role, equals, fillers = field.partition("=")
        if not equals or "=" in fillers:
            raise Mistake(f"cannot read `{field.strip()}` as a role and its concepts", span, _FORM)
        fields.setdefault(role.strip().upper(), []).extend(filter(None, map(str.strip, fillers.split(","))))
    return sentence, fields


def _pair(
    sentence: str, fields: dict[str, list[str]], span: Span, tokeniser: Tokeniser, weakening: Weakening
) -> Item:
    languages = fields.pop(_LANGUAGE, [])
    # The language is also a feature, since nothing else tells the network which one to speak.
    features = _features(fields.pop(_EVENTS, []), span, weakening) + _features(languages, span, weakening)
    bindings = " ".join(f"{role}={','.join(fillers)}" for role, fillers in fields.items() if fillers)
    message = parse_message(bindings, " ".join(features), span)
    words, critical = tokeniser.sentence(sentence, span)
    columns: dict[str, Cell] = {"language": ",".join(languages).lower()} if languages else {}
    return Item(words, message, columns, critical, span, text=sentence if critical is None else None)


def _features(written: Sequence[str], span: Span, weakening: Weakening) -> list[str]:
    """The features in the notation of an `event` cell. One with a strength of its own keeps it."""
    features, value = [], 1.0
    for feature in written:
        if feature == MARK:
            value = weakening.applied(value, span)
        elif feature.lstrip("-").isdecimal():
            raise Mistake(f"`{feature}` is not an event feature", span, "a strength is written AGENT:0.5")
        elif ":" in feature or value == 1:
            features.append(feature.replace(":", "="))
        else:
            features.append(f"{feature}={value}")
    return features
