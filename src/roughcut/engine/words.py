"""Fields that are worked out from a table's values, and put after those that its records already have."""

from collections.abc import Iterable, Sequence

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import Fields
from roughcut.engine.splitting import key_masks

_WORD_SIZE = 1 << 62  # What a layout gives as the number of codes of a whole word.


def with_words(blocks: Blocks, words: Sequence[np.ndarray]) -> Blocks:
    """Compact blocks with one more field for each array of 64-bit words. Such a field cannot be recoded."""
    width = blocks.records.shape[1]
    fields = np.array([(width + place, 0, -1, _WORD_SIZE) for place in range(len(words))], np.int64)
    return _widened(blocks, np.column_stack([blocks.records, *words]), fields.reshape(-1, 4))


def with_codes(blocks: Blocks, codes: Iterable[np.ndarray], sizes: Sequence[int]) -> Blocks:
    """Compact blocks with one more field for each array of codes, which has so many different ones."""
    width, fields = blocks.records.shape[1], record.lay_out(np.array(sizes, np.int64))[: record.LABEL]
    fields[:, record.WORD] += (width - record.HEAD) * (fields[:, record.SIZE] > 1)
    words = np.zeros((max(int(fields[:, record.WORD].max(initial=0)) + 1 - width, 0), blocks.size), np.int64)
    for (word, shift, _, size), column in zip(fields.tolist(), codes, strict=True):
        if size > 1:
            words[word - width] |= np.left_shift(column, shift, dtype=np.int64)
    return _widened(blocks, np.column_stack([blocks.records, *words]), fields)


def _widened(blocks: Blocks, records: np.ndarray, fields: np.ndarray) -> Blocks:
    layout = record.select_fields(blocks.layout[: record.LABEL], fields)
    return Blocks(records, layout, blocks.bounds, blocks.size, blocks.in_class_order)


def without_words(blocks: Blocks, like: Blocks) -> Blocks:
    """The blocks with only the fields of `like`, to which they were added."""
    blocks = blocks.compact()
    records = np.ascontiguousarray(blocks.records[:, : like.records.shape[1]])
    return Blocks(records, like.layout, blocks.bounds, blocks.size, blocks.in_class_order)


def packed(blocks: Blocks, fields: Fields) -> list[np.ndarray]:
    """A few arrays of words that are equal for two records exactly if these fields are."""
    masks = key_masks(blocks.layout, np.asarray(fields, np.int64), blocks.records.shape[1])[0]
    return [blocks.records[:, word] & mask for word, mask in masks.tolist()]
