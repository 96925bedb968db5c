"""One pass over an xlsx file's XML, for what the library does not check or tell."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from xml.etree import ElementTree

from roughcut.errors import RoughcutError
from roughcut.files.limits import check_unpacked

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
                    blocks = iter(partial(member.read, 2**20), b"")
                    if cells := [
                        cell.decode() for block in blocks if b"<f" in block for cell in _UNCALCULATED(block)
                    ]:
                        uncalculated[PurePosixPath(name).name] = cells
        return (
            {sheet: uncalculated.get(file, []) for sheet, file in _files_of_sheets(archive)}
            if uncalculated
            else {}
        )


def _files_of_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        yield sheet.get("name", ""), files.get(link, "")
