"""A command that has to compile kernels says so, and puts a second core to work."""

import atexit
import subprocess
import sys
from contextlib import suppress
from typing import Any

from numba.core import event

from roughcut.cli.app import note
from roughcut.parallel import thread_count


class _FirstRun(event.Listener):
    def __init__(self) -> None:
        self._told = self._helped = False

    def tell(self, message: str) -> None:
        """Only the first message is shown."""
        if not self._told:
            self._told = True
            note(message)

    def on_start(self, _: Any) -> None:
        self.tell(
            "Compiling code that no earlier job needed. `roughcut compile` does all the usual jobs at once."
        )
        if not self._helped and thread_count() > 1:
            self._helped = True
            # Numba compiles on one thread in each process. The job needs nothing from this one.
            command, nowhere = [sys.executable, "-P", "-m", "roughcut.api.last_kernels"], subprocess.DEVNULL
            with suppress(OSError):
                helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
                atexit.register(helper.wait)
                atexit.register(helper.kill)  # The last to be registered runs first.

    def on_end(self, _: Any) -> None:
        pass


first_run = _FirstRun()
