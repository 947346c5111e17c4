"""Compares run folders."""

import json
import re
from pathlib import Path

from tests.support import files_of


def results_of(folder):
    """The files of a run that hold its numbers, and what run.json says that it found."""
    files = files_of(Path(folder))
    found = {
        name: data for name, data in files.items() if not re.search("superseded|sources|model|run.json", name)
    }
    return found | {
        name: json.loads(data)["outcome"]
        for name, data in files.items()
        if name.endswith("run.json") and "superseded" not in name
    }


def assert_same_run(folder, fresh):
    found, wanted = results_of(folder), results_of(fresh)
    assert list(found) == list(wanted)
    assert [name for name in wanted if found[name] != wanted[name]] == []
