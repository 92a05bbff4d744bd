"""Tables too large for memory, streamed once through DuckDB into a private temporary folder, split by patient."""

import csv
import gzip
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.errors import InputError, lack_of_room
from tocsin.progress import track
from tocsin.scratch import Scratch, needing_room

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# The columns to take from a table. One whose name ends in ? may be absent, and is then null.
Columns = Mapping[str, pl.DataType | type[pl.DataType]]

_SQL_TYPES = {pl.String: "VARCHAR", pl.Int64: "BIGINT", pl.Float64: "DOUBLE", TIME: "TIMESTAMP"}


def find_tables(folder: Path) -> dict[str, Path]:
    """The tables in a folder or one level down, by lower-case name. Of two copies, Parquet or plain CSV wins."""
    if not folder.is_dir():
        return {}
    # Names stay plain strings, since the folder may hold tens of thousands of other files.
    parents = [*sorted(child.path for child in os.scandir(folder) if child.is_dir()), str(folder)]
    names = [(parent, name) for parent in parents if os.access(parent, os.R_OK) for name in os.listdir(parent)]
    return {
        name.lower().removesuffix(suffix): Path(parent, name)
        for suffix in (".csv.gz", ".csv", ".parquet")
        for parent, name in names
        if name.lower().endswith(suffix) and not name.startswith(".")
    }


def header(path: Path) -> list[str]:
    """A table's column names, in lower case."""
    try:
        if path.suffix.lower() == ".parquet":
            return [name.lower() for name in pl.read_parquet_schema(path)]
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            return [name.strip().lower() for name in next(csv.reader([file.readline(100_000)]), [])]
    except (pl.exceptions.PolarsError, gzip.BadGzipFile, zlib.error, EOFError, csv.Error) as error:
        raise InputError(f"{path}: the file is damaged, or is not what its name says.") from error


def read_whole(path: Path, columns: Columns) -> pl.DataFrame:
    """A table that is small enough to hold, such as the list of stays."""
    with _connect() as database, _naming(path):
        rows: pl.DataFrame = database.sql(_select(path, columns)).pl()
    return rows


class Staged:
    """A source's tables by shard. The files are removed once nothing refers to this any more."""

    def __init__(self, files: Mapping[str, Path], tables: Mapping[str, Columns], shard_of: pl.DataFrame) -> None:
        """`shard_of` has two columns: a key that every table has, and its `shard`. Absent tables come out empty."""
        self._folder = Scratch()
        self._tables = tables
        self.unowned: dict[str, int] = {}  # For each table, the rows whose key is in no shard.
        key = shard_of.columns[0]
        present = [name for name in tables if name in files]
        with needing_room(), _connect() as database:
            database.execute("SET temp_directory = ?", [str(Path(self._folder.path, "spill"))])
            database.register("shard_of", shard_of.to_arrow())
            for name in track(present, "Reading tables", len(present)):
                rows = f"FROM ({_select(files[name], tables[name])}) LEFT JOIN shard_of USING ({key})"
                target = _quoted(Path(self._folder.path, name))
                with _naming(files[name]):
                    database.execute(f"COPY ({rows}) TO {target} (FORMAT parquet, PARTITION_BY shard)")
                strays = [
                    file for file in Path(self._folder.path, name).glob("*/*") if not file.parent.name[-1].isdigit()
                ]
                self.unowned[name] = sum(
                    pl.scan_parquet(file, glob=False).select(pl.len()).collect().item() for file in strays
                )

    def read(self, name: str, shard: int) -> pl.DataFrame:
        """One shard's rows of a table, in no particular order."""
        self._folder.path.stat()  # A worker that cannot see the folder must not take its tables for empty.
        files = sorted(Path(self._folder.path, name, f"shard={shard}").glob("*"))
        schema = pl.Schema({column.removesuffix("?"): dtype for column, dtype in self._tables[name].items()})
        return pl.read_parquet(files, glob=False, columns=list(schema)) if files else schema.to_frame()


def _connect() -> DuckDBPyConnection:
    import duckdb

    database = duckdb.connect(config={"memory_limit": "1500MB", "preserve_insertion_order": False})
    database.execute("SET enable_progress_bar = false")
    return database


def _quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _select(path: Path, columns: Columns) -> str:
    names = header(path)
    if lacking := [column for column in columns if not column.endswith("?") and column not in names]:
        raise InputError(f"{path}: has no column {', '.join(lacking)}.")
    # DuckDB takes a path for a pattern.
    file = _quoted(re.sub(r"[*?\[]", r"[\g<0>]", str(path)))
    if path.suffix.lower() == ".parquet":
        source, place = f"read_parquet({file})", {name: f'"{name}"' for name in names}
    else:
        place = {name: f"c{position}" for position, name in enumerate(names)}
        as_text = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(names)))
        compression = "gzip" if path.suffix.lower() == ".gz" else "none"
        source = (
            f"""read_csv({file}, auto_detect = false, header = true, quote = '"', escape = '"', """
            f"compression = '{compression}', columns = {{{as_text}}})"
        )
    wanted = {column.removesuffix("?"): _SQL_TYPES[dtype] for column, dtype in columns.items()}
    casts = (f'CAST({place.get(name, "NULL")} AS {sql_type}) AS "{name}"' for name, sql_type in wanted.items())
    return f"SELECT {', '.join(casts)} FROM {source}"


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        if lack_of_room(error):
            raise
        # The lines that follow quote the row, which holds patient data.
        lines = [line for line in str(error).splitlines() if line.startswith("Expected Number")]
        cause = "; ".join([str(error).splitlines()[0], *lines])
        raise InputError(f"{path}: cannot be read. It may be cut off or damaged ({cause}).") from error
