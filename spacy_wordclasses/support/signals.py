"""Ending a command on Ctrl-C or SIGTERM by an exception, so that its drafts are removed."""

import signal
import sys
from traceback import walk_stack
from types import FrameType


def exit_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as for a script's background jobs
            signal.signal(number, _exit)


def _exit(number: int, frame: FrameType | None) -> None:
    """numba runs Python code while a kernel hands back its arrays, and can crash if that raises.

    There the exit waits for the first call or return outside that code.
    """
    if any(own.f_code.co_name == "_numba_unpickle" for own, _ in walk_stack(frame)):
        sys.setprofile(lambda later, *_: _exit(number, later))
    else:
        sys.exit(128 + number)
