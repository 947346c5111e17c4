"""Models and helpers that several test files use."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from connlang.cli.main import application

# Tests keep to a few shapes of network, since each new one is compiled.
SRN = """
param rate = 0.1
corpus heard = generate("animals", language=english, items=30)
layer input   = previous_word()
layer context = copy(hidden)
layer hidden  = logistic(6)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()
"""

SPEAKER = """
include "dualpath"
drop test trained, novel
subjects (count=1)
corpus few = generate("animals", language=japanese, items=12)
"""


def slow(*values, **options):
    """Returns a case for `parametrize` that runs only with the slow tests."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def quoted(labels):
    return json.dumps(list(labels), ensure_ascii=False)


def weights_of(network):
    return {name: array.tobytes() for name, array in network.weights.items()}


def files_of(folder):
    """Every file of a run folder, but for its lock."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


class Ending(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    """Runs the command line in this process; an exception that escapes it fails the test."""
    result = CliRunner().invoke(application, list(map(str, arguments)), catch_exceptions=False)
    return Ending(result.exit_code, result.stdout, result.stderr)


def start(*arguments, **options):
    """Starts the command line as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, "-m", "connlang", *map(str, arguments)], **pipes, **options)
