"""Compares run folders."""

import json
import re
from pathlib import Path

from tests.support import files_of


def results_of(folder):
    """The files that hold a run's numbers, and what run.json says of them. Warnings quote the model."""
    files = files_of(Path(folder))
    found = {
        name: data for name, data in files.items() if not re.search("superseded|sources|model|run.json", name)
    }
    return found | {
        name: json.loads(data)["outcome"] | {"warnings": None}
        for name, data in files.items()
        if name.endswith("run.json") and "superseded" not in name
    }


def assert_same_run(folder, fresh, but_for=()):
    found, wanted = results_of(folder), results_of(fresh)
    assert list(found) == list(wanted)
    differing = [name for name in wanted if found[name] != wanted[name] and not name.startswith(but_for)]
    assert not differing, differing
