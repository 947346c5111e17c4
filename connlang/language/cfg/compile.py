"""Compiles a language's rules against a set of messages, into nonterminals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake, Span, listing
from connlang.base.same_bits import sum_in_order
from connlang.language.cfg.dependence import finished, observe, observed_by
from connlang.language.cfg.nodes import (
    GAP,
    Branch,
    CallSymbol,
    CfgProduction,
    Choice,
    Nonterminal,
    Observed,
    Symbol,
    Tree,
)
from connlang.language.cfg.rule_index import CompilerFindings, RuleIndex
from connlang.language.cfg.terminals import TerminalBuilder
from connlang.language.check.context import checked_weight
from connlang.language.check.formulas import MessageFormula
from connlang.language.check.role_coverage import Place, Roles
from connlang.language.check.rules import START, Piece, Rule, RuleCall
from connlang.language.messages.builder import Depths
from connlang.language.messages.case_split import (
    ArgumentSets,
    Cases,
    Path,
    Scope,
    SlotAccess,
    Split,
    Value,
    members,
)
from connlang.language.messages.notes import Events, Note
from connlang.language.messages.sets import MessageFrame, Shape, Slot
from connlang.semantics.expressions import as_number

_UPWARD = "^"  # counts the calls that climb out of a clause through its `head`


class _Invocation(NamedTuple):
    """A call of a rule's name with its arguments, from which one nonterminal is compiled.

    `owed` are, for each argument, the roles still to be said; None is all that are filled.
    """

    name: str
    arguments: tuple[Value, ...]
    owed: tuple[Roles | None, ...]
    depths: Depths


class _Candidate(NamedTuple):
    """A rule that applies to an invocation, with the values of its variables.

    `shares` are the roles that each of its calls must say.
    """

    rule: Rule
    scope: Scope
    shares: Mapping[Place, Roles]
    cue: Events


class CfgCompiler:
    """The compiler from rules to a context-free grammar.

    `root` is the start symbol. It says the messages of `slot`, or is the whole language if it has none.
    """

    def __init__(self, rule_index: RuleIndex, slot: Slot | None, cases: Cases | None = None) -> None:
        self.rule_index, self.cases, self.findings = rule_index, cases or rule_index.cases, CompilerFindings()
        self._nonterminals: dict[tuple[_Invocation, tuple[Slot, ...]], Nonterminal] = {}
        self._invocations: dict[Nonterminal, tuple[_Invocation, tuple[Slot, ...]]] = {}
        self._picks: dict[tuple[str, tuple[Value, ...]], list[tuple[float, _Candidate]]] = {}
        self._terminals = TerminalBuilder(rule_index, self.cases, self.findings)
        self._size = 0
        self._message: MessageFrame | None = None
        self._start = rule_index.rules[START][0].span
        self.root = self.start_symbol(slot)

    def start_symbol(self, slot: Slot | None) -> Nonterminal:
        """Returns the start symbol for a set of messages. It shares what was compiled for earlier sets."""
        self._size = 0
        invocation = _Invocation(START, ((0,),) if slot else (), (None,) if slot else (), (START,))
        try:
            return self._nonterminal(invocation, (slot,) if slot else (), None)
        except RecursionError:
            raise Mistake(
                "rules call one another too deeply", self._start, "lower the grammar's `depth`"
            ) from None

    @property
    def nonterminal_count(self) -> int:
        return len(self._nonterminals)

    def counterpart(self, other: CfgCompiler, nonterminal: Nonterminal) -> Nonterminal | None:
        """Returns this language's answer to the call from which another's nonterminal was compiled.

        None unless it has rules of that name, to which the call gives all their arguments.
        """
        invocation, roots = other._invocations[nonterminal]
        if not (rules := self.rule_index.rules.get(invocation.name)):
            return None
        ours, theirs = rules[0].variables, other.rule_index.rules[invocation.name][0].variables
        if len(ours) > len(theirs) or len(ours) - ours.count("self") != len(theirs) - theirs.count("self"):
            return None
        own = invocation._replace(
            arguments=invocation.arguments[: len(ours)], owed=invocation.owed[: len(ours)]
        )
        try:
            return self._nonterminal(own, roots, rules[0].span)
        except (Mistake, RecursionError):
            return None

    def _nonterminal(
        self, invocation: _Invocation, roots: tuple[Slot, ...], span: Span | None
    ) -> Nonterminal:
        if (nonterminal := self._nonterminals.get((invocation, roots))) is None:
            observed: Observed = {}
            tree = self._divided(
                ArgumentSets(self.cases, roots), partial(self._choice, invocation, span, observed), observed
            )
            self._nonterminals[invocation, roots] = nonterminal = finished(tree, observed, roots)
            self._invocations[nonterminal] = invocation, roots
        return nonterminal

    def _divided(
        self, argument_sets: ArgumentSets, build: Callable[[ArgumentSets], Tree], observed: Observed
    ) -> Tree:
        """Returns what `build` makes of each part of the argument sets that it can tell from the rest."""
        self._grow(1)
        try:
            return build(argument_sets)
        except Split as raised:
            split = Split(raised.path, raised.groups)
        slot = argument_sets.at(split.path)
        observe(observed, split.path, (slot, split.groups))
        parts = [
            (group, p, self._divided(part, build, observed))
            for group, p, part in argument_sets.divided(split)
        ]
        keys: list[object] = [each.shape if isinstance(each, MessageFrame) else each for each in slot.options]
        by_key = {keys[index]: tree for group, _, tree in parts for index in group}
        return Branch(split.path, by_key, tuple((p, tree) for _, p, tree in parts))

    def _grow(self, cases: int) -> None:
        self._size += cases
        if self._size > limits.GRAMMAR_CASES:
            message = (
                f"`{self.rule_index.name}` unfolds into more cases than the limit of {limits.GRAMMAR_CASES:,}"
            )
            raise Mistake(
                message, self._start, "lower the `depth`, or let rules test classes instead of single words"
            )

    def _choice(
        self, invocation: _Invocation, span: Span | None, observed: Observed, argument_sets: ArgumentSets
    ) -> Tree:
        if span is None and argument_sets.roots:
            self._message = argument_sets.frame((0,))[1]
        call = invocation.name, invocation.arguments
        if argument_sets.roots:
            weighted = self._applying(invocation, span, argument_sets)
        elif call in self._picks:  # the same call, at another depth
            weighted = self._picks[call]
        elif weighted := self._applying(invocation, span, argument_sets):
            self._picks[call] = weighted
        if not weighted:
            return GAP
        trees = []
        for weight, candidate in weighted:
            for cue, share in _cues(candidate, weighted):
                build = partial(self._production, invocation, candidate, cue, observed)
                trees.append((weight * share, self._divided(argument_sets, build, observed)))
        return trees[0][1] if len(trees) == 1 else Choice(tuple(trees))

    def _applying(
        self, invocation: _Invocation, span: Span | None, argument_sets: ArgumentSets
    ) -> list[tuple[float, _Candidate]]:
        """The rules that answer a call, with their probabilities. If none does, the gap is noted."""
        roles_by_argument = self._roles_by_argument(invocation, argument_sets)
        for rules in self.rule_index.ranked[invocation.name]:
            if weighted := [
                each
                for rule in rules
                for each in self._candidates(rule, invocation, roles_by_argument, argument_sets)
            ]:
                break
        else:
            self._note_gap(invocation, span, roles_by_argument, argument_sets)
            return []
        total = sum_in_order(weight for weight, _ in weighted)
        return [(weight / total if total else 1 / len(weighted), candidate) for weight, candidate in weighted]

    def _roles_by_argument(
        self, invocation: _Invocation, argument_sets: ArgumentSets
    ) -> dict[int, tuple[Roles, Roles]]:
        """Returns the filled and the owed roles of each argument whose roles matter here."""
        found = {}
        for at, (value, owed) in enumerate(zip(invocation.arguments, invocation.owed, strict=True)):
            if invocation.name == START or self.rule_index.role_coverage.may_say[invocation.name, at]:
                path, frame = argument_sets.frame(value) if isinstance(value, tuple) else ((), None)
                if frame is None or frame.shape.is_phrase:
                    found[at] = self.rule_index.messages.phrase_roles, frozenset[str]()
                    continue
                roles = (role for role in frame.shape.fields if role in frame.shape.roles)
                filled = frozenset(
                    r
                    for r in roles
                    if argument_sets.settle((*path, frame.shape.positions[r]), "filled", bool)
                )
                found[at] = filled, filled if owed is None else owed
        return found

    def _candidates(
        self,
        rule: Rule,
        invocation: _Invocation,
        roles_by_argument: Mapping[int, tuple[Roles, Roles]],
        argument_sets: ArgumentSets,
    ) -> list[tuple[float, _Candidate]]:
        """The rule's frequency, shared among the values of its `for` that pass its guard."""
        shares: dict[Place, Roles] = {}
        for at, (filled, owed) in roles_by_argument.items():
            if (own := self.rule_index.role_coverage.shares(rule, at, filled, owed)) is None:
                return []
            shares |= own
        scope = dict(zip(rule.variables, invocation.arguments, strict=True))
        if not all(argument_sets.holds(test, scope) for test in rule.tests):
            return []
        passed = [
            (weight, each)
            for weight, each in self._scopes(rule.loops, scope, argument_sets)
            if rule.guard is None or argument_sets.holds(rule.guard, each)
        ]
        total = sum_in_order(weight for weight, _ in passed)
        candidates = []
        for weight, each in passed:
            frequency = checked_weight(argument_sets.value(rule.frequency, each), rule.frequency.span)
            part = weight / total if total else 1 / len(passed)
            cue = tuple((name, _level(value, each, argument_sets)) for name, value in rule.cue)
            candidates.append((frequency * rule.share * part, _Candidate(rule, each, shares, cue)))
        return candidates

    def _scopes(
        self,
        loops: Sequence[tuple[str, MessageFormula | Mapping[Any, float]]],
        scope: Scope,
        argument_sets: ArgumentSets,
    ) -> Iterator[tuple[float, Scope]]:
        if not loops:
            yield 1.0, scope
            return
        name, domain = loops[0]
        if isinstance(domain, MessageFormula):
            domain = members(argument_sets.value(domain, scope), domain, self.cases.lexicon)
        self._grow(len(domain))
        total = sum_in_order(domain.values()) or 1
        for value, weight in domain.items():
            for share, inner in self._scopes(loops[1:], {**scope, name: value}, argument_sets):
                yield share * weight / total, inner

    def _production(
        self,
        invocation: _Invocation,
        candidate: _Candidate,
        cue: Events,
        observed: Observed,
        argument_sets: ArgumentSets,
    ) -> Tree:
        rule = candidate.rule
        symbols: list[Symbol] = []
        origins: list[Piece] = []
        self.findings.used.add(rule.span)
        for index, piece in enumerate(rule.pieces):
            if isinstance(piece, RuleCall):
                if (call := self._call(piece, index, invocation, candidate, argument_sets)) is None:
                    self.findings.cut_off = self.findings.cut_off or rule.span
                    return CfgProduction((), is_too_deep=True)
                symbols.append(call)
            else:
                symbols += self._terminals.symbols(piece, rule, candidate.scope, argument_sets)
            origins += [piece] * (len(symbols) - len(origins))
        conditions = tuple(
            (name, argument_sets.value(value, candidate.scope)) for name, value in rule.conditions
        )
        path, shape = self._clause(invocation, argument_sets) if cue else (None, None)
        if argument_sets.roots:
            for place, seen in observed_by(symbols).items():
                observe(observed, place, seen)
        self.findings.conditions.update(dict.fromkeys(conditions))
        self.findings.cues.update((shape, name) for name, _ in cue)
        note = Note(conditions, cue, path) if conditions or cue else None
        return CfgProduction(tuple(symbols), note, rule=rule, origins=tuple(origins))

    def _clause(
        self, invocation: _Invocation, argument_sets: ArgumentSets
    ) -> tuple[Path | None, Shape | None]:
        for value in invocation.arguments:
            path, frame = argument_sets.frame(value) if isinstance(value, tuple) else ((), None)
            if frame and not frame.shape.is_phrase:
                return path, frame.shape
        return None, None

    def _call(
        self,
        rule_call: RuleCall,
        index: int,
        caller: _Invocation,
        candidate: _Candidate,
        argument_sets: ArgumentSets,
    ) -> CallSymbol | None:
        """Returns the symbol for a call of a rule, or None past the depth limit."""
        given = [_argument(formula, candidate.scope, argument_sets) for formula in rule_call.arguments]
        if (depths := self._depths(rule_call.name, caller, given, argument_sets)) is None:
            return None
        if not argument_sets.roots:
            invocation = _Invocation(rule_call.name, tuple(given), (None,) * len(given), depths)
            return CallSymbol(self._nonterminal(invocation, (), rule_call.span), ())
        closed = [_closed(value, argument_sets) for value in given if isinstance(value, tuple)]
        paths = tuple(dict.fromkeys(p for p in closed if not any(p[: len(q)] == q != p for q in closed)))
        arguments = tuple(
            next((root, *value[len(path) :]) for root, path in enumerate(paths) if value[: len(path)] == path)
            if isinstance(value, tuple)
            else value
            for value in given
        )
        owed = tuple(candidate.shares.get((index, at)) for at in range(len(given)))
        invocation = _Invocation(rule_call.name, arguments, owed, depths)
        return CallSymbol(
            self._nonterminal(invocation, tuple(map(argument_sets.at, paths)), rule_call.span), paths
        )

    def _depths(
        self, name: str, caller: _Invocation, given: Sequence[Value], argument_sets: ArgumentSets
    ) -> Depths | None:
        """Returns a call's depths of recursion. They start again on a smaller part of the message."""
        if name not in self.rule_index.recursive:
            return ()
        before, after = _height(caller.arguments, argument_sets), _height(given, argument_sets)
        depths = tuple(each for each in caller.depths if after >= before or each == _UPWARD)
        entered = [name] if name in self.rule_index.anchors else []
        if after > before:
            entered.append(_UPWARD)
        if any(depths.count(each) > self.rule_index.depth for each in entered):
            return None
        return tuple(sorted((*depths, *entered)))

    def _note_gap(
        self,
        invocation: _Invocation,
        span: Span | None,
        roles_by_argument: Mapping[int, tuple[Roles, Roles]],
        argument_sets: ArgumentSets,
    ) -> None:
        owed = sorted({role for _, roles in roles_by_argument.values() for role in roles})
        hint = (
            f"a rule must use exactly {listing(owed)}; one that leaves a role out says so, with `omit=[ROLE]`"
        )
        hint = hint if owed else "add a rule for this case, or one with `otherwise`"
        kind = f"the message `{self._message.shape.name}`" if self._message else ""
        if span is None:
            span = self._message.shape.span if self._message else self._start
            message = f"no rule of `{self.rule_index.name}` can say {kind or 'a sentence'}"
        else:
            count = sum(name != "self" for name in self.rule_index.rules[invocation.name][0].variables)
            shown = ", ".join(_example(value, argument_sets) for value in invocation.arguments[:count])
            call = f"{invocation.name}({shown})" if shown else invocation.name
            message = f"no rule of `{self.rule_index.name}` applies to `{call}`" + (
                f", which {kind} needs" if kind else ""
            )
        self.findings.gaps.setdefault(span, Mistake(message, span, hint))


