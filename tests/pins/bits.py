"""Hashes of the weights that the native back end learns in each variant of bits.conn, and of what it says.

The networks of wired_bits.conn learn nothing, so theirs are of activations.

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

FILE, WIRED_FILE = stored.FOLDER / "bits.conn", stored.FOLDER / "wired_bits.conn"
WIRED = ("letter_slots", "slices", "noise")


@cache
def model(path=FILE):
    with warnings.catch_warnings(action="ignore", category=connlang.ConnlangWarning):
        return connlang.load(path)


def names():
    return [*model().variants, *WIRED]


def activations(name, dtype):
    table = model(WIRED_FILE).network(variant=name, seed=1, backend="native", dtype=dtype).test("t")
    return digest([table.filter(like="activation(").to_numpy().tobytes()])


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def measure(name):
    found = {}
    for dtype in DTYPES:
        if name in WIRED:
            found[f"{dtype} activations"] = activations(name, dtype)
            continue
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
