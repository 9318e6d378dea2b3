"""Tasks on a Dask cluster that fails."""

import os
import threading
import time

import pytest

from morphlattice import MorphlatticeError
from morphlattice.evaluation.workers import describe_failure, run_tasks

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


def test_task_that_kills_its_workers_fails_as_a_dead_process_does():
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        cluster.scheduler.allowed_failures = 0
        results = dict(run_tasks(os._exit, [("a", (1,))], scheduler=cluster.scheduler_address))
    assert describe_failure(results["a"]) == "its worker process died, perhaps for lack of memory"


def test_scheduler_that_stops_ends_the_run_with_a_message():
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:

        def stop_once_the_task_waits():
            while not cluster.scheduler.tasks:
                time.sleep(0.01)
            cluster.close()

        stopper = threading.Thread(target=stop_once_the_task_waits, daemon=True)
        stopper.start()
        with pytest.raises(MorphlatticeError, match="scheduler stopped"), pytest.warns(match="no workers"):
            list(run_tasks(abs, [("a", (1,))], scheduler=cluster.scheduler_address))
        stopper.join()


def test_tls_address_without_certificates_raises_a_library_error():
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address.replace("tcp", "tls")
        with pytest.raises(MorphlatticeError, match="certificates"):
            list(run_tasks(abs, [("a", (1,))], scheduler=address))
