"""Checks `corpus` statements and makes their sources."""

from __future__ import annotations

import graphlib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, TypeVar, cast

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, listing, suggest
from connlang.base.files import File
from connlang.base.gc_tuning import collector_paused
from connlang.corpus.english import english_words, monosyllables, nonwords
from connlang.corpus.items import Cell, Corpus, column_key
from connlang.corpus.joining import JoinRequest, joined
from connlang.corpus.notation import fold_words
from connlang.corpus.reading import PRESENT_RULES, ReadingRules, corpus_from_rows, read_corpus
from connlang.corpus.tables.table import read_table
from connlang.corpus.tokenising import Tokeniser
from connlang.language import CheckedGrammar, CorpusRequest, check_request, load_grammar
from connlang.model.data.corpus_language import CorpusLanguage, Reorderings
from connlang.model.data.fields import Needs
from connlang.model.data.letter_case import (
    folded_in_spite_of_training,
    has_capitals,
    kept_in_spite_of_grammar,
)
from connlang.model.data.source_options import (
    SOURCES,
    EnglishWords,
    Generate,
    HeldOut,
    Join,
    Mix,
    Monosyllables,
    Read,
    SourceOptions,
    TypedTable,
    Written,
)
from connlang.model.data.sources import (
    CorpusSource,
    Cued,
    FileCorpus,
    Generated,
    Joined,
    Mixed,
    Paired,
    Reworded,
    Varied,
    named_language,
)
from connlang.model.scope import Scope
from connlang.semantics.expressions import references
from connlang.syntax.value_nodes import Expression, List, Name

T = TypeVar("T")


class CorpusCache:
    """Grammars and sources by their definitions, so that variants load and draw each only once.

    `rules` are those by which its text is read.
    """

    def __init__(self, rules: ReadingRules = PRESENT_RULES) -> None:
        self.rules = rules
        self._kept: dict[str, Any] = {}

    def get(self, definition: object, make: Callable[[], T]) -> T:
        key = repr(definition)
        if key not in self._kept:
            self._kept[key] = make()
        return cast(T, self._kept[key])


def check_corpora(
    scope: Scope, corpus_cache: CorpusCache, needs: Needs, trained: Sequence[str]
) -> dict[str, CorpusSource]:
    """Returns the source of each corpus, by its name. `trained` are those that the network learns from."""
    calls: dict[str, SourceOptions] = {}
    for name, definition in scope.statements.definitions["corpus"].items():
        with scope.diagnostics.gather():
            calls[name] = scope.call(definition, SOURCES)
    maker = _Maker(scope, corpus_cache, needs)
    for name in _in_order(scope, calls):
        with scope.diagnostics.gather():
            maker.add(name, calls[name])
    maker.check_letter_case(calls, trained or list(calls))
    _check_tokenisers(scope, maker.sources, trained)
    for name, source in maker.sources.items():
        if isinstance(options := calls[name], Written):
            _warn_of_other_languages(scope, source, options)
        if name in trained and needs.events and not isinstance(options, Mix):
            _warn_if_uncued(scope, source)
    mixes = [maker.sources[name] for name in trained if name in maker.sources and _has_cue(calls[name])]
    spoken = [{each.name for each in mix.languages} for mix in mixes]
    cued = frozenset(name for languages in spoken if len(languages) > 1 for name in languages)
    for mix in mixes:
        _check_cues(scope, mix, cued)
    return {name: Cued(source, cued) if cued else source for name, source in maker.sources.items()}


def _check_tokenisers(scope: Scope, sources: Mapping[str, CorpusSource], trained: Sequence[str]) -> None:
    """Warns where `like` would have made other words of a corpus's text."""
    cut = {name: source.tokeniser for name, source in sources.items() if source.tokeniser}
    if (prose := next((name for name in trained if name in cut and cut[name].prose), None)) is None:
        return
    for name in (name for name, tokeniser in cut.items() if not tokeniser.prose):
        parted = (word for word in sources[name].inventories.words if len(cut[prose].words(word)) > 1)
        if word := next(parted, None):
            message = f"`{name}` has `{word}` as one word, which `{prose}` would have parted"
            scope.diagnostics.warn(message, sources[name].span, f"add `like={prose}`")


