"""`roughcut evaluate`."""

from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import Encoding, File, Names, ReadFlags, Relating, Relaxing, Saving, flag, option
from roughcut.cli.selecting import Choosing, Predicting
from roughcut.errors import RoughcutError


@command
def evaluate(
    file: File,
    *,
    task: Annotated[
        str | None, option("select|reduce|shortest", "The search to evaluate [default: select].")
    ] = None,
    method: Annotated[
        Names, option("NAME", "The method of reduce or shortest. Several are compared on the same folds.")
    ] = None,
    beta: Annotated[float | None, option("B", "For vppe and positive-region [default: 1].")] = None,
    out: Annotated[str | None, option("TABLE", "Write the comparison of the methods as a table.")] = None,
    folds: Annotated[int | None, option("N", "The number of folds [default: 5].")] = None,
    groups: Annotated[str | None, option("COL", "Keep rows that agree on this column in one fold.")] = None,
    time: Annotated[str | None, option("COL", "Train on earlier rows, and test on later ones.")] = None,
    best_prefix: Annotated[
        bool | None,
        flag("--best-prefix/--no-best-prefix", "Whether the judge also chooses reduce's prefix."),
    ] = None,
    choosing: Choosing,
    predicting: Predicting,
    relating: Relating,
    relaxing: Relaxing,
    saving: Saving,
    encoding: Encoding,
    reading: ReadFlags,
) -> None:
    """Measure how the model does on rows that took no part in making it.

    --classifier judges the columns (default: forest). With reduce, a named one also chooses the prefix.
    --method adas,vppe,fuzzy gives one table of columns kept, accuracy and time.
    With --save or --report, the search runs once more on all rows, and its result carries the evaluation.
    """
    reading.refuse_scheduler("evaluate")
    if relaxing.cv is not None:
        raise RoughcutError("evaluate takes its number of folds as --folds, not --cv.")
    from roughcut.api.evaluating import on_all_rows
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.evaluation.comparison import Comparison
    from roughcut.evaluation.figures import rendered_evaluation
    from roughcut.files.writing import write_table

    methods = [name.strip() for names in method or [] for name in names.split(",")]
    comparing = len(methods) > 1 or bool(methods and out)
    saves = bool(saving.save or saving.report)
    if comparing and saves:
        raise RoughcutError("--save and --report are for one method. For the comparison, use --out.")
    if out and not comparing:
        raise RoughcutError("--out writes a comparison of methods, so it needs --method too.")
    files.check_output(out, file, *encoding.hierarchy_files().values(), *choosing.files())
    asked = choosing.keywords() | predicting.keywords() | relating.keywords() | relaxing.keywords()
    asked |= {"task": task, "best_prefix": best_prefix, "groups": groups, "time": time, "beta": beta}
    asked |= {"method": methods if comparing else next(iter(methods), None), "max_rules": saving.max_rules}

    def judged() -> tuple[Any, Any, dict[str, Any]]:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return rc.evaluate(table, folds=folds, **keywords, **asked), table, keywords

    def fitted() -> rc.Result:
        evaluation, table, keywords = judged()
        return on_all_rows(evaluation, table, **keywords, **asked)

    result = files.written(fitted, saving, file, encoding, *choosing.files()) if saves else None
    found: Any = result.evaluation if result else watched(judged)[0]
    if out:
        write_table(found.table(), out)
    if saving.as_json:
        files.print_json(found.to_dict())
    elif out != "-":
        files.show(result or (found if isinstance(found, Comparison) else rendered_evaluation(found)))
