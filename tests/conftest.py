import ctypes
import gc
import os
import platform
import sys
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import Mock

import jax
import pytest
from hypothesis import settings

from cuefit import cli
from cuefit.engines.compiled import _Program, _program

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Most programs run so briefly here that compiling takes nearly all of the time, and these flags cut it to an
# eighth. Commands that the tests start inherit them. XLA_FLAGS="" runs the tests as users' code is compiled.
QUICK_COMPILER = "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1"
if jax.__version_info__ < (0, 11):  # XLA aborts on a flag that it has dropped
    QUICK_COMPILER += " --xla_cpu_use_fusion_emitters=false"
os.environ.setdefault("XLA_FLAGS", QUICK_COMPILER)

PLAIN_LOWER = _Program._lower
MOST_PROGRAMS = 60  # that a process keeps between tests
SHARED = Path(__file__).parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--studies", action="store_true", help="also run the long studies")


def pytest_runtest_setup(item):
    if item.get_closest_marker("study") and not item.config.getoption("studies"):
        pytest.skip("a long study, which needs --studies")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data and reference values, which is no part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the outside data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs a command line in `tmp_path` and in this process, which saves starting and tracing again."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "gc", Mock())  # its settings would outlast the test

    def command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["cuefit", *line.split()])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main()
        done = CompletedProcess(line, ended.value.code, *capfd.readouterr())
        assert done.returncode == status, done.stderr
        return done

    return command


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory, worker_id):
    """Tests and the commands that they start share compiled code, and leave the user's cache alone."""
    base = tmp_path_factory.getbasetemp()
    own = (base if worker_id == "master" else base.parent) / "compiled"
    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR", str(own))
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        yield


class Optimised:
    """A lowered program that asks the compiler for more than the flags do."""

    def __init__(self, lowered):
        self.lowered, self.compiler_ir = lowered, lowered.compiler_ir

    def compile(self, options=()):
        return self.lowered.compile({"xla_backend_optimization_level": 1, **dict(options)})


@pytest.fixture(scope="session", autouse=True)
def _optimise_long_programs():
    """Learners, general observers, joint answers and many dimensions run for long enough to repay it."""

    def lower(program, arguments):
        lowered, signature = PLAIN_LOWER(program, arguments), program.signature
        observer, joint = signature.setup.observer, len(signature.tasks) > 1
        runs_long = observer.learns or not observer.gaussian or joint or signature.is_high_dimensional
        return Optimised(lowered) if runs_long else lowered

    with pytest.MonkeyPatch.context() as patch:
        if os.environ["XLA_FLAGS"] == QUICK_COMPILER:
            patch.setattr(_Program, "_lower", lower)
        yield


@pytest.fixture
def optimised(monkeypatch):
    """For a test that makes so many fits that all its programs repay it, and those of its commands."""
    if os.environ["XLA_FLAGS"] == QUICK_COMPILER:
        monkeypatch.setattr(_Program, "_lower", lambda *given: Optimised(PLAIN_LOWER(*given)))
        monkeypatch.setenv("XLA_FLAGS", QUICK_COMPILER.replace("level=0", "level=1"))
        _program.cache_clear()


@pytest.fixture(autouse=True)
def _bound_memory():
    """A program that is dropped and needed again comes back from the cache on disk."""
    yield
    if _program.cache_info().currsize > MOST_PROGRAMS:
        _program.cache_clear()
        jax.clear_caches()
        gc.collect()
        if platform.libc_ver()[0] == "glibc":  # which would keep what each thread has freed
            ctypes.CDLL(None).malloc_trim(0)
