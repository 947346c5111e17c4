"""Unfolds a language's rules against a set of messages, into units."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake, Span, listing
from connlang.language.cfg.dependence import finished, observe, observed_by
from connlang.language.cfg.nodes import (
    Branch,
    Call,
    Choice,
    Events,
    Nonterminal,
    Note,
    Observed,
    Production,
    Symbol,
    Tree,
)
from connlang.language.cfg.rule_index import Findings, RuleIndex
from connlang.language.cfg.terminals import Wording
from connlang.language.check.context import checked_weight
from connlang.language.check.formulas import Formula
from connlang.language.check.role_coverage import Place, Roles
from connlang.language.check.rules import START, Rule, Use
from connlang.language.messages.builder import Depths
from connlang.language.messages.case_split import (
    ArgumentSets,
    Cases,
    Path,
    Reading,
    Scope,
    Split,
    Value,
    members,
)
from connlang.language.messages.sets import Frame, Shape, Slot
from connlang.semantics.expressions import as_number

_UPWARD = "^"  # counts the calls that climb out of a clause through its `head`


class _Task(NamedTuple):
    """One call. `owed` are, for each argument, the roles still to be said; None is all that are filled."""

    name: str
    arguments: tuple[Value, ...]
    owed: tuple[Roles | None, ...]
    depths: Depths


class _Option(NamedTuple):
    rule: Rule
    scope: Scope
    shares: Mapping[Place, Roles]
    cue: Events


class CfgCompiler:
    """`root` says the messages of `slot`, or is the whole language if it has none."""

    def __init__(self, plan: RuleIndex, slot: Slot | None, cases: Cases | None = None) -> None:
        self.plan, self.cases, self.findings = plan, cases or plan.cases, Findings()
        self._units: dict[tuple[_Task, tuple[Slot, ...]], Nonterminal] = {}
        self._picks: dict[tuple[str, tuple[Value, ...]], list[tuple[float, _Option]]] = {}
        self._wording = Wording(plan, self.cases, self.findings)
        self._size = 0
        self._message: Frame | None = None
        self._start = plan.rules[START][0].span
        task = _Task(START, ((0,),) if slot else (), (None,) if slot else (), (START,))
        try:
            self.root = self._unit(task, (slot,) if slot else (), None)
        except RecursionError:
            raise Mistake(
                "rules call one another too deeply", self._start, "lower the grammar's `depth`"
            ) from None

    def _unit(self, task: _Task, roots: tuple[Slot, ...], span: Span | None) -> Nonterminal:
        if (unit := self._units.get((task, roots))) is None:
            observed: Observed = {}
            tree = self._divided(
                ArgumentSets(self.cases, roots), partial(self._choice, task, span, observed), observed
            )
            self._units[task, roots] = unit = finished(tree, observed, roots)
        return unit

    def _divided(
        self, world: ArgumentSets, build: Callable[[ArgumentSets], Tree], observed: Observed
    ) -> Tree:
        """What `build` makes of each part of the world that it can tell from the rest."""
        self._grow(1)
        try:
            return build(world)
        except Split as raised:
            split = Split(raised.path, raised.groups)
        slot = world.at(split.path)
        observe(observed, split.path, (slot, split.groups))
        parts = [(group, p, self._divided(part, build, observed)) for group, p, part in world.divided(split)]
        keys: list[object] = [each.shape if isinstance(each, Frame) else each for each in slot.options]
        by_key = {keys[index]: tree for group, _, tree in parts for index in group}
        return Branch(split.path, by_key, tuple((p, tree) for _, p, tree in parts))

    def _grow(self, cases: int) -> None:
        self._size += cases
        if self._size > limits.GRAMMAR_CASES:
            message = f"`{self.plan.name}` unfolds into more cases than the limit of {limits.GRAMMAR_CASES:,}"
            raise Mistake(
                message, self._start, "lower the `depth`, or let rules test classes instead of single words"
            )

    def _choice(self, task: _Task, span: Span | None, observed: Observed, world: ArgumentSets) -> Tree:
        if span is None and world.roots:
            self._message = world.frame((0,))[1]
        if world.roots:
            weighted = self._applying(task, span, world)
        elif (key := (task.name, task.arguments)) in self._picks:  # the same call, at another depth
            weighted = self._picks[key]
        elif weighted := self._applying(task, span, world):
            self._picks[key] = weighted
        if not weighted:
            return Production(())
        trees = tuple(
            (weight * share, self._divided(world, partial(self._body, task, option, cue, observed), observed))
            for weight, option in weighted
            for cue, share in _cues(option, weighted)
        )
        return trees[0][1] if len(trees) == 1 else Choice(trees)

    def _applying(self, task: _Task, span: Span | None, world: ArgumentSets) -> list[tuple[float, _Option]]:
        """The rules that answer a call, with their probabilities. If none does, the gap is noted."""
        accounts = self._accounts(task, world)
        for rules in self.plan.ranked[task.name]:
            if weighted := [each for rule in rules for each in self._options(rule, task, accounts, world)]:
                break
        else:
            self._note_gap(task, span, accounts, world)
            return []
        total = sum(weight for weight, _ in weighted)
        return [(weight / total if total else 1 / len(weighted), option) for weight, option in weighted]

    def _accounts(self, task: _Task, world: ArgumentSets) -> dict[int, tuple[Roles, Roles]]:
        """For each argument whose roles matter here, those that are filled and those that are owed."""
        found = {}
        for at, (value, owed) in enumerate(zip(task.arguments, task.owed, strict=True)):
            if task.name == START or self.plan.accounts.may_say[task.name, at]:
                path, frame = world.frame(value) if isinstance(value, tuple) else ((), None)
                if frame is None or frame.shape.is_phrase:
                    found[at] = self.plan.messages.phrase_roles, frozenset[str]()
                    continue
                roles = (role for role in frame.shape.fields if role in frame.shape.roles)
                filled = frozenset(
                    r for r in roles if world.settle((*path, frame.shape.positions[r]), "filled", bool)
                )
                found[at] = filled, filled if owed is None else owed
        return found

    def _options(
        self, rule: Rule, task: _Task, accounts: Mapping[int, tuple[Roles, Roles]], world: ArgumentSets
    ) -> list[tuple[float, _Option]]:
        """The rule's frequency, shared among the values of its `for` that pass its guard."""
        shares: dict[Place, Roles] = {}
        for at, (filled, owed) in accounts.items():
            if (own := self.plan.accounts.shares(rule, at, filled, owed)) is None:
                return []
            shares |= own
        scope = dict(zip(rule.variables, task.arguments, strict=True))
        if not all(world.holds(test, scope) for test in rule.tests):
            return []
        passed = [
            (weight, each)
            for weight, each in self._scopes(rule.loops, scope, world)
            if rule.guard is None or world.holds(rule.guard, each)
        ]
        total = sum(weight for weight, _ in passed)
        return [
            (
                checked_weight(world.value(rule.frequency, each), rule.frequency.span)
                * rule.share
                * (weight / total if total else 1 / len(passed)),
                _Option(
                    rule, each, shares, tuple((name, _level(value, each, world)) for name, value in rule.cue)
                ),
            )
            for weight, each in passed
        ]

    def _scopes(
        self, loops: Sequence[tuple[str, Formula | Mapping[Any, float]]], scope: Scope, world: ArgumentSets
    ) -> Iterator[tuple[float, Scope]]:
        if not loops:
            yield 1.0, scope
            return
        name, domain = loops[0]
        if isinstance(domain, Formula):
            domain = members(world.value(domain, scope), domain, self.cases.lexicon)
        self._grow(len(domain))
        total = sum(domain.values()) or 1
        for value, weight in domain.items():
            for share, inner in self._scopes(loops[1:], {**scope, name: value}, world):
                yield share * weight / total, inner

    def _body(
        self,
        task: _Task,
        option: _Option,
        cue: Events,
        observed: Observed,
        world: ArgumentSets,
    ) -> Tree:
        rule = option.rule
        symbols: list[Symbol] = []
        self.findings.used.add(rule.span)
        for index, piece in enumerate(rule.pieces):
            if isinstance(piece, Use):
                if (call := self._call(piece, index, task, option, world)) is None:
                    self.findings.cut_off = self.findings.cut_off or rule.span
                    return Production((), is_too_deep=True)
                symbols.append(call)
            else:
                symbols += self._wording.symbols(piece, rule, option.scope, world)
        conditions = tuple((name, world.value(value, option.scope)) for name, value in rule.conditions)
        path, shape = self._clause(task, world) if cue else (None, None)
        for place, seen in observed_by(symbols, world).items() if world.roots else ():
            observe(observed, place, seen)
        self.findings.conditions.update(dict.fromkeys(conditions))
        self.findings.cues.update((shape, name) for name, _ in cue)
        return Production(tuple(symbols), Note(conditions, cue, path) if conditions or cue else None)

    def _clause(self, task: _Task, world: ArgumentSets) -> tuple[Path | None, Shape | None]:
        for value in task.arguments:
            path, frame = world.frame(value) if isinstance(value, tuple) else ((), None)
            if frame and not frame.shape.is_phrase:
                return path, frame.shape
        return None, None

    def _call(self, use: Use, index: int, caller: _Task, option: _Option, world: ArgumentSets) -> Call | None:
        """None past the depth limit."""
        given = [_argument(formula, option.scope, world) for formula in use.arguments]
        if (depths := self._depths(use.name, caller, given, world)) is None:
            return None
        if not world.roots:
            return Call(
                self._unit(_Task(use.name, tuple(given), (None,) * len(given), depths), (), use.span), ()
            )
        closed = [_closed(value, world) for value in given if isinstance(value, tuple)]
        paths = tuple(dict.fromkeys(p for p in closed if not any(p[: len(q)] == q != p for q in closed)))
        arguments = tuple(
            next((root, *value[len(path) :]) for root, path in enumerate(paths) if value[: len(path)] == path)
            if isinstance(value, tuple)
            else value
            for value in given
        )
        owed = tuple(option.shares.get((index, at)) for at in range(len(given)))
        task = _Task(use.name, arguments, owed, depths)
        return Call(self._unit(task, tuple(map(world.at, paths)), use.span), paths)

    def _depths(self, name: str, caller: _Task, given: Sequence[Value], world: ArgumentSets) -> Depths | None:
        """A call on a smaller part of the message must end by itself, so the count starts again."""
        if name not in self.plan.recursive:
            return ()
        before, after = (
            (-1, -1)
            if not world.roots
            else (
                max((world.at(value).height for value in values if isinstance(value, tuple)), default=-1)
                for values in (caller.arguments, given)
            )
        )
        depths = tuple(each for each in caller.depths if after >= before or each == _UPWARD)
        entered = [name] * (name in self.plan.anchors) + [_UPWARD] * (after > before)
        if any(depths.count(each) > self.plan.depth for each in entered):
            return None
        return tuple(sorted((*depths, *entered)))

    def _note_gap(
        self, task: _Task, span: Span | None, accounts: Mapping[int, tuple[Roles, Roles]], world: ArgumentSets
    ) -> None:
        owed = sorted({role for _, roles in accounts.values() for role in roles})
        hint = (
            f"a rule must use exactly {listing(owed)}; one that leaves a role out says so, with `omit=[ROLE]`"
        )
        hint = hint if owed else "add a rule for this case, or one with `otherwise`"
        kind = f"the message `{self._message.shape.name}`" if self._message else ""
        if span is None:
            span = self._message.shape.span if self._message else self._start
            message = f"no rule of `{self.plan.name}` can say {kind or 'a sentence'}"
        else:
            count = sum(name != "self" for name in self.plan.rules[task.name][0].variables)
            shown = ", ".join(_example(value, world) for value in task.arguments[:count])
            call = f"{task.name}({shown})" if shown else task.name
            message = f"no rule of `{self.plan.name}` applies to `{call}`" + (
                f", which {kind} needs" if kind else ""
            )
        self.findings.gaps.setdefault(span, Mistake(message, span, hint))


