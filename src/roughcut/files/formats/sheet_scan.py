"""One pass over an xlsx file's XML, for what the library does not check or tell."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from roughcut.errors import RoughcutError
from roughcut.files.limits import MAX_EXPANDED_CELLS, check_shape, check_unpacked

_STATED_SIZE = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"').search
_FILLED_CELLS = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>').findall
# A formula whose result is an empty string has `t="str"`, and is no loss.
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
).findall


def scan_archive(data: bytes) -> dict[str, list[str]]:
    """Refuse what is too large, and give each sheet's cells that have a formula but no value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in members):
            raise RoughcutError("It is a zip archive, and not a workbook. Unpack it first.")
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        uncalculated = {}
        for name in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as member:
                    if cells := _scan_sheet(iter(lambda: member.read(2**20), b"")):
                        uncalculated[PurePosixPath(name).name] = cells
        return (
            {sheet: uncalculated.get(file, []) for sheet, file in _files_of_sheets(archive)}
            if uncalculated
            else {}
        )


def _scan_sheet(blocks: Iterator[bytes]) -> list[str]:
    rows = columns = 0
    uncalculated, is_small = list[str](), False
    for index, block in enumerate(blocks):
        if index == 0 and (stated := _STATED_SIZE(block)):
            is_small = _column_number(stated[1]) * int(stated[2]) <= MAX_EXPANDED_CELLS
        # One stray cell in a far corner makes the library allocate the whole rectangle. Formatting alone
        # stretches the stated size too, so only cells with contents count.
        if not is_small and (cells := _FILLED_CELLS(block)):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_shape(rows, columns)
        if b"<f" in block:
            uncalculated += map(bytes.decode, _UNCALCULATED(block))
    return uncalculated


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _files_of_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        yield sheet.get("name", ""), files.get(link, "")
