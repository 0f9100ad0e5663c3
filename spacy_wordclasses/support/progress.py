"""Progress bars and notices. Both go to standard error."""

import atexit
import gc
import io
import logging
import re
import sys
from collections.abc import Callable, Mapping

from tqdm import tqdm

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.signals import exit_on_signals

log = logging.getLogger("spacy_wordclasses")

# New objects between searches for cycles, in our own processes. At Python's usual 2,000, going
# through modules and Docs that all stay alive takes much of a command's time.
RARE_COLLECTIONS = 200_000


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


class _Respelling(logging.Formatter):
    """Names each setting in a message as the option that sets it."""

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__()
        self._options = options

    def _option(self, setting: re.Match[str]) -> str:
        name, _, value = setting[1].partition("=")
        return f"{self._options[name]} {value}".strip() if name in self._options else setting[0]

    def respell(self, message: str) -> str:
        return re.sub(r"`(\w+(?:=[^`]+)?)`", self._option, message)

    def format(self, record: logging.LogRecord) -> str:
        return self.respell(super().format(record))


def run_reporting(program: Callable[[], object], options: Mapping[str, str]) -> None:
    """Run a command: show its notices, and give a failure as one message and an exit code.

    `options` has the command's name for each of the Python calls' settings.
    """
    gc.set_threshold(RARE_COLLECTIONS)
    handler, formatter = logging.StreamHandler(), _Respelling(options)
    handler.setFormatter(formatter)
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [handler], False
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a word's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    exit_on_signals()
    try:
        program()
    except (WordClassesError, OSError) as error:
        sys.exit(formatter.respell(f"Error: {error}"))
    except MemoryError:
        advice = "Lower `k`, raise `min_count`, or state the limit with `memory`."
        sys.exit(formatter.respell(f"Error: out of memory. {advice}"))
    finally:
        atexit.register(gc.freeze)  # the last searches for cycles would take a quarter second


def printable(line: str) -> str:
    """A corpus word must not send the terminal commands."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
