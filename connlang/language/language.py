"""One language of a grammar: its inventories, its verdict on an output, and its next-word distributions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from typing import Any

from connlang.base.errors import Mistake
from connlang.corpus.items import Cell, Inventories, Item, Message
from connlang.language.cfg.compile import CfgCompiler
from connlang.language.cfg.nodes import Nonterminal
from connlang.language.cfg.rule_index import RuleIndex
from connlang.language.cfg.undrawn import UndrawnMessages
from connlang.language.cfg.word_classes import SpokenWords
from connlang.language.check.inheritance import LanguageDefinition
from connlang.language.check.spelling import Words
from connlang.language.generate.realise import Realisation, RealisationLister, levelled
from connlang.language.messages.builder import MessageKind, events_of, mixture
from connlang.language.messages.flatten import Flattener, Survey, numbered
from connlang.language.messages.independence import independent
from connlang.language.messages.sets import Node
from connlang.language.messages.unflatten import Readings, unflatten
from connlang.language.parse import error_types
from connlang.language.parse.next_word import Predictor, Vector, rows_among
from connlang.language.parse.placement import Placement
from connlang.language.parse.prefix_parser import PrefixParser
from connlang.language.parse.unsaid_roles import unsaid_by_structure

_KEPT = 20_000  # messages whose readings are remembered
_SMALL_LEXICON = 30
_COMPARED = 5_000  # realisations with which a wrong output is compared


@dataclass(frozen=True)
class Score:
    """`meaning` is None with no message, or with one that the language cannot say.

    `structure` is that of the output or, if it is ungrammatical, of the saying that it narrowly misses.
    An output whose parses differ in structure has none, unless the message tells which was meant.
    `outside_from` is the index of the first word that no sentence can have there; it is the index after the
    last word if the sentence is only unfinished. `compared_with_all` is false if the message has too many
    sayings to list, so that the `mistake` may be a nearer miss than it says. `begun_structure` is the
    one that the output had settled on where it went wrong, if it had; or else its own. `conditions` are
    those of the rules that say a right output.
    """

    meaning: bool | None
    grammatical: bool
    structure: str | None = None
    mistake: str | None = None
    outside_from: int | None = None
    compared_with_all: bool = field(default=True, repr=False)
    begun_structure: str | None = field(default=None, repr=False, compare=False)
    conditions: Mapping[str, Cell] | None = field(default=None, repr=False, compare=False)


class CompiledLanguage:
    """One compiled language of a grammar.

    `kinds` are the kinds of message that it says, `slot` the set of those messages, and `root` the start
    symbol of its context-free grammar. `spare` are words that are in its inventory but in no sentence.
    """

    def __init__(
        self,
        definition: LanguageDefinition,
        rule_index: RuleIndex,
        kinds: Sequence[MessageKind],
        survey: Survey,
        flattener: Flattener,
        longest: int | None,
        spare: Iterable[str],
    ) -> None:
        self.name, self.end, self.span = definition.name, rule_index.speller.end, definition.span
        self.rule_index, self.kinds, self.flattener, self.longest = rule_index, kinds, flattener, longest
        self.events = events_of(definition.options.events)
        self.conditions: Mapping[str, Cell] = definition.options.conditions or {}
        self.slot = (
            mixture(rule_index.cases, [(kind.slot, kind.frequency) for kind in kinds]) if kinds else None
        )
        compiler = CfgCompiler(rule_index, self.slot)
        self.root, self.findings = compiler.root, compiler.findings
        self._definition, self._survey, self._spare = definition, survey, tuple(spare)
        self._parsers: dict[str, PrefixParser] = {}
        self._readings: dict[Message, Readings] = {}
        self._undrawn = UndrawnMessages(rule_index)

    def __repr__(self) -> str:
        return f"<Language {self.name}>"

    @cached_property
    def inventories(self) -> Inventories:
        numbers = self._survey.numbers
        cues = [numbered(name, number) for shape, name in self.findings.cues for number in numbers[shape]]
        return self._survey.inventories(
            [*self.findings.words, *self.end, *self._spare], [*cues, *dict(self.events)]
        )

    @cached_property
    def spoken_words(self) -> SpokenWords:
        return SpokenWords(self._definition, self.rule_index, self.findings)

    @property
    def word_classes(self) -> Mapping[str, frozenset[str]]:
        """The spoken words of each class, category and `words` set."""
        return self.spoken_words.classes

    def class_of(self, word: str) -> str | None:
        """The first class that lists the word's concept, or else the first `words` set that has it."""
        return self.spoken_words.label(word, self.rule_index.cases.lexicon.first_class)

    def category_of(self, word: str) -> str | None:
        return self.spoken_words.label(word, self.rule_index.cases.lexicon.category)

    def without_end(self, words: Sequence[str]) -> Words:
        length = len(words)
        while length and words[length - 1] in self.end:
            length -= 1
        return tuple(words[:length])

    def score(
        self, meant: Item | Message | None, words: Sequence[str], forgiven: Sequence[Sequence[str]] = ()
    ) -> Score:
        """Scores words as a saying of a message. For `meaning`, the words of a `forgiven` set are alike."""
        said, alike = self.without_end(words), representatives(forgiven)
        outside_from, possible = self._parse(said)
        grammatical = outside_from is None
        begun = possible[0] if len(possible) == 1 else None
        structure = begun if grammatical else None
        if not (readings := self._sayable(meant)):
            return Score(None, grammatical, structure, None, outside_from, begun_structure=begun)
        matching = RealisationLister(within=said)
        plain = levelled(said, alike)
        if right := _match(readings, matching, said):
            return _right(right, outside_from=None)
        if alike and (right := _match(readings, RealisationLister(within=plain, alike=alike), plain)):
            return _right(right, outside_from)
        compared, is_all = _realisations_to_compare(readings)
        mistake, near = self._mistake(readings[0][0], compared, said, matching if grammatical else None)
        if near and (mistake == "feature" or not grammatical) and mistake != "omission":
            structure = near.structure
        if begun is None and is_all:
            begun = _followed_furthest(
                plain, [each for each in compared if {each.structure, None} & {*possible}], alike
            )
        begun = begun or (structure if grammatical else None)
        return Score(False, grammatical, structure, mistake, outside_from, is_all, begun)

    def nearest_saying(
        self, meant: Item, words: Sequence[str], forgiven: Sequence[Sequence[str]] = ()
    ) -> Words | None:
        """Returns the saying of a message that some wrong words miss most narrowly, with no end marker.

        It is the one by which `score` names their mistake, if that names one. It is None if the language
        has no way to say the message, or too many to list.
        """
        said, alike = self.without_end(words), representatives(forgiven)
        readings = self._sayable(meant)
        if not (compared := _realisations_to_compare(readings)[0]):
            return None
        matching = RealisationLister(within=said) if self._parse(said)[0] is None else None
        if near := self._mistake(readings[0][0], compared, said, matching)[1]:
            return near.words
        matcher = SequenceMatcher(None, (), levelled(said, alike), autojunk=False)

        def likeness(saying: Words) -> tuple[float, bool]:
            matcher.set_seq1(levelled(saying, alike))
            return matcher.ratio(), saying == self.without_end(meant.words)

        return max(dict.fromkeys(each.words for each in compared), key=likeness)

    def _sayable(self, meant: Item | Message | None) -> list[tuple[Node, Nonterminal]]:
        """Returns the readings that some rule says, each with its start symbol."""
        return [(node, start) for node in self.readings(meant) if (start := self._nonterminal(node))]

    def unsaid_roles(
        self, meant: Item, words: Sequence[str], exchanged: Mapping[str, str] | None = None
    ) -> frozenset[str] | None:
        """Return the roles of an item's message that the words do not say, such as a dropped subject.

        It is None if the words are no saying of the message. `exchanged` gives the word that stands in
        them for a word of the grammar.
        """
        exchanged = exchanged or {}
        markers = levelled(self.end, exchanged)
        sentence = tuple(word for word in words if word not in markers)
        by_structure: dict[Cell, frozenset[str]] = {}
        for node in self.readings(meant):
            if nonterminal := self._nonterminal(node):
                for structure, roles in unsaid_by_structure(nonterminal, node, sentence, exchanged).items():
                    by_structure[structure] = max(by_structure.get(structure, roles), roles, key=len)
        # Of an ambiguous sentence's parses, the item's structure picks one, or else the barest counts.
        if (own := meant.columns.get("structure")) in by_structure:
            return by_structure[own]
        return max(by_structure.values(), key=len, default=None)

    def condition_of(self, name: str, words: Sequence[str]) -> Cell:
        """The value that the rules give a condition, if the words are grammatical and all parses agree."""
        outside_from, possible = self._parse(self.without_end(words), name)
        return possible[0][0] if outside_from is None and len(possible) == 1 and possible[0] else None

    @cached_property
    def _placement(self) -> Placement:
        return Placement(self.rule_index, self.findings)

    def _parse(self, words: Words, condition: str = "structure") -> tuple[int | None, list[Any]]:
        """Returns where the words leave the grammar, if they do, and the condition's values open there.

        The order of those values means nothing: it depends on what the parser has read before.
        """
        if condition not in self._parsers:
            self._parsers[condition] = PrefixParser(self.root, self.spoken_words.stand_ins, condition)
        parser = self._parsers[condition]
        state, position = parser.start(), 0
        while position < len(words) and (following := parser.step(state, words[position])):
            state, position = following, position + 1
        if position == len(words) and None in state.moves:
            return None, list(dict.fromkeys(name for _, name in state.moves[None]))
        return position, list(dict.fromkeys(name for entries in state.moves.values() for _, name in entries))

    def readings(self, meant: Item | Message | None) -> list[Node]:
        """The nested messages that an item may stand for."""
        return self._read(meant).nodes

    def has_too_many_readings(self, meant: Item | None) -> bool:
        return not self._read(meant).are_all

    def _read(self, meant: Item | Message | None) -> Readings:
        if isinstance(meant, Item) and isinstance(meant.meaning, tuple):
            return Readings([meant.meaning], True)
        message = meant.message if isinstance(meant, Item) else meant
        if message is None or self.slot is None:
            return Readings([], True)
        if message not in self._readings:
            if len(self._readings) > _KEPT:
                self._readings = {}
            self._readings[message] = unflatten(message, self.slot, self.flattener, self._survey.events)
        return self._readings[message]

    def _nonterminal(self, node: Node) -> Nonterminal | None:
        """The start symbol for a message, even one that the grammar never draws; None if no rule says it."""
        if self.slot is None or self.slot.probability(node) is not None:
            return self.root if self.slot else None
        return self._undrawn.root(node)

    def _mistake(
        self,
        meant: Node,
        realisations: Sequence[Realisation],
        words: Words,
        matching: RealisationLister | None,
    ) -> tuple[str, Realisation | None]:
        """Names the kind of mistake in the words. `matching` lists what is found in them, if grammatical."""
        mistake, near = error_types.nearest(
            words,
            realisations,
            self.spoken_words,
            lambda: matching is not None or self._placement.fits(words),
        )
        # Exchanged pronouns leave no trace in the concepts that were said, so the exchange is also tried out.
        if matching and mistake in ("feature", "other"):
            for node in error_types.exchanges(meant, words, self.spoken_words):
                exchanged = self._nonterminal(node)
                if exchanged and any(each.words == words for each in matching.of(exchanged, (node,))):
                    return "role_exchange", None
        return mistake, near

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.inventories.words)}

    @cached_property
    def predictor(self) -> Predictor:
        slot = independent(self.slot, self.rule_index.cases) if self.slot else None
        root = self.root if slot is self.slot else CfgCompiler(self.rule_index, slot).root
        return Predictor(root, self._index, self.end, self.longest)

    def structures(self) -> dict[str | None, float]:
        """The chance that a draw is kept and has each structure."""
        # Roles that must differ are cut apart only where that is quick; they seldom bear on the structure.
        is_small = len(self.rule_index.cases.lexicon.declared) <= _SMALL_LEXICON
        return (self.predictor if is_small else Predictor(self.root, {}, (), self.longest)).structures()

    def next_words(self, words: Sequence[str], message: Item | Message | None = None) -> Vector:
        """Returns [len(words), len(inventories.words)]: row t is word t's distribution given those before.

        Rows are 0 once the words have left the language. A message counts together with its cues.
        """
        given = message.message if isinstance(message, Item) else message
        nodes = self.readings(message)
        if self.slot is None or (given is None and not nodes):
            return self.predictor.rows(words)
        priors = [self.slot.probability(node) or 0.0 for node in nodes]
        events = dict(given.events) if given else {}
        sentences: dict[int, list[tuple[Words, float]]] = {}
        for node, prior in zip(nodes, priors if any(priors) else [1.0] * len(nodes), strict=True):
            if not (prior and (nonterminal := self._nonterminal(node))):
                continue
            for realisation, weight in RealisationLister().of(nonterminal, (node,)).items():
                if weight and len(realisation.words) <= (self.longest or len(realisation.words)):
                    misfit = self._misfit(node, realisation, events)
                    sentences.setdefault(misfit, []).append((realisation.words + self.end, prior * weight))
        return rows_among(sentences[min(sentences)] if sentences else [], words, self._index)

    def _misfit(self, node: Node, realisation: Realisation, events: Mapping[str, float]) -> int:
        """Counts the event features in which a realisation's cues contradict those given."""
        if not self.findings.cues:
            return 0
        own = dict(self.flattener.message(node, realisation.notes).events)
        return sum(abs(own.get(name, 0) - events.get(name, 0)) > 1e-6 for name in self.inventories.events)


