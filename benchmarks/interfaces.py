"""Each job through the function, the estimator and the command: python -m benchmarks interfaces

The function and the estimator get the frame. The command also starts Python and reads the file.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import ROUGHCUT, best_time, header, process, row, seconds
from roughcut import estimators

TABLES = "credit-g", "adult"


def jobs(frame, file, model):
    """For each, a function of the frame, an estimator, and the command's arguments."""
    fitted = rc.select(frame)
    fitted.save(model)
    saving = "--save", model.with_name("other.json")
    return {
        "`reduce`": (rc.reduce, estimators.ReductSelector(), ["reduce", file]),
        "`select`": (rc.select, estimators.PredictiveSelector(), ["select", file]),
        "points": (
            lambda frame: rc.select(frame, model="points").points(),
            estimators.PointsClassifier(),
            ["select", file, "--model", "points", *saving],
        ),
        "rules": (
            lambda frame: rc.select(frame, model="rules").rules(),
            estimators.RuleClassifier(),
            ["select", file, "--model", "rules", *saving],
        ),
        "`check`": (fitted.check, None, ["check", model, file]),
        "`keys`": (lambda frame: list(rc.keys(frame)), None, ["keys", file]),
        "`dependencies`": (lambda frame: list(rc.dependencies(frame)), None, ["dependencies", file]),
        "`bireducts`": (rc.bireducts, None, ["bireducts", file]),
        "neighbourhood": (
            partial(rc.reduce, method="neighbourhood"),
            estimators.ReductSelector(method="neighbourhood"),
            ["reduce", file, "--method", "neighbourhood"],
        ),
    }


def timed(name, scratch):
    frame, once = tables.public(name), partial(best_time, budget=0.2, least=1)
    for job, (function, estimator, command) in jobs(
        frame, tables.public_file(name), Path(scratch, "model.json")
    ).items():
        fitting = seconds(once(partial(estimator.fit, frame[:, :-1], frame[:, -1]))) if estimator else ""
        yield (
            job,
            [seconds(once(partial(function, frame))), fitting, seconds(once(process(*ROUGHCUT, *command)))],
        )


def main():
    header("job", *(door for name in TABLES for door in (f"{name}: function", "estimator", "command")))
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (dict(timed(name, scratch)) for name in TABLES)
    for job in small:
        row(job, *small[job], *large[job])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
