"""Giving rows their admission, whichever id their table goes by."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl

from tocsin.errors import InputError
from tocsin.sources.assemble import BEFORE_ADMISSION, admission_by_time
from tocsin.sources.export.layout import IDS
from tocsin.sources.export.rows import Reading

# With no stated end, an admission takes in what follows its last row by this much.
_AFTER_LAST_ROW = timedelta(hours=24)


def find_owners(owners: pl.DataFrame, name: str) -> pl.DataFrame:
    """The same rows of ids that occur together, with each gap filled that another row can fill."""
    for part, whole in [("stay", "admission"), ("admission", "patient"), ("stay", "patient"), ("admission", "patient")]:
        part_id, whole_id = pl.col(f"{part}_id"), pl.col(f"{whole}_id")
        pairs = owners.select(part_id, whole_id).drop_nulls().unique()
        shared = pairs.filter(part_id.is_duplicated()).sort(pl.all())
        if shared.height:
            raise InputError(
                f'{name}: {part} "{shared[0, 0]}" belongs to more than one {whole} ("{shared[0, 1]}", '
                f'"{shared[1, 1]}"). Give each {part} an id of its own.'
            )
        owners = owners.with_columns(
            whole_id.fill_null(pl.when(part_id.is_not_null()).then(whole_id.min().over(part_id)))
        )
    # A stay with no admission lends its own id to one, and likewise for a patient. That id may be another's already.
    for whole, own in {"admission_id": pl.col("stay_id"), "patient_id": pl.coalesce("admission_id", "stay_id")}.items():
        is_taken = own.is_in(pl.col(whole).filter(own.is_not_null()).drop_nulls().implode())
        owners = owners.with_columns(pl.col(whole).fill_null(pl.when(is_taken).then("visit " + own)))
    return owners


def by_ids(rows: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """For each row, the other columns of the one row of `answers` that has the same ids."""
    # A join on one column is several times quicker than on three, and most tables have one.
    used = [column for column in IDS if rows[column].count()] or [IDS[0]]
    answers = answers.filter(True, *(pl.col(column).is_null() for column in IDS if column not in used))
    return rows.select(used).join(answers, on=used, how="left", nulls_equal=True, maintain_order="left").drop(IDS)


class Scheme(NamedTuple):
    """How the whole export uses its ids."""

    level: str  # The id that tells stays apart.
    has_admissions: bool  # Whether any stay has the id of an admission.


class Links:
    def __init__(self, stays: pl.DataFrame, owners: pl.DataFrame, scheme: Scheme, reading: Reading, name: str) -> None:
        """`stays` has its final ids."""
        self._losses, self._shares, self._name = reading.losses, reading.shares, name
        level, self._has_admissions = scheme
        admissions = stays.select(pl.col("stay_id").alias(level), admission="admission_id")
        self._owners, self._level = owners, level
        self._linked = owners.join(admissions, on=level)
        self._spans = _spans(stays if reading.clock != "offsets" and level != "patient_id" else stays.clear())

    def place(self, rows: pl.DataFrame, what: str, time: str | None, table: str = "") -> pl.DataFrame:
        """The rows that have an admission, with its id. The others are counted, and some of each `table` must fit."""
        timed = rows.drop_nulls(time) if time else rows
        placed = self._by_id(timed, time is not None)
        if time and placed["admission_id"].has_nulls():
            placed = admission_by_time(placed, self._spans.cast({pl.String: pl.Categorical}), time)
        placed = placed.drop_nulls("admission_id")
        self._shares.add(
            f"{what} in {table}",
            timed.height - placed.height,
            timed.height,
            f"{self._name}: none of the {what} can be given to a stay. Check that the files share an id column, "
            "written alike (007 is not 7), and cover the same dates.",
        )
        self._losses.append((what, "no time", rows.height - timed.height))
        self._losses.append((what, "cannot be given to an admission", timed.height - placed.height))
        return placed

    def _by_id(self, rows: pl.DataFrame, is_timed: bool) -> pl.DataFrame:
        """`patient_id` is left only where the row may be placed by time."""
        ids = rows.select(IDS).unique().cast(pl.String)
        for name in IDS:
            single = self._linked.select(name, "admission").drop_nulls().unique().filter(pl.col(name).is_unique())
            ids = ids.join(single.rename({"admission": f"by_{name}"}), on=name, how="left")
        for name in IDS[:2]:
            patients = self._owners.group_by(name).agg(pl.col("patient_id").min().alias(f"patient_of_{name}"))
            ids = ids.join(patients, on=name, how="left")
        patient = pl.coalesce("patient_id", "patient_of_stay_id", "patient_of_admission_id")
        # A row that names some other admission is not this one's, whenever it happened.
        names_another = pl.col("admission_id").is_not_null() & self._has_admissions
        by_time = patient.is_in(self._spans["patient_id"].implode()) & is_timed
        ids = ids.select(
            *IDS,
            admission=pl.coalesce(
                "by_stay_id", "by_admission_id", pl.when(~names_another, ~by_time).then("by_patient_id")
            ),
            patient=pl.when(~names_another).then(patient),
        )
        admission, patient_id = by_ids(rows, ids.cast(pl.Categorical))
        return rows.with_columns(stay_id=self._level, admission_id=admission, patient_id=patient_id)


def _spans(stays: pl.DataFrame) -> pl.DataFrame:
    spans = stays.group_by("patient_id", "admission_id").agg(
        opens=pl.min_horizontal("admitted_at", "time_zero", "first_time").min(),
        closes=pl.coalesce("discharged_at", "ended_at", pl.col("last_time") + _AFTER_LAST_ROW).max(),
        last_known=pl.coalesce("discharged_at", "ended_at", "last_time").max(),
    )
    # The margin never reaches back into the admission before.
    opens, previous = pl.col("opens"), pl.col("last_known").shift().over("patient_id") + timedelta(seconds=1)
    spans = spans.drop_nulls("opens").sort("opens", "admission_id")
    return spans.with_columns(opens=pl.min_horizontal(opens, pl.max_horizontal(opens - BEFORE_ADMISSION, previous)))
