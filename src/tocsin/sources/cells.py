"""Cells, as people fill them, turned into ids, flags and numbers."""

from collections.abc import Callable, Iterable

import polars as pl

from tocsin.errors import InputError

_BLANKS = ["", "na", "n/a", "nan", "nat", "null", "none", "\\n", "-", "--", ".", "#n/a", "<na>"]

_TRUTHS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}

# A result beyond the analyser's range, as in <0.01, is taken at the limit.
_CELL = r"^[<>=≤≥ ]*(?<digits>[-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)\.?\s*(?<after>.*)$"

_MARK = (
    pl.when(~pl.col("digits").str.contains(r"^-?[1-9]\d{0,2}([.,]\d{3})+$"))
    .then(pl.col("digits").str.extract(r"([.,])\d+(?:[eE].*)?$"))
    .when(pl.col("digits").str.contains(","))
    .then(pl.lit("doubtful"))
)


def as_text(cell: pl.Expr) -> pl.Expr:
    return cell.cast(pl.String).str.strip_chars()


def is_blank(text: pl.Expr) -> pl.Expr:
    return text.is_null() | text.str.to_lowercase().is_in(_BLANKS)


def filled(column: str) -> pl.Expr:
    """A column as trimmed text, null where it is blank."""
    text = as_text(pl.col(column))
    return pl.when(~is_blank(text)).then(text)


def map_distinct(cells: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a change to each distinct cell once."""
    cells = cells.cast(pl.String) if cells.dtype == pl.Null else cells
    changed = change(distinct := cells.unique())
    if (
        cells.dtype == pl.String
        and changed.dtype in (pl.String, pl.Categorical)
        and changed.cast(pl.String).equals(distinct)
    ):
        # Most columns are tidy already, and a cast is quicker than a join.
        return cells.cast(changed.dtype)
    changes = pl.DataFrame({"cell": distinct, "changed": changed})
    found = cells.to_frame("cell").join(changes, on="cell", how="left", nulls_equal=True, maintain_order="left")
    return found["changed"].alias(cells.name)


def by_distinct(cells: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The same, where the change is handed the cells as trimmed text, null where blank."""
    return map_distinct(
        cells, lambda raw: change(raw.to_frame("cell").select(filled("cell")).to_series().alias(raw.name))
    )


def trimmed(cells: pl.Series) -> pl.Series:
    """As `filled`, but quicker."""
    return by_distinct(cells, lambda text: text)


def compact(cells: pl.Series) -> pl.Series:
    """As `filled`, but at four bytes a row."""
    return by_distinct(cells, lambda text: text.cast(pl.Categorical))


def is_flat(cells: pl.Series) -> bool:
    return not cells.dtype.is_nested() and cells.dtype not in (pl.Object, pl.Binary)


def spellings(cells: pl.Series) -> pl.Series:
    """What a column holds, as text in order, without repeats or blanks."""
    if not is_flat(cells):
        return pl.Series(dtype=pl.String)
    return cells.unique().to_frame("cell").select(filled("cell")).to_series().drop_nulls().unique().sort()


def as_id(cells: pl.Series) -> pl.Series:
    """Ids as text, leading zeros and all."""
    text = cells.cast(pl.String).str.strip_chars()
    # One gap turns a column of whole numbers into floats in pandas, which then writes 1001 as 1001.0.
    text = text.str.replace(r"^(-?[1-9]\d*|0)\.0$", "${1}")
    return text.replace(["", "NULL", "NaN", "nan", "N/A", "\\N"], None)


def as_flag(text: pl.Series) -> pl.Series:
    """Null where the text is neither a yes nor a no."""
    words = text.str.to_lowercase().str.strip_suffix(".0")
    return words.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)


def as_years(column: str) -> pl.Expr:
    """The number in an age such as 64, "64 y" or "> 89"; null where there is none."""
    digits = pl.col(column).str.extract(r"(?i)^[>≥= ]*(\d+(?:[.,]\d+)?) ?(?:\+|y\w*)?$")
    return digits.str.replace(",", ".").cast(pl.Float64, strict=False)


def _tidy(cells: pl.Series) -> pl.Series:
    """Plain digits and minus signs, without the space or apostrophe of 1 250."""
    text = cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)
    return text.str.replace(r"^(\d{1,3})[ '\u2019](\d{3})\b", "${1}${2}")


def mark_examples(columns: Iterable[pl.Series]) -> pl.Series:
    """At most three numbers, which say as much about the decimal mark as all these cells do."""
    texts = [column.drop_nulls().unique() for column in columns if column.dtype == pl.String]
    cells = _tidy(pl.concat([pl.Series(dtype=pl.String), *texts])).str.extract(_CELL).drop_nulls()
    return cells.to_frame("digits").group_by(mark=_MARK).agg(pl.col("digits").min()).drop_nulls()["digits"]


def find_decimal_mark(columns: Iterable[pl.Series], name: str) -> str:
    """The table's decimal mark. It settles whether 1,250 is over a thousand, or one and a quarter."""
    examples = dict(mark_examples(columns).to_frame().select(_MARK.alias("mark"), "digits").rows())
    doubtful = examples.pop("doubtful", None)
    if len(examples) == 1:
        return str(*examples)
    if doubtful:
        raise InputError(
            f'{name}: in "{doubtful}" the comma could mark decimals or thousands. Write numbers with a '
            "decimal point and no thousands separator."
        )
    return "."


def read_numbers(cells: pl.Series, decimal_mark: str) -> pl.DataFrame:
    """`number`, null where the cell holds none, and the text `after` it."""
    parts = _tidy(cells).to_frame().select(pl.first().str.extract_groups(_CELL).struct.unnest())
    digits, separator = pl.col("digits"), "[,]" if decimal_mark == "." else "[.]"
    is_grouped = digits.str.contains(rf"^-?[1-9]\d{{0,2}}({separator}\d{{3}})+([{decimal_mark}]\d+)?$")
    ungrouped = pl.when(is_grouped).then(digits.str.replace_all(separator, "")).otherwise(digits)
    return parts.select(number=ungrouped.str.replace(",", ".").cast(pl.Float64, strict=False), after="after")
