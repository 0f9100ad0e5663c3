"""Progress bars and notices. Both go to standard error."""

import logging
import signal
import sys
from collections.abc import Callable

from tqdm import tqdm

from spacy_wordclasses.support.errors import WordClassesError

log = logging.getLogger("spacy_wordclasses")


def progress_bar(task: str, total: float | None, unit: str) -> tqdm:
    """A bar with the time left. It stays hidden for short work, and is sparing in a log file."""
    live = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(
        desc=task,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        delay=1 if live else 2,
        mininterval=0.2 if live else 2,
        bar_format="{l_bar}{bar}| [{elapsed}<{remaining}]" if unit == "pass" else None,
    )


def run_reporting(program: Callable[[], object]) -> None:
    """Run a command: show its notices, and give a failure as one message and an exit code."""
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [logging.StreamHandler()], False
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that drafts are removed
    try:
        program()
    except (WordClassesError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit(
            "Error: out of memory. Lower -k, raise --min-count, or state the limit with --memory."
        )
