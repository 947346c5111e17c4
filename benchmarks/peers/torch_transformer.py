"""The twin of transformer.conn as a user of PyTorch writes it, with `nn.TransformerEncoder` and fused Adam.

    python torch_transformer.py SIZE BATCH UPDATES TRAINING_TABLE TEST_TABLE

Each batch is padded to its longest sentence, but the output layer never sees padding. It prints its CPU
seconds and its loss, as JSON.
"""

import json
import sys
import time

import tables
import torch
from torch import nn

HEADS, BLOCKS, RATE = 4, 2, 0.001


def main(size, batch, updates, *paths):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    corpora, (words, *_) = tables.read(*paths)
    (sentences, lengths), test = (
        [torch.from_numpy(corpus[key]) for key in ("words", "lengths")] for corpus in corpora
    )
    block = nn.TransformerEncoderLayer(size, HEADS, 4 * size, dropout=0, batch_first=True, norm_first=True)
    encoder = nn.TransformerEncoder(block, BLOCKS, nn.LayerNorm(size), enable_nested_tensor=False)
    embedding, output = nn.Embedding(words, size), nn.Linear(size, words)
    nn.init.uniform_(embedding.weight, -1, 1)
    parameters = [*embedding.parameters(), *encoder.parameters(), *output.parameters()]
    optimiser = torch.optim.Adam(parameters, RATE, fused=True)
    longest = sentences.shape[1]
    angles = torch.arange(longest)[:, None] / 10_000 ** (torch.arange(0, size, 2) / size)
    positions = torch.stack([angles.sin(), angles.cos()], 2).flatten(1)
    mask = nn.Transformer.generate_square_subsequent_mask(longest)

    def loss(rows, lengths):
        ticks = int(lengths.max())
        targets = rows[:, :ticks]
        heard = torch.cat([torch.zeros_like(targets[:, :1]), targets[:, :-1].clamp(0)], 1)
        hidden = encoder(embedding(heard) + positions[:ticks], mask[:ticks, :ticks], is_causal=True)
        is_word = targets != tables.NO_WORD
        return nn.functional.cross_entropy(output(hidden[is_word]), targets[is_word], reduction="sum")

    batches = torch.randint(len(sentences), (updates, batch))
    loss(sentences[batches[0]], lengths[batches[0]]).backward()  # the first call sets the library up
    cpu = time.process_time()
    for numbers in batches:
        optimiser.zero_grad()
        loss(sentences[numbers], lengths[numbers]).backward()
        optimiser.step()
    seconds = time.process_time() - cpu
    with torch.no_grad():
        print(json.dumps({"seconds": seconds, "loss": float(loss(*test) / test[1].sum())}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:4]), *sys.argv[4:])
