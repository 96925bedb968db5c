"""`roughcut compile` spares the usual jobs their wait."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

# In a new process, a kernel that is loaded from the cache counts as much as one that is compiled.
PROGRAM = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from typer.testing import CliRunner
from roughcut.cli import application

def signatures_after(*commands):
    for command in commands:
        assert CliRunner().invoke(application(), command).exit_code == 0
    kernels = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

ready = signatures_after(["compile"])
assert ready
for file in sys.argv[1:]:
    print(*signatures_after(
        ["reduce", file, "--save", "model.json", "--report", "page.html"],
        ["predict", "model.json", file],
        ["select", file, "--save", "model.json"],
        ["reducts", file, "--shortest"],
        ["keys", file],
    ) - ready, sep="\\n")
"""


@pytest.mark.slow
def test_the_usual_jobs_need_no_other_kernel(tmp_path):
    files = [EXAMPLES / "wine.csv", EXAMPLES / "decisions.csv"]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *files], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