def _has_cue(options: SourceOptions) -> bool:
    return isinstance(options, Mix) and options.cue


def _check_cues(scope: Scope, mix: CorpusSource, cued: frozenset[str]) -> None:
    """Refuses a cue that is a feature of another language too, and so would not say which to speak."""
    for each in mix.languages:
        for other in sorted(cued - {each.name}):
            if other.upper() in each.language.inventories.events:
                message = (
                    f"the language `{other}` cannot be cued: `{other.upper()}` is already an event feature"
                )
                scope.diagnostics.error(message, mix.span, "give the language another name")


def variations(options: Generate) -> list[Generate]:
    """Returns the options with each combination of the values in `each` put into their `set`."""
    if not (each := options.each):
        return [options]
    for name, values in each.items():
        if name in options.set or not values:
            raise Mistake(f"`{name}` is in `set` too" if values else f"`{name}` needs some values", name.span)
    if math.prod(map(len, each.values())) > limits.VARIANTS:
        raise Mistake(
            f"these make more than {limits.VARIANTS:,} combinations, which is the limit",
            options.span_of("each"),
        )
    chosen = (dict(zip(each, values, strict=True)) for values in product(*each.values()))
    return [replace(options, set={**options.set, **own}) for own in chosen]


def grammar_uses(options: SourceOptions) -> Sequence[Generate | Written]:
    """Returns the options once for each grammar that they may load. A mix loads none."""
    if isinstance(options, Generate):
        return variations(options)
    return [options] if isinstance(options, Written) else []


def _in_order(scope: Scope, calls: Mapping[str, SourceOptions]) -> list[str]:
    uses = {name: [used.name for used in call.used if used.name in calls] for name, call in calls.items()}
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][:-1]
        message = f"{listing(cycle)} cannot be drawn: the definition goes round in a circle"
        scope.diagnostics.error(message, calls[cycle[0]].span)
        return _in_order(scope, {name: call for name, call in calls.items() if name not in cycle})


