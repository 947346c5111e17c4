import os
import sys

if __name__ == "__main__":
    # `python -m` looks for modules in the working folder first, where a user's `random.py` may lie.
    folder = os.getcwd()  # noqa: PTH109 (pathlib would be sought there too)
    if sys.path[0] == folder and not __file__.startswith(os.path.join(folder, "connlang", "")):  # noqa: PTH118
        del sys.path[0]
    from connlang.cli import main

    main()
