"""Times the surprisal of words under GPT-2 beside minicons, on one core.

    python benchmarks/pretrained.py --peers PYTHON

PYTHON is an interpreter that has minicons. Neither is charged for loading the model. minicons gets its texts
sorted by length, in batches of two sizes, and the faster counts. The exit status is 1 if the two disagree.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import HERE, answer_of, figure, in_turns, options_for, print_heading, row

from connlang.pretrained.conventions import Conventions
from connlang.pretrained.scorer import Scorer

MODEL = "openai-community/gpt2"
TOLERANCE = 0.1  # bits in a mean text. The two differ a little over a first word and the end of a text.
WORDS = (
    "the a old young horse senator barn raced admired past near that who was had quickly and because "
    "journalist garden letter wrote fell while never under house librarian umbrella forgot"
)

# The title, the number of texts, their median length in words, the correction, and minicons's batch sizes.
CASES = {
    "plain": ("128 sentences", 128, 11, False, (16, 64)),
    "corrected": ("128 sentences, corrected", 128, 11, True, (16, 64)),
    "paragraphs": ("6 paragraphs, corrected", 6, 250, True, (1, 3)),
}


def texts(count, length):
    """Returns texts of random words, with log-normal lengths, as a piece for each word."""
    rng = np.random.default_rng(1)
    lengths = np.rint(rng.lognormal(np.log(length), 0.35, count)).astype(int)
    return [("The", *(f" {word}" for word in rng.choice(WORDS.split(), each - 1)), ".") for each in lengths]


def timed(scorer, passages, corrected):
    cpu = time.process_time()
    bits = scorer.surprisals(passages, Conventions(corrected=corrected))
    return {"seconds": time.process_time() - cpu, "bits": np.mean([each.sum() for each in bits])}


def compared(name, scorer, options, path):
    """Returns the seconds and the mean bits of a text, for connlang and for minicons at its fastest."""
    _, count, length, corrected, sizes = CASES[name]
    passages = texts(count, length)
    path.write_text(json.dumps(["".join(each) for each in passages]), encoding="utf-8")
    peer = partial(answer_of, options.peers, HERE / "peers" / "minicons_words.py", MODEL, path, corrected)
    rivals = {size: partial(peer, size) for size in sizes}
    found = in_turns({"connlang": partial(timed, scorer, passages, corrected), **rivals}, options.turns)
    return found.pop("connlang"), min(found.values(), key=lambda each: each["seconds"])


def main():
    options, alike = options_for(__doc__, CASES), True
    import torch

    torch.set_num_threads(1)
    scorer = Scorer(MODEL)
    scorer.surprisals(texts(2, 5), Conventions())  # the first call sets the library up
    print_heading("Texts", "connlang (s)", "minicons (s)", "minicons ÷ connlang")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            own, peer = compared(name, scorer, options, Path(folder) / "texts.json")
            print(f"{name}: bits {own['bits']:.4f}, {peer['bits']:.4f}", file=sys.stderr)
            alike &= abs(own["bits"] - peer["bits"]) < TOLERANCE
            times = own["seconds"], peer["seconds"]
            print(row(CASES[name][0], *map(figure, times), f"{times[1] / times[0]:.2f}"), flush=True)
    return 0 if alike else 1


if __name__ == "__main__":
    sys.exit(main())