class _Maker:
    def __init__(self, scope: Scope, corpus_cache: CorpusCache, needs: Needs) -> None:
        self.scope, self.corpus_cache, self.needs = scope, corpus_cache, needs
        self.sources: dict[str, CorpusSource] = {}
        self._depths: dict[str, int] = {}
        self._sizes: dict[str, int] = {}

    def add(self, name: str, options: SourceOptions) -> None:
        used = [self.scope.find(each, "corpus", self.sources) for each in options.used]
        self._check_extent(name, options)
        uses = grammar_uses(options)
        grammar = self._grammar(uses[0]) if uses else None
        file = self.scope.open(options.file).key if isinstance(options, Read | Join) else None
        cells = [row for row, _ in self._rows(options)]
        located = options, options.span, options.given  # a record's repr leaves out where it stands
        definition = name, located, file, cells, self.needs, [id(each) for each in (grammar, *used)]
        self.sources[name] = source = self.corpus_cache.get(
            definition, lambda: _reworded(self._source(name, options, used), options)
        )
        if options.replace:
            for word in (word for each in source.languages for word in each.merged):
                message = (
                    f"`{word}` now stands for several words of the grammar, which scores it as one of them"
                )
                self.scope.diagnostics.warn(message, options.span_of("replace"))
        self.scope.diagnostics.add(*source.warnings)
        if grammar:
            self.scope.diagnostics.add(*grammar.warnings)

    def check_letter_case(self, calls: Mapping[str, SourceOptions], trained: Sequence[str]) -> None:
        training = [self.sources[name] for name in trained if name in self.sources]
        words = {word for each in training for word in each.inventories.words if word != each.unknown}
        is_kept, add = has_capitals(words), self.scope.diagnostics.add
        for name, source in self.sources.items():
            options = calls[name]
            if isinstance(options, Written):
                add(*kept_in_spite_of_grammar(source))
            if is_kept and isinstance(options, Written) and options.case == "lower" and not options.like:
                items = self._written(replace(options, case="keep"), None).items
                written = (word for item in items for word in item.written_words)
                hint = "add `case=keep`, and spell the words as training does"
                add(*folded_in_spite_of_training(name, written, words, source.span, hint))
            elif is_kept and isinstance(options, Generate):
                written = (
                    word for each in source.languages for word in each.language.rule_index.speller.folded
                )
                hint = "write `grammar (case=keep)` in its grammar"
                add(*folded_in_spite_of_training(name, written, words, source.span, hint))

    def _check_extent(self, name: str, options: SourceOptions) -> None:
        """Refuses mixes of mixes that would outgrow the memory, or the stack."""
        used = [each.name for each in options.used]
        self._depths[name] = 1 + max((self._depths[each] for each in used), default=0)
        self._sizes[name] = 0
        if isinstance(options, Mix):
            merged = sum(self._sizes[each] or len(self.sources[each].written) for each in used)
            self._sizes[name] = max(merged, options.items or 0)
        elif isinstance(options, Generate):
            items = options.items if isinstance(options.items, int) else 1
            self._sizes[name] = items * len(variations(options))
        if self._depths[name] > limits.NESTING:
            raise Mistake(
                f"corpora are built on one another past the limit of {limits.NESTING}", options.span
            )
        if self._sizes[name] > limits.CORPUS_ITEMS:
            raise Mistake(
                f"this corpus has more items than the limit of {limits.CORPUS_ITEMS:,}", options.span
            )

    def _grammar(self, options: Generate | Written) -> CheckedGrammar | None:
        if options.grammar is None:
            if option := options.first_given("language", "set"):
                raise Mistake(f"`{option}` needs a `grammar`", options.span_of(option))
            return None
        file, settings = self.scope.open(options.grammar, ".lang"), options.set
        files = self.scope.resolver.files
        return self.corpus_cache.get(
            (file.key, settings), lambda: load_grammar(file, files, settings, on_demand=files.is_vetted(file))
        )

    def _rows(self, options: SourceOptions) -> list[tuple[list[Cell], Span]]:
        if not isinstance(options, TypedTable):
            return []
        literal = self.scope.parameters.literal
        return [([literal(cell).value for cell in row.items], row.span) for row in options.rows]

    def _source(self, name: str, options: SourceOptions, used: list[CorpusSource]) -> CorpusSource:
        if isinstance(options, Mix):
            return _mixed(name, options, used)
        if isinstance(options, Monosyllables):
            words, span, is_inflected = options.words, options.place, self.corpus_cache.rules.is_inflected
            if options.nonwords:
                return FileCorpus(name, span, nonwords(options.nonwords, words, span, is_inflected))
            return FileCorpus(name, span, monosyllables(words, span, is_inflected))
        if isinstance(options, EnglishWords):
            return FileCorpus(
                name, options.place, english_words(options.words, options.letters, options.span)
            )
        if isinstance(options, HeldOut):
            if (rest := used[0].held_out(name, options.place)) is None:
                hint = "read it with `hold_out=0.1`, or draw new items with `disjoint_from`"
                raise Mistake(f"`{options.corpus}` holds nothing out", options.corpus.span, hint)
            return rest
        if isinstance(options, Join):
            return _joined(name, options, used[0], self.scope.open(options.file))
        if isinstance(options, Generate):
            return self._varied(name, options, used) if options.each else self._generated(name, options, used)
        assert isinstance(options, Written)
        corpus, grammar = self._written(options, used[0] if used else None), self._grammar(options)
        if not corpus.items:
            raise Mistake(f"the corpus `{name}` has no items", options.span)
        languages = _languages_of(corpus, options, grammar) if grammar else ()
        file = self.scope.open(options.file).key if isinstance(options, Read) else ""
        return FileCorpus(name, options.place, corpus, languages, file)

    def _generated(self, name: str, options: Generate, avoided: list[CorpusSource]) -> CorpusSource:
        grammar = self._grammar(options)
        assert grammar is not None
        languages = tuple(_reordered(each, options) for each in _named_languages(grammar, options))
        if options.shared and (own := [source.name for source in avoided if not source.shared]):
            message = f"a shared corpus cannot be kept apart from `{own[0]}`, which differs by subject"
            raise Mistake(message, options.span_of("shared"), "leave out `shared`, or share both")
        request = CorpusRequest(
            languages=tuple(each.language for each in languages),
            items=options.items if isinstance(options.items, int) else None,
            messages=options.messages,
            where=options.where,
            unique=options.unique,
            each_structure=options.each_structure,
            span=options.span,
        )
        source = Generated(name, languages, request, check_request(grammar, request), avoided, options.shared)
        has_forms = any(column_key(each.name) in self.needs.forms for each in languages)
        if has_forms and options.each_structure:
            raise Mistake("an item has one form for each language", options.span_of("each_structure"))
        return Paired(source) if has_forms else source

    def _varied(self, name: str, options: Generate, avoided: list[CorpusSource]) -> Varied:
        parts, cells = list[CorpusSource](), list[dict[str, Cell]]()
        for each in variations(options):
            parts.append(self._generated(f"{name}, {len(parts) + 1}", each, avoided))
            cells.append({key.name: self._cell(each.set[key]) for key in options.each})
        if len(set(map(repr, cells))) < len(parts):
            raise Mistake("`each` has a value twice", options.span_of("each"))
        for key in options.each:
            if key.name.casefold() in map(str.casefold, parts[0].columns):
                raise Mistake(
                    f"the items already have a column `{key}`", key.span, "rename the grammar's parameter"
                )
        return Varied(name, options.place, parts, cells)

    def _cell(self, value: Expression) -> Cell:
        """Returns a setting as a cell. Twelve digits spare it such values as 0.30000000000000004."""
        if references(value) or isinstance(value, List):
            return str(value)
        found = self.scope.parameters.literal(value).value
        return float(f"{found:.12g}") if isinstance(found, float) else found

    def _written(self, options: Written, other: CorpusSource | None) -> Corpus:
        """Return the items of a file or of typed rows, cut into words as the `other` corpus's are."""
        like = _tokeniser_like(options, other) if other else None
        known = frozenset(other.inventories.words if other else ())
        needs, rules = self.needs, self.corpus_cache.rules
        forms = tuple(dict.fromkeys(needs.forms + needs.lexicon))
        if isinstance(options, Read):
            file = self.scope.open(options.file)
            exchanges = partial(_exchanges, options) if options.replace else None
            return read_corpus(file, options, needs.columns, like, forms, known, rules, exchanges)
        tokeniser = rules.tokeniser(options, like, False)
        if isinstance(options, TypedTable):
            rows = self._rows(options)
            return corpus_from_rows(options.columns, rows, tokeniser, needs.columns, forms, known)
        sentences = [([sentence.value], sentence.span) for sentence in options.sentences]
        return corpus_from_rows(["sentence"], sentences, tokeniser, known=known)


