"""The twin of text.conn as a user of PyTorch writes it, with autograd and fused Adam.

    python torch_text.py KIND SIZE BATCH UPDATES THREADS LAYOUT TRAINING_TABLE TEST_TABLE

KIND is `srn` or `lstm`. With the LAYOUT `padded`, the recurrent layer runs every sentence to the length of
its batch's longest; with `packed`, it does not. The output layer never sees padding. It prints its seconds by
the clock, its CPU seconds and its loss, as JSON.
"""

import json
import sys
import time

import tables
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

EMBEDDING, RATE, SPREAD = 64, 0.005, 0.1


def main(kind, size, batch, updates, threads, layout, *paths):
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    corpora, (words, *_) = tables.read(*paths)
    (sentences, lengths), test = (
        [torch.from_numpy(corpus[key]) for key in ("words", "lengths")] for corpus in corpora
    )
    embedding, output = nn.Embedding(words, EMBEDDING), nn.Linear(int(size), words)
    recurrent = {"srn": nn.RNN, "lstm": nn.LSTM}[kind](EMBEDDING, int(size))
    parameters = [*embedding.parameters(), *recurrent.parameters(), *output.parameters()]
    for each in parameters:
        nn.init.uniform_(each, -SPREAD, SPREAD)
    optimiser = torch.optim.Adam(parameters, RATE, fused=True)

    def loss(rows, lengths):
        targets = rows[:, : lengths.max()].T
        heard = torch.cat([torch.zeros_like(targets[:1]), targets[:-1].clamp(0)])  # word 0 is the full stop
        if layout == "packed":
            both = pack_padded_sequence(torch.stack([heard, targets], 2), lengths, enforce_sorted=False)
            hidden = recurrent(both._replace(data=embedding(both.data[:, 0])))[0].data
            return nn.functional.cross_entropy(output(hidden), both.data[:, 1], reduction="sum")
        is_word = targets != tables.NO_WORD
        hidden = recurrent(embedding(heard))[0][is_word]
        return nn.functional.cross_entropy(output(hidden), targets[is_word], reduction="sum")

    batches = torch.randint(len(sentences), (int(updates), int(batch)))
    loss(sentences[batches[0]], lengths[batches[0]]).backward()  # the first call sets the library up
    clock, cpu = time.perf_counter(), time.process_time()
    for numbers in batches:
        optimiser.zero_grad()
        loss(sentences[numbers], lengths[numbers]).backward()
        optimiser.step()
    times = {"clock": time.perf_counter() - clock, "seconds": time.process_time() - cpu}
    with torch.no_grad():
        mean_loss = float(loss(*test) / test[1].sum())
    print(json.dumps({**times, "loss": mean_loss}))


if __name__ == "__main__":
    main(*sys.argv[1:])
