"""Counting every reduct, and proving the shortest: python -m benchmarks exact_searches"""

import json

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import best_time, header, resident, row, seconds, time_and_memory


def main():
    header("table", "reducts", "time to count", "shortest", "time to prove")
    for name, known in json.loads((tables.SHARED / "known-answers.json").read_text()).items():
        frame = tables.public(name)
        found = {}

        def count(frame=frame, found=found):
            found["count"] = rc.reducts(frame, scales="none").summary().count

        def prove(frame=frame, found=found):
            found["shortest"] = rc.shortest(frame, scales="none").lower_bound

        counting, proving = best_time(count, 0.3, 1), best_time(prove, 0.3, 1)
        if any(found[key] != known["adas reducts"][key] for key in found):
            raise SystemExit(f"Wrong answer for {name}: {found}")
        row(name, f"{found['count']:,}", seconds(counting), f"{found['shortest']:g}", seconds(proving))

    header("table", "greedy", "shortest found", "lower bound", "time", "the process's peak memory")
    for name, scales in (
        ("connect-4", "none"),
        ("kddcup99-10pct", "auto"),
        ("kddcup99-10pct", "none"),
        ("splice", "none"),
    ):
        frame, results = tables.public(name), []
        taken, _ = time_and_memory(lambda: results.append(rc.shortest(frame, scales=scales)))  # noqa: B023
        peak = f"{resident('VmHWM') / 1e6:.0f} MB"
        sizes = (
            len(rc.reduce(frame, scales=scales).columns),
            len(results[0].columns),
            f"{results[0].lower_bound:g}",
        )
        row(f"{name}, scales {scales}", *sizes, seconds(taken), peak)


if __name__ == "__main__":
    main()
