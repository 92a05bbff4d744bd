"""The stays that scores belong to: when each began, its outcome, and its groups."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, load_definition
from tocsin.clinical.sepsis.label_file import read_labels
from tocsin.clinical.sepsis.labelling import label_cohort, with_labels
from tocsin.clinical.sepsis.sheets import times_on_clock
from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.cohort import Clock
from tocsin.cohort.grid import build_grid
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hour_of, hours_after
from tocsin.cohort.outcomes import with_episode_hours
from tocsin.cohort.tables import EVENTS, OUTCOMES, STAYS, conform
from tocsin.errors import InputError
from tocsin.evaluation.reading.options import ScoreOptions
from tocsin.evaluation.reading.runs import LAST_HOUR
from tocsin.sources import ReadSettings

_TIME = pl.col("time")


@dataclass(frozen=True)
class Reference:
    stays: pl.DataFrame  # The stays table, with outcomes and the hours of the episode.
    news2: pl.DataFrame | None  # A row for each stay, with lists of `hour` and `news2`. Only a real cohort has it.
    clock: Clock
    outcomes: str | None  # Where they are from, if they are to be used.
    # `stay_id` and `septic` of every stay that the cohort or the file of labels knows, scored or not.
    everyone: pl.DataFrame
    starts_at_first_score: bool = False  # For want of any time of arrival.


def refer_to(cohort: Cohort, options: ScoreOptions, needs_outcomes: bool, with_news2: bool) -> Reference:
    outcomes, listed = None, None
    if options.labels is not None:
        labels, ids, name = read_labels(options.labels, cohort, options.settings)
        if not ids.is_in(labels["stay_id"].implode()).any():
            raise InputError(
                f'{name}: none of its stays, such as "{labels["stay_id"].first()!s}", is among those that were scored, '
                f'such as "{ids[0]}". If one has admissions and the other stays, give --cohort too.'
            )
        listed = labels.filter(~pl.col("present_on_admission").fill_null(False))
        cohort, outcomes = with_labels(cohort, labels, "as given"), "Outcomes are from --labels."
    elif options.definition or (needs_outcomes and not cohort.provenance.definition):
        definition = options.definition or load_definition(DEFAULT_DEFINITION)
        cohort = with_labels(cohort, label_cohort(cohort, definition), definition.name)
        outcomes = f"Outcomes are by {definition.name}, applied to --cohort."
    elif needs_outcomes:
        outcomes = f"Outcomes are {cohort.provenance.definition}."
    described, news2 = zip(*cohort.map(partial(_describe, with_news2), "Reading"), strict=True)
    stays = pl.concat(described)
    everyone = (stays if listed is None or options.cohort else listed).select("stay_id", "septic")
    return Reference(stays, pl.concat(news2) if with_news2 else None, cohort.provenance.clock, outcomes, everyone)


def refer_to_own(rows: pl.DataFrame, clock: Clock, name: str, options: ScoreOptions, needs_outcomes: bool) -> Reference:
    reference = refer_to(_own_stays(rows, clock, name, options.settings), options, needs_outcomes, with_news2=False)
    return replace(
        reference, starts_at_first_score=clock != "offsets" and {"hour", "time_zero"}.isdisjoint(rows.columns)
    )


def _describe(with_news2: bool, shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame]:
    if not with_news2:
        return with_episode_hours(shard), pl.DataFrame()
    grid, news2 = build_grid(shard), BEDSIDE_SCORES["news2"]
    hours = grid.frame().with_columns(news2.points(grid).select(news2=news2.total))
    return with_episode_hours(shard), hours.group_by("stay_id").agg(pl.col("hour").cast(pl.Int16), "news2")


def _own_stays(rows: pl.DataFrame, clock: Clock, name: str, settings: ReadSettings) -> Cohort:
    """A cohort with no measurements, from the times of a table's runs: `time` for each, or else `hour`."""
    stated = [column for column in ("time_zero", "admitted_at", "onset") if column in rows]
    spans = {"first": pl.col("hour").min(), "last": LAST_HOUR.max()} if "hour" in rows else {}
    if "time" in rows:
        spans |= {"earliest": _TIME.min(), "latest": _TIME.max()}
    if "onset" in rows and "label" in rows:
        unplaced = rows.filter("label", pl.col("onset").count().over("stay_id") == 0)["stay_id"].min()
        if unplaced is not None:
            raise InputError(
                f'{name}, stay "{unplaced!s}": is septic but has no time of onset. Add it, or remove the stay.'
            )
    stays = rows.group_by("stay_id").agg(pl.col(stated).drop_nulls().first(), **spans)
    stays = stays.with_columns(
        times_on_clock(stays[column], name, clock, settings).alias(column) for column in stated if stays[column].count()
    )
    stays = conform(stays, {**stays.schema, **dict.fromkeys(("time_zero", "admitted_at", "onset"), STAYS["time_zero"])})

    if "hour" in rows:
        # A row's time is the end of its hour.
        start = hours_after(pl.col("earliest"), -pl.col("first")) if "time" in rows else pl.lit(None)
        stays = stays.with_columns(
            time_zero=pl.coalesce(start, "time_zero", pl.lit(FIXED_ORIGIN)), first_hour="first", last_hour="last"
        )
    else:
        start = pl.lit(FIXED_ORIGIN) if clock == "offsets" else pl.coalesce("time_zero", "earliest")
        stays = stays.with_columns(time_zero=start).with_columns(
            first_hour=hour_of(pl.col("earliest")).clip(1), last_hour=hour_of(pl.col("latest")).clip(1)
        )
    if (stay := stays.filter(pl.col("last_hour") > MAX_STAY_HOURS)["stay_id"].min()) is not None:
        raise InputError(
            f'{name}, stay "{stay!s}": runs for over {MAX_STAY_HOURS // 24:,} days. '
            "Correct the date, or give each visit its own id."
        )

    stays = stays.with_columns(admission_id="stay_id", patient_id="stay_id", septic=pl.col("onset").is_not_null())
    labels = conform(stays if "onset" in stated else stays.clear(), OUTCOMES)
    shard = Shard(conform(stays, STAYS), EVENTS.to_frame(), labels=labels)
    definition = "from the table's own times of onset" if "onset" in stated else None
    return Cohort(Provenance("scores", name, clock, definition), [lambda: shard])
