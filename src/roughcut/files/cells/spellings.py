"""`Yes`, `yes` and `YES` are one category; `AA`, `Aa` and `aa` are three."""

import polars as pl

from roughcut.files.grid import Grid, listing

_SHORT_WORDS = ["no", "ok", "on", "up", "ja", "si", "sí", "na", "mr", "ms", "dr"]
_INITIALS = ["n y", "f m", "f t"]
_SLIP_SHARE = 0.02
_NOTED_COLUMNS = 5


def merge_spellings(values: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Give `text` the commonest spelling, where values differ only in case or in inner spaces.

    Merging codes loses a distinction for good, while keeping words apart only adds categories. So words are
    merged however common each spelling is, and codes only where the odd ones are rare enough to be slips.
    """
    text, count, folded, group = pl.col("text"), pl.col("count"), pl.col("folded"), ("column", "folded")
    spelled = values.drop_nulls("text").with_columns(
        folded=text.str.to_lowercase().str.replace_all(r"\s+", " ")
    )
    if not spelled.select(pl.struct(group).is_duplicated().any()).item():
        return values
    spellings = spelled.group_by(*group, "text").agg(count.sum())
    contents = spellings.group_by("column").agg(
        groups=folded.n_unique(), initials=folded.unique().sort().head(3).str.join(" ").is_in(_INITIALS)
    )
    spellings = spellings.filter(pl.len().over(group) > 1).join(contents, on="column")
    short = (folded.str.count_matches(r"\p{L}") <= 2) & ~folded.is_in(_SHORT_WORDS) & ~pl.col("initials")
    # Capitals inside a short word, as in `AaBb`; longer ones, such as `McDonald`, are names.
    inner_capitals = text.str.contains(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}") & (folded.str.len_chars() <= 6)
    slips = (count.sum() - count.max() <= (count.sum() * _SLIP_SHARE).clip(1)) & (count.max() >= 5)
    spellings = spellings.with_columns(code=short | inner_capitals).with_columns(
        merged=(~pl.col("code").any() | (slips & (pl.col("groups").first() > 1))).over(group),
        usual=text.sort_by(count, text, descending=[True, False]).first().over(group),
    )
    merged = spellings.filter("merged", text != pl.col("usual"))
    for position, written, usual in (
        merged.sort("column", "text").select("column", "text", "usual").iter_rows()
    ):
        grid.spellings.setdefault(grid.names[str(position)], {})[written] = usual
    _note(grid, merged, "Merged spellings in {} into the commonest: {}. To keep them apart, use {}.")
    _note(
        grid, spellings.filter(~pl.col("merged")), "Kept apart in {}, as codes that differ only in case: {}."
    )
    return values.join(merged.select("column", "text", "usual"), on=("column", "text"), how="left").select(
        pl.exclude("text", "usual"), text=pl.coalesce("usual", "text")
    )


def _note(grid: Grid, spellings: pl.DataFrame, template: str) -> None:
    columns = spellings.group_by("column").agg(pl.col("text").sort()).sort("column")
    remedy = "--case-sensitive (case_sensitive=True)"
    for column, texts in columns.head(_NOTED_COLUMNS).iter_rows():
        grid.notes.append(template.format(listing([grid.names[str(column)]]), listing(texts), remedy))
    grid.note_columns("The same goes for", map(str, columns["column"].slice(_NOTED_COLUMNS)))