def _tokeniser_like(options: Written, other: CorpusSource) -> Tokeniser:
    """Returns the other corpus's tokeniser. A grammar has none, and its words are parted by spaces."""
    if "case" in options.given:
        raise Mistake("`like` settles `case`", options.span_of("case"), "leave out one of them")
    return other.tokeniser or Tokeniser(has_capitals(other.inventories.words))


def _named_languages(grammar: CheckedGrammar, options: Generate | Written) -> list[CorpusLanguage]:
    """Returns the languages that the options name, or else the grammar's first."""
    named = (options.language,) if isinstance(options.language, Name) else options.language or ()
    chosen = [grammar.language(each.name, each.span) for each in dict.fromkeys(named)]
    return [CorpusLanguage(grammar, each) for each in chosen or [grammar.language(None, options.place)]]


def _languages_of(corpus: Corpus, options: Written, grammar: CheckedGrammar) -> list[CorpusLanguage]:
    languages = _named_languages(grammar, options)
    known = [each.name.casefold() for each in languages]
    stray = next((item for item in corpus.items if named_language(item) not in known), None)
    if len(known) > 1 and stray:
        message = f"this item's column `language` must say {listing(known, 'or')}"
        raise Mistake(message, stray.span or options.span_of("language"))
    return languages


def _warn_of_other_languages(scope: Scope, source: CorpusSource, options: Written) -> None:
    """Warns if items say that they are in a language of the grammar which was not asked for."""
    if len(source.languages) == 1 and options.language is None:
        own = source.languages[0]
        said = set(map(named_language, source.written))
        languages = [name for name in own.grammar.languages if name.casefold() in said]
        if others := [name for name in languages if name != own.name]:
            message = f"`{source.name}` has items in {listing(others)}, but all are taken as `{own.name}`"
            scope.diagnostics.warn(message, source.span, f"add `language=[{', '.join(languages)}]`")


