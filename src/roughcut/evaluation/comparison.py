"""Several methods, evaluated on the same folds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Any

from rich.console import Group

from roughcut.display import as_text, notes_grid, plain, table_of
from roughcut.evaluation.figures import Evaluation, evaluation_notes
from roughcut.evaluation.scores import Spread, spread_in_words

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Comparison(Mapping[str, Evaluation]):
    """A mapping of each method to its `Evaluation`, which prints as one table.

    Attributes:
        evaluations: That mapping.
        seconds: What each method's search took in each fold.
    """

    evaluations: dict[str, Evaluation]
    seconds: dict[str, list[float]]

    def __getitem__(self, method: str) -> Evaluation:
        return self.evaluations[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def __len__(self) -> int:
        return len(self.evaluations)

    def _lines(self) -> Iterator[tuple[str, dict[str, Spread | None], float | None]]:
        """Each method's figures and time, and last those of all columns."""
        first = next(iter(self.values()))
        names = ["accuracy", "balanced_accuracy", *["scoring"] * bool(first.scoring)]
        for method, evaluation in self.items():
            figures = {"columns": Spread.of([float(count) for count in evaluation.column_counts])}
            figures |= {name: getattr(evaluation.kept, name) for name in names}
            model = {"model_accuracy": evaluation.model.accuracy if evaluation.model else None}
            # The median leaves out the first fold's loading of compiled code.
            yield method, {**figures, **model}, median(self.seconds[method])
        whole = {name: getattr(first.all_columns, name) for name in names}
        yield (
            "all columns",
            {"columns": Spread.of([float(first.candidates)]), **whole, "model_accuracy": None},
            None,
        )

    def _records(self) -> list[dict[str, Any]]:
        records = []
        for method, figures, seconds in self._lines():
            record: dict[str, Any] = {"method": method}
            for name, spread in figures.items():
                record |= {name: spread and spread.mean, f"{name}_sd": spread and spread.sd}
            records.append(record | {"seconds": seconds})
        return records

    def table(self) -> "pl.DataFrame":
        """A row for each method: the mean and standard deviation of each figure, and the median time."""
        import polars as pl

        return pl.DataFrame(self._records()).with_columns(pl.exclude("method").cast(pl.Float64))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        evaluations = {method: evaluation.to_dict() for method, evaluation in self.items()}
        return {"table": self._records(), "evaluations": evaluations, "seconds": self.seconds}

    def __rich__(self) -> Group:
        first, lines = next(iter(self.values())), list(self._lines())
        named = {"scoring": first.scoring or ""}
        figures = [*(named.get(name, name.replace("_", " ")) for name in lines[0][1]), "seconds"]
        table = table_of("method", *figures, right=figures)
        for method, spreads, seconds in lines:
            columns = spreads.pop("columns")
            assert columns
            cells = [spread_in_words(name, spread) for name, spread in spreads.items()]
            time = "–" if seconds is None else f"{seconds:.3f}"
            table.add_row(*map(plain, (method, f"{columns.mean:,.1f} ± {columns.sd:.1f}", *cells, time)))
        legend = (
            f"Accuracy is that of {first.classifier} on the kept columns, and model accuracy that of the "
            "method's own rules, if it has any. Seconds are the median time of one search."
        )
        notes = [note for note in evaluation_notes(first) if note[0] not in ("Times chosen", "Event")]
        headline = plain(
            f"Predicting {first.target!r} on unseen rows, with the same folds for each method.", "bold"
        )
        return Group(headline, table, plain(legend, "dim"), notes_grid(notes))

    def __repr__(self) -> str:
        return as_text(self)