def _example(value: Value, argument_sets: ArgumentSets) -> str:
    option: Any = argument_sets.at(value).options[0] if isinstance(value, tuple) else value
    if isinstance(option, MessageFrame):
        return str(option.slots[0].options[0]) if option.shape.is_phrase else option.shape.name
    return "nothing" if option is None else str(option).lower()


def _height(values: Sequence[Value], argument_sets: ArgumentSets) -> int:
    """Returns the height of the tallest part of a message among the values, or -1 if there is none."""
    return max((argument_sets.at(value).height for value in values if isinstance(value, tuple)), default=-1)


def _argument(formula: MessageFormula, scope: Scope, argument_sets: ArgumentSets) -> Value:
    found = argument_sets.follow(formula.paths[0], scope) if formula.operator == "path" else None
    if formula.operator != "path" or (isinstance(found, SlotAccess) and found.steps):
        return argument_sets.value(formula, scope)  # type: ignore[no-any-return]
    if not isinstance(found, SlotAccess):
        return found
    slot = argument_sets.at(found.path)
    is_constant = slot.is_plain and len(slot.options) == 1 and not slot.categories
    return slot.options[0] if is_constant else found.path  # type: ignore[return-value]


def _closed(path: Path, argument_sets: ArgumentSets) -> Path:
    """Returns the path, shortened so that a clause with a `head` takes its phrase along."""
    while len(path) > 1 and argument_sets.at(path).is_open:
        path = path[:-1]
    return path


def _level(formula: MessageFormula, scope: Scope, argument_sets: ArgumentSets) -> float:
    if (number := as_number(argument_sets.value(formula, scope))) is None:
        raise Mistake("the value of a cue is a number", formula.span)
    return float(number)


def _cues(candidate: _Candidate, weighted: Sequence[tuple[float, _Candidate]]) -> list[tuple[Events, float]]:
    """The cues that go with a rule, its own and those of its rivals, each with its share."""
    if not (miscue := candidate.rule.miscue):
        return [(candidate.cue, 1.0)]
    rivals: dict[Events, float] = {}
    for weight, rival in weighted:
        if weight and rival.cue != candidate.cue:
            rivals[rival.cue] = rivals.get(rival.cue, 0) + weight
    total = sum_in_order(rivals.values())
    return [
        (candidate.cue, 1 - miscue if rivals else 1.0),
        *((cue, miscue * w / total) for cue, w in rivals.items()),
    ]
