"""Where fits run: on threads when they are few, and in processes when they are many."""

import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral

import loky

from cuefit.errors import InputError
from cuefit.likelihood.compiled import keep_compilations

# Threads share compiled code and take turns at the Python between its calls. Processes run wholly side by
# side, but each needs some seconds to start.
JOBS_A_PROCESS = 40


@contextmanager
def pool(workers: int | None, jobs: int, *, local_code: bool) -> Iterator[Executor]:
    """Neither kind forks or needs a `__main__` guard. With `local_code`, jobs must stay in this process."""
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise InputError(f"The number of workers must be 1 or more, and it is {workers}.")
    workers = workers or loky.cpu_count()
    if local_code or min(workers, jobs // JOBS_A_PROCESS) < 2:
        threads = ThreadPoolExecutor(workers)
        try:
            yield threads
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return
    processes = loky.ProcessPoolExecutor(min(workers, jobs // JOBS_A_PROCESS), initializer=_prepare)
    try:
        yield processes
    finally:
        processes.shutdown(kill_workers=True)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    keep_compilations()
