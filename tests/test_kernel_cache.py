import os
import subprocess
import sys
import textwrap
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest

import roughcut

pytestmark = pytest.mark.slow

SCRIPT = "from roughcut.probe import add; print(add(1), len(add.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    """A copy with one more kernel, whose constant comes from another file by way of a third."""
    folder = copytree(
        Path(roughcut.__file__).parent, tmp_path / "roughcut", ignore=ignore_patterns("__pycache__")
    )
    (folder / "step.py").write_text("STEP = 1\n")
    (folder / "between.py").write_text("from roughcut import step\nSTEP = step.STEP\n")
    kernel = """
        from roughcut.between import STEP
        from roughcut.parallel import kernel

        @kernel
        def add(number):
            return number + STEP
    """
    (folder / "probe.py").write_text(textwrap.dedent(kernel))
    return folder


def sum_and_cache_hits(package, before=""):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", before + SCRIPT]
    return subprocess.run(
        command, cwd=package.parent, env=environment, check=True, capture_output=True
    ).stdout.split()


def test_a_kernel_is_compiled_again_when_anything_that_it_imports_changes(package):
    assert sum_and_cache_hits(package) == [b"2", b"0"]
    (package / "words.py").write_text("")
    assert sum_and_cache_hits(package) == [b"2", b"1"]
    (package / "step.py").write_text("STEP = 5\n")
    assert sum_and_cache_hits(package) == [b"6", b"0"]


def test_a_run_that_was_killed_between_the_index_and_the_code_leaves_no_old_code_in_use(package):
    assert sum_and_cache_hits(package) == [b"2", b"0"]
    [code] = package.rglob("probe*.nbc")
    old, probe = code.read_bytes(), package / "probe.py"
    probe.write_text(probe.read_text().replace("+ STEP", "- STEP"))
    assert sum_and_cache_hits(package) == [b"0", b"0"]
    code.write_bytes(old)
    assert sum_and_cache_hits(package) == [b"0", b"0"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_cache_that_cannot_be_written_or_read_costs_only_time(package):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
    assert sum_and_cache_hits(package, full_disk) == [b"2", b"0"]
    [index] = package.rglob("probe*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert sum_and_cache_hits(package) == [b"2", b"0"]
    assert sum_and_cache_hits(package) == [b"2", b"1"]
