"""Trains PyTorch's LSTM and GRU as test_gated.py trains ours, and writes gated_pytorch.json.

    python tests/references/gated_pytorch.py

It needs PyTorch and not connlang. The file holds each case's weights after 60 updates, in our layout.
"""

import itertools
import json
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".json")
WORDS = (".", "a", "b", "c")
SENTENCES = ("a b c .", "b .", "c c a b a b .", "a a .", "b c b a .", "c .")
SIZE, UPDATES, BLOCKS = 3, 60, {"lstm": 4, "gru": 3}
RATES = {"descent": 0.1, "adam": 0.02}
CASES = list(itertools.product(BLOCKS, RATES, (1, 3)))  # the kind, the method and the batch


def first_weights(kind):
    """From a formula, so that they do not depend on a generator of random numbers."""
    words, gates = len(WORDS), BLOCKS[kind] * SIZE
    shapes = {
        "input->hidden": (words, gates),
        "hidden->hidden": (SIZE, gates),
        "bias->hidden": (gates,),
        "hidden->output": (SIZE, words),
        "bias->output": (words,),
    }
    return {
        name: 0.7 * np.sin(number + np.arange(np.prod(shape)) ** 2).reshape(shape)
        for number, (name, shape) in enumerate(shapes.items(), 1)
    }


def trained(kind, method, batch):
    import torch

    torch.set_default_dtype(torch.float64)
    hidden = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}[kind](len(WORDS), SIZE)
    output = torch.nn.Linear(SIZE, len(WORDS))
    own = hidden.weight_ih_l0, hidden.weight_hh_l0, hidden.bias_ih_l0, output.weight, output.bias
    start = first_weights(kind)
    with torch.no_grad():
        hidden.bias_hh_l0.zero_()
        for parameter, values in zip(own, start.values(), strict=True):
            parameter.copy_(torch.from_numpy(values.T))
    optimiser = {"descent": torch.optim.SGD, "adam": torch.optim.Adam}[method](own, RATES[method])
    sentences = itertools.cycle(SENTENCES)
    for _ in range(UPDATES):
        optimiser.zero_grad()
        for sentence in itertools.islice(sentences, batch):
            words = torch.tensor([WORDS.index(word) for word in sentence.split()])
            states, _ = hidden(torch.eye(len(WORDS))[words.roll(1)])
            torch.nn.functional.cross_entropy(output(states), words, reduction="sum").backward()
        optimiser.step()
    return {name: each.detach().numpy().T.round(12).tolist() for name, each in zip(start, own, strict=True)}


if __name__ == "__main__":
    lines = (f"{json.dumps(' '.join(map(str, case)))}: {json.dumps(trained(*case))}" for case in CASES)
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