def _example(value: Value, world: ArgumentSets) -> str:
    option: Any = world.at(value).options[0] if isinstance(value, tuple) else value
    if isinstance(option, Frame):
        return str(option.slots[0].options[0]) if option.shape.is_phrase else option.shape.name
    return "nothing" if option is None else str(option).lower()


def _argument(formula: Formula, scope: Scope, world: ArgumentSets) -> Value:
    found = world.follow(formula.paths[0], scope) if formula.operator == "path" else None
    if formula.operator != "path" or (isinstance(found, Reading) and found.steps):
        return world.value(formula, scope)  # type: ignore[no-any-return]
    if not isinstance(found, Reading):
        return found
    slot = world.at(found.path)
    is_constant = slot.is_plain and len(slot.options) == 1 and not slot.categories
    return slot.options[0] if is_constant else found.path  # type: ignore[return-value]


def _closed(path: Path, world: ArgumentSets) -> Path:
    """A clause with a `head` takes its phrase along."""
    while len(path) > 1 and world.at(path).is_open:
        path = path[:-1]
    return path


def _level(formula: Formula, scope: Scope, world: ArgumentSets) -> float:
    if (number := as_number(world.value(formula, scope))) is None:
        raise Mistake("the value of a cue is a number", formula.span)
    return float(number)


def _cues(option: _Option, weighted: Sequence[tuple[float, _Option]]) -> list[tuple[Events, float]]:
    """The cues that go with a rule, its own and those of its rivals, each with its share."""
    miscue = option.rule.miscue
    rivals: dict[Events, float] = {}
    for weight, rival in weighted if miscue else ():
        if weight and rival.cue != option.cue:
            rivals[rival.cue] = rivals.get(rival.cue, 0) + weight
    total = sum(rivals.values())
    return [
        (option.cue, 1 - miscue * bool(rivals)),
        *((cue, miscue * w / total) for cue, w in rivals.items()),
    ]
