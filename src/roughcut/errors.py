"""What a user can get wrong."""

import sys
import warnings
from collections.abc import Iterable


class RoughcutError(ValueError):
    """Bad input or a bad option. The message names the cause and, where there is one, the remedy."""


class RoughcutWarning(UserWarning):
    """Something in the input that the answer depends on, such as a category never seen before."""


def warn(message: str) -> None:
    """A warning that points at the user's own line. On a Dask worker, it goes to the client."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("roughcut."):
        frame, level = frame.f_back, level + 1
    distributed = sys.modules.get("distributed")
    getattr(distributed, "warn", warnings.warn)(message, RoughcutWarning, stacklevel=level)


def unknown(kind: str, name: object, known: Iterable[object]) -> RoughcutError:
    """The error for a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches

    spellings = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0.5)
    if nearest:
        return RoughcutError(f"There is no {kind} {name!r}. Did you mean {spellings[nearest[0]]!r}?")
    choices = ", ".join(repr(option) for option in list(spellings.values())[:8])
    more = ", …" if len(spellings) > 8 else ""
    return RoughcutError(f"There is no {kind} {name!r}. Choose from {choices}{more}.")


def needs_memory(job: str) -> RoughcutError:
    return RoughcutError(f"{job} needs the table in memory, and this one is on Dask's workers.")
