import os
import signal
import threading
import time

import pytest
from distributed import Client, LocalCluster

import spacy_wordclasses as wc
from spacy_wordclasses.counting import cluster


def test_a_cluster_gives_the_local_table_though_a_worker_is_killed(
    assets, table, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "_SHARD_BYTES", (50_000, 50_000))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill_one_that_holds_counts():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                killed.extend(
                    [pids[worker] for worker, keys in client.has_what().items() if keys][:1]
                )
                time.sleep(0.01)
            os.kill(killed[0], signal.SIGKILL)

        killer = threading.Thread(target=kill_one_that_holds_counts)
        killer.start()
        counted = wc.count(assets / "text", contexts="topical", scheduler=local.scheduler_address)
        assert killed
        killer.join()
        assert counted.to_bytes() == table.to_bytes()
        (tmp_path / "bad.txt").write_bytes(b"fine\n\xff")
        with pytest.raises(wc.WordClassesError, match=r"bad\.txt, line 2"):
            wc.count(tmp_path / "bad.txt", scheduler=local.scheduler_address)


def test_workers_with_several_threads(assets, table, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_SHARD_BYTES", (20_000, 20_000))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=4, **options) as local:
        counted = wc.count(assets / "text", contexts="topical", scheduler=local.scheduler_address)
    assert counted.to_bytes() == table.to_bytes()
