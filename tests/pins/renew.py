"""Writes what the code now gives into the pins: `python -m tests.pins.renew [KIND [NAME ...]]`."""

import argparse
import warnings

import connlang
from tests.pins import bits, defaults, grammars, models, stored, studies

KINDS = {"defaults": defaults, "grammars": grammars, "models": models, "studies": studies, "bits": bits}


def renew(kind, names):
    """With no names, all the pins of that kind."""
    source = KINDS[kind]
    old = stored.read(kind)
    new = {name: source.measure(name) for name in names or source.names()}
    if kind == "defaults":  # a released default never changes, so these are only added to
        new = old | {name: options | old.get(name, {}) for name, options in new.items()}
    elif names:
        new = old | new
    stored.write(kind, new)
    for name in old | new:
        if old.get(name) != new.get(name):
            print(f"{kind}: renewed {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", choices=KINDS, help="by default all")
    parser.add_argument(
        "names", nargs="*", help="signatures, grammars, models, studies or variants; by default all"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in KINDS[arguments.kind].names():
            parser.error(f"`{name}` is not among the {arguments.kind}")
    warnings.simplefilter("ignore", connlang.ConnlangWarning)
    for kind in [arguments.kind] if arguments.kind else KINDS:
        renew(kind, arguments.names)


if __name__ == "__main__":
    main()
