"""What a file's first bytes say that it is."""

import re

from roughcut.errors import RoughcutError

_BINARY = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1",
    "Arrow stream": rb"\xff\xff\xff\xff",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
_NOT_READ = {
    "compressed with bzip2": rb"BZh[1-9]1AY&SY",
    "compressed with xz": rb"\xfd7zXZ",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb".{257}ustar(?:\0|  \0)",
    "an R data file": rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE)",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02]",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an Avro or ORC file": rb"Obj\x01|ORC[\0-\x08\x11]",
    "a Feather file of version 1": rb"FEA1\0",
    "a PDF document": rb"%PDF-\d",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a web page or an XML document": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)\b",
}
_TEXT = {
    "ARFF": rb"(?i)(?:\s++|%[^\n]*+)*+@(?:relation|attribute)\s",
    "Rseslib": rb"\s*\\beginheader",
    "RSES": rb"(?i)(?:\s++|%[^\n]*+)*+TABLE [^\n]*+(?:\s++|%[^\n]*+)*+ATTRIBUTES +\d",
    "JSON": rb'\s*\[\s*\{\s*"',
    "JSON Lines": rb'\s*\{\s*"[^"\n]*"\s*:',
}
_LIBSVM_LINE = re.compile(rb"[-+.,\deE]+(?:[ \t]+(?:qid|\d+):[-+.\deE]+)*+[ \t]*(?:#.*)?").fullmatch


def binary_format(data: bytes) -> str | None:
    """None for what may be text. A known format that is not read is refused by its name."""
    if kind := _first_match(_NOT_READ, data):
        advice = (
            "Unpack it first"
            if re.search("compressed|archive", kind)
            else "Export the table as CSV or Parquet"
        )
        raise RoughcutError(f"It is {kind}, which roughcut does not read. {advice}.")
    if re.match(rb".{0,500}SPSS PORT FILE", data, re.DOTALL):
        return "SPSS portable"
    # A CSV's first name can start with PAR1 too, but text has no NUL.
    kind = _first_match(_BINARY, data)
    return kind if kind and b"\0" in data else None


def text_format(data: bytes) -> str:
    """Of UTF-8 with Unix line ends."""
    return _first_match(_TEXT, data) or ("LIBSVM" if _is_libsvm(data) else "delimited")


def _first_match(signatures: dict[str, bytes], data: bytes) -> str | None:
    return next((kind for kind, start in signatures.items() if re.match(start, data, re.DOTALL)), None)


def _is_libsvm(data: bytes) -> bool:
    start = data[: data.find(b"\n", 2**12) + 1 or None]
    lines = [line.strip() for line in start.split(b"\n") if line.strip() and not line.startswith(b"#")]
    # `1 12:30` is more likely a number and a time of day.
    return all(map(_LIBSVM_LINE, lines)) and any(
        re.search(rb"\s(?!\d\d?:\d\d(?:\s|$))\d+:", line) for line in lines
    )
