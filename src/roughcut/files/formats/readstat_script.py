"""Run as a script by `statistics.py`: a file's bytes come in, and its frame and metadata go out as a pickle.

pyreadstat crashes outright on some damaged files, so it gets a process of its own.
"""

import io
import pickle
import sys


def main(reader: str, most_cells: str, encoding: str = "") -> None:
    import pyreadstat

    data, keywords = sys.stdin.buffer.read(), {"encoding": encoding} if encoding else {}
    read = getattr(pyreadstat, reader)
    frame, about = read(io.BytesIO(data), output_format="polars", metadataonly=True, **keywords)
    if (about.number_rows or 0) * about.number_columns <= int(most_cells):
        # The codes that the file declares as missing come as nulls.
        frame, about = read(io.BytesIO(data), output_format="polars", **keywords)
    shape = about.number_rows or 0, about.number_columns
    pickle.dump((frame, shape, about.column_labels, about.variable_value_labels), sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
