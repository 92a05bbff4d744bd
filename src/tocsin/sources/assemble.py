"""The last step of a reader: what it found, in the source's own words, becomes a shard."""

from collections.abc import Iterable
from datetime import timedelta

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.hours import MAX_STAY_HOURS, hour_of
from tocsin.cohort.tables import CULTURES, DIAGNOSES, DROPPED, DRUGS, EVENTS, STAYS, conform
from tocsin.cohort.values import check_mixed_values
from tocsin.dictionary.drugs import DRUG_CLASSES, ingredient_named
from tocsin.dictionary.terms import classify
from tocsin.errors import InputError

Loss = tuple[str, str, int]  # What was dropped, why, and how many.

# `unit` is as written. `text` is what stood there if `number` is null. A row that has `rejected` is kept as it is,
# which is how a retraction is recorded.
READINGS = pl.Schema(
    {
        **{name: EVENTS[name] for name in ("admission_id", "time", "known_at", "source_id", "placed_by_time")},
        **dict.fromkeys(["variable", "unit", "text", "rejected", "charted_in"], pl.String()),
        "number": pl.Float64(),
    }
)

# Results from the emergency department, or a clinic just before, often name no admission.
BEFORE_ADMISSION = timedelta(hours=24)

# A culture shows suspicion for three days, counted from its midnight if it has only a date.
CULTURES_BEFORE_ADMISSION = timedelta(days=4)

# A stay with no stated end runs until its results are known, so that the newest ones are scored. One that takes
# longer than a day came back after the patient had gone.
LAST_NEEDED = pl.when(pl.col("known_at") - pl.col("time") <= pl.duration(hours=24)).then("known_at").otherwise("time")


def assemble(
    name: str,
    stays: pl.DataFrame,
    readings: pl.DataFrame,
    drugs: pl.DataFrame | None = None,
    cultures: pl.DataFrame | None = None,
    diagnoses: pl.DataFrame | None = None,
    losses: Iterable[Loss] = (),
) -> Shard:
    """Each frame has the columns of its table that the source can fill; see the functions below for the rest.

    Rows with no time, or whose admission has no stay, are dropped and counted. `name` is for messages.
    """
    losses = list(losses)
    admissions = stays["admission_id"].cast(pl.String).implode()

    def placed(rows: pl.DataFrame | None, what: str, schema: pl.Schema, time: str | None) -> pl.DataFrame:
        rows = conform(schema.to_frame() if rows is None else rows, schema)
        owned = rows.filter(pl.col("admission_id").is_in(admissions))
        timed = owned.drop_nulls(time) if time else owned
        losses.append((what, "outside every admission that has a stay", rows.height - owned.height))
        losses.append((what, "no time", owned.height - timed.height))
        return timed

    events = clean_readings(placed(readings, "measurements", READINGS, "time"), losses)
    return Shard(
        stays=clean_stays(stays, events, name),
        events=events,
        drugs=clean_drugs(placed(drugs, "drugs", DRUGS, "start"), losses),
        cultures=clean_cultures(placed(cultures, "cultures", CULTURES, "time")),
        diagnoses=clean_diagnoses(placed(diagnoses, "diagnoses", DIAGNOSES, None)),
        dropped=as_dropped(losses),
    )


def as_dropped(losses: list[Loss]) -> pl.DataFrame:
    return pl.DataFrame(losses, DROPPED, orient="row").filter(pl.col("count") > 0)


def clean_stays(stays: pl.DataFrame, events: pl.DataFrame, name: str) -> pl.DataFrame:
    """Works out the hours from `time_zero` and `ended_at`; a stay with no end runs until its last result is in.

    `sex` and `disposition` may be in the source's words.
    """
    last = events.group_by("admission_id").agg(last_time=LAST_NEEDED.max())
    stays = conform(stays, STAYS).sort("patient_id", "time_zero", "stay_id")
    stays = stays.join(last, on="admission_id", how="left", maintain_order="left")
    next_starts = pl.col("time_zero").shift(-1).over("admission_id")
    end = pl.coalesce("ended_at", next_starts, "last_time", "time_zero")
    stays = stays.with_columns(
        first_hour=1,
        last_hour=hour_of(end).clip(1),
        sex=pl.coalesce(classify(pl.col("sex"), "sex"), "sex"),
        disposition=classify(pl.col("disposition"), "disposition"),
    )
    faults = {
        "has no start": pl.col("time_zero").is_null(),
        "is listed twice": pl.col("stay_id").is_duplicated(),
        f"is over the limit of {MAX_STAY_HOURS // 24:,} days": pl.col("last_hour") > MAX_STAY_HOURS,
    }
    for fault, is_faulty in faults.items():
        if (faulty := stays.filter(is_faulty)).height:
            raise InputError(f'{name}: stay "{faulty["stay_id"][0]}" {fault}.')
    return conform(stays, STAYS)


