"""Times connlang beside hand-written JAX, PyTorch and NumPy on one core; prints docs/speed.md's table.

    python benchmarks/run.py --peers PYTHON

PYTHON is an interpreter that has JAX and PyTorch. Every corpus is generated.
The exit status is 1 if anything failed to learn.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tables
from peers.tables import rows_of

import connlang

HERE = Path(__file__).resolve().parent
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


class Result(NamedTuple):
    microseconds: float  # of CPU time, for an update
    loss: float


def measure_connlang(case, backend, updates, training, testing):
    model = connlang.load(HERE / f"{case.model}.conn", data=str(training), updates=updates, **case.params)
    network = model.network(seed=1, backend=backend)
    initial = {name: weights.copy() for name, weights in network.weights.items()}
    network.train()  # compiles, and turns the corpus into numbers: the peers are not charged for those either
    network.weights.update(initial)
    began = time.process_time()
    network.train()
    return Result((time.process_time() - began) / updates * 1e6, loss_of(network, rows_of(testing)))


def loss_of(network, rows):
    """The mean loss of the output layer, for a word or a pattern."""
    output = "word" if "word" in network.labels else "output"
    traces = (
        network.trace(row["sentence"], row.get("message"), row.get("event"))
        if "sentence" in row
        else network.trace({name: float(value) for name, value in row.items()})
        for row in rows
    )
    return float(np.concatenate([trace.losses[output] for trace in traces]).mean())


def answer_of(*command):
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, check=True, env=os.environ | threads
    )
    return json.loads(done.stdout)


def measure(name, runner, updates, paths, arguments):
    if runner in OURS:
        return measure_connlang(CASES[name], "native" if runner == "native" else "numpy", updates, *paths)
    commands = [("train.py", runner, name)]
    if (name, runner) == ("lstm", "pytorch"):  # the faster of gradients by hand and its own `nn.LSTM`
        commands.append(("torch_lstm.py",))
    answers = [
        answer_of(arguments.peers, HERE / "peers" / file, *rest, updates, *paths) for file, *rest in commands
    ]
    return min(Result(answer["seconds"] / updates * 1e6, answer["loss"]) for answer in answers)


def run_case(name, arguments, folder):
    """Each runner's best time, over rounds in which they take turns, and whether all of them learned."""
    case, times, learned = CASES[name], {}, True
    paths = case.tables(folder)
    for runner in ["native", *PEERS, "reference"] * arguments.rounds:
        updates, limit = case.long if runner in COMPILED else case.short
        result = measure(name, runner, updates, paths, arguments)
        times[runner] = min(result.microseconds, times.get(runner, np.inf))
        learned &= result.loss <= limit
        print(
            f"{name}, {runner}: {result.microseconds:,.2f} µs;",
            f"loss {result.loss:.4f} after {updates:,} updates",
            "" if result.loss <= limit else f"DID NOT LEARN: the limit is {limit}",
            file=sys.stderr,
        )
    return times, learned


def row(*cells):
    return f"| {' | '.join(cells)} |"


def figure(number):
    """To three significant digits."""
    return f"{float(f'{number:.3g}'):,g}"


def parsed_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=1, metavar="N")
    return parser.parse_args()


def main():
    arguments = parsed_arguments()
    if hasattr(os, "sched_setaffinity"):  # JAX would otherwise hand work from core to core
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    lines = [
        row(
            "Network, and what an update covers",
            OURS["native"],
            *PEERS.values(),
            OURS["reference"],
            "Fastest peer ÷ connlang",
        )
    ]
    lines.append(row("---", *["---:"] * 6))
    all_learned = True
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.cases:
            times, learned = run_case(name, arguments, Path(folder))
            ratio = (
                f"{min(times[peer] for peer in PEERS) / times['native']:.1f}" if learned else "did not learn"
            )
            lines.append(row(CASES[name].title, *map(figure, times.values()), ratio))
            all_learned &= learned
    print("\n".join(lines))
    return 0 if all_learned else 1


if __name__ == "__main__":
    sys.exit(main())
