"""Times the hand-wired models beside NumPy by hand, and then with ten times the lexicon.

    python benchmarks/hand_wired.py

connlang is timed through `Network.test`, with its table. The peer is given the best of several batch sizes,
and the script fails if their answers differ. It needs the extra `english`, and Linux for the memory.
"""

import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import answer_of, figure, in_turns, options_for, print_heading, row
from peers import hand_wired as peer
from threadpoolctl import threadpool_limits

import connlang
from connlang.base.resources import bundled
from connlang.corpus.english import english_words

LETTERS = """
include "letter_network"
corpus lexicon = read("lexicon.csv")
corpus shown   = read("shown.csv")
param resting  = item.rest
test t = respond(shown, record=[time=time_to(activation(words, word), 0.5)])
"""
SOUNDS = """
include "trace_network"
corpus lexicon = read("lexicon.csv")
corpus shown   = read("shown.csv")
test t = respond(shown, omit="-")
"""
NAMING = """
include "naming_network"
corpus lexicon_file = read("lexicon.csv")
param lexicon = lexicon_file
corpus shown = table(columns=["picture"], rows=[["cat"]])
test t = respond(shown, layer=[onset, vowel, coda], class="class", repeats={trials})
"""
MEASURED = """
import json, sys, time, warnings
import connlang
warnings.simplefilter("ignore")
network = connlang.load(sys.argv[1]).network()
network.test("t")
whole = time.process_time()
network.test("t")
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps({"test": time.process_time() - whole, "whole": whole, "megabytes": peak / 1000}))
"""
TRIALS = 20_000


def table(name):
    return pd.read_csv(bundled("corpora")[name], keep_default_na=False, dtype=str)


def written(folder, model, lexicon, shown=None):
    lexicon.to_csv(folder / "lexicon.csv", index=False)
    if shown is not None:
        shown.to_csv(folder / "shown.csv", index=False)
    (folder / "m.conn").write_text(model, encoding="utf-8")
    return folder / "m.conn"


def letters_case(folder):
    lexicon = pd.DataFrame([item.columns for item in english_words(1179, 4, None).items])
    lexicon["rest"] = 0.015 * np.minimum(np.log10(lexicon.frequency) - 4, 0)
    strokes = table("letter_strokes.csv").iloc[:26, 1:].to_numpy()
    font = np.stack([strokes == "0", strokes == "1"], 2).reshape(26, 28).astype(np.float32)
    words = np.array([[ord(letter) - ord("a") for letter in word] for word in lexicon.word])
    rival = partial(
        peer.interactive_activation, font, words, lexicon.rest.to_numpy("f4"), np.arange(len(words))
    )

    def agrees(ours, theirs):
        return np.mean(ours.time.to_numpy() == theirs) > 0.995

    return written(folder, LETTERS, lexicon, lexicon), len(words), {"NumPy": rival}, agrees


def sounds_case(folder):
    lexicon, chart = table("trace_lexicon.csv"), table("trace_phonemes.csv").set_index("phoneme")
    vectors = np.zeros((len(chart), 7, 9))
    for (symbol, dimension), cell in np.ndenumerate(chart.to_numpy()):
        for level, _, strength in (entry.partition(":") for entry in cell.split()):
            vectors[symbol, dimension, int(level) - 1] = float(strength or 1)
    symbols = list(chart.index)
    forms = [[symbols.index(each) for each in sound] for sound in lexicon.sound]
    rival = partial(peer.trace, vectors.reshape(-1, 63), forms, np.arange(1, len(forms)), symbols.index("-"))

    def agrees(ours, theirs):
        return list(ours.response) == list(lexicon.word[theirs])

    return written(folder, SOUNDS, lexicon, lexicon[1:]), len(forms) - 1, {"NumPy": rival}, agrees


