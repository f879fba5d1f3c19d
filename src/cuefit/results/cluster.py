"""Jobs on a Dask cluster. Dask runs a lost worker's jobs again, and each job carries all that it needs."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from cuefit.errors import InputError
from cuefit.likelihood.compiled import keep_compilations
from cuefit.observers import OBSERVERS, is_built_in

SECONDS_TO_CONNECT = 10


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
    own = {name: observer for name, observer in OBSERVERS.items() if not is_built_in(observer)}
    with client:
        try:
            yield _Remote(
                client.get_executor(pure=False), (version("cuefit"), distributed.protocol.pickle.dumps(own))
            )
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise InputError(
                f'The cluster at "{address}" gave up ({type(error).__name__}). See its log, and try again.'
            ) from None


def _on_worker(setting: tuple[str, bytes], job: bytes) -> Any:
    _prepare(*setting)
    function, arguments = pickle.loads(job)
    return function(*arguments)


@lru_cache(maxsize=1)
def _prepare(wanted: str, observers: bytes) -> None:
    """Once a run, so that a user's observers keep their compiled code from job to job."""
    if version("cuefit") != wanted:
        raise InputError(f"A worker has cuefit {version('cuefit')}. Install {wanted} there, as it is here.")
    keep_compilations()
    OBSERVERS.update(pickle.loads(observers))
