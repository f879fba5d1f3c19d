"""Where jobs run: on threads when they are few, in processes when they are many, or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe
from numbers import Integral
from pathlib import Path
from threading import Event, Semaphore, Thread
from typing import Any, TypeVar

import loky
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import ThreadpoolController

from cuefit.engines.select import may_be_slow
from cuefit.engines.xla import keep_compilations
from cuefit.errors import InputError
from cuefit.extras import require_extra
from cuefit.model import Model
from cuefit.observers import is_built_in, look_up
from cuefit.output import PathName, check_folder
from cuefit.parallel.checkpoint import Checkpoint, Outcome
from cuefit.parallel.cluster import cluster
from cuefit.progress import listener
from cuefit.tasks import plugin_tasks

# Threads share compiled code and take turns at the Python between its calls. Processes run wholly side by
# side, but each needs some seconds to start, which is about the time of this many fits.
JOBS_A_PROCESS = 40
MOST_DEATHS = 3
# Matrices get one thread, wherever a job runs. More would spin while they wait, on cores that fits need.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# loky would take compiled code for a leak, and restart the worker that holds it.
KEEP_WORKERS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}

Item = TypeVar("Item")
Made = TypeVar("Made")

_cores: ContextVar[Semaphore] = ContextVar("cores")  # that the running job shares with others


@dataclass(frozen=True)
class Runner:
    """The options that every long run takes. `fit` describes them."""

    workers: int | None = None
    scheduler: str | None = None
    progress: bool = True
    checkpoint: PathName | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, Integral) and self.workers >= 1):
            raise InputError(f"The number of workers must be 1 or more, and it is {self.workers}.")
        if self.scheduler:
            require_extra("cluster", "--scheduler")
        if self.checkpoint:
            check_folder(Path(self.checkpoint), overwrite=True, marker="")

    def run(
        self,
        title: str,
        function: Callable[..., Outcome],
        jobs: Sequence[tuple[Any, ...]],
        kind: type[Outcome],
        models: Sequence[Model],
        fits_a_job: float = 1,
    ) -> list[Outcome | Exception]:
        """What each job returned or raised, in order. If they all raise, the first error is raised here."""
        # A user's observer or task exists only in this process, and may have changed since the last run.
        local_code = plugin_tasks() or not all(is_built_in(look_up(model.name)[0]) for model in models)
        kept = Checkpoint(Path(self.checkpoint), kind) if self.checkpoint and not local_code else None
        files = kept.files(jobs) if kept else []
        outcomes: list[Any] = [kept.recall(file) for file in files] if kept else [None] * len(jobs)
        waiting = [index for index, outcome in enumerate(outcomes) if outcome is None]
        if any(map(may_be_slow, models)):
            fits_a_job *= JOBS_A_PROCESS
        processes = 0 if local_code else min(len(waiting), int(len(waiting) * fits_a_job / JOBS_A_PROCESS))
        with self.bar(title, len(jobs)) as advance:
            advance(len(jobs) - len(waiting))
            with closing(
                self._finished(function, {at: jobs[at] for at in waiting}, processes, advance)
            ) as ends:
                for index, outcome in ends:
                    outcomes[index] = outcome
                    if kept and not isinstance(outcome, Exception):
                        kept.keep(files[index], outcome)
        if all(isinstance(outcome, Exception) for outcome in outcomes):
            raise outcomes[0]
        return outcomes

    def _finished(
        self,
        function: Callable[..., Outcome],
        waiting: dict[int, tuple[Any, ...]],
        processes: int,
        advance: Callable[[float], None],
    ) -> Generator[tuple[int, Outcome | Exception], None, None]:
        """Each job's outcome as it ends. If a worker process dies, the unfinished jobs begin again."""
        shown, deaths, workers = dict.fromkeys(waiting, 0.0), 0, self.workers or loky.cpu_count()
        processes = min(workers, processes)

        def note(index: int, share: float) -> None:
            shown[index] += share
            advance(share)

        while waiting:
            try:
                with self._executor(workers, processes) as executor:
                    here = isinstance(executor, ThreadPoolExecutor)
                    cores = Semaphore(workers) if here else 1 if self.scheduler else workers // processes
                    futures = {
                        executor.submit(
                            _attempt, function, job, cores, partial(note, index) if here else None
                        ): index
                        for index, job in waiting.items()
                    }
                    for future in as_completed(futures):
                        yield (index := futures[future]), future.result()
                        advance(1 - shown[index])
                        del waiting[index]
            except BrokenExecutor:
                if (deaths := deaths + 1) > MOST_DEATHS:
                    raise InputError(
                        f"Worker processes were killed {deaths} times, most likely for lack of memory."
                        " Try again with fewer --workers."
                    ) from None

    @contextmanager
    def bar(self, title: str, total: int | None) -> Iterator[Callable[[float], None]]:
        """Yields what moves the bar on. Once the run is over, that stops the thread that calls it."""
        console, over = Console(stderr=True), Event()
        seen = self.progress and (console.is_terminal or console.is_jupyter)
        columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
        console = console if seen else Console(quiet=True)
        with Progress(*columns, console=console, transient=True, disable=not seen) as bar:
            task = bar.add_task(title, total=total)

            def advance(steps: float) -> None:
                if over.is_set():
                    raise CancelledError
                bar.advance(task, steps)

            try:
                yield advance
            finally:
                over.set()

    @contextmanager
    def _executor(self, workers: int, processes: int) -> Iterator[Executor]:
        """Yield threads, processes or a cluster. None of them forks, or needs a `__main__` guard."""
        if self.scheduler:
            with cluster(self.scheduler) as remote:
                yield remote
        elif processes < 2:
            threads = ThreadPoolExecutor(workers)
            try:
                with _libraries().limit(limits=1, user_api="blas"):
                    yield threads
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
        else:
            lifeline, held = Pipe(duplex=False)
            pool = loky.ProcessPoolExecutor(
                processes, initializer=_prepare, initargs=(lifeline,), env=ONE_THREAD | KEEP_WORKERS
            )
            try:
                yield pool
            finally:
                pool.shutdown(kill_workers=True)
                lifeline.close()
                held.close()


def side_by_side(function: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
    """Map within a job, on its own core and on any of the run's that other jobs leave idle."""
    cores = _cores.get()

    def on_a_core(item: Item) -> Made:
        with cores:
            return function(item)

    cores.release()
    try:
        with ThreadPoolExecutor(max(len(items), 1)) as threads:
            return list(threads.map(on_a_core, items))
    finally:
        cores.acquire()


def reason(error: Exception) -> str:
    """Why a job failed, as its record says it."""
    return str(error) if isinstance(error, InputError) else f"cuefit failed with {error!r}."


def _attempt(
    function: Callable[..., Outcome],
    job: tuple[Any, ...],
    cores: Semaphore | int,
    note: Callable[[float], None] | None,
) -> Outcome | Exception:
    if note:
        listener.set(note)
    _cores.set(Semaphore(cores) if isinstance(cores, int) else cores)  # a semaphore cannot leave its process
    try:
        with _cores.get():
            return function(*job)
    except Exception as error:  # whatever goes wrong for one person must not lose the others
        return error


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes longer than a small fit."""
    return ThreadpoolController()


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent. The pipe closes when the parent ends, however that happens."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _prepare(lifeline: Connection) -> None:
    Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    keep_compilations()
