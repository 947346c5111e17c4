"""The forms that a network takes on its way to being run, as text."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from connlang.base.errors import Mistake
from connlang.ir.autodiff import differentiate
from connlang.ir.optimisers import UpdateRule, update_graph
from connlang.ir.printing import graph_text, program_text
from connlang.ir.program import learning_program, observing_program
from connlang.study.simulation import Simulation


def _rule(simulation: Simulation) -> UpdateRule:
    if not simulation.stages:
        raise Mistake("this model has no `train`, so it has no backward pass", hint="try `--show forward`")
    return simulation.stages[0].rule


def _backward(simulation: Simulation) -> str:
    rule = _rule(simulation)
    newest_only = rule.per_word and rule.through_time > 0
    return graph_text(differentiate(simulation.network.ir, rule.learning, (), rule.through_time, newest_only))


def _schedule(simulation: Simulation) -> str:
    graph = simulation.network.ir
    if not simulation.stages:
        return program_text(observing_program(graph, tuple(graph.named)))
    return program_text(learning_program(graph, _rule(simulation)))


def _llvm(simulation: Simulation) -> str:
    try:
        from connlang.executors.native import NativeExecutor
    except (ImportError, OSError):
        raise Mistake("llvmlite cannot be loaded here, so there is no native code") from None
    executor = NativeExecutor(simulation.network.ir)
    return executor.learning_text(_rule(simulation)) if simulation.stages else executor.observing_text()


# In the order in which they are made. All but the first are those of the first stage of training.
# With no training, the last two are those of a pass that records every layer.
FORMS: Mapping[str, Callable[[Simulation], str]] = {
    "forward": lambda simulation: graph_text(simulation.network.ir),
    "backward": _backward,
    "update": lambda simulation: graph_text(update_graph(_rule(simulation))),
    "schedule": _schedule,
    "llvm": _llvm,
}
