"""Files to typed tables, and back."""

from roughcut.tables.files.reading import read_cells, read_table
from roughcut.tables.files.table import Table
from roughcut.tables.files.writing import write_table

__all__ = ["Table", "read_cells", "read_table", "write_table"]
