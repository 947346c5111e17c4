"""The tables that connlang and its peers both train on, each with a table to test on."""

import csv
import itertools

import numpy as np

import connlang

PAIR = "sentence", "message", "event"


def _write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([header, *rows])
    return path


def _pairs(count, seed):
    """Sentences of the bundled Fitz & Chang language, each with its message and event features."""
    drawn = connlang.generate("fitz2019", items=count, seed=seed).frame
    events = (" ".join(name if "=" in name else f"{name}=1" for name in cell.split()) for cell in drawn.event)
    return list(zip(drawn.sentence, drawn.message, events, strict=True))


def erp(folder):
    """As in the paper, 70% of the training sentences have no message. All of the test's have one."""
    is_bare = np.random.default_rng(1).random(20_000) < 0.7
    rows = [(row[0], "", "") if bare else row for row, bare in zip(_pairs(20_000, 1), is_bare, strict=True)]
    return _write(folder / "erp.tsv", PAIR, rows), _write(folder / "erp-test.tsv", PAIR, _pairs(200, 2))


def erp_501(folder):
    """As many pairs as Chang (2002) has, all with a message, as there. The test is on the same pairs."""
    return (_write(folder / "erp-501.tsv", PAIR, _pairs(501, 1)),) * 2


def xor(folder):
    rows = [(a, b, 0.9 if a != b else -0.9) for a, b in itertools.product((0.9, -0.9), repeat=2)]
    return (_write(folder / "xor.tsv", ("a", "b", "out"), rows),) * 2


def animals(folder):
    """Every message of the tutorial's Japanese, three times in the canonical order and once scrambled."""
    animate, rows = ("boy", "girl", "dog", "cat"), []
    for action, patients in ("chases", animate), ("eats", ("apple", "cake")):
        for agent, patient in itertools.product(animate, patients):
            message = f"ACTION={action} AGENT={agent} PATIENT={patient}"
            rows += [(f"{agent} ga {patient} o {action} .", message)] * 3
            rows.append((f"{patient} o {agent} ga {action} .", message))
    return (_write(folder / "animals.tsv", ("sentence", "message"), rows),) * 2


def prose(vocabulary, folder, between=None):
    """Sentences as unequal as a novel's: their lengths are log-normal, with a median of 15 and up to 100.

    Given the least and the most that they are `between`, all lengths are equally likely instead.
    A word is of one of eight classes, which follow one another in turn, and is drawn by Zipf's law.
    """
    rng = np.random.default_rng(1)
    lengths = np.clip(np.rint(rng.lognormal(np.log(15), 0.7, 10_000)), 2, 100).astype(int)
    if between:
        lengths = rng.integers(*between, 10_000, endpoint=True)
    classes = np.concatenate([np.arange(length - 1) + rng.integers(8) for length in lengths]) % 8
    text = np.zeros(len(classes), int)
    for number, own in enumerate(np.array_split(np.arange(vocabulary - 1), 8)):
        shares, more = 1 / np.arange(1, len(own) + 1), np.count_nonzero(classes == number) - len(own)
        text[classes == number] = rng.permutation([*own, *rng.choice(own, more, p=shares / shares.sum())])
    sentences = np.split(text, np.cumsum(lengths - 1)[:-1])
    rows = [(" ".join(f"w{word}" for word in sentence) + " .",) for sentence in sentences]
    training = _write(folder / "prose.tsv", ("sentence",), rows)
    return training, _write(folder / "some.tsv", ("sentence",), rows[:200])


def words(vocabulary, folder):
    """Each place in a sentence has its own words, by Zipf's law. All have eight, so no peer has to pad."""
    rng, columns = np.random.default_rng(1), []
    for own in np.array_split(np.arange(vocabulary - 1), 7):
        shares = 1 / np.arange(1, len(own) + 1)
        columns.append(rng.permutation([*own, *rng.choice(own, 10_000 - len(own), p=shares / shares.sum())]))
    rows = [(" ".join(f"w{word}" for word in row) + " .",) for row in zip(*columns, strict=True)]
    return _write(folder / "words.tsv", ("sentence",), rows), _write(
        folder / "some.tsv", ("sentence",), rows[:200]
    )
