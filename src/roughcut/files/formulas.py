"""Keep text from running as a formula when a spreadsheet opens our CSV, and undo that on reading."""

import polars as pl

_STARTS_FORMULA = r"^'*\s*[-=+@＝＋－＠]"
# Signs alone, a signed number, or one followed by words (`-3 to 5`) can neither call nor refer to anything.
_HARMLESS = r"^'*(?:[-+]+|[-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%?(?: \p{L}[\p{L}0-9 .,%+-]*)?)$"


def _could_run(text: pl.Expr) -> pl.Expr:
    """Looks past apostrophes, so that a value that already starts with one also survives the round trip."""
    return text.str.contains(_STARTS_FORMULA) & ~text.str.contains(_HARMLESS)


def guard(text: pl.Expr) -> pl.Expr:
    return pl.when(_could_run(text)).then(text.str.replace("^", "'")).otherwise(text)


def unguard(text: pl.Expr) -> pl.Expr:
    return pl.when(_could_run(text)).then(text.str.strip_prefix("'")).otherwise(text)


def unguard_name(name: str) -> str:
    return str(pl.select(unguard(pl.lit(name))).item()) if name.startswith("'") else name
