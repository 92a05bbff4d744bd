"""What the steps of reading an export hand to each other."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss
from tocsin.sources.export.layout import Layout
from tocsin.sources.export.names import Names
from tocsin.sources.export.unit_check import UnitCheck
from tocsin.sources.settings import ReadSettings


@dataclass(frozen=True)
class Part:
    """Some patients' rows of one of an export's tables. All but `rows` is true of the whole table."""

    name: str  # For messages.
    title: str  # For the record.
    layout: Layout
    key: str | None  # The finest id that any row has.
    decimal_mark: str
    has_known_names: bool  # Whether any row of a long table names a measurement.
    # A column for each role, with all three ids. A wide table's other columns are under the names that `cell_of` gives.
    rows: pl.DataFrame


def cell_of(column: str) -> str:
    return f"cell of {column}"


@dataclass
class Shares:
    """Faults that refuse an export only if too many of its rows or stays have them, counted bucket by bucket."""

    _faulty: Counter[str] = field(default_factory=Counter)
    _total: Counter[str] = field(default_factory=Counter)
    _refusals: dict[str, tuple[str, bool]] = field(default_factory=dict)

    def add(self, subject: str, faulty: int, total: int, refusal: str, most: bool = False) -> None:
        """The refusal stands if all have the fault, or with `most` if over half do."""
        self._faulty[subject] += faulty
        self._total[subject] += total
        if faulty:
            self._refusals.setdefault(subject, (refusal, most))

    def check(self) -> None:
        for subject, total in self._total.items():
            if faulty := self._faulty[subject]:
                refusal, most = self._refusals[subject]
                if faulty == total or (most and faulty > total / 2):
                    raise InputError(refusal)


@dataclass
class Reading:
    """One export being read: what the user said, and what has been decided and dropped so far."""

    settings: ReadSettings
    names: Names
    losses: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clock: Clock = "as written"
    clock_set_by: str | None = None
    shares: Shares = field(default_factory=Shares)
    unit_checks: dict[str, UnitCheck] = field(default_factory=dict)  # By the place of a measurement.

    def agree_on(self, clock: Clock, place: str) -> None:
        if self.clock_set_by is None:
            self.clock, self.clock_set_by = clock, place
        elif clock != self.clock:
            raise InputError(
                f"{self.clock_set_by} and {place} are on different clocks ({self.clock}; {clock}). Write both alike, "
                "or give --timezone if only one lacks its zone."
            )

    def add_up_losses(self) -> None:
        totals: Counter[tuple[str, str]] = Counter()
        for what, reason, count in self.losses:
            totals[what, reason] += count
        self.losses[:] = [(what, reason, count) for (what, reason), count in totals.items() if count]
