"""The JSON files that hold the pinned values."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[1]


def read(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def write(name, pins):
    """`pins` is a dict of dicts. Each inner value has one line, so that a diff shows what moved."""

    def entry(key, text):
        return f"{json.dumps(key, ensure_ascii=False)}: {text}"

    def block(values):
        lines = [
            f"\n    {entry(key, json.dumps(value, ensure_ascii=False))}" for key, value in values.items()
        ]
        return "{" + ",".join(lines) + "\n  }"

    blocks = ",".join(f"\n  {entry(key, block(values))}" for key, values in pins.items())
    (FOLDER / f"{name}.json").write_text("{" + blocks + "\n}\n", encoding="utf-8", newline="\n")


def how_to_renew(*arguments):
    return f"if this is meant, run `python -m tests.pins.renew {' '.join(arguments)}` (see docs/testing.md)"
