"""Counting measures in the test's own process, which spares the start of DuckDB's each time."""

import tempfile
import threading
from pathlib import Path

from retrogate.measures import results, worker
from retrogate.measures.job import Job

_run_worker = results._run_worker
_one_at_a_time = threading.Lock()


def run_worker_here(root, timezone, requests):
    """The worker reads from the current folder, so from anywhere else it gets its process."""
    if root != Path.cwd():
        return _run_worker(root, timezone, requests)
    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        worker._file_digest.cache_clear()  # it is meant to last for one job
        job = Job(requests, timezone, scratch, results.SECONDS, results.MEGABYTES)
        return list(worker.responses(job)), ""
