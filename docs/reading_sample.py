"""Writes corpora/reading_sample.csv: simulated reading times, with which the model `reading_times` starts.

    python docs/reading_sample.py

Nobody read these sentences, which are model-written. It needs the extra `pretrained`.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import connlang

SENTENCES = """\
The captain looked at the river and shook her head.
A small boy was waiting for the ferry in the rain.
The baker had sold all the bread before noon.
Nobody on the island could remember a colder winter.
She tied the boat to a post and walked home.
The doctor asked the old man to open his mouth.
In the evening the wind dropped and the fog returned.
The farmer kept a violin in the corner of his barn.
Two children found a silver key under the bridge.
He poured the tea and told them about the storm.
The school was closed because the roof had fallen in.
Every spring the market smells of fish and flowers.
The horse would not take another step on the ice.
They watched the lights of the town disappear behind them.
A letter from her brother arrived on the last boat.
The shop at the harbour sells rope, candles and jam.
""".splitlines()
READERS = 12
PER_BIT, PER_EARLIER_BIT, PER_LETTER = 0.015, 0.005, 0.02


def main() -> None:
    words, random = connlang.surprisal(SENTENCES), np.random.default_rng(1)
    earlier = words.groupby("item").surprisal.shift(fill_value=0)
    # log ms = 5.5 + the slopes' parts + the word's own part + the reader's + noise
    usual = 5.5 + PER_BIT * words.surprisal + PER_EARLIER_BIT * earlier + PER_LETTER * words.word.str.len()
    usual += random.normal(0, 0.05, len(words))
    rows = [
        words[["item", "position", "word"]].assign(
            reader=reader,
            rt=np.exp(usual + random.normal(0, 0.15) + random.normal(0, 0.2, len(words))).round().astype(int),
        )
        for reader in range(1, READERS + 1)
    ]
    table = pd.concat(rows)[["reader", "item", "position", "word", "rt"]]
    table.to_csv(
        Path(__file__).parents[1] / "corpora" / "reading_sample.csv", index=False, lineterminator="\n"
    )


if __name__ == "__main__":
    main()
