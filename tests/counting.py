"""Counting measures in the test's own process, which spares the start of DuckDB's each time."""

import asyncio
import tempfile
import threading
from pathlib import Path

from retrogate.measures import results, worker
from retrogate.measures.job import Job

_run_worker = results._run_worker


def _is_alone():
    """Beside the threads of the app or of a server, DuckDB has hung the whole process."""
    is_in_a_loop = asyncio._get_running_loop() is not None
    return threading.current_thread() is threading.main_thread() and not is_in_a_loop


def run_worker_here(root, timezone, requests):
    """The worker reads from the current folder, so from anywhere else it gets its process."""
    if root != Path.cwd() or not _is_alone():
        return _run_worker(root, timezone, requests)
    with tempfile.TemporaryDirectory() as scratch:
        worker._file_digest.cache_clear()  # it is meant to last for one job
        job = Job(requests, timezone, scratch, results.SECONDS, results.MEGABYTES)
        return list(worker.responses(job)), ""
