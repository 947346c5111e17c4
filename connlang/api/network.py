"""One subject's network, to question and to change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Never

import numpy as np
from numpy.typing import ArrayLike

from connlang.api.calls import Hinting, UnknownAttribute, UnknownName, check_by_name, check_switch, check_type
from connlang.api.common import Displayed, frame_of
from connlang.api.labelled import in_order, labelled
from connlang.api.text_layout import aligned
from connlang.base.errors import Mistake, counted, suggest, warn
from connlang.executors.threads import single_threaded_blas, using_threads
from connlang.ir.arrays import Reals
from connlang.procedures import tracing
from connlang.procedures.attention import as_they_come_in
from connlang.procedures.runner import TestRunner
from connlang.runs.asking import answer
from connlang.runs.local import available_cores
from connlang.runs.retest import run_test
from connlang.study.simulation import simulation_of
from connlang.training.subject import Subject
from connlang.training.trainer import Callbacks, Trainer
from connlang.training.transfer import Labels, axis_labels

if TYPE_CHECKING:
    import pandas as pd


class ByName(dict[str, Any]):
    """A dict that answers a misspelt name with the nearest one."""

    def __missing__(self, name: str) -> Any:
        raise UnknownName(f"there is nothing called `{name}` here", hint=suggest(str(name), self))


class Weights(Hinting, Mapping[str, Reals]):
    """Arrays by `"source->target"`, with a row for each source unit; `"bias->target"` is a vector.

    They are the network's own, so a change in place takes effect. A one-to-one link is a vector too.
    Another network's arrays are taken by the labels of their units, and plain numbers by position.
    """

    def __init__(self, subject: Subject) -> None:
        self._state, self._graph = subject.state, subject.simulation.network.graph
        self._labels: dict[str, tuple[Labels, ...]] = {}
        self._weights = {weights.name: weights for weights in subject.simulation.network.weights}

    def _name(self, name: str) -> str:
        if (key := str(name).replace(" ", "")) not in self._weights:
            raise UnknownName(f"there are no weights `{name}`", hint=suggest(key, self._weights))
        return key

    def _labels_of(self, name: str) -> tuple[Labels, ...]:
        if (key := self._name(name)) not in self._labels:
            self._labels[key] = axis_labels(self._graph, self._weights[key])
        return self._labels[key]

    def __getitem__(self, name: str) -> Reals:
        array: Reals = labelled(self._state.view(self._name(name)), self._labels_of(name))
        return array

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self.update({str(name): values})

    def update(self, weights: Mapping[str, ArrayLike]) -> None:
        """Sets all those links or, if one does not fit, none."""
        check_by_name("weights", weights, '{"input->hidden": 0.1}')
        arrays = {self._name(name): self._fitted(name, values) for name, values in weights.items()}
        for name, array in arrays.items():
            own = self._state.view(name)
            own[...] = array
            own[list(self._weights[name].omitted)] = 0

    def _fitted(self, name: str, values: ArrayLike) -> Reals:
        own, ordered = self[name], in_order(values, self._labels_of(name))
        try:
            with np.errstate(over="ignore"):
                array = np.array(ordered, own.dtype)
        except (TypeError, ValueError):
            raise Mistake(f"`{name}` needs an array of numbers") from None
        if array.ndim and array.shape != own.shape:
            hint = "rows are source units" if own.ndim == 2 else None
            raise Mistake(f"`{name}` has the shape {own.shape}, not {array.shape}", hint=hint)
        if not np.isfinite(array).all():
            raise Mistake(f"`{name}` needs finite numbers")
        return array

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return "\n".join(
            aligned([(name, " × ".join(map(str, self[name].shape))) for name in self], indent="")
        )


class Trace(Displayed):
    """One item, tick by tick. `activations`, `errors` (dE/dnet) and `targets` are [ticks, units] by layer.

    `losses` has a number a tick for each layer with a target, and `labels` names each layer's units.
    """

    def __init__(self, subject: Subject, ticks: tracing.TracedItem) -> None:
        graph = subject.simulation.network.graph
        self._output = subject.executor.graph.output
        self._graph, self._ticks = graph, ticks
        self._has_cycles = bool(graph.wired)
        self.words: tuple[str, ...] = ticks.item.words
        self.activations: Mapping[str, Reals] = ByName(ticks.activations)
        self.errors: Mapping[str, Reals] = ByName(ticks.errors)
        self.targets: Mapping[str, Reals] = ByName(ticks.targets)
        self.losses: Mapping[str, Reals] = ByName(ticks.losses)
        self.labels: Mapping[str, tuple[str, ...]] = ByName(
            {name: graph.labels(name) for name in graph.recordable}
        )

    def frame(self, layer: str) -> pd.DataFrame:
        """A layer's activations, with a row for each word or cycle and a labelled column for each unit."""
        import pandas as pd

        check_type("layer", layer, str, '"hidden"')
        values = self.activations[layer]
        cycles = pd.RangeIndex(1, len(values) + 1, name="cycle") if self._has_cycles else None
        return pd.DataFrame(values, list(self.words) or cycles, list(self.labels[layer]))

    def attention(self, head: str) -> pd.DataFrame:
        """A head's attention, with a row for each tick. Rows and columns bear the words that came in."""
        import pandas as pd

        check_type("head", head, str, '"hidden.block1.head1"')
        if head not in self._graph.heads:
            raise UnknownName(f"there is no head `{head}`", hint=suggest(head, self._graph.heads))
        words = as_they_come_in(self._ticks.fed_back, self._graph.words_behind(head)) or None
        return pd.DataFrame(self._ticks.attention(self._graph, head), words, words)

    def _most_active(self, layer: str, y: Reals) -> str:
        return ", ".join(
            f"{self.labels[layer][unit]} {y[unit]:.2f}" for unit in np.argsort(-y, kind="stable")[:3]
        )

    def __str__(self) -> str:
        if self._has_cycles:
            last = [(name, self._most_active(name, y[-1])) for name, y in self.activations.items()]
            return "\n".join(aligned([("layer", "most active at the end"), *last], indent=""))
        if self._output is None:
            rows = [
                (name, np.array2string(y[-1], precision=3, threshold=12))
                for name, y in self.activations.items()
            ]
            return "\n".join(aligned(rows, indent=""))
        best = [self._most_active(self._output, y) for y in self.activations[self._output]]
        return "\n".join(aligned([("word", "most expected"), *zip(self.words, best, strict=True)], indent=""))


