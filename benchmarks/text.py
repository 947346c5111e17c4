"""Times a language model beside PyTorch with fused Adam, on one core; prints a table of docs/speed.md.

    python benchmarks/text.py --peers PYTHON

PYTHON is an interpreter that has PyTorch. The exit status is 1 if the two did not learn alike.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import tables
from peers.tables import rows_of
from run import HERE, answer_of, figure, loss_of, row

import connlang

LENGTH = 16  # words in a sentence
LARGEST_GAP = 0.3  # between the two losses, in nats a word


class Case(NamedTuple):
    kind: str
    words: int
    size: int
    batch: int
    updates: int


# A stage logs its weights a hundred times however short it is, so the stages here are not very short.
CASES = (
    Case("srn", 5000, 128, 32, 400),
    Case("lstm", 5000, 128, 32, 400),
    Case("srn", 5000, 128, 1, 5000),
    Case("lstm", 5000, 128, 1, 5000),
    Case("lstm", 10_000, 256, 32, 100),
)


def connlang_figures(case, training, testing):
    settings = {"data": str(training), "size": case.size, "batch": case.batch, "updates": case.updates}
    network = connlang.load(HERE / "text.conn", **settings).network(
        variant="srn" if case.kind == "srn" else "base"
    )
    initial = {name: weights.copy() for name, weights in network.weights.items()}
    network.train()  # compiles
    network.weights.update(initial)
    began = time.process_time()
    network.train()
    return {"seconds": time.process_time() - began, "loss": loss_of(network, rows_of(testing))}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    peer = parser.parse_args().peers, HERE / "peers" / "torch_text.py"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(row("Network", "Words", "Units", "Batch", "connlang", "PyTorch", "PyTorch ÷ connlang"))
    print(row("---", *["---:"] * 6))
    alike = True
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            paths = tables.words(case.words, Path(folder), LENGTH)
            ours = connlang_figures(case, *paths)
            theirs = answer_of(*peer, case.kind, case.size, case.batch, case.updates, *paths)
            print(f"{case}: losses {ours['loss']:.2f} and {theirs['loss']:.2f}", file=sys.stderr)
            alike &= abs(ours["loss"] - theirs["loss"]) < LARGEST_GAP
            times = [each["seconds"] / (case.updates * case.batch * LENGTH) * 1e6 for each in (ours, theirs)]
            sizes = (f"{number:,}" for number in case[1:4])
            print(
                row(case.kind.upper(), *sizes, *map(figure, times), f"{times[1] / times[0]:.1f}"), flush=True
            )
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