def representatives(sets: Sequence[Sequence[str]]) -> dict[str, str]:
    """Returns one word to stand for all of each set. Sets that share a word are one."""
    found: dict[str, str] = {}
    for words in sets:
        merged = {found.get(word, word) for word in words}
        found |= dict.fromkeys(
            [*words, *(word for word in found if found[word] in merged)], words[0] if words else ""
        )
    return found


def _right(said: Realisation, outside_from: int | None) -> Score:
    """Returns the score of an output that has its meaning. With forgiven words, it may be ungrammatical."""
    is_grammatical, structure = outside_from is None, said.structure
    return Score(True, is_grammatical, structure, None, outside_from, True, structure, said.conditions)


def _match(
    readings: Sequence[tuple[Node, Nonterminal]], lister: RealisationLister, words: Words
) -> Realisation | None:
    """The likeliest realisation that has those words."""
    found = [
        each
        for node, nonterminal in readings
        for each in lister.of(nonterminal, (node,)).items()
        if each[0].words == words
    ]
    return max(found, key=lambda each: each[1])[0] if found else None


def _followed_furthest(words: Words, realisations: Sequence[Realisation], alike: Mapping[str, str]) -> Any:
    """The structure of the realisations that begin most like the words, if they all have one."""
    by_length: dict[int, set[Any]] = {}
    for realisation in realisations:
        pairs = zip(levelled(realisation.words, alike), words, strict=False)
        shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        by_length.setdefault(shared, set()).add(realisation.structure)
    furthest = max(by_length, default=0)
    return by_length[furthest].pop() if furthest and len(by_length[furthest]) == 1 else None


def _realisations_to_compare(readings: Sequence[tuple[Node, Nonterminal]]) -> tuple[list[Realisation], bool]:
    """The readings' realisations, as far as they can be listed, and whether those are all."""
    lister, realisations, is_all = RealisationLister(most=_COMPARED), list[Realisation](), True
    for node, nonterminal in readings:
        if len(realisations) > _COMPARED:
            return realisations, False
        try:
            realisations += lister.of(nonterminal, (node,))
        except Mistake:
            is_all = False
    return realisations, is_all
