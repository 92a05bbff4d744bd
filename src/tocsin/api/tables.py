"""Tables as outputs: CSV or Parquet by the name, and of any length."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from tocsin.api.arguments import Data, Location, check_file_output
from tocsin.errors import InputError
from tocsin.outputs import replacing_file, workspace

# Columns' names, or expressions over them, as for Polars' `select`.
type Returning = Sequence[str | pl.Expr] | None

_SUFFIXES = (".csv", ".csv.gz", ".parquet")

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = r"^[=+\-@\t\r]"

# About half a gigabyte, and the scores of 40,000 stays.
MAX_CELLS_HELD = 50_000_000


def check_table_output(output: Location | None, inputs: Data) -> None:
    check_file_output(output, inputs)
    if output is not None and not str(output).lower().endswith(_SUFFIXES):
        raise InputError(f"{output}: the name must end in {', '.join(_SUFFIXES)}, which sets the format.")


def write_table(table: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    name = path.name.lower()
    with replacing_file(path) as draft:
        if name.endswith(".parquet"):
            table.lazy().sink_parquet(draft)
            return
        text = pl.col(pl.String)
        inert = pl.when(text.str.contains(_FORMULA)).then("'" + text).otherwise(text).name.keep()
        table.lazy().with_columns(inert).sink_csv(
            draft, compression="gzip" if name.endswith(".gz") else "uncompressed", check_extension=False
        )


def deliver_table(
    parts: Iterable[pl.DataFrame],
    finish: Callable[[pl.LazyFrame], pl.LazyFrame],
    output: Location | None,
    returning: Returning,
) -> pl.DataFrame:
    """Put the shards' rows together, `finish` them, write them to `output`, and give what is asked for of them.

    Nothing can be written before the last shard, which may be the first to fill a column. So unless the whole table
    is to be returned, rows that are too many to hold wait on disk beside the output.
    """
    if output is None or returning is None:
        table = finish(pl.concat(parts).lazy()).collect()
        if output is not None:
            write_table(table, Path(output))
        return table if returning is None else table.select(returning)
    with workspace(Path(output)) as folder:
        rows = finish(_spooled(parts, folder))
        returned = rows.select(returning).collect(engine="streaming")
        write_table(rows, Path(output))
    return returned


def _spooled(parts: Iterable[pl.DataFrame], folder: Path) -> pl.LazyFrame:
    files: list[Path] = []
    held: list[pl.DataFrame] = []
    for part in parts:
        if sum(each.height * each.width for each in held) > MAX_CELLS_HELD:
            files.append(folder / f"{len(files)}.parquet")
            pl.concat(held).write_parquet(files[-1], compression="lz4")
            held.clear()
        held.append(part)
    last = pl.concat(held).lazy()
    return pl.concat([pl.scan_parquet(files, glob=False, hive_partitioning=False), last]) if files else last
