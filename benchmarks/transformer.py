"""Times a transformer beside PyTorch with fused Adam; prints a table of docs/speed.md.

    python benchmarks/transformer.py --peers PYTHON

PYTHON is an interpreter that has PyTorch. The exit status is 1 if the two did not learn alike.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import tables
from harness import HERE, answer_of, figure, in_turns, loss_of, options_for, print_heading, row, timer_of
from peers.tables import rows_of
from text import LARGEST_GAP

import connlang


class Case(NamedTuple):
    words: int
    size: int
    batch: int
    shortest: int
    longest: int
    updates: int


CASES = {
    "alone": Case(100, 64, 1, 5, 15, 2000),
    "batch": Case(100, 64, 32, 5, 15, 200),
    "unpadded": Case(100, 64, 32, 10, 10, 200),
    "long": Case(100, 64, 32, 100, 100, 30),
    "large_alone": Case(5000, 128, 1, 5, 15, 800),
    "large": Case(5000, 128, 32, 5, 15, 80),
}


def compared(case, options, training, testing):
    """Returns connlang's figures and PyTorch's."""
    settings = {"data": str(training), "size": case.size, "batch": case.batch, "updates": case.updates}
    network = connlang.load(HERE / "transformer.conn", **settings).network()
    peer = options.peers, HERE / "peers" / "torch_transformer.py", case.size, case.batch, case.updates
    rivals = {"connlang": timer_of(network), "PyTorch": partial(answer_of, *peer, training, testing)}
    found = in_turns(rivals, options.turns)
    return found["connlang"] | {"loss": loss_of(network, rows_of(testing))}, found["PyTorch"]


def main():
    options, alike = options_for(__doc__, CASES), True
    print_heading("Words", "Units", "Batch", "Sentence length", "connlang", "PyTorch", "PyTorch ÷ connlang")
    with tempfile.TemporaryDirectory() as folder:
        for name, case in ((name, CASES[name]) for name in options.cases):
            paths = tables.prose(case.words, Path(folder), (case.shortest, case.longest))
            ours, theirs = compared(case, options, *paths)
            print(f"{name}: losses {ours['loss']:.2f} and {theirs['loss']:.2f}", file=sys.stderr)
            alike &= abs(ours["loss"] - theirs["loss"]) < LARGEST_GAP
            words = case.updates * case.batch * mean((case.shortest, case.longest))
            times = [each["seconds"] / words * 1e6 for each in (ours, theirs)]
            lengths = " to ".join(map(str, sorted({case.shortest, case.longest})))
            sizes = (f"{number:,}" for number in case[:3])
            print(row(*sizes, lengths, *map(figure, times), f"{times[1] / times[0]:.1f}"), flush=True)
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
