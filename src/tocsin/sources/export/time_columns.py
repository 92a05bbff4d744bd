"""The column, or the pair of columns, that gives one of a table's times."""

import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.errors import InputError
from tocsin.sources.cells import by_distinct, spellings
from tocsin.sources.export.examples import examples_of
from tocsin.sources.export.layout import Layout, hours_per_unit
from tocsin.sources.export.names import split_remark
from tocsin.sources.export.rows import Reading
from tocsin.sources.export.times import read_times
from tocsin.sources.tables import Table

# A date alone means the end of that day for these, so that nothing is known, or over, too soon.
_LATE_TIMES = ("known_at", "ended_at", "discharged_at", "died_at", "comfort_care_at", "stop")
TIMES = ("time", "start", "time_zero", "admitted_at", "onset", *_LATE_TIMES)
_NEED_TIME_OF_DAY = ("time", "start", "known_at", "time_zero", "onset")
_PARTS_OF_A_TIME = {"day", "days", "hour", "hours", "min", "mins", "minute", "minutes"}


class TimeColumn:
    """Reads the batches of a table in turn, each as it would be read were the column in one piece."""

    def __init__(self, table: Table, layout: Layout, role: str, reading: Reading) -> None:
        self._table, self._layout, self._role, self._reading = table, layout, role, reading
        self._column, self._date = layout.roles[role], layout.dates.get(role)
        self._place = f'{table.name}, column "{self._column}"'
        self._times = self._dates_alone = 0
        self._own = self._examples = examples_of(table.column(self._column), self._place)
        if self._date:
            self._examples = examples_of(map(self._written, table.batches([self._date, self._column])), self._place)

    def read(self, batch: pl.DataFrame) -> dict[str, pl.Series]:
        """The times under the role's name, and `date_only` where later steps need it."""
        if self._examples.is_empty() and not self._date:
            return {self._role: pl.Series(dtype=TIME).clear(batch.height)}
        written = pl.concat([self._written(batch), self._examples])
        times = read_times(written, self._table.name, self._reading.settings, end_of_day=self._role in _LATE_TIMES)
        if times.clock == "offsets" and self._role == "time":
            self._refuse_part_of_a_time()
        self._reading.agree_on(times.clock, self._place)
        values = times.values.head(batch.height)
        date_only = values.is_null() & False if times.date_only is None else times.date_only.head(batch.height)
        self._times += values.count()
        self._dates_alone += int(date_only.sum())
        is_needed = (self._layout.kind, self._role) in [("cultures", "time"), ("stays", "admitted_at")]
        return {self._role: values} | ({"date_only": date_only} if is_needed else {})

    def finish(self) -> None:
        if not self._dates_alone:
            return
        needs_time = self._role in _NEED_TIME_OF_DAY and self._layout.kind not in ("cultures", "diagnoses")
        if needs_time and self._dates_alone == self._times:
            raise InputError(
                f"{self._place}: has dates but no time of day. Taking midnight would show results hours before they "
                "existed. Export the times too, or ignore the column with --map."
            )
        meaning = "the end of that day" if self._role in _LATE_TIMES else "midnight"
        self._reading.notes.append(
            f'{self._table.title}, "{self._column}": {self._dates_alone:,} dates with no time of day are taken as '
            f"{meaning}."
        )

    def _written(self, batch: pl.DataFrame) -> pl.Series:
        """The date and the time as one, unless the times have dates of their own."""
        times = batch[self._column]
        if not self._date:
            return times
        of_day, written = _of_day(times), spellings(_of_day(self._own))
        if not hours_per_unit(times.name) and written.str.contains(r"^\d{1,4}$").all():
            if len(written) and not written.str.contains(r"\d{4}|^[1-9][0-5]\d$").any():
                raise InputError(
                    f"{self._place}: could be the time of day or the time since arrival. Write it as 08:30."
                )
            of_day = of_day.str.zfill(4).str.replace(r"(\d\d)(\d\d)", "${1}:${2}")
        elif not written.str.contains(r"^\d\d?:\d\d").any():
            return times
        day = by_distinct(batch[self._date], lambda text: text.str.replace(r"[ T]00:00(:00(\.0+)?)?$", ""))
        return (day + (" " + of_day).fill_null("")).alias(times.name)

    def _refuse_part_of_a_time(self) -> None:
        names, used = self._reading.names, self._layout.columns
        unused = [column for column in self._table.columns if column not in used and not names.is_mapped(column)]
        if other := self._date or next((c for c in unused if split_remark(c)[0] in _PARTS_OF_A_TIME), None):
            raise InputError(
                f'{self._table.name}: beside "{other}", "{self._column}" could be part of the time of day, or the '
                f"whole time since arrival. Write times as 2026-03-14 08:30 if it is the first, or else ignore "
                f'"{other}" with --map.'
            )


def _of_day(times: pl.Series) -> pl.Series:
    # A workbook's time of day comes with the day before its calendar starts.
    return by_distinct(times, lambda text: text.str.replace(r"^1899-12-3[01] ?", "").replace("", "00:00"))
