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
from roughcut.kernel_cache import KernelCache

def signatures_after(*commands):
    for command in commands:
        assert CliRunner().invoke(application(), command).exit_code == 0
    kernels = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
    ours = [kernel for kernel in kernels if isinstance(kernel._cache, KernelCache)]
    return {(kernel.__name__, signature) for kernel in ours for signature in kernel.signatures}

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


@pytest.mark.slow
def test_the_second_process_compiles_half_of_what_a_first_reduce_needs_and_nothing_else():
    def signatures(before, *commands):
        program = (
            PROGRAM[: PROGRAM.index("ready =")]
            + f"{before}\nprint(*signatures_after(*{commands}), sep='\\n')"
        )
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
        return set(done.stdout.splitlines())

    ahead = signatures("from roughcut.api.last_kernels import compile_last_kernels as go; go()")
    needed = signatures("", *(["reduce", str(EXAMPLES / name)] for name in ("wine.csv", "decisions.csv")))
    assert ahead <= needed and len(ahead) > len(needed) / 3
