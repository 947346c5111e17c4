"""Times fits to reading times, and then to ten times the readers and ten times the words.

    python benchmarks/regression.py [--data FILE] [--rscript RSCRIPT]

The rows are simulated, unless a tab-separated FILE has the columns `reader`, `sentence_number`, `word_id`,
`log_freq`, `position`, `gpt2` and `first_pass`. Its copies then get noise of their own. With RSCRIPT, lme4
fits the same rows in turn. Seconds are the processor's, and megabytes the most that a fit allocates.
A second table times the whole command on the same rows, and needs Linux for its memory.
"""

import argparse
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import answer_of, figure, in_turns, print_heading, row, use_cores

from connlang.regression.design import Design, Grouping
from connlang.regression.fit import fit

READERS, SENTENCES, WORDS, KEPT = 43, 205, 1487, 0.63  # as in the UCL corpus of eye movements
PREDICTORS = "log_freq", "position", "gpt2"
SIZES = {"as given": (1, 1), "10 × readers": (10, 1), "10 × words": (1, 10)}
MODELS = {"least squares": None, "crossed intercepts": (), "and a slope by reader": ("gpt2",)}
LME4 = """
suppressMessages(library(lme4))
given <- commandArgs(TRUE)
rows <- read.csv(given[1])
times <- system.time(fit <- lmer(as.formula(given[2]), rows, REML = FALSE))
cat(sprintf('{"seconds": %f, "loglik": %f}', times[[1]] + times[[2]], logLik(fit)))
"""
MODEL = """
corpus eye = read("rows.csv", format=words, reader="reader")
test t = predict(eye, per=region)
result gain = delta_loglik(t.y, t.gpt2, given=[t.log_freq, t.position], random=[reader, word_id])
"""
MEASURED = """
import contextlib, io, json, sys, time
from connlang.cli.main import main
try:
    with contextlib.redirect_stdout(io.StringIO()):
        main()
except SystemExit as ending:
    assert not ending.code
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps({"seconds": time.process_time(), "megabytes": peak / 1000}))
"""


def simulated(readers, words):
    """Returns rows of the UCL corpus's shape, with so many times its readers and words."""
    rng, readers, words = np.random.default_rng(1), READERS * readers, WORDS * words
    reader, word = np.divmod(np.flatnonzero(rng.random(readers * words) < KEPT), words)
    rows = pd.DataFrame({name: rng.normal(size=words)[word] for name in PREDICTORS})
    slopes = rng.normal(0.04, 0.03, readers)[reader]
    levels = rng.normal(5.3, 0.12, readers)[reader] + rng.normal(0, 0.12, words)[word]
    y = levels + slopes * rows.gpt2 + rng.normal(0, 0.37, len(rows))
    return rows.assign(y=y, reader=reader, word_id=word, sentence_number=word * SENTENCES // WORDS)


def copied(path, readers, words):
    """Returns a file's complete rows, with so many copies of its readers and words."""
    rng, codes = np.random.default_rng(1), ["reader", "word_id", "sentence_number"]
    rows = pd.read_csv(path, sep="\t", usecols=[*codes, *PREDICTORS, "first_pass"]).dropna()
    rows = rows.assign(**{name: pd.factorize(rows[name])[0] for name in codes})
    copies = [
        rows.assign(
            y=np.log(rows.first_pass) + rng.normal(0, 0.1 if reader or word else 0, len(rows)),
            reader=rows.reader * readers + reader,
            word_id=rows.word_id * words + word,
            sentence_number=rows.sentence_number * words + word,
        )
        for reader, word in np.ndindex(readers, words)
    ]
    return pd.concat(copies)


def design_of(rows, slopes):
    columns, groupings = {name: rows[name].to_numpy() for name in rows}, []
    if slopes is not None:
        groupings.append(Grouping("reader", columns["reader"], {name: columns[name] for name in slopes}))
        groupings.append(Grouping("word_id", columns["word_id"], {}))
    return Design(
        columns["y"], {name: columns[name] for name in PREDICTORS}, groupings, columns["sentence_number"]
    )


def timed(design):
    started = time.process_time()
    loglik = fit(design).loglik
    return {"seconds": time.process_time() - started, "loglik": loglik}


def megabytes(design):
    fit(design)  # so that no import is counted or timed
    tracemalloc.start()
    fit(design)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def cells(rows, slopes, options, folder):
    design = design_of(rows, slopes)
    memory, rivals = megabytes(design), {"connlang": partial(timed, design)}
    if options.rscript and slopes is not None:
        rows.to_csv(folder / "rows.csv", index=False)
        (folder / "fit.R").write_text(LME4, encoding="utf-8")
        formula = f"y~{'+'.join(PREDICTORS)}+({'+'.join(['1', *slopes])}|reader)+(1|word_id)"
        rivals["lme4"] = partial(answer_of, options.rscript, folder / "fit.R", folder / "rows.csv", formula)
    ours, *peers = in_turns(rivals, options.turns).values()
    theirs = (
        [figure(peers[0]["seconds"]), f"{ours['loglik'] - peers[0]['loglik']:+.4f}"] if peers else ["", ""]
    )
    return figure(ours["seconds"]), figure(memory), *theirs


def whole_command(rows, folder):
    """Returns what gives the seconds and the peak megabytes of `connlang train`, from file to tables."""
    words = rows.groupby("sentence_number").word_id.rank(method="dense").astype(int)
    rows.assign(item=rows.sentence_number, position=words, word="owl").to_csv(
        folder / "rows.csv", index=False
    )
    (folder / "fit.conn").write_text(MODEL, encoding="utf-8")
    command = [
        sys.executable,
        "-c",
        MEASURED,
        "train",
        folder / "fit.conn",
        "--out",
        folder / "run",
        "--overwrite",
    ]
    return partial(answer_of, *command)


def print_commands(options, folder):
    print_heading("The whole command", "Rows", "Seconds", "Megabytes")
    sizes = {
        size: copied(options.data, *times) if options.data else simulated(*times)
        for size, times in SIZES.items()
    }
    rivals = {}
    for number, (size, rows) in enumerate(sizes.items()):
        (own := folder / str(number)).mkdir()
        rivals[size] = whole_command(rows, own)
    for size, found in in_turns(rivals, options.turns).items():
        print(row(size, f"{len(sizes[size]):,}", figure(found["seconds"]), figure(found["megabytes"])))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, metavar="FILE")
    parser.add_argument("--rscript", metavar="RSCRIPT")
    parser.add_argument("--turns", type=int, choices=range(1, 100), default=3, metavar="N")
    options = parser.parse_args()
    use_cores(1)
    print_heading("Model", "Size", "Rows", "Seconds", "Megabytes", "lme4's seconds", "Likelihood over lme4's")
    with tempfile.TemporaryDirectory() as folder:
        for model, slopes in MODELS.items():
            for size, times in SIZES.items():
                rows = copied(options.data, *times) if options.data else simulated(*times)
                print(
                    row(model, size, f"{len(rows):,}", *cells(rows, slopes, options, Path(folder))),
                    flush=True,
                )
        print()
        print_commands(options, Path(folder))


if __name__ == "__main__":
    main()
