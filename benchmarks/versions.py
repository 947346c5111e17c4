"""Times the networks of run.py, text.py and understanding.py beside another version of connlang.

    mkdir /tmp/other && git archive 678518d | tar -x -C /tmp/other
    python benchmarks/versions.py /tmp/other [--turns 5]

Each version runs its own copy of a model on the same table, on one core. Times are CPU seconds.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import run
import tables
import text
import understanding
from harness import HERE, figure, in_turns, print_heading, row, timer_of, use_cores

import connlang


def small(case, backend, models, folder):
    updates = (case.long if backend == "native" else case.short).updates // 4
    return run.network_of(case, backend, updates, case.tables(folder)[0], models)


def large(case, models, folder):
    return text.network_of(
        case._replace(updates=case.updates // 2), tables.prose(case.words, folder)[0], models
    )


def other(case, models, folder):
    return case(folder, models)[0]


CASES = {
    **{name: partial(small, case, "native") for name, case in run.CASES.items()},
    **{f"text {name}": partial(large, case) for name, case in text.CASES.items() if case.cores == 1},
    **{name: partial(other, case) for name, (_, case) in understanding.CASES.items()},
    **{f"{name}, NumPy": partial(small, case, "numpy") for name, case in run.CASES.items()},
}


def serve():
    """Times the case that each line of input names, with the version of connlang that was imported."""
    models = Path(connlang.__file__).parents[1] / "benchmarks"
    with tempfile.TemporaryDirectory() as folder:
        timer = cache(lambda name: timer_of(CASES[name](models, Path(folder))))
        for line in sys.stdin:
            print(json.dumps(timer(line.strip())()), flush=True)


def server_for(version):
    paths = os.pathsep.join(map(str, (version, HERE)))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", "import versions; versions.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": paths},
    )


def ask(server, name):
    print(name, file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="a folder with another version of the repository")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    if not (options.other / "connlang").is_dir():
        parser.error(f"{options.other} has no folder `connlang`")
    use_cores(1)
    print_heading("Case", options.other.name, "This version", "Ratio")
    with server_for(options.other.resolve()) as theirs, server_for(HERE.parent) as ours:
        for name in options.cases:
            found = in_turns({each: partial(ask, each, name) for each in (theirs, ours)}, options.turns)
            before, now = (each["seconds"] for each in found.values())
            print(row(name, figure(before), figure(now), f"{now / before:.2f}"), flush=True)


if __name__ == "__main__":
    main()
