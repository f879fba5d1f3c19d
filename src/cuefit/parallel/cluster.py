"""Jobs on a Dask cluster. Dask runs a lost worker's jobs again, and each job carries all that it needs."""

import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.metadata import version
from threading import Event, Thread
from typing import Any

from cuefit.engines.xla import keep_compilations
from cuefit.errors import InputError
from cuefit.observers import OBSERVERS, is_built_in
from cuefit.tasks import TASKS, plugin_tasks

SECONDS_TO_CONNECT = 10
SECONDS_A_LOOK, LOOKS_WHILE_PAUSED = 3.0, 4


class _Remote(Executor):
    def __init__(self, executor: Executor, setting: tuple[str, bytes]) -> None:
        self.executor, self.setting = executor, setting

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        # A model can be unpacked only once its observer is registered, so the job travels packed.
        return self.executor.submit(_on_worker, self.setting, pickle.dumps((function, arguments)))


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    import distributed

    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f'No Dask scheduler answers at "{address}". Start one with `dask scheduler`, and give the'
            " address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    observers = {name: observer for name, observer in OBSERVERS.items() if not is_built_in(observer)}
    plugins = distributed.protocol.pickle.dumps((observers, plugin_tasks()))
    over, starved = Event(), Event()
    with client:
        Thread(target=_watch, args=(client, over, starved), daemon=True).start()
        try:
            yield _Remote(client.get_executor(pure=False), (version("cuefit"), plugins))
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise InputError(
                f'Every worker at "{address}" is paused for lack of memory. Give each 3 GB, and try again.'
                if starved.is_set()
                else f'The cluster at "{address}" gave up ({type(error).__name__}). See its log, and'
                " try again."
            ) from None
        finally:
            over.set()


def _watch(client: Any, over: Event, starved: Event) -> None:
    """Dask pauses a worker that is short of memory until it frees some, which compiled code never does."""
    paused, told = 0, False
    with suppress(Exception):  # the run itself reports a lost scheduler
        while not over.wait(SECONDS_A_LOOK):
            states = {worker["status"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()}
            if not states and not told:
                print("cuefit: the cluster has no worker yet. Waiting for one.", file=sys.stderr)
            paused, told = paused + 1 if states == {"paused"} else 0, not states
            if paused >= LOOKS_WHILE_PAUSED:
                starved.set()
                client.close()


def _on_worker(setting: tuple[str, bytes], job: bytes) -> Any:
    _prepare(*setting)
    function, arguments = pickle.loads(job)
    return function(*arguments)


@lru_cache(maxsize=1)
def _prepare(wanted: str, plugins: bytes) -> None:
    """Prepare a worker once a run, so that a user's observers keep their compiled code from job to job."""
    if version("cuefit") != wanted:
        raise InputError(f"A worker has cuefit {version('cuefit')}. Install {wanted} there, as it is here.")
    keep_compilations()
    observers, tasks = pickle.loads(plugins)
    OBSERVERS.update(observers)
    TASKS.update(tasks)
