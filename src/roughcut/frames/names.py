"""Columns named by a list or a pattern, such as `a,b` or `Q*`."""

import csv
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def split_list(text: str) -> list[str]:
    """Items between commas. One that holds a comma goes in double quotes."""
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True), [])]


def listed_names(given: str, columns: Collection[str]) -> list[str]:
    """The names and patterns in a list. A real column's name is never taken apart."""
    return [given] if given in columns or "," not in given or "\n" in given else split_list(given)


def matching(given: Iterable[str], columns: Collection[str], spared: Collection[str] = ()) -> list[str]:
    """The columns that these names, lists and patterns stand for. No pattern takes one that is `spared`.

    What stands for no column is passed on as it is, for the caller to refuse.
    """
    found = []
    for item in (item for text in given for item in listed_names(text, columns)):
        fitting = (
            [name for name in columns if fnmatchcase(name, item)]
            if item not in columns and is_pattern(item)
            else []
        )
        found += [name for name in fitting if name not in spared] if fitting else [item]
    return list(dict.fromkeys(found))
