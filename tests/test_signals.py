import signal

import pytest

# Nearly all of the time is spent in the kernel, so that the signal arrives there.
SCRIPT = """
import os, signal, sys, threading
import numba, numpy as np
from spacy_wordclasses.support.progress import run_reporting

@numba.njit(nogil=True)
def kernel(size):
    return np.sort(np.random.random(size))[:1], np.zeros(1)

def program():
    kernel(1)
    threading.Timer(0.05, os.kill, (os.getpid(), int(sys.argv[1]))).start()
    try:
        for _ in range(50):
            len(kernel(2_000_000))
    finally:
        print("tidied")

signal.signal(signal.SIGINT, signal.default_int_handler)
run_reporting(program, {})
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_kernel_ends_a_command_cleanly(python, number):
    result = python("-c", SCRIPT, int(number), ok=False)
    assert (result.returncode, result.stdout, result.stderr) == (128 + number, "tidied\n", "")
