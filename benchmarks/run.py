"""Times connlang beside hand-written JAX, PyTorch and NumPy on one core; prints docs/speed.md's table.

    python benchmarks/run.py --peers PYTHON

PYTHON is an interpreter that has JAX and PyTorch. Every corpus is generated.
The exit status is 1 if anything failed to learn.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import tables
from harness import HERE, answer_of, figure, in_turns, loss_of, options_for, print_heading, row, timer_of
from peers.tables import rows_of

import connlang

PEERS = {"jax": "JAX", "pytorch": "PyTorch", "numpy": "NumPy"}
OURS = {"native": "connlang", "reference": "`--backend numpy`"}
COMPILED = ("native", "jax")


class Course(NamedTuple):
    """So many updates, after which the loss on the test table must be no more than `limit`."""

    updates: int
    limit: float


@dataclass(frozen=True)
class Case:
    """What runs compiled takes the `long` course; what calls a library for each step, the `short` one."""

    title: str
    model: str
    tables: Callable
    long: Course
    short: Course
    params: dict = field(default_factory=dict)


CASES = {
    "fitz": Case("Fitz & Chang, one sentence", "erp", tables.erp, Course(100_000, 0.05), Course(10_000, 1.0)),
    "twomey": Case(
        "Doug's momentum, one sentence", "twomey", tables.erp, Course(40_000, 1), Course(4000, 2.5)
    ),
    "full_batch": Case(
        "Full batch, 501 sentences", "full_batch", tables.erp_501, Course(400, 1.5), Course(80, 3)
    ),
    "xor": Case("XOR, 4 patterns", "xor", tables.xor, Course(500_000, 0.01), Course(10_000, 0.01)),
    "tutorial": Case(
        "Tutorial Dual-path, 5 sentences", "tutorial", tables.animals, Course(40_000, 0.2), Course(4000, 0.2)
    ),
    "srn": Case(
        "SRN, 5,000 words, one sentence",
        "srn",
        partial(tables.words, 5000),
        Course(6000, 5.5),
        Course(1000, 6),
    ),
    "srn_through_time": Case(
        "The same, through time",
        "srn",
        partial(tables.words, 5000),
        Course(6000, 5.5),
        Course(1000, 6),
        {"depth": "all"},
    ),
    "lstm": Case(
        "LSTM, 32 units, 100 words, one sentence",
        "lstm",
        partial(tables.words, 100),
        Course(100_000, 2.1),
        Course(4000, 2.2),
    ),
}


def network_of(case, backend, updates, training, folder=HERE, seed=1):
    model = connlang.load(folder / f"{case.model}.conn", data=str(training), updates=updates, **case.params)
    return model.network(seed=seed, backend=backend)


def rival(name, runner, updates, paths, peers):
    """Returns a function that trains once, and gives the CPU seconds and the loss."""
    if runner in OURS:
        backend, seeds = "native" if runner == "native" else "numpy", count(1)

        def turn():
            # At a constant rate the loss jumps about, so one seed's last loss says little.
            network = network_of(CASES[name], backend, updates, paths[0], seed=next(seeds))
            return timer_of(network)() | {"loss": loss_of(network, rows_of(paths[1]))}

        return turn
    commands = [("train.py", runner, name)]
    if (name, runner) == ("lstm", "pytorch"):  # the faster of gradients by hand and its own `nn.LSTM`
        commands.append(("torch_lstm.py",))
    return lambda: min(
        (answer_of(peers, HERE / "peers" / file, *rest, updates, *paths) for file, *rest in commands),
        key=lambda answer: answer["seconds"],
    )


def run_case(name, options, folder):
    """Returns each runner's median microseconds for an update, and whether all of them learned."""
    case, times, learned = CASES[name], {}, True
    paths = case.tables(folder)
    courses = {
        each: case.long if each in COMPILED else case.short for each in ("native", *PEERS, "reference")
    }
    rivals = {
        each: rival(name, each, course.updates, paths, options.peers) for each, course in courses.items()
    }
    for runner, found in in_turns(rivals, options.turns).items():
        updates, limit = courses[runner]
        times[runner] = found["seconds"] / updates * 1e6
        learned &= found["loss"] <= limit
        print(
            f"{name}, {runner}: loss {found['loss']:.4f} after {updates:,} updates",
            "" if found["loss"] <= limit else f"DID NOT LEARN: the limit is {limit}",
            file=sys.stderr,
        )
    return times, learned


def main():
    options, all_learned = options_for(__doc__, CASES), True
    runners = OURS["native"], *PEERS.values(), OURS["reference"]
    print_heading("Network, and what an update covers", *runners, "Fastest peer ÷ connlang")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            times, learned = run_case(name, options, Path(folder))
            ratio = (
                f"{min(times[peer] for peer in PEERS) / times['native']:.1f}" if learned else "did not learn"
            )
            print(row(CASES[name].title, *map(figure, times.values()), ratio), flush=True)
            all_learned &= learned
    return 0 if all_learned else 1


if __name__ == "__main__":
    sys.exit(main())
