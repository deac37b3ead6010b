"""The `weft` command, as a wheel's console script and as `python -m weft`."""

import os
import signal
import sys


def main() -> None:
    """Become the command that is installed in this package, so that signals and the exit status are its own."""
    command = os.path.join(os.path.dirname(__file__), "bin", "weft")
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(command, [command, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"weft: cannot start {command}: {error.strerror}; only a package that pip installed has the command")


if __name__ == "__main__":
    main()
