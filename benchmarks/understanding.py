"""Times the Sentence Gestalt and an attractor network beside JAX and PyTorch, on one core.

    python benchmarks/understanding.py --peers PYTHON

PYTHON is an interpreter that has both. The exit status is 1 if the three did not learn alike.
"""

import argparse
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from run import HERE, answer_of, figure, row

import connlang

LARGEST_RATIO = 1.2  # of two final losses


def gestalt(folder):
    """The network, its number of updates, and its items as padded arrays."""
    network = connlang.load(HERE / "gestalt.conn").network()
    subject = network._subject
    dataset = subject.dataset(subject.simulation.corpora["heard"])
    lengths = np.diff(dataset.tick_starts)
    heard = np.arange(lengths.max()) < lengths[:, None]
    words = np.zeros((*heard.shape, len(network.labels["input"])))
    words[heard] = subject.state.view("code:spoken")[dataset.fields["word"].indices]
    halves = [each for each in dataset.fields.values() if len(each.starts)]
    questions = np.zeros((len(dataset), len(halves), len(network.labels["question"])))
    for number, each in enumerate(halves):
        questions[np.repeat(np.arange(len(dataset)), np.diff(each.starts)), number, each.indices] = (
            each.values
        )
    answers = np.repeat(questions[:, ::2] + questions[:, 1::2], 2, 1)
    return (
        network,
        300,
        (words, heard, questions, answers, np.repeat(dataset.fields["filled roles"].values, 2, 1)),
    )


def attractor(folder):
    random = np.random.default_rng(1)
    spellings = (random.random((3000, 105)) < 0.06).astype(int)
    sounds = spellings[:, :61] | (random.random((3000, 61)) < 0.005)
    columns = [f"in{n}" for n in range(1, 106)] + [f"out{n}" for n in range(1, 62)]
    pd.DataFrame(np.hstack([spellings, sounds]), columns=columns).to_csv(folder / "patterns.csv", index=False)
    return (
        connlang.load(HERE / "attractor.conn", data=str(folder / "patterns.csv")).network(),
        20,
        (spellings, sounds),
    )


CASES = {"Sentence Gestalt, 16 sentences": gestalt, "Attractor network, 3,000 words": attractor}


def connlang_figures(network, items):
    initial = {name: weights.copy() for name, weights in network.weights.items()}
    network.train()  # compiles
    network.weights.update(initial)
    began = time.process_time()
    network.train()
    seconds = time.process_time() - began
    with warnings.catch_warnings(action="ignore"):  # that some words are still settling
        return {"seconds": seconds, "loss": network.test("all").loss.sum() / items}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    peer = parser.parse_args().peers, HERE / "peers" / "understanding.py"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(row("Network, and what an update covers", "connlang", "JAX", "PyTorch", "Fastest peer ÷ connlang"))
    print(row("---", *["---:"] * 4))
    alike = True
    with tempfile.TemporaryDirectory() as folder:
        for title, case in CASES.items():
            network, updates, arrays = case(Path(folder))
            np.savez(path := Path(folder) / "items.npz", *arrays, updates=updates)
            found = [connlang_figures(network, len(arrays[0]))]
            found += [answer_of(*peer, library, case.__name__, path) for library in ("jax", "pytorch")]
            losses, times = (
                [each["loss"] for each in found],
                [each["seconds"] / updates * 1e3 for each in found],
            )
            print(f"{title}: losses {', '.join(map(figure, losses))}", file=sys.stderr)
            alike &= max(losses) < LARGEST_RATIO * min(losses)
            print(row(title, *map(figure, times), f"{min(times[1:]) / times[0]:.1f}"), flush=True)
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
