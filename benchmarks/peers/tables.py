"""Corpus tables as the dense arrays that an array library wants."""

import csv
from pathlib import Path

import numpy as np

NO_WORD = -1


def rows_of(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _parts(row):
    fields = [field.split("=") for field in row.get("message", "").split()]
    pairs = [(role, concept) for role, fillers in fields for concept in fillers.split(",")]
    events = (
        [field.split("=") for field in row["event"].split()]
        if "event" in row
        else [(r, 1) for r, _ in fields]
    )
    return row["sentence"].split(), pairs, events


def read(*paths):
    """Each table's arrays, over the same units, and the numbers of words, roles, concepts and events."""
    tables = [[_parts(row) for row in rows_of(path)] for path in paths]
    items = [item for table in tables for item in table]
    word, role, concept, event = units = [
        {name: number for number, name in enumerate(sorted(names))}
        for names in (
            {name for sentence, _, _ in items for name in sentence},
            {name for _, pairs, _ in items for name, _ in pairs},
            {name for _, pairs, _ in items for _, name in pairs},
            {name for _, _, events in items for name, _ in events},
        )
    ]

    def arrays(table):
        lengths = np.array([len(sentence) for sentence, _, _ in table])
        words = np.full((len(table), lengths.max()), NO_WORD)
        bindings = np.zeros((len(table), len(role), len(concept)), np.float32)
        values = np.zeros((len(table), len(event)), np.float32)
        for i, (sentence, pairs, events) in enumerate(table):
            words[i, : len(sentence)] = [word[name] for name in sentence]
            for bound, filler in pairs:
                bindings[i, role[bound], concept[filler]] = 1
            for name, value in events:
                values[i, event[name]] = float(value)
        return {"words": words, "lengths": lengths, "bindings": bindings, "events": values}

    return [arrays(table) for table in tables], [len(each) for each in units]
