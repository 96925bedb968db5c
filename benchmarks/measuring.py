"""Clocks, memory gauges and Markdown tables."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

ROUGHCUT = [sys.executable, "-m", "roughcut"]


def best_time(job, budget=1.0, least=3):
    """The shortest of several runs, after one that is not counted. It needs nothing but Python."""
    job()
    times = []
    while len(times) < least or (sum(times) < budget and len(times) < 500):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def process(*command):
    return partial(subprocess.run, list(map(str, command)), check=True, capture_output=True)


def process_memory(job):
    """The peak resident memory of what `process` runs. A small parent reports it, lest ours be counted."""
    watch = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True); "
    watch += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return 1024 * int(process(sys.executable, "-c", watch, *job.args[0])().stdout)


def resident(field, pid="self"):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def time_and_memory(job):
    """One run's seconds, and how far the process's resident memory rose meanwhile (Linux with glibc)."""
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, started = resident("VmRSS"), time.perf_counter()
    job()
    return time.perf_counter() - started, resident("VmHWM") - before


def seconds(value):
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
