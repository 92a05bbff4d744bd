"""A hospital's own export: a table, a workbook or a folder of them, under everyday names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.hours import FIXED_ORIGIN
from tocsin.cohort.tables import DROPPED, EVENTS, OUTCOMES, STAYS, conform
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss
from tocsin.sources.export.cultures import read_cultures
from tocsin.sources.export.diagnoses import read_diagnoses
from tocsin.sources.export.drugs import read_drugs
from tocsin.sources.export.events import read_results
from tocsin.sources.export.facts import gather_facts
from tocsin.sources.export.files import read_parts
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.links import Links, find_owners
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.stays import finish_stays, settle_ids
from tocsin.sources.export.user_map import read_map
from tocsin.sources.export.versions import as_events
from tocsin.sources.settings import ReadSettings
from tocsin.sources.sharding import held_in_memory

_CLOCK_NOTES = {
    "utc": "Times are converted to UTC.",
    "as written": "Times have no zone and stay as written. --timezone converts them to UTC.",
    "offsets": f"There are only offsets, so every stay starts at {FIXED_ORIGIN:%Y-%m-%d %H:%M}.",
}


def read_export(source: Any, settings: ReadSettings) -> Cohort:
    is_path = isinstance(source, str | Path)
    name = str(source) if is_path else "the data frame"
    reading = Reading(settings, read_map(settings.map))
    parts = read_parts(source, reading)
    results, rates = _read_results(parts["measurements"], reading, name)
    facts, links = _find_stays(parts, reading, name)
    # A large table's rows are let go as soon as they are read.
    layouts = [part.layout for part in parts.pop("measurements")]
    results = links.place(results, "measurements", "time")
    stays = finish_stays(facts, results, reading, name)
    whole = Shard(
        conform(stays, STAYS),
        EVENTS.to_frame(),
        drugs=read_drugs(parts["drugs"], rates, links, reading),
        cultures=read_cultures(parts["cultures"], links, reading),
        diagnoses=read_diagnoses(parts["diagnoses"], links, reading),
        labels=conform(stays.drop_nulls("septic"), OUTCOMES),
    )
    provenance = Provenance(
        source="hospital export, " + " and ".join(sorted({"long" if layout.is_long else "wide" for layout in layouts})),
        name=Path(source).resolve().name if is_path else name,
        clock=reading.clock,
        definition="as given in the data" if whole.labels.height else None,
        notes=(*reading.notes, *_notes(layouts, reading)),
        missing=_missing(whole),
    )
    return Cohort(provenance, _loaders(whole, results, reading, name))


def _read_results(parts: Sequence[Part], reading: Reading, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    if not any(part.rows.height for part in parts):
        raise InputError(f"{name}: there are no rows of measurements.")
    by_part = [read_results(part, reading) for part in parts]
    results, rates = (pl.concat(frames, rechunk=False) for frames in zip(*by_part, strict=True))
    if results.is_empty():
        lost = [f"{count:,} of {what} ({reason})" for what, reason, count in sorted(reading.losses) if count]
        hint = f" Left out were {'; '.join(lost[:10])}. --map can name what is not recognised." if lost else ""
        raise InputError(f"{name}: holds no measurements that can be used.{hint}")
    return results, rates


def _find_stays(parts: dict[str, list[Part]], reading: Reading, name: str) -> tuple[pl.DataFrame, Links]:
    defining = parts["stays"] + parts["measurements"]
    # The finest id among these tables tells the stays apart.
    level = next(key for key in IDS if any(part.rows[key].count() for part in defining))
    owners = find_owners([part for of_kind in parts.values() for part in of_kind], name)
    facts = settle_ids(gather_facts(defining, owners, level, reading, name), reading)
    return facts, Links(facts, owners, level, reading, name)


def _missing(whole: Shard) -> dict[str, str]:
    """A table that is there but gave nothing counts as missing, so that nobody takes it for a site without sepsis."""
    antibiotics = whole.drugs.filter(pl.col("drug_class").str.starts_with("anti"))
    tables = {"cultures": whole.cultures, "antibiotics": antibiotics, "diagnoses": whole.diagnoses}
    return {what: f"a table of {what}" for what, rows in tables.items() if rows.is_empty()}


def _loaders(whole: Shard, results: pl.DataFrame, reading: Reading, name: str) -> list[Callable[[], Shard]]:
    """Results stay in their compact form until a shard is asked for."""
    kept = whole.stays["admission_id"].unique().implode()
    for what in ("drugs", "cultures", "diagnoses"):
        strays = getattr(whole, what).filter(~pl.col("admission_id").is_in(kept))
        reading.losses.append((what, "outside every admission that has a stay", strays.height))
    shards = [load() for load in held_in_memory(replace(whole, dropped=_as_dropped(reading.losses)))]
    numbers = pl.concat(shard.stays.select("admission_id", shard=number) for number, shard in enumerate(shards))
    results = results.drop("stay_id", "patient_id").join(
        numbers.unique().cast({"admission_id": pl.Categorical}), on="admission_id"
    )
    by_shard = results.partition_by("shard", as_dict=True)
    return [
        partial(_with_events, shard, by_shard.get((number,), results.clear()), reading.settings, name)
        for number, shard in enumerate(shards)
    ]


def _with_events(shard: Shard, results: pl.DataFrame, settings: ReadSettings, name: str) -> Shard:
    events, repeats = as_events(results, settings, name)
    return replace(shard, events=events, dropped=pl.concat([shard.dropped, _as_dropped(repeats)]))


def _as_dropped(losses: list[Loss]) -> pl.DataFrame:
    return pl.DataFrame(losses, DROPPED, orient="row").filter(pl.col("count") > 0)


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
