"""The checks that need a compiled language: gaps, endless rules and words that never occur."""

from __future__ import annotations

from collections.abc import Sequence

from connlang.base.errors import Diagnostic, Diagnostics, Span, counted, listing, suggest
from connlang.base.same_bits import sum_in_order
from connlang.language.check import word_order
from connlang.language.check.context import Context
from connlang.language.check.inheritance import LanguageDefinition
from connlang.language.check.signatures import DEFAULT_DEPTH, GrammarOptions
from connlang.language.language import CompiledLanguage
from connlang.language.parse.next_word import Predictor
from connlang.syntax.value_nodes import Literal, Name, walk

NOTABLE_LOSS = 0.1  # the share of draws past a stated depth, from which the user hears of it
_LEAST_KEPT = 1e-3


def check_languages(languages: Sequence[CompiledLanguage], diagnostics: Diagnostics) -> None:
    gaps: dict[Span, Diagnostic] = {}
    for language in languages:
        for span, gap in language.findings.gaps.items():
            gaps.setdefault(span, gap.diagnostics[0])  # once, however many languages inherit the rule
        if not language.root.can_finish:
            message = f"this rule cannot finish within {language.rule_index.depth} levels of recursion"
            hint = "add a rule that ends the recursion, or raise the limit with `grammar (depth=...)`"
            diagnostics.error(message, language.findings.cut_off, hint)
    diagnostics.add(*gaps.values())


def lost_share(language: CompiledLanguage, longest: int | None = None) -> float:
    """The share of draws that pass the depth limit, or the given length."""
    return max(0.0, 1 - sum_in_order(Predictor(language.root, {}, (), longest).structures().values()))


def check_depth(
    languages: Sequence[CompiledLanguage], settings: GrammarOptions, diagnostics: Diagnostics
) -> None:
    hint, rarer = "state the limit with `grammar (depth=...)`", "make the recursive rule rarer"
    for language in languages:
        span, depth = language.findings.cut_off, language.rule_index.depth
        if (recursion := language.rule_index.messages.recursion) and settings.depth is None:
            diagnostics.warn(
                f"this can be inside itself; it is cut off at depth {DEFAULT_DEPTH}", recursion, hint
            )
        longest = settings.longest
        if longest and 1 - lost_share(language, longest) < _LEAST_KEPT:
            message = f"hardly any sentence of `{language.name}` keeps within {counted(longest, 'word')}"
            diagnostics.error(message, settings.span_of("longest"))
        if not span or (longest and settings.depth is not None):
            continue
        lost = lost_share(language)
        if 1 - lost < _LEAST_KEPT:
            diagnostics.error(f"hardly any derivation ends within depth {depth}", span, rarer)
        elif settings.depth is None or lost > NOTABLE_LOSS:
            share = f"{min(99, 100 * lost):.2g}% of draws pass depth {depth} and are rejected"
            message = f"derivations through this rule may not end: {share}"
            diagnostics.warn(message, span, hint if settings.depth is None else rarer)


def check_words(
    languages: Sequence[CompiledLanguage], definitions: Sequence[LanguageDefinition], context: Context
) -> None:
    _check_concepts(languages, context.diagnostics)
    _check_word_sets(languages, definitions, context.diagnostics)
    used = set().union(*(language.findings.used for language in languages))
    for language, definition in zip(languages, definitions, strict=True):
        mentioned = set(language.rule_index.cases.lexicon.declared) | {
            str(each).lower() for each, _ in language.findings.forms
        }
        for statement in (entry.statement for entry in definition.entries):
            for part in word_order.walk(statement.parts):
                if isinstance(part.content, Literal):
                    mentioned.update(str(part.content.value).lower().split())
            guard = walk(statement.guard) if statement.guard else ()
            is_switched = any(
                isinstance(part, Name) and part.name in context.parameters.names for part in guard
            )
            if is_switched:
                used.update(rule.span for group in language.rule_index.rules.values() for rule in group)
        _check_spellings(definition, mentioned | set(language.rule_index.messages.names.constants), context)
    for statement in (entry.statement for definition in definitions for entry in definition.entries):
        if statement.span not in used:
            context.diagnostics.warn(f"this rule for `{statement.name}` is never used", statement.span)


def _check_concepts(languages: Sequence[CompiledLanguage], diagnostics: Diagnostics) -> None:
    lexicon = languages[0].rule_index.cases.lexicon
    spoken = {concept for language in languages for concept, _ in language.findings.forms}
    spoken |= {word.lower() for language in languages for word in language.inventories.words}
    meant = set(languages[0].inventories.concepts)
    by_line: dict[tuple[str, int], list[Name]] = {}
    for concept, name in lexicon.declared.items():
        if concept not in spoken and concept.upper() not in meant:
            by_line.setdefault((name.span.source.name, name.span.line), []).append(name)
    for names in list(by_line.values())[:20]:
        diagnostics.warn(f"{listing(names)} can never occur: no message or rule has it", names[0].span)


def _check_spellings(definition: LanguageDefinition, mentioned: set[str], context: Context) -> None:
    for (name, _), spelling in definition.spellings.items():
        if name not in mentioned:
            message = f"`{spelling.name}` is neither a concept nor a word of any rule"
            context.diagnostics.error(message, spelling.span, suggest(name, sorted(mentioned)))


def _check_word_sets(
    languages: Sequence[CompiledLanguage], definitions: Sequence[LanguageDefinition], diagnostics: Diagnostics
) -> None:
    words: dict[Span, str] = {}
    occurring: set[Span] = set()
    for language, definition in zip(languages, definitions, strict=True):
        spoken = set(language.inventories.words)
        for member in (member for each in definition.word_sets.values() for member in each.members):
            if member.is_class or member.attributes or member.weight:
                diagnostics.error("`words` lists plain words, in quotes", member.span)
                continue
            words[member.span] = member.name
            if spoken.issuperset(language.rule_index.speller.literal(member.name)):
                occurring.add(member.span)
    for span in words.keys() - occurring:
        hint = "to give it a unit all the same, add `(spare=true)`"
        diagnostics.warn(f"`{words[span]}` can never occur", span, hint)
