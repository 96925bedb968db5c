"""What the searches may ask of blocks, whether their records are in memory or on a cluster."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.records import Fields, Maps

T = TypeVar("T")
Pair = tuple[int, int]  # Two row numbers.

# `refine` always keeps a block with two labels, which is *undecided*. It keeps any other block only if that
# has at least `keep` records: so all blocks, those of several records, or none.
KEEP_ALL, KEEP_TWINS, KEEP_UNDECIDED = 1, 2, 1 << 62


class Resident(Protocol):
    """An object made from each share of the records, which stays where that share is."""

    def total(self, question: Callable[..., T], *arguments: Any) -> T:
        """The sum of `question(object, *arguments)` over the shares."""

    def derived(self, make: Callable[..., Any], *arguments: Any) -> "Resident":
        """`make(object, *arguments)` in place of each object. A cluster calls it anew for each question."""


class Undecided(Protocol):
    """What some columns leave to be told apart: all that the forward search and the pruning look at."""

    @property
    def size(self) -> int: ...

    def refine(self, fields: Fields, /) -> Self: ...

    def conflict(self) -> Pair | None: ...


class BlocksLike(Protocol):
    """Rows divided into blocks. Immutable: every method that changes something returns new blocks."""

    @property
    def size(self) -> int:
        """The number of records in all blocks."""

    @property
    def decided(self) -> bool:
        """Whether no block is left."""

    @property
    def layout(self) -> np.ndarray:
        """Where each field lies in a record: see `records`."""

    def emptied(self) -> "BlocksLike":
        """No blocks, with the same fields."""

    def refine(self, fields: Fields, keep: int = KEEP_UNDECIDED) -> "BlocksLike":
        """Split every block by the fields, and drop the parts that `keep` does not ask for."""

    def recode(self, maps: Maps) -> "BlocksLike":
        """The same blocks with other fields: field 0 is the first map's new codes, and so on."""

    def refine_through(self, maps: Maps, keep: int = KEEP_UNDECIDED) -> "BlocksLike":
        """Split every block by the maps' new codes. The result's fields are not to be relied on."""

    def with_fields(self, fields: Fields) -> "BlocksLike":
        """The same blocks with only these fields, numbered from 0."""

    def by_class(self) -> "BlocksLike":
        """The same blocks, prepared for `losses`. Refining keeps them so."""

    def losses(self, fields: Fields, measure: int) -> np.ndarray:
        """For each field, the loss that the blocks would have after a split by it."""

    def loss(self, measure: int) -> Fraction:
        """The loss of the blocks as they are, added exactly."""

    def splits(self, fields: Fields) -> np.ndarray:
        """Whether each field splits any block."""

    def conflict(self) -> Pair | None:
        """Two rows of one block that have different labels."""

    def class_weights(self, class_count: int) -> np.ndarray:
        """The weight of each class, in all blocks together."""

    def label_weights(self, labelling: Labelling) -> np.ndarray:
        """The weight that a labelling by majority gives each class, and last the boundary."""

    def collected(self, field: int) -> Any:
        """The blocks as compact `Blocks` in memory. One record may stand for all of its block and code."""

    # The rest are for a single block, such as a whole table.

    def relabelled(self, fields: Fields, labelling: Labelling) -> "BlocksLike":
        """One block, in which rows that agree on the fields have one label and are folded together."""

    def representatives(self, fields: Fields) -> "BlocksLike":
        """One record for each group that agrees on the fields; or all records, if that would save little."""

    def folded(self, fields: Fields) -> "BlocksLike":
        """Where it pays, one record with the weight of all that agree in the fields, class and label."""

    def over_rows(self, function: Callable[..., T], *arguments: Any) -> T:
        """The sum of `function(blocks, *arguments)` over the shares of the records."""

    def mapped(self, function: Callable[[Any], Any]) -> "BlocksLike":
        """`function` of each share, which gives the same rows as `Blocks` with other fields."""

    def over_blocks(self, maps: Maps, measure: Callable[[ClassCounts], Any]) -> Any:
        """The sum of a measure over the groups of rows that agree on the maps' new codes."""

    def resident(self, make: Callable[..., Any], *arguments: Any) -> Resident:
        """Keep `make(blocks, *arguments)` beside each share of the records, for many questions."""

    def entries(self, fields: Fields) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Codes (entries × fields), classes and weights: an entry for each class of each distinct row.

        Their order does not depend on that of the rows. A cluster gives a sample if there are too many.
        """

    def rows_at(self, rows: Sequence[int], fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        """The codes (rows × fields) and the classes of some rows of a whole table."""
