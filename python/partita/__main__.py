"""The `partita` command, also as `python -m partita`."""

import os
import sys

from partita._command import PROGRAM


def main() -> None:
    os.execv(PROGRAM, ["partita", *sys.argv[1:]])


if __name__ == "__main__":
    main()
