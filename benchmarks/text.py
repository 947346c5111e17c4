"""Times a language model beside PyTorch with fused Adam; prints a table of docs/speed.md.

    python benchmarks/text.py --peers PYTHON

PYTHON is an interpreter that has PyTorch. The exit status is 1 if the two did not learn alike.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import tables
from harness import (
    HERE,
    answer_of,
    figure,
    in_turns,
    loss_of,
    options_for,
    print_heading,
    row,
    timer_of,
    use_cores,
)
from peers.tables import rows_of

import connlang

LARGEST_GAP = 0.3  # between the two losses, in nats a word


class Case(NamedTuple):
    kind: str
    words: int
    size: int
    batch: int
    cores: int
    updates: int


CASES = {
    "srn": Case("srn", 5000, 128, 32, 1, 150),
    "lstm": Case("lstm", 5000, 128, 32, 1, 150),
    "large": Case("lstm", 10_000, 256, 32, 1, 40),
    "srn_alone": Case("srn", 5000, 128, 1, 1, 1500),
    "lstm_alone": Case("lstm", 5000, 128, 1, 1, 1500),
    "two_cores": Case("lstm", 5000, 128, 32, 2, 150),
}


def network_of(case, training, folder=HERE):
    settings = {"data": str(training), "size": case.size, "batch": case.batch, "updates": case.updates}
    model = connlang.load(folder / "text.conn", **settings)
    return model.network(variant="srn" if case.kind == "srn" else "base")


def compared(case, options, training, testing):
    """Returns connlang's figures, and PyTorch's with the faster of its two ways with unequal lengths."""
    use_cores(case.cores)
    network = network_of(case, training)
    peer = options.peers, HERE / "peers" / "torch_text.py", case.kind, case.size, case.batch, case.updates
    layouts = ("padded", "packed")
    rivals = {
        layout: partial(answer_of, *peer, case.cores, layout, training, testing, threads=case.cores)
        for layout in layouts
    }
    found = in_turns({"connlang": timer_of(network), **rivals}, options.turns)
    ours = found["connlang"] | {"loss": loss_of(network, rows_of(testing))}
    return ours, min((found[layout] for layout in layouts), key=partial(seconds_of, case))


def seconds_of(case, figures):
    return figures["seconds" if case.cores == 1 else "clock"]


def main():
    options, alike = options_for(__doc__, CASES), True
    print_heading("Network", "Words", "Units", "Batch", "Cores", "connlang", "PyTorch", "PyTorch ÷ connlang")
    with tempfile.TemporaryDirectory() as folder:
        for name, case in ((name, CASES[name]) for name in options.cases):
            paths = tables.prose(case.words, Path(folder))
            ours, theirs = compared(case, options, *paths)
            print(f"{name}: losses {ours['loss']:.2f} and {theirs['loss']:.2f}", file=sys.stderr)
            alike &= abs(ours["loss"] - theirs["loss"]) < LARGEST_GAP
            length = mean(len(each["sentence"].split()) for each in rows_of(paths[0]))
            times = [
                seconds_of(case, each) / (case.updates * case.batch * length) * 1e6 for each in (ours, theirs)
            ]
            sizes = (f"{number:,}" for number in case[1:5])
            print(
                row(case.kind.upper(), *sizes, *map(figure, times), f"{times[1] / times[0]:.1f}"), flush=True
            )
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
