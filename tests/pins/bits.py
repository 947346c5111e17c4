"""Hashes of the weights that the native back end learns in each variant of bits.conn, and of what it says.

    python -m tests.pins.bits [VARIANT ...]

checks them on this machine, with no need of pytest. It exits with 1 if any differs from its pin.
"""

import hashlib
import sys
import warnings
from functools import cache

import connlang
from connlang.executors import DTYPES
from tests.pins import stored

FILE = stored.FOLDER / "bits.conn"


@cache
def model():
    with warnings.catch_warnings(action="ignore", category=connlang.ConnlangWarning):
        return connlang.load(FILE)


def names():
    return list(model().variants)


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def measure(name):
    found = {}
    for dtype in DTYPES:
        network = model().network(variant=name, seed=1, backend="native", dtype=dtype).train()
        found[f"{dtype} weights"] = digest(
            network.weights[each].tobytes() for each in sorted(network.weights)
        )
        if name in ("base", "dual_path"):
            found[f"{dtype} words"] = digest(f"{each}\n".encode() for each in network.test("said").produced)
    return found


def main(*wanted):
    pins, differing = stored.read("bits"), 0
    for name in wanted or pins:
        found = measure(name)
        differing += found != pins[name]
        print(
            f"{name}: {'the same bits' if found == pins[name] else f'{found}, not {pins[name]}'}", flush=True
        )
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
