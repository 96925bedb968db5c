"""`roughcut points`."""

from typing import Annotated

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.applying import AsSql, ListOut, list_or_sql
from roughcut.cli.options import AsJson, Model, flag, option


@command
def points(
    model: Model,
    as_sql: AsSql,
    whole: Annotated[bool, flag("--whole", "Give whole points, on the usual scale of a scorecard.")] = False,
    base_score: Annotated[
        float | None, option("N", "For whole points: the score at the base odds [default: 600].")
    ] = None,
    pdo: Annotated[
        float | None, option("N", "For whole points: the points that double the odds [default: 20].")
    ] = None,
    base_odds: Annotated[
        float | None, option("N", "For whole points: the odds against the event [default: 50].")
    ] = None,
    out: ListOut = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's points for each bin, or the model as SQL."""
    from roughcut.cli import files
    from roughcut.files.writing import write_table
    from roughcut.points.listing import Scaling, points_frame
    from roughcut.points.terminal import rendered_points

    scale = {"base_score": base_score, "pdo": pdo, "base_odds": base_odds}
    if as_sql.sql and (whole or any(value is not None for value in scale.values())):
        raise rc.RoughcutError("The SQL predicts as the model does, so it cannot have whole points.")
    if (result := list_or_sql(model, as_sql, out, as_json)) is None:
        return
    scored = result.parts.points
    scaling = Scaling.asked(scored, whole, **scale)
    if out:
        write_table(points_frame(scored, scaling), out)
    elif as_json:
        files.print_json(
            {"model": result.model, "event": result.event, "points": points_frame(scored, scaling).to_dicts()}
        )
    else:
        files.show(rendered_points(scored, scaling, result.model == "points"))
