"""Trains PyTorch's transformer as test_transformer.py trains ours, and writes transformer_pytorch.json.

    python tests/references/transformer_pytorch.py

It needs PyTorch and not connlang. The file holds each case's weights after 60 updates, in our layout.
"""

import itertools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

FILE = Path(__file__).with_suffix(".json")
WORDS = (".", "a", "b", "c")
SENTENCES = ("a b c .", "b .", "c c a b a b .", "a a .", "b c b a .", "c .")
UPDATES, BLOCKS = 60, 2
RATES = {"descent": 0.005, "adam": 0.002}


class Case(NamedTuple):
    method: str
    batch: int
    window: int = 100
    recency: tuple = (0, 0)  # one for each head
    size: int = 4
    feedforward: int = 3

    def __str__(self):
        return " ".join(map(str, self[:3]))


CASES = [Case(*each) for each in itertools.product(RATES, (1, 3))] + [Case("adam", 3, 3, (0.5, 0.125))]

# Our names for the weights of a block, and PyTorch's.
_OF_BLOCK = {
    "attention.norm.gain": "norm1.weight",
    "attention.norm.bias": "norm1.bias",
    "attention.input.weights": "self_attn.in_proj_weight",
    "attention.input.bias": "self_attn.in_proj_bias",
    "attention.output.weights": "self_attn.out_proj.weight",
    "attention.output.bias": "self_attn.out_proj.bias",
    "feedforward.norm.gain": "norm2.weight",
    "feedforward.norm.bias": "norm2.bias",
    "feedforward.input.weights": "linear1.weight",
    "feedforward.input.bias": "linear1.bias",
    "feedforward.output.weights": "linear2.weight",
    "feedforward.output.bias": "linear2.bias",
}


def first_weights(name, shape):
    """From a formula, so that they do not depend on a generator of random numbers."""
    waves = np.sin(sum(name.encode()) + np.arange(np.prod(shape)) ** 2).reshape(shape)
    return ("gain" in name) + waves / np.sqrt(shape[0])


def trained(case):
    import torch
    from torch import nn

    size, heads, exact = case.size, len(case.recency), {"dtype": torch.float64}
    embedding, output = nn.Linear(len(WORDS), size, **exact), nn.Linear(size, len(WORDS), **exact)
    block = nn.TransformerEncoderLayer(size, heads, case.feedforward, dropout=0, norm_first=True, **exact)
    encoder = nn.TransformerEncoder(block, BLOCKS, nn.LayerNorm(size, **exact), enable_nested_tensor=False)
    own = {
        "input->hidden": embedding.weight,
        "bias->hidden": embedding.bias,
        "final.gain->hidden": encoder.norm.weight,
        "final.bias->hidden": encoder.norm.bias,
        "hidden->output": output.weight,
        "bias->output": output.bias,
    }
    for (number, layer), (ours, theirs) in itertools.product(enumerate(encoder.layers, 1), _OF_BLOCK.items()):
        own[f"block{number}.{ours}->hidden"] = layer.get_parameter(theirs)
    with torch.no_grad():
        for name, parameter in own.items():
            parameter.copy_(torch.from_numpy(first_weights(name, parameter.shape[::-1]).T))

    def loss(words):
        ticks = torch.arange(len(words), **exact)
        angles = ticks[:, None] / 10_000 ** (torch.arange(0, size, 2, **exact) / size)
        positions = torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :size]
        back = ticks[:, None] - ticks
        bias = -torch.tensor(case.recency, **exact)[:, None, None] * back
        mask = bias.masked_fill((back < 0) | (back >= case.window), -torch.inf)
        x = embedding(torch.eye(len(WORDS), **exact)[words.roll(1)]) + positions
        return nn.functional.cross_entropy(output(encoder(x, mask, is_causal=False)), words, reduction="sum")

    method = {"descent": torch.optim.SGD, "adam": torch.optim.Adam}[case.method]
    optimiser, sentences = method(own.values(), RATES[case.method]), itertools.cycle(SENTENCES)
    for _ in range(UPDATES):
        optimiser.zero_grad()
        for sentence in itertools.islice(sentences, case.batch):
            loss(torch.tensor([WORDS.index(word) for word in sentence.split()])).backward()
        optimiser.step()
    return {name: each.detach().numpy().T.round(12).tolist() for name, each in own.items()}


if __name__ == "__main__":
    lines = (f"{json.dumps(str(case))}: {json.dumps(trained(case))}" for case in CASES)
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
