"""The `smemkit` command, which hands over to the native program."""

import os
import signal
import sys
from typing import NoReturn

from smemkit._tools import PROGRAM, tool_environment


def main() -> NoReturn:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(PROGRAM, ["smemkit", *sys.argv[1:]], tool_environment())


if __name__ == "__main__":
    main()
