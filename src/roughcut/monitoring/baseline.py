"""What a model remembers of its training rows, for new rows to be compared with."""

import numpy as np
from msgspec import Struct, field

from roughcut.engine.partition import condensed
from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.rules.rule_set import Count


class Baseline(Struct, frozen=True):
    bin_rows: dict[str, list[Count]] = field(
        default_factory=dict
    )  # By kept column and code, up to the last with rows.

    @classmethod
    def of(cls, answer: Answer, training: Training) -> "Baseline":
        table, bin_rows = training.table, {}
        with using_threads(None):
            for name, mapping in zip(answer.columns, training.maps, strict=True):
                codes, _, weights = condensed(table.whole, [mapping], len(table.target.classes)).entries([0])
                totals = np.bincount(codes[:, 0], weights)
                bin_rows[name] = [table.target.as_rows(int(total)) for total in totals]
        return cls(bin_rows)

    def check(self, answer: Answer) -> None:
        for name, rows in self.bin_rows.items():
            if (
                name not in answer.scales
                or len(rows) > _bin_count(answer, name)
                or not 0 < sum(rows) < np.inf
            ):
                raise ValueError(f"its rows by bin do not fit the scale of {name!r}")


def _bin_count(answer: Answer, name: str) -> int:
    return len(answer.ladders[name].labels(answer.scales[name].scale))