class Network(Displayed, made_by="Model.network"):
    """Made by `Model.network` or `Run.network`. Changing it changes no run folder."""

    def __init__(self, subject: Subject) -> None:
        if subject.simulation.network.is_absent:
            raise Mistake("this model has no network")
        self._subject = subject
        self._weights = Weights(subject)

    @property
    def weights(self) -> Weights:
        return self._weights

    @weights.setter
    def weights(self, weights: Never) -> None:
        hint = 'set one link, as in net.weights["input->hidden"] = 0.1, or use `net.weights.update(...)`'
        raise UnknownAttribute("`weights` cannot be replaced as a whole", hint=hint)

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        """The names of each layer's units, with the layers in their order of computation."""
        graph = self._subject.simulation.network.graph
        return ByName({name: graph.labels(name) for name in graph.recordable})

    def train(self) -> Network:
        """Goes through the file's stages, from the present weights."""
        runner = TestRunner(self._subject, simulation_of(self._subject).watched_tests)
        with single_threaded_blas(), using_threads(available_cores()):
            Trainer(self._subject, Callbacks(runner.score)).start()
        return self

    def say(self, message: str | None = None, event: str | None = None) -> str:
        """The sentence that the network produces.

        With no `event`, each filled role has its feature, and the language is the first of training.
        """
        meant = tracing.typed_message(self._subject.simulation, message, event)
        return " ".join(tracing.say(self._subject, meant))

    def ask(self, question: str | Sequence[float] | Mapping[str, Any]) -> str:
        """The message that it takes a sentence to mean, its words' labels, or its response to a form."""
        text, notices = answer(self._subject, tracing.typed_item(self._subject.simulation, question))
        warn(notices)
        return text

    def trace(
        self,
        sentence: str | Sequence[float] | Mapping[str, Any],
        message: str | None = None,
        event: str | None = None,
        *,
        producing: bool = False,
    ) -> Trace:
        """Hears a sentence, form or pattern without learning; while `producing`, it hears its own words."""
        check_switch("producing", producing)
        item = tracing.typed_item(self._subject.simulation, sentence, message, event)
        return Trace(self._subject, tracing.trace(self._subject, item, producing))

    def test(self, name: str) -> pd.DataFrame:
        """One of the file's tests, on the present weights."""
        check_type("name", name, str, '"a name in quotes"')
        tests = simulation_of(self._subject).tests
        if name not in tests:
            raise Mistake(f"there is no test `{name}`", hint=suggest(str(name), tests))
        table, warnings = run_test(tests[name], self._subject)
        warn(warnings)
        return frame_of(table)

    def __str__(self) -> str:
        subject = self._subject
        layers = subject.simulation.network.graph.layers
        sizes = ", ".join(f"{name} {layer.size:,}" for name, layer in layers.items())
        return f"subject {subject.number}'s network of {counted(len(layers), 'layer')}: {sizes}"
