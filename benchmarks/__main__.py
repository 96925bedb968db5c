"""Run the named benchmarks, or else the matrix: python -m benchmarks [NAME ... | all]"""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
NAMES = sorted(
    path.stem
    for path in HERE.glob("[a-z]*.py")
    if '"__main__"' in path.read_text(encoding="utf-8") and path.stem != "charts"
)

names = NAMES if sys.argv[1:] == ["all"] else sys.argv[1:] or ["matrix"]
if unknown := set(names) - set(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(NAMES)}.")
libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "polars"))
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}")
for name in names:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True, cwd=HERE.parent)
