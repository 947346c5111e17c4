"""What is known of the networks that claims are about: each subject's tallies at each of its checkpoints."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from connlang.base.seeds import Seed
from connlang.claims.tally import Tallied
from connlang.semantics.expressions import Value, evaluate, holds
from connlang.syntax.value_nodes import Expression
from connlang.tables.naming import parameter_of
from connlang.training.subject import Subject

_SUMS = 13  # a prime, so that a layer's size seldom lines up with it
_ROUNDING = 1e-4  # of the weights' length; adding up a batch in another order moves them by far less


class Checkpoint(NamedTuple):
    """One subject's tallies, by their keys, and the fingerprint of the weights that gave them."""

    tallies: Mapping[str, Tallied]
    fingerprint: Sequence[float] = ()


@dataclass
class History:
    """One subject's checkpoints, by update and by epoch. A subject that failed has none."""

    drawn: Mapping[str, Value] = field(default_factory=dict)
    checkpoints: dict[str, dict[float, Checkpoint]] = field(
        default_factory=lambda: {"update": {}, "epoch": {}}
    )

    def add(self, update: int, epoch: float | None, checkpoint: Checkpoint) -> None:
        self.checkpoints["update"][update] = checkpoint
        if epoch is not None:
            self.checkpoints["epoch"][epoch] = checkpoint

    def value(self, formula: Expression) -> Value:
        """Returns the value of a formula of its drawn parameters."""
        return evaluate(formula, self._drawn)

    def meets(self, conditions: Iterable[Expression]) -> bool:
        """Returns whether its drawn parameters meet the conditions."""
        return all(holds(each, self._drawn) for each in conditions)

    def _drawn(self, name: Expression) -> Value:
        return self.drawn.get(parameter_of(str(name)))

    def at(self, key: str, unit: str, when: float) -> Checkpoint | None:
        """Returns the checkpoint, if it has that tally."""
        found = self.checkpoints[unit].get(when)
        return found if found and key in found.tallies else None

    def latest(self, key: str, unit: str = "update", until: float = math.inf) -> Checkpoint | None:
        held = reversed(self.checkpoints[unit].items())
        return next((each for when, each in held if when <= until and key in each.tallies), None)

    def has_ended_before(self, unit: str, when: float) -> bool:
        return next(reversed(self.checkpoints[unit]), math.inf) < when


Networks = Mapping[str, Mapping[int, History]]  # by `Query.group` and subject


def checkpoints_in(networks: Networks, unit: str) -> list[float]:
    histories = (each for subjects in networks.values() for each in subjects.values())
    return sorted({when for each in histories for when in each.checkpoints[unit]})


def fingerprint_of(subject: Subject) -> tuple[float, ...]:
    """Returns the weights' length and some sums of them. Two lie about as far apart as their weights do.

    A hand-wired network is more than its weights. It also differs by what it drew, and by its own noise.
    """
    weights, network = subject.state.weights, subject.simulation.network
    length = math.sqrt(np.einsum("i,i->", weights, weights, dtype=np.float64))
    sums = [float(weights[start::_SUMS].sum(dtype=np.float64)) for start in range(_SUMS)]
    if network.graph.wired:
        identity = Seed(subject.number if network.noise_specs else 0).at(repr(dict(subject.simulation.drawn)))
        sums += ((1 + length) * identity.stream().random(_SUMS)).tolist()
    return length, *sums


def originals(fingerprints: Mapping[int, Sequence[float]]) -> dict[int, int]:
    """Returns for each subject the one that it is a copy of, but for rounding, or else itself."""
    found = {subject: subject for subject in fingerprints}
    near: list[int] = []  # the originals of about the same length
    for subject in sorted(filter(fingerprints.__getitem__, found), key=lambda k: tuple(fingerprints[k])):
        own = fingerprints[subject]
        reach = _ROUNDING * own[0]
        near = [k for k in near if own[0] - fingerprints[k][0] <= reach]
        found[subject] = next((k for k in near if math.dist(own, fingerprints[k]) <= reach), subject)
        if found[subject] == subject:
            near.append(subject)
    return found
