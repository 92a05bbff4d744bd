"""A hospital's own export: a table, a workbook or a folder of them, under everyday names.

Memory stays bounded because the rows are met twice: in batches as they were written (parts.py), and then in buckets
of whole patients (shards.py). What only the whole export can settle is added up on the way, and checked here.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tocsin.cohort import Cohort, Provenance
from tocsin.cohort.hours import FIXED_ORIGIN
from tocsin.errors import InputError
from tocsin.progress import track
from tocsin.sources.export.buckets import Buckets
from tocsin.sources.export.files import spool_tables
from tocsin.sources.export.layout import Layout
from tocsin.sources.export.rows import Reading
from tocsin.sources.export.shards import Shards
from tocsin.sources.export.user_map import read_map
from tocsin.sources.settings import ReadSettings

_CLOCK_NOTES = {
    "utc": "Times are converted to UTC.",
    "as written": "Times have no zone and stay as written. --timezone converts them to UTC.",
    "offsets": f"There are only offsets, so every stay starts at {FIXED_ORIGIN:%Y-%m-%d %H:%M}.",
}
_OTHER_TABLES = ("cultures", "antibiotics", "diagnoses")


def read_export(source: Any, settings: ReadSettings) -> Cohort:
    is_path = isinstance(source, str | Path)
    name = str(source) if is_path else "the data frame"
    reading = Reading(settings, read_map(settings.map))
    tables = spool_tables(source, reading)
    measured = [table.part for table in tables if table.part.layout.kind == "measurements"]
    if not any(part.key for part in measured):
        raise InputError(f"{name}: there are no rows of measurements.")
    buckets, shards = Buckets(tables, name), Shards(reading, name)
    for bucket in track(buckets, "Sorting by patient", len(buckets)):
        shards.add(bucket)
    _check_totals(shards.found["measurements"], reading, name)

    layouts = [part.layout for part in measured]
    provenance = Provenance(
        source="hospital export, " + " and ".join(sorted({"long" if layout.is_long else "wide" for layout in layouts})),
        name=Path(source).resolve().name if is_path else name,
        clock=reading.clock,
        definition="as given in the data" if shards.found["labels"] else None,
        notes=(*dict.fromkeys(reading.notes), *_notes(layouts, reading)),
        # A table that gave nothing counts as missing, so that nobody takes it for a site without sepsis.
        missing={what: f"a table of {what}" for what in _OTHER_TABLES if not shards.found[what]},
    )
    return Cohort(provenance, shards.loaders())


def _check_totals(results: int, reading: Reading, name: str) -> None:
    if not results:
        lost = [f"{count:,} of {what} ({reason})" for what, reason, count in sorted(reading.losses)]
        hint = f" Left out were {'; '.join(lost[:10])}. --map can name what is not recognised." if lost else ""
        raise InputError(f"{name}: holds no measurements that can be used.{hint}")
    for unit_check in reading.unit_checks.values():
        unit_check.check()
    reading.shares.check()


def _notes(layouts: Sequence[Layout], reading: Reading) -> Iterator[str]:
    yield _CLOCK_NOTES[reading.clock]
    delay = reading.settings.lab_delay_minutes
    assumed = (
        f"laboratory results count as known {delay:g} minutes after their time (--lab-delay), and all else at once"
    )
    if any("known_at" in layout.roles for layout in layouts):
        yield f"Where known_at is blank, absent or before the measurement, {assumed}."
    else:
        yield f"No column says when results became known, so {assumed}."
    if any("label" in layout.roles and "onset" not in layout.roles for layout in layouts):
        yield "Onset is taken as 6 hours after the label first turns 1."
