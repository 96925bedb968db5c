"""`roughcut select`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import Encoding, File, Keywords, Names, ReadFlags, Saving, option
from roughcut.errors import RoughcutError


@dataclass
class Choosing:
    """What `select` is asked for."""

    max_columns: Annotated[int | None, option("K", "Keep at most K columns.")] = None
    n_columns: Annotated[int | None, option("K", "Keep exactly K columns.")] = None
    class_weight: Annotated[
        list[str] | None, option("balanced|CLASS=W", "Let classes count equally, or a class's rows W times.")
    ] = None
    costs: Annotated[
        str | None, option("COSTS.csv", "Each column's cost: a dearer one has to gain more.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = asdict(self) | {"class_weight": _class_weight(self.class_weight or [])}
        return {name: value for name, value in given.items() if value is not None}

    def files(self) -> list[str]:
        return [self.costs] if self.costs else []


@dataclass
class Predicting(Keywords):
    """What is predicted, and how."""

    target_type: Annotated[
        str | None, option("classes|measurement", "What a target of numbers is [default: by its values].")
    ] = None
    model: Annotated[
        str | None, option("auto|points|rules", "What predicts [default: the better on held-out rows].")
    ] = None
    monotone: Annotated[Names, option("COL=up|down", "This column's points only rise, or only fall.")] = None

    def keywords(self) -> dict[str, Any]:
        ways = dict(setting.rpartition("=")[::2] for setting in self.monotone or ())
        return super().keywords() | ({"monotone": ways} if ways else {})


@dataclass
class Keeping(Keywords):
    """What a column must do to be kept."""

    tolerance: Annotated[
        float | None,
        option("T", "The share of the gain that may be given up [default: 0.02; for a measurement 0.01]."),
    ] = None
    time: Annotated[str | None, option("COL", "A kept column must hold in later periods of this one.")] = None
    groups: Annotated[str | None, option("COL", "A kept column must hold in other groups of this one.")] = (
        None
    )


def _class_weight(settings: list[str]) -> str | dict[str, float] | None:
    if settings == ["balanced"]:
        return "balanced"
    try:
        return {
            label: float(weight) for label, weight in (setting.rsplit("=", 1) for setting in settings)
        } or None
    except ValueError:
        raise RoughcutError("--class-weight takes balanced, or CLASS=WEIGHT once for each class.") from None


@command
def select(
    file: File,
    choosing: Choosing,
    keeping: Keeping,
    predicting: Predicting,
    saving: Saving,
    encoding: Encoding,
    reading: ReadFlags,
) -> None:
    """Find the few columns and scales that predict unseen rows best."""
    from roughcut.cli import files

    def search() -> rc.Result:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return rc.select(
            table, **keywords, **choosing.keywords(), **keeping.keywords(), **predicting.keywords()
        )

    files.deliver(search, saving, file, encoding, *choosing.files())
