"""`roughcut evaluate`."""

from dataclasses import replace
from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import Encoding, File, Measure, Reading, Relating, Relaxing, Saving, flag, option
from roughcut.cli.selecting import Choosing
from roughcut.errors import RoughcutError


@command
def evaluate(
    file: File,
    *,
    task: Annotated[str, option("select|reduce", "The search to evaluate [default: select].")] = "select",
    folds: Annotated[int | None, option("N", "The number of folds [default: 5].")] = None,
    groups: Annotated[str | None, option("COL", "Keep rows that agree on this column in one fold.")] = None,
    time: Annotated[str | None, option("COL", "Train on earlier rows, and test on later ones.")] = None,
    best_prefix: Annotated[
        bool | None,
        flag("--best-prefix/--no-best-prefix", "Whether the judge also chooses reduce's prefix."),
    ] = None,
    choosing: Choosing,
    measure: Measure,
    relating: Relating,
    relaxing: Relaxing,
    saving: Saving,
    encoding: Encoding,
    reading: Reading,
) -> None:
    """Measure what the cut costs, on rows that took no part in choosing the columns.

    --classifier is the judge (default: forest). With --task reduce, a named one also chooses the prefix.
    With --save or --report, the search runs once more on all rows, and its result carries the evaluation.
    """
    reading.refuse_scheduler("evaluate")
    if relaxing.cv is not None:
        raise RoughcutError("evaluate takes its number of folds as --folds, not --cv.")
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.evaluation.figures import rendered_evaluation

    asked = choosing.keywords() | measure.keywords() | relating.keywords() | relaxing.keywords()
    asked |= {"task": task, "best_prefix": best_prefix, "groups": groups, "time": time}
    fitting = replace(saving, as_json=False)
    made: list[rc.Evaluation] = []

    def judged() -> tuple[Any, dict[str, Any]]:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        made.append(rc.evaluate(table, folds=folds, **keywords, **asked))
        return table, keywords

    def fitted() -> rc.Result:
        from roughcut.api.evaluating import on_all_rows

        table, keywords = judged()
        return on_all_rows(made[0], table, **keywords, **asked)

    if fitting == Saving():
        watched(judged)
        if not saving.as_json:
            files.show(rendered_evaluation(made[0]))
    else:
        (files.written if saving.as_json else files.deliver)(
            fitted, fitting, file, encoding, *choosing.files()
        )
    if saving.as_json:
        files.print_json(made[0].to_dict())
