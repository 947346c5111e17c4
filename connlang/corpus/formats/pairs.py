"""The Bilingual Dual-path's corpus files: `the owl hoots .## AGENT=def,OWL;EVENT-SEM=PAST;TARGET-LANG=en`."""

from __future__ import annotations

from connlang.base.errors import Mistake, Source, Span
from connlang.corpus.formats.decoding import filled_lines, read_each
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.notation import parse_message, parse_sentence

_FORM = "a line is written `the owl hoots .## AGENT=OWL;ACTION=HOOT;EVENT-SEM=PAST`"
_EVENTS, _LANGUAGE = "EVENT-SEM", "TARGET-LANG"


def read_pairs(source: Source, keep_case: bool) -> Corpus:
    items = read_each(filled_lines(source), lambda line: _pair(*line, keep_case))
    return Corpus(tuple(items), ("language",) if any(item.columns for item in items) else ())


def _pair(line: str, span: Span, keep_case: bool) -> Item:
    sentence, parting, written = line.partition("##")
    if not parting or not sentence.strip():
        raise Mistake("this line is not a sentence, `##` and a message", span, _FORM)
    fields: dict[str, list[str]] = {}
    for field in filter(str.strip, written.split(";")):
        role, equals, fillers = field.partition("=")
        if not equals or "=" in fillers:
            raise Mistake(f"cannot read `{field.strip()}` as a role and its concepts", span, _FORM)
        fields.setdefault(role.strip().upper(), []).extend(filter(None, map(str.strip, fillers.split(","))))
    languages = fields.pop(_LANGUAGE, [])
    # The language is also a feature, since nothing else tells the network which one to speak.
    features = fields.pop(_EVENTS, []) + languages
    if stray := [feature for feature in features if feature.lstrip("-").isdecimal()]:
        raise Mistake(f"`{stray[0]}` is not an event feature", span, "a strength is written AGENT:0.5")
    bindings = " ".join(f"{role}={','.join(fillers)}" for role, fillers in fields.items() if fillers)
    message = parse_message(bindings, " ".join(features).replace(":", "="), span)
    words, critical = parse_sentence(sentence, span, keep_case)
    columns: dict[str, Cell] = {"language": ",".join(languages).lower()} if languages else {}
    return Item(words, message, columns, critical, span)
