"""Numbers and lists, as our sentences write them."""

from collections.abc import Iterable

Note = tuple[str, str]  # A heading and its text.


def counted(count: float, noun: str, plural: str | None = None) -> str:
    number = f"{count:,.0f}" if count == int(count) else f"{count:,.1f}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int = 12, between: str = ", ") -> str:
    items = list(items)
    return between.join(
        items if len(items) <= most else [*items[: most - 1], f"and {len(items) - most + 1:,} more"]
    )


def score_in_words(score: float) -> str:
    """Four decimals, but never so that a score which is not perfect looks it."""
    if 0 < score < 0.001:
        return f"{score:.2e}"
    return ">0.9999" if 0.9999 < score < 1 else f"{score:.4f}"


def share_in_words(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
