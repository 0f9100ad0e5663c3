"""Worker processes, for work that holds the GIL."""

import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from logging.handlers import BufferingHandler
from typing import Any

from tqdm import tqdm
lazy from joblib.externals.loky import ProcessPoolExecutor

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import RARE_COLLECTIONS, log, progress_bar


def _begin_worker(parent: int) -> None:
    """A worker ends if its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(RARE_COLLECTIONS)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak


def worker_pool(workers: int) -> Any:
    """An executor whose workers draw no progress bars. End it by `shutdown(kill_workers=True)`."""
    return ProcessPoolExecutor(
        workers, initializer=_begin_worker, initargs=(os.getpid(),), env={"TQDM_DISABLE": "1"}
    )


def _outcome(job: Callable[[], object]) -> tuple[list[tuple[int, str]], Exception | None]:
    """The job's notices, and any failure that is the user's to mend."""
    held, failure = BufferingHandler(capacity=10**9), None
    log.handlers, log.propagate = [held], False
    log.setLevel(logging.INFO)
    try:
        job()
    except (WordClassesError, OSError) as error:
        failure = error
    return [(record.levelno, record.getMessage()) for record in held.buffer], failure


def run_jobs(title: str, jobs: Sequence[Callable[[], object]], workers: int) -> None:
    """Start them in order, `workers` at a time. A job's notices are shown together, at its end."""
    if min(workers, len(jobs)) < 2:
        for job in jobs:
            job()
        return
    pool = worker_pool(min(workers, len(jobs)))
    try:
        with progress_bar(title, len(jobs), "task") as bar:
            for done in as_completed([pool.submit(_outcome, job) for job in jobs]):
                bar.clear()
                notices, failure = done.result()
                for level, message in notices:
                    log.log(level, message)
                if failure:
                    raise failure
                bar.update()
    except BrokenExecutor as error:
        raise WordClassesError(
            "A worker process died, perhaps for lack of memory. Run one task at a time, as in"
            " spacy project run ner."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
