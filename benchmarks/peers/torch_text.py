"""The twin of text.conn as a user of PyTorch writes it, with autograd and fused Adam.

    python torch_text.py KIND SIZE BATCH UPDATES TRAINING_TABLE TEST_TABLE

KIND is `srn` or `lstm`. It prints its CPU seconds and loss as JSON.
"""

import json
import sys
import time

import tables
import torch
from torch import nn

EMBEDDING, RATE, SPREAD = 64, 0.005, 0.1


def main(kind, size, batch, updates, *paths):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    corpora, (words, *_) = tables.read(*paths)
    sentences, test = (torch.from_numpy(corpus["words"]) for corpus in corpora)
    embedding, output = nn.Embedding(words, EMBEDDING), nn.Linear(int(size), words)
    recurrent = {"srn": nn.RNN, "lstm": nn.LSTM}[kind](EMBEDDING, int(size))
    parameters = [*embedding.parameters(), *recurrent.parameters(), *output.parameters()]
    for each in parameters:
        nn.init.uniform_(each, -SPREAD, SPREAD)
    optimiser = torch.optim.Adam(parameters, RATE, fused=True)

    def loss(rows):
        hidden, _ = recurrent(embedding(rows.T.roll(1, 0)))
        return nn.functional.cross_entropy(output(hidden.flatten(0, 1)), rows.T.flatten(), reduction="sum")

    batches = torch.randint(len(sentences), (int(updates), int(batch)))
    loss(sentences[batches[0]]).backward()  # the first call sets the library up
    began = time.process_time()
    for numbers in batches:
        optimiser.zero_grad()
        loss(sentences[numbers]).backward()
        optimiser.step()
    seconds = time.process_time() - began
    with torch.no_grad():
        print(json.dumps({"seconds": seconds, "loss": float(loss(test)) / test.numel()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
