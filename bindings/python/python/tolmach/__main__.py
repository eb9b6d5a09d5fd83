"""The `tolmach` command."""

import signal
import sys

from . import _native, _process


def main() -> None:
    # Python only notes a signal, for code of its own that would never run.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_program(["tolmach", *sys.argv[1:]], _process.compile_command()))


if __name__ == "__main__":
    main()