def naming_case(folder):
    lexicon = table("foygel2000_hat.csv").set_index("word")
    units = [("word", word) for word in lexicon.index]
    links = [
        (word, (column, symbol))
        for column in ("onset", "vowel", "coda", "features")
        for word, cell in lexicon[column].items()
        for symbol in cell.split()
    ]
    units += dict.fromkeys(unit for _, unit in links)
    weights = np.zeros((len(units), len(units)))
    for word, unit in links:
        weights[units.index(("word", word)), units.index(unit)] = 0.04
    start = 250 * weights[0] * [kind == "features" for kind, _ in units]
    slots = slice(6, 12), slice(12, 14), slice(14, 16)
    rival = partial(peer.naming, weights + weights.T, start, slice(0, 6), slots, TRIALS)
    rivals = {"NumPy": partial(rival, one_draw=False), "NumPy, one draw": partial(rival, one_draw=True)}

    def agrees(ours, theirs):
        return abs(np.mean(ours["class"] == "correct") - np.mean(~theirs.any(1))) < 0.01

    return written(folder, NAMING.format(trials=TRIALS), lexicon.reset_index()), TRIALS, rivals, agrees


CASES = {"letters": letters_case, "trace": sounds_case, "naming": naming_case}


def timed(job):
    start = time.process_time()
    job()
    return {"seconds": time.process_time() - start}


def beside_numpy(name, folder, turns):
    path, trials, rivals, agrees = CASES[name](folder)
    ours = partial(connlang.load(path).network().test, "t")
    jobs = {"connlang": ours}
    for title, rival in rivals.items():
        assert agrees(ours(), rival(batch=64)), f"{title} gives other answers for {name}"
        sizes = (256, 1024, 4096) if name == "naming" else (2, 4, 8, 16, 32, 64, 128)
        jobs[title] = min(
            (partial(rival, batch=size) for size in sizes), key=lambda job: timed(job)["seconds"]
        )
    found = in_turns({title: partial(timed, job) for title, job in jobs.items()}, turns)
    own = found.pop("connlang")["seconds"]
    for title, each in found.items():
        times = (figure(1e6 * seconds / trials) for seconds in (own, each["seconds"]))
        print(row(f"{name}, beside {title}", *times, f"{each['seconds'] / own:.1f}"), flush=True)


def made_up(name, words):
    """Returns a model's text and a lexicon of random words, of which the first 100 are shown."""
    random = np.random.default_rng(1)
    if name == "letters":
        spelt = random.choice(
            list(map("".join, product("abcdefghiklmnoprstuw", repeat=4))), words, replace=False
        )
        return LETTERS, pd.DataFrame({"word": spelt, "rest": random.uniform(-0.05, 0, words)})
    if name == "trace":
        sounds = ("".join(random.choice(list("pbtdkgsSrlaiu^"), random.integers(3, 8))) for _ in range(words))
        return SOUNDS, pd.DataFrame(
            {"word": ["-", *(f"w{n}" for n in range(words))], "sound": ["-", *sounds]}
        )
    rows = [
        [f"w{n}" if n else "cat", f"o{n // 100}", f"v{n // 10 % 10}", f"c{n % 10}", "word"]
        for n in range(words)
    ]
    lexicon = pd.DataFrame(rows, columns=["word", "onset", "vowel", "coda", "class"])
    features = [" ".join(map(str, range(7 * n, 7 * n + 10))) for n in range(words)]
    return NAMING.format(trials=200), lexicon.assign(features=features)


def with_larger_lexicons(name, folder, turns):
    sizes = {"letters": (3000, 30_000), "trace": (500, 5000), "naming": (100, 1000)}[name]
    jobs = {}
    for words in sizes:
        (own := folder / str(words)).mkdir()
        model, lexicon = made_up(name, words)
        jobs[words] = partial(
            answer_of, sys.executable, "-c", MEASURED, written(own, model, lexicon, lexicon[1:101])
        )
    for words, found in in_turns(jobs, turns).items():
        print(
            row(name, f"{words:,}", *(figure(found[key]) for key in ("test", "whole", "megabytes"))),
            flush=True,
        )


def main():
    options = options_for(__doc__, CASES)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        print_heading("Microseconds for a trial", "connlang", "By hand", "Ratio")
        for name in options.cases:
            beside_numpy(name, Path(scratch), options.turns)
        print()
        print_heading("Model", "Words", "Seconds for the test", "With starting and compiling", "Megabytes")
        for name in options.cases:
            with_larger_lexicons(name, Path(scratch), options.turns)


if __name__ == "__main__":
    main()
