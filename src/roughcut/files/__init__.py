"""Files to typed tables, and back."""

from roughcut.files.reading import read_cells, read_table
from roughcut.files.table import FileTable
from roughcut.files.writing import write_table

__all__ = ["FileTable", "read_cells", "read_table", "write_table"]
