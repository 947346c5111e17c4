"""Programs: a graph after all its passes, ready for an executor. There is one for each job."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

from connlang.ir import ops
from connlang.ir.analyse import steady_nodes
from connlang.ir.autodiff import differentiate, error_name
from connlang.ir.graph import ALL_TICKS, Gradient, Graph, closure
from connlang.ir.optimisers import UpdateRule
from connlang.ir.schedule import Stages, schedule
from connlang.ir.simplify import simplify, without_message


@dataclass(frozen=True, eq=False)
class Program:
    """A simplified graph in three passes: activations, errors and, where they are wanted, losses.

    The backward loop goes from the last tick to the first. If that would carry an error further than
    `through_time` ticks, it instead goes from the first tick to the last, `through_time` + 1 times. Each
    `Advance` then reads 0 in the first round, and what the round before left in the others.
    """

    graph: Graph
    forward: Stages
    backward: Stages
    measuring: Stages
    steady: frozenset[int]
    through_time: int

    @cached_property
    def stored(self) -> frozenset[int]:
        """The nodes that are read outside their own step."""
        graph, passes = self.graph, (self.forward, self.backward, self.measuring)
        stored = {number for _, number in graph.names}
        stored |= {number for term in graph.gradients for number in (term.x, term.d) if number is not None}
        for step in (step for stages in passes for stage in stages for step in stage):
            stored |= {source for number in step for source in graph.nodes[number].inputs} - set(step)
        return frozenset(stored)

    @cached_property
    def overwritten(self) -> dict[int, int]:
        """Nodes that can lie where a later one will, since the step that makes that one reads them last."""
        nodes, found = self.graph.nodes, dict[int, int]()
        stages = [stage for each in (self.forward, self.backward, self.measuring) for stage in each]
        reading = defaultdict(list)
        for step in (step for stage in stages for step in stage):
            for source in {source for number in step for source in nodes[number].inputs} - set(step):
                reading[source].append(step)
        kept = {number for _, number in self.graph.names}
        kept |= {n for term in self.graph.gradients for n in (term.x, term.d) if n is not None}
        kept |= {node.inputs[0] for node in nodes if isinstance(node.op, ops.Sparse | ops.Attend)}
        for stage in stages:
            for number in (number for step in stage for number in step):
                op, _, width = nodes[number]
                if number in kept or not reading[number] or not isinstance(op, ops.Map | ops.MatMul):
                    continue
                last = reading[number][-1]
                maps = [each for each in last if isinstance(nodes[each].op, ops.Map)]
                readers = {each for each in last if number in nodes[each].inputs}
                results = [each for each in maps if each in self.stored and each not in found.values()]
                if last in stage and results and readers <= set(maps) and nodes[maps[0]].width == width:
                    found[number] = results[0]
        return found

    def reaches_back(self, term: Gradient) -> bool:
        """Whether a term of a gradient gets any of one tick's error at earlier ticks."""
        later = {number for step in (*self.backward.loop, *self.backward.after) for number in step}
        return term.d in later or term.x in later


@lru_cache(maxsize=64)
def learning_program(graph: Graph, rule: UpdateRule, message: bool = True, producing: bool = True) -> Program:
    """Return the program for the rule's gradients.

    Without `message`, it suits only trials with none. Without `producing`, it suits only trials that hear
    their words, and need not keep the output.
    """
    newest_only = rule.per_word and rule.through_time > 0
    network = graph if message else without_message(graph)
    differentiated = differentiate(network, rule.learning, (), rule.through_time, newest_only)
    kept = _output(graph) if producing else []
    return _program(graph, differentiated, kept, (), graph.losses, rule.through_time, rule.per_word)


@lru_cache(maxsize=64)
def observing_program(
    graph: Graph, activations: tuple[str, ...], errors: tuple[str, ...] = (), through_time: int = 0
) -> Program:
    differentiated = differentiate(graph, (), errors, through_time)
    names = [error_name(name) for name in errors]
    return _program(graph, differentiated, [*activations, *_output(graph)], names, graph.losses, through_time)


@lru_cache(maxsize=64)
def producing_program(graph: Graph) -> Program:
    return _program(graph, graph, _output(graph), (), ())


def _output(graph: Graph) -> list[str]:
    """Return the name of the value from which a trial that produces takes its words, if there is one."""
    return [graph.output] if graph.output else []


def _program(
    network: Graph,
    differentiated: Graph,
    activations: Collection[str],
    errors: Collection[str],
    losses: Collection[str],
    through_time: int = 0,
    per_word: bool = False,
) -> Program:
    # A stream needs all that is remembered.
    activations = [*activations, *(delay.source for delay in network.delays)]
    graph = simplify(differentiated, [*activations, *errors, *losses])
    terms = [number for term in graph.gradients for number in (term.x, term.d) if number is not None]
    steady, truncated = steady_nodes(graph, per_word), per_word or through_time < ALL_TICKS
    passes, done = [], set[int]()
    for names, others in (activations, []), (errors, terms), (losses, []):
        needed = closure([*(graph.named[name] for name in names), *others], graph.sources) - done
        needed |= closure(_picks_from(graph, needed), graph.sources) - done
        passes.append(schedule(graph, needed, steady & needed, truncated))
        done |= needed
    return Program(graph, passes[0], passes[1], passes[2], steady, min(through_time, ALL_TICKS))


def _picks_from(graph: Graph, rows: Collection[int]) -> list[int]:
    """Return each `Pick` from these rows. It costs less to pick at once than to keep a row for later."""
    return [n for n, (op, inputs, _) in enumerate(graph.nodes) if op == ops.Pick() and inputs[0] in rows]