def clean_readings(readings: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """READINGS become events. `known_at` is never before `time`, and equals it where it is null."""
    number, text = pl.col("number"), pl.col("text")
    filled = readings.with_columns(number.fill_nan(None)).filter(
        pl.any_horizontal(pl.col("number", "text", "rejected").is_not_null())
    )
    losses.append(("measurements", "no value", readings.height - filled.height))
    filled = filled.with_columns(
        known_at=pl.max_horizontal("time", "known_at"),
        rejected=pl.coalesce("rejected", pl.when(number.is_null()).then(pl.lit("not a number"))),
    )
    parts = [check_mixed_values(filled.filter(pl.col("rejected").is_null()))]
    if filled["rejected"].count():
        parts.append(filled.drop_nulls("rejected").with_columns(written=text.str.head(100)))
    return pl.concat(conform(part, EVENTS) for part in parts)


def clean_drugs(drugs: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """Finds `ingredient` and `drug_class` from `name`. `route` may be in the source's words."""
    ingredients = {name: ingredient_named(name) for name in drugs["name"].drop_nulls().unique()}
    ingredient = pl.col("name").replace_strict(ingredients, default=None, return_dtype=pl.String)
    known = drugs.with_columns(ingredient=ingredient).drop_nulls("ingredient")
    losses.append(("drugs", "no name", drugs["name"].null_count()))
    losses.append(("drugs", "not an antimicrobial or vasoactive drug", drugs["name"].count() - known.height))

    # A name such as "gentamicin eye ointment" says more than a blank or careless route.
    by_name, start, stop = classify(pl.col("name"), "route"), pl.col("start"), pl.col("stop")
    route = pl.coalesce(pl.when(by_name == "local").then(by_name), classify(pl.col("route"), "route"), by_name)
    losses.append(("drug stop times", "before the start", known.select((stop < start).sum()).item()))
    cleaned = known.with_columns(
        drug_class=pl.col("ingredient").replace_strict(DRUG_CLASSES, return_dtype=pl.String),
        route=route,
        stop=pl.when(stop >= start).then(stop),
        known_at=pl.coalesce("known_at", start),
        prophylactic=pl.col("prophylactic").fill_null(False),
    )
    return conform(cleaned, DRUGS).unique().sort(pl.all())


def clean_cultures(cultures: pl.DataFrame) -> pl.DataFrame:
    """Finds `specimen` from `name`."""
    cancelled = pl.col("cancelled").fill_null(False)
    cleaned = cultures.with_columns(
        specimen=classify(pl.col("name"), "specimen").fill_null("other"),
        date_only=pl.col("date_only").fill_null(False),
        cancelled=cancelled,
        positive=pl.col("positive") & ~cancelled,
    )
    return conform(cleaned, CULTURES).unique().sort(pl.all())


def clean_diagnoses(diagnoses: pl.DataFrame) -> pl.DataFrame:
    code = pl.col("code").str.replace_all(r"[.\s]", "").str.to_uppercase()
    return diagnoses.drop_nulls("code").with_columns(code).unique().sort(pl.all())


def admission_by_time(rows: pl.DataFrame, spans: pl.DataFrame, time: str = "time") -> pl.DataFrame:
    """Give rows with a `patient_id` but a null `admission_id` the admission that they fall in, and `placed_by_time`.

    `spans` has `patient_id`, `admission_id`, `opens` and `closes`. Where two overlap, the earlier one wins.
    """
    is_loose = pl.col("admission_id").is_null() & pl.col(time).is_not_null()
    ordered = spans.select("patient_id", "admission_id", "opens", "closes")
    loose = rows.filter(is_loose).drop("admission_id").with_row_index("loose")
    inside = (pl.col(time) >= pl.col("opens")) & (pl.col(time) <= pl.col("closes")).fill_null(True)
    candidates = loose.select("loose", "patient_id", time).join(ordered, on="patient_id").filter(inside)
    owners = candidates.group_by("loose").agg(pl.col("admission_id").sort_by("opens", "admission_id").first())
    found = loose.join(owners, on="loose", how="left").with_columns(placed_by_time=True)
    return pl.concat([rows.filter(~is_loose), found.drop("loose")], how="diagonal")
