import logging
import os
from functools import partial

import pytest

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.processes import run_jobs


def test_jobs_run_elsewhere_and_keep_their_notices_together(caplog):
    def job(name):
        for _ in range(2):
            logging.getLogger("spacy_wordclasses").warning(f"{name} {os.getpid()}")

    run_jobs("Jobs", [partial(job, name) for name in "abc"], workers=2)
    names, processes = zip(*map(str.split, caplog.messages), strict=True)
    assert names[::2] == names[1::2] and sorted(names[::2]) == list("abc")
    assert str(os.getpid()) not in processes


def test_a_jobs_failure_is_the_callers(caplog):
    def fail():
        logging.getLogger("spacy_wordclasses").warning("Reading train.txt.")
        raise WordClassesError("train.txt, line 3")

    with pytest.raises(WordClassesError, match="line 3"):
        run_jobs("Jobs", [fail, int], workers=2)
    assert caplog.messages == ["Reading train.txt."]
    with pytest.raises(WordClassesError, match="process died"):
        run_jobs("Jobs", [partial(os._exit, 1), int], workers=2)
