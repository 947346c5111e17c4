"""Times the whole command that reads running prose and trains on it once, at two sizes.

    python benchmarks/large_corpus.py

The network is tiny, so that the time and the memory are mostly the corpus's.
"""

import tempfile
import textwrap
from pathlib import Path

import numpy as np
from subjects import measured

TYPES, SENTENCE_WORDS, PARAGRAPH_SENTENCES = 50_000, 10, 10
MODEL = """
corpus text = read("prose.txt", format=prose, vocabulary=200)
layer input   = previous_word()
layer context = copy(hidden)
layer hidden  = logistic(16)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()
train (on=text, epochs=1, rate=0.01)
"""


def write_prose(path, words):
    """Wrapped paragraphs of invented words, by Zipf's law."""
    rng = np.random.default_rng(1)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    types = np.array(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(TYPES)], dtype=object)
    shares = 1 / np.arange(1, TYPES + 1)
    drawn = rng.choice(types, words, p=shares / shares.sum())
    with path.open("w", encoding="utf-8") as file:
        for paragraph in drawn.reshape(-1, PARAGRAPH_SENTENCES, SENTENCE_WORDS):
            text = " ".join(" ".join(sentence).capitalize() + "." for sentence in paragraph)
            file.write(textwrap.fill(text) + "\n\n")


def main():
    print("| Words | Seconds | Peak megabytes |\n|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        (model := Path(folder) / "model.conn").write_text(MODEL, encoding="utf-8")
        for words in (1_000_000, 10_000_000):
            write_prose(model.with_name("prose.txt"), words)
            seconds, megabytes = measured("train", str(model), "--jobs=1")
            print(f"| {words:,} | {seconds:.0f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
