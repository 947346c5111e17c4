"""A digest of 200 items in each language of each bundled grammar."""

import hashlib

import connlang
from tests.pins.stored import FOLDER, ROOT

FILES = {path.stem: path for path in [*sorted((ROOT / "corpora").glob("*.lang")), FOLDER / "unstated.lang"]}


def names():
    return list(FILES)


def measure(name):
    """For each language, the digest and then the first sentence, which is there for the reader."""
    found = {}
    for language in connlang.load_grammar(FILES[name]).languages:
        items = connlang.generate(FILES[name], language, items=200, seed=1)
        lines = [f"{item.sentence}\t{item.message}\t{item.event}\t{item.structure}" for item in items]
        found[language] = [digest(lines), items[0].sentence]
    return found


def digest(lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
