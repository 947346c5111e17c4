"""Scores texts as a careful user of minicons does: after a start token, in batches of like length.

    python minicons_words.py MODEL TEXTS CORRECTED BATCH

TEXTS is a JSON file, and CORRECTED is `True` or `False`. It prints its CPU seconds and the mean bits of a
text, as JSON.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import transformers
from minicons.scorer import IncrementalLMScorer


def main(model, path, corrected, batch):
    transformers.logging.disable_progress_bar()
    texts, size = sorted(json.loads(Path(path).read_text(encoding="utf-8")), key=len), int(batch)
    scorer = IncrementalLMScorer(model, "cpu")
    options = {"surprisal": True, "base_two": True, "bos_token": True, "bow_correction": corrected == "True"}
    score = partial(scorer.token_score, **options)
    score(["The horse fell."])  # the first call sets the library up
    cpu = time.process_time()
    scored = [text for start in range(0, len(texts), size) for text in score(texts[start : start + size])]
    seconds = time.process_time() - cpu
    bits = sum(bits for text in scored for _, bits in text) / len(texts)
    print(json.dumps({"seconds": seconds, "bits": bits}))


if __name__ == "__main__":
    main(*sys.argv[1:])
