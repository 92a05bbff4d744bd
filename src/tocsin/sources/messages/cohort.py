"""Files of messages become a cohort."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.errors import InputError
from tocsin.progress import track
from tocsin.sources.assemble import Loss, assemble
from tocsin.sources.export.names import Names
from tocsin.sources.export.user_map import read_map
from tocsin.sources.messages import fhir, hl7v2
from tocsin.sources.messages.admissions import SILENCE
from tocsin.sources.messages.files import FHIR, HL7
from tocsin.sources.messages.identities import Identities, identify
from tocsin.sources.messages.local_codes import local_meanings
from tocsin.sources.messages.shards import settle
from tocsin.sources.messages.spool import Spool, batches_of
from tocsin.sources.settings import ReadSettings
from tocsin.wire.clock import Clock
from tocsin.wire.readings import Site
from tocsin.wire.records import Culture, Diagnosis, Drug, Name, NotUnderstood, Reading, Record

_PARSERS = {FHIR: fhir.records_in, HL7: hl7v2.records_in}
_KNOWN_AT = {
    FHIR: "Results are known at issued, and corrections at meta.lastUpdated.",
    HL7: "Results are known when their message was sent (MSH-7).",
}
_HOLDERS = {
    "cultures": (Culture, "A culture order or result"),
    "antibiotics": (Drug, "A drug order or administration"),
    "diagnoses": (Diagnosis, "A Condition or DG1"),
}
_MAX_NAMED = 5


def read_files(path: Path, files: dict[Path, str | None], settings: ReadSettings) -> Cohort:
    names = read_map(settings.map)
    local_codes = partial(local_meanings, names) if settings.map else None
    site = Site(Clock(ZoneInfo(settings.timezone) if settings.timezone else None), local_codes)
    unread: Counter[tuple[str, str]] = Counter()
    spool = Spool(batches_of(_records(files, site), unread))
    if site.clock.saw_zoned and site.clock.saw_unzoned:
        raise InputError(
            f"{path}: some times have a zone and some have none. Say where those are from with --timezone."
        )
    formats = sorted(set(filter(None, files.values())))
    provenance = Provenance(
        source=" and ".join(formats),
        name=path.resolve().name,
        clock="utc" if site.clock.saw_zoned or settings.timezone else "as written",
        notes=tuple(_KNOWN_AT[name] for name in formats),
    )
    return cohort_of(spool, unread, names, provenance, str(path))


def cohort_of(
    spool: Spool, unread: Mapping[tuple[str, str], int], names: Names, provenance: Provenance, name: str
) -> Cohort:
    losses = sorted((what, reason, count) for (what, reason), count in unread.items())
    identities = identify(spool.scan, spool.sizes, name)
    shards = spool.split(identities.owners) if spool.sizes else 0
    # The first shard carries the whole source's account.
    loaders = [partial(_shard, spool, identities, names, n, name, [] if n else losses) for n in range(shards)]
    for number, load in enumerate(loaders):
        if (shard := load()).stays.height:
            loaders[number] = partial(replace, shard)  # It need not be loaded again.
            break
    else:
        largest = sorted(losses, key=lambda loss: -loss[2])[:_MAX_NAMED]
        causes = "; ".join(f"{count:,} of {what} ({reason})" for what, reason, count in largest)
        raise InputError(
            f"{name}: holds no stay, which takes an encounter with a start, or a known measurement with a patient and "
            f"a time.{f' Left out: {causes}.' if causes else ''}"
        )
    missing = {
        what: holder for what, (kind, holder) in _HOLDERS.items() if spool.scan(kind).head(1).collect().is_empty()
    }
    return Cohort(replace(provenance, notes=(*provenance.notes, *_notes(spool)), missing=missing), loaders)


def _shard(spool: Spool, identities: Identities, names: Names, number: int, name: str, unread: list[Loss]) -> Shard:
    settled = settle(partial(spool.read, shard=number), spool.scan(Name), identities, names)
    return assemble(name, *settled._replace(losses=unread + settled.losses))


def _records(files: dict[Path, str | None], site: Site) -> Iterator[Record]:
    for file, name in track(files.items(), "Reading messages", len(files)):
        if name:
            yield from _PARSERS[name](file, site)
        else:
            yield NotUnderstood(f"file {file.name}", "is not FHIR in JSON or HL7 v2, or cannot be read")


def _notes(spool: Spool) -> Iterator[str]:
    yield f"Where no discharge is known, {SILENCE.days} days with no data end the stay."
    guesses = spool.scan(Reading).select(pl.format("{} as {}", "guessed_from", "variable")).drop_nulls().unique()
    if named := sorted(guesses.collect(engine="streaming").to_series()):
        yield f"Local codes read by their names, to be checked: {'; '.join(named)}."
