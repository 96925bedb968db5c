"""`Yes`, `yes`, `YES.` and a full-width `ｙｅｓ` are one category; `AA`, `Aa` and `aa` are three."""

from itertools import groupby
from operator import itemgetter

import polars as pl

from roughcut.files.grid import Grid, listing, quoted

_SHORT_WORDS = ["no", "ok", "on", "up", "ja", "si", "sí", "na", "mr", "ms", "dr"]
_INITIALS = ["n y", "f m", "f t"]
_SLIP_SHARE = 0.02
_NOTED = 5


def merge_spellings(values: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Give `text` the commonest spelling, where values differ only in case, width, spaces or a final point.

    Merging codes loses a distinction for good, while keeping words apart only adds categories. So words are
    merged however common each spelling is, and codes only where the odd ones are rare enough to be slips.
    """
    text, count, folded, group = pl.col("text"), pl.col("count"), pl.col("folded"), ("column", "folded")
    # NFKC would also merge `m²` with `m2`, so only text with full-width letters goes through it.
    narrow = pl.when(text.str.contains("[\uff01-\uffef]")).then(text.str.normalize("NFKC")).otherwise(text)
    plain = narrow.str.replace_all(r"\s+", " ").str.replace(r"(\p{L})[.。]$", "${1}")
    spelled = (
        values.drop_nulls("text")
        .with_columns(plain=plain)
        .with_columns(folded=pl.col("plain").str.to_lowercase())
    )
    if not spelled.select(pl.struct(group).is_duplicated().any()).item():
        return values
    spellings = spelled.group_by(*group, "plain", "text").agg(count.sum())
    contents = spellings.group_by("column").agg(
        groups=folded.n_unique(), initials=folded.unique().sort().head(3).str.join(" ").is_in(_INITIALS)
    )
    spellings = spellings.filter(pl.len().over(group) > 1).join(contents, on="column")
    short = (folded.str.count_matches(r"\p{L}") <= 2) & ~folded.is_in(_SHORT_WORDS) & ~pl.col("initials")
    # Capitals inside a short word, as in `AaBb`; longer ones, such as `McDonald`, are names.
    inner_capitals = text.str.contains(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}") & (folded.str.len_chars() <= 6)
    slips = (count.sum() - count.max() <= (count.sum() * _SLIP_SHARE).clip(1)) & (count.max() >= 5)
    spellings = spellings.with_columns(
        code=short | inner_capitals, alike=count.sum().over("column", "plain")
    ).with_columns(any_case=(~pl.col("code").any() | (slips & (pl.col("groups").first() > 1))).over(group))
    same = pl.when("any_case").then(folded).otherwise("plain")
    by_use = text.sort_by("alike", count, text == pl.col("plain"), text, descending=[True, True, True, False])
    spellings = spellings.with_columns(usual=by_use.first().over("column", same))
    merged = spellings.filter(text != pl.col("usual"))
    for position, written, usual in (
        merged.sort("column", "text").select("column", "text", "usual").iter_rows()
    ):
        grid.spellings.setdefault(grid.names[str(position)], {})[written] = usual
    into = merged.group_by("column", "usual").agg(text.sort()).sort("column", "usual")
    phrases = [(at, f"{listing(texts)} into {quoted(usual)}") for at, usual, texts in into.iter_rows()]
    _note(
        grid,
        phrases,
        "Merged spellings in {}: {}. To keep them apart, use --case-sensitive (case_sensitive=True).",
    )
    apart = (
        spellings.filter(pl.col("usual").n_unique().over(group) > 1)
        .group_by("column")
        .agg(pl.col("usual").unique().sort())
    )
    phrases = [(at, listing(texts)) for at, texts in apart.sort("column").iter_rows()]
    _note(grid, phrases, "Kept apart in {}, as codes that differ only in case: {}.")
    return values.join(merged.select("column", "text", "usual"), on=("column", "text"), how="left").select(
        pl.exclude("text", "usual"), text=pl.coalesce("usual", "text")
    )


def _note(grid: Grid, phrases: list[tuple[int, str]], template: str) -> None:
    """A note for each of the first few columns, from phrases that come with their column's position."""
    columns = [(str(at), [phrase for _, phrase in found]) for at, found in groupby(phrases, itemgetter(0))]
    for key, found in columns[:_NOTED]:
        more = f"; and {len(found) - _NOTED:,} more" * (len(found) > _NOTED)
        grid.notes.append(template.format(quoted(grid.names[key]), "; ".join(found[:_NOTED]) + more))
    grid.note_columns("The same goes for", (key for key, _ in columns[_NOTED:]))
