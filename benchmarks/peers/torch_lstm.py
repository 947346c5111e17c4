"""The twin of lstm.conn as a user of PyTorch writes it, with `nn.LSTM` and autograd.

    python torch_lstm.py UPDATES TRAINING_TABLE TEST_TABLE

It prints its CPU seconds and loss as JSON.
"""

import json
import sys
import time

import tables
import torch
from torch import nn

HIDDEN, RATE, SPREAD = 32, 0.1, 0.1


def main(updates, *paths):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    corpora, (words, *_) = tables.read(*paths)
    sentences, test = (torch.from_numpy(corpus["words"]) for corpus in corpora)
    lstm, output, units = nn.LSTM(words, HIDDEN), nn.Linear(HIDDEN, words), torch.eye(words)
    parameters = [*lstm.parameters(), *output.parameters()]
    for each in parameters:
        nn.init.uniform_(each, -SPREAD, SPREAD)
    optimiser = torch.optim.SGD(parameters, RATE)

    def loss(sentence):
        hidden, _ = lstm(units[sentence.roll(1)])
        return nn.functional.cross_entropy(output(hidden), sentence, reduction="sum")

    order = torch.randint(len(sentences), (int(updates),)).tolist()
    loss(sentences[0]).backward()  # the first call sets the library up
    began = time.process_time()
    for number in order:
        optimiser.zero_grad()
        loss(sentences[number]).backward()
        optimiser.step()
    seconds = time.process_time() - began
    with torch.no_grad():
        print(json.dumps({"seconds": seconds, "loss": float(sum(map(loss, test))) / test.numel()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
