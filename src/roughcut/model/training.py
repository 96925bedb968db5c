"""The table that a fresh answer came from. Rules, details and the report are worked out from it on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from roughcut.engine.criterion import Criterion
from roughcut.engine.protocol import Maps
from roughcut.model.found import Found
from roughcut.model.path import Path
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.measurement import Measured


@dataclass(frozen=True)
class Training:
    table: EncodedTable
    criterion: Criterion  # What the answer's scores are measured by.
    found: Found
    objects: Mapping[str, object] = field(default_factory=dict)  # Options that no model file can hold.
    measured: Measured | None = None
    trace_path: Callable[[], Path] | None = None

    @cached_property
    def maps(self) -> Maps:
        """Each kept column, with the code at its chosen scale for each of the table's codes."""
        return self.table.maps(self.found.scales.items(), self.found.regrouped)
