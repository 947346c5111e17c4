"""Compares the CPU time of writing tables with that of other work in the same run.

    python benchmarks/writing.py

Saving a corpus should cost less than drawing it. An export is set against pandas writing its rows as CSV.
"""

import math
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import connlang

T = TypeVar("T")

PAIRS = 50_000
MODEL = """
corpus pairs = generate("fitz2019", items=4500)
layer input  = previous_word()
layer hidden = logistic(3)
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
train (on=pairs, updates=5)
test words = predict(pairs, at=end)
"""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def saving(folder: Path) -> str:
    connlang.generate("fitz2019", items=1)  # so that loading the grammar does not count as drawing
    drawn = saved = math.inf
    for _ in range(3):  # the least of three, since a shared machine's speed wanders
        corpus, seconds = timed(lambda: connlang.generate("fitz2019", items=PAIRS))
        drawn = min(drawn, seconds)
        saved = min(saved, timed(partial(corpus.save, folder / "pairs.tsv"))[1])
        del corpus
    return f"saving / drawing, {PAIRS:,} pairs: {saved / drawn:.2f} ({saved:.2f} s / {drawn:.2f} s)"


def exporting(folder: Path) -> str:
    (folder / "model.conn").write_text(MODEL, encoding="utf-8")
    run = connlang.load(folder / "model.conn").train(out=folder / "run", jobs=1)
    _, exported = timed(run.export)
    table = run.tests["words"]
    _, plain = timed(lambda: table.to_csv(folder / "words.csv"))
    return f"export / CSV, {len(table):,} rows: {exported / plain:.2f} ({exported:.2f} s / {plain:.2f} s)"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(saving(Path(folder)), flush=True)
        print(exporting(Path(folder)))


if __name__ == "__main__":
    main()