def _warn_if_uncued(scope: Scope, source: CorpusSource) -> None:
    """Warns if a training corpus has its messages in several languages, with no cue to which."""
    languages = [each.language for each in source.languages]
    if isinstance(source, Paired) or not source.inventories.roles:
        return
    if len({each.name for each in languages}) > 1 and not any(each.events for each in languages):
        message = f"`{source.name}` has several languages, but no event feature says which to speak"
        scope.diagnostics.warn(message, source.span, f"train on `mix([{source.name}])`, which adds one")


def _reordered(plain: CorpusLanguage, options: Generate) -> CorpusLanguage:
    if len(options.swap) not in (0, 2):
        raise Mistake("`swap` takes two parts, as in `[subject, object]`", options.span_of("swap"))
    moves = tuple((part.name, place.name) for part, place in options.move.items())
    swaps = ((options.swap[0].name, options.swap[1].name),) if options.swap else ()
    order = tuple(part.name for part in options.order)
    given = [name for name, value in (("order", order), ("move", moves), ("swap", swaps)) if value]
    span = options.span_of(given[0]) if len(given) == 1 else options.place
    reorderings = Reorderings(moves, swaps, order)
    language = plain.grammar.language(plain.name, span, *reorderings)
    return CorpusLanguage(plain.grammar, language, reorderings=reorderings)


def _mixed(name: str, options: Mix, parts: list[CorpusSource]) -> Mixed:
    shares = options.shares
    if not parts:
        raise Mistake("a mix needs at least one corpus", options.span)
    if shares is not None and len(shares) != len(parts):
        message = (
            f"{counted(len(shares), 'share')} cannot be given to {counted(len(parts), 'corpus', 'corpora')}"
        )
        raise Mistake(message, options.span_of("shares"))
    if shares is not None and not math.isclose(sum(shares), 1, abs_tol=0.011):
        raise Mistake(f"these shares sum to {sum(shares):g}, not to 1", options.span_of("shares"))
    return Mixed(name, options.place, parts, shares, options.items, options.order)


def _joined(name: str, options: Join, text: CorpusSource, file: File) -> Joined:
    if not isinstance(text.with_inner()[-1], FileCorpus | Joined) or not text.inventories.words:
        hint = "write a generated one to a file with `connlang generate`, and join before you mix"
        raise Mistake("`join` needs sentences that are read from a file, or typed", options.corpus.span, hint)
    if not options.on:
        raise Mistake("`on` needs a column", options.span_of("on"))
    on = {ours.name: theirs for ours, theirs in options.on.items()}
    expected = [*on.values(), *filter(None, [options.reader, options.word or "word"])]
    with collector_paused():
        table = read_table(
            file, expected=expected, encoding=options.encoding, sheet=options.sheet, repeats=True
        )
        request = JoinRequest(on, options.reader, options.word, options.span)
        return Joined(name, options.place, text, partial(joined, table=table, request=request))


def _reworded(source: CorpusSource, options: SourceOptions) -> CorpusSource:
    known = source.inventories.words
    written_in = source.tokeniser.written_in if source.tokeniser else "en"
    for old, new in options.replace.items():
        if (word := _word_named(old, known, written_in)) not in known:
            raise Mistake(f"`{old}` is not a word of this corpus", old.span, suggest(word, known))
        if len(new.split()) != 1:
            raise Mistake(f"`{old}` must be replaced by one word", old.span)
    return Reworded(source, _exchanges(options, known, written_in)) if options.replace else source


def _exchanges(options: SourceOptions, known: Collection[str], written_in: str) -> dict[str, str]:
    """Return the new word for each that `replace` names, in a corpus that has the `known` words."""
    keep_case = isinstance(options, Written) and options.case == "keep"
    return {
        _word_named(old, known, written_in): fold_words(new.strip(), keep_case, written_in)
        for old, new in options.replace.items()
    }


def _word_named(name: Name, known: Collection[str], written_in: str) -> str:
    return name.name if name.name in known else fold_words(name.name, written_in=written_in)
