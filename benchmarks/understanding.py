"""Times the Sentence Gestalt and an attractor network beside JAX and PyTorch, on one core.

    python benchmarks/understanding.py --peers PYTHON

PYTHON is an interpreter that has both. The exit status is 1 if the three did not learn alike.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import HERE, answer_of, figure, in_turns, options_for, print_heading, row, timer_of

import connlang

LARGEST_RATIO = 1.2  # of two final losses


def gestalt(folder, models=HERE):
    """The network, its number of updates, and its items as padded arrays."""
    network = connlang.load(models / "gestalt.conn").network()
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


def attractor(folder, models=HERE):
    random = np.random.default_rng(1)
    spellings = (random.random((3000, 105)) < 0.06).astype(int)
    sounds = spellings[:, :61] | (random.random((3000, 61)) < 0.005)
    columns = [f"in{n}" for n in range(1, 106)] + [f"out{n}" for n in range(1, 62)]
    pd.DataFrame(np.hstack([spellings, sounds]), columns=columns).to_csv(folder / "patterns.csv", index=False)
    return (
        connlang.load(models / "attractor.conn", data=str(folder / "patterns.csv")).network(),
        20,
        (spellings, sounds),
    )


CASES = {
    "gestalt": ("Sentence Gestalt, 16 sentences", gestalt),
    "attractor": ("Attractor network, 3,000 words", attractor),
}


def compared(name, options, folder):
    """Returns the milliseconds for an update and the final loss of connlang, JAX and PyTorch."""
    network, updates, arrays = CASES[name][1](folder)
    np.savez(path := folder / "items.npz", *arrays, updates=updates)
    peer = partial(answer_of, options.peers, HERE / "peers" / "understanding.py")
    rivals = {library: partial(peer, library, name, path) for library in ("jax", "pytorch")}
    found = in_turns({"connlang": timer_of(network), **rivals}, options.turns)
    with warnings.catch_warnings(action="ignore"):  # that some words are still settling
        found["connlang"]["loss"] = network.test("all").loss.sum() / len(arrays[0])
    return [each["seconds"] / updates * 1e3 for each in found.values()], [
        each["loss"] for each in found.values()
    ]


def main():
    options, alike = options_for(__doc__, CASES), True
    print_heading(
        "Network, and what an update covers", "connlang", "JAX", "PyTorch", "Fastest peer ÷ connlang"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            times, losses = compared(name, options, Path(folder))
            print(f"{name}: losses {', '.join(map(figure, losses))}", file=sys.stderr)
            alike &= max(losses) < LARGEST_RATIO * min(losses)
            print(row(CASES[name][0], *map(figure, times), f"{min(times[1:]) / times[0]:.1f}"), flush=True)
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
