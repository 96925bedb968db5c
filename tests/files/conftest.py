import pytest

from roughcut.files.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    """Read cells as the column `v` of a file, and give its values."""

    def column(cells, separator=",", **options):
        quoted = (f'"{cell}"' if separator in cell else cell for cell in cells)
        rows = "".join(f"{cell}{separator}row{at}\n" for at, cell in enumerate(quoted))
        return read(f"v{separator}name\n{rows}", header=True, **options)["v"].to_list()

    return column
