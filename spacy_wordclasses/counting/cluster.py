"""Counting on a Dask cluster."""

import time
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy_wordclasses.counting.counter import Counter
from spacy_wordclasses.counting.stream import TopicalWords
from spacy_wordclasses.formats.unlabelled import has_record_a_line
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import progress_bar

_SHARD_BYTES = (2**20, 2**28)
_WAIT_SECONDS = 30


def make_shards(files: list[Path], workers: int) -> list[Shard]:
    """About two shards a worker. Large shards pay: each tokenizes its own distinct chunks."""
    sizes = {file.resolve(): file.stat().st_size for file in files}
    step = min(max(sum(sizes.values()) // (2 * workers) + 1, _SHARD_BYTES[0]), _SHARD_BYTES[1])
    shards = []
    for path, size in sizes.items():
        if not has_record_a_line(path) or size <= step:
            shards.append(Shard(path))
        else:
            shards += [Shard(path, start, start + step) for start in range(0, size, step)]
    return shards


def _run(client: Any, shards: list[Shard], counter: Counter) -> CountTable:
    """Count each shard and merge in a tree. Dask redoes whatever a lost worker held."""
    from distributed import as_completed

    level = [client.submit(counter.shard, shard, pure=False) for shard in shards]
    counted = as_completed(level)
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        odd = level[-1:] if len(level) % 2 else []
        level = [client.submit(CountTable.merged, *pair) for pair in pairs] + odd
    with progress_bar("Counting", len(shards), "shard") as bar:
        while not counted.is_empty() and not level[0].done():
            if client.status != "running":
                raise OSError("the scheduler went away")
            if not client.nthreads():
                client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            bar.update(len(counted.next_batch(block=False)))
            time.sleep(0.1)
    return level[0].result()


def count_on_cluster(files: list[Path], counter: Counter, scheduler: str) -> CountTable:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise WordClassesError(
            "`scheduler` needs the `dask` extra of spacy-wordclasses."
        ) from error
    try:
        with Client(scheduler, timeout=_WAIT_SECONDS) as client:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            shards = make_shards(files, sum(client.nthreads().values()))
            each = replace(counter, topical=False, min_count=1, threads=1)
            topical = counter.topical
            if topical is True:  # which needs the whole corpus's word ranks first
                topical = TopicalWords.of(_run(client, shards, replace(each, windows=False)).words)
            return _run(client, shards, replace(each, topical=topical))
    except (OSError, CancelledError, KilledWorker) as error:
        raise WordClassesError(f"Counting on the cluster at {scheduler} failed: {error}") from error
