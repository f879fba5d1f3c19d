"""A run of `cuefit fit` in a process of its own, so that the page stays alive and can stop it."""

import io
import os
import signal
import subprocess
import sys
import weakref
import zipfile

from cuefit.analyses.fit.result import Fits
from cuefit.errors import InputError
from cuefit.explorer.plan import Plan
from cuefit.explorer.uploads import private_folder

PATIENCE = 2  # seconds for a run to stop its workers


class Job:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        folder = private_folder(self)
        self.out, self._errors = folder / "results", folder / "errors.txt"
        with self._errors.open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "cuefit", "fit", "--out", self.out, *plan.words],
                cwd=plan.upload.folder,
                env=os.environ | {"PYTHONUTF8": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
        self.cancel = weakref.finalize(self, _stop, self._process)  # also when the explorer itself ends

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def done(self) -> int:
        """The command keeps each fit in a file as it ends."""
        return len(list(self.out.parent.glob(".*.unfinished/*.json")))

    def result(self) -> Fits:
        if not (self.out / Fits.FILE).exists():
            said = self._errors.read_text("utf-8", "replace").strip().splitlines() or ["The fit was stopped."]
            raise InputError(said[-1].removeprefix("cuefit: "))
        return Fits.read(self.out / Fits.FILE)

    def zipped(self) -> bytes:
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(self.out.rglob("*.*")):
                archive.write(file, file.relative_to(self.out.parent))
        return content.getvalue()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        os.kill(process.pid, signal.SIGINT)  # as Ctrl-C, on which the command ends its workers
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
