"""SOFA for each hour of each stay, by organ."""

import numpy as np
import polars as pl

from tocsin.arrays import Integers, offsets
from tocsin.clinical.bands import points_for
from tocsin.clinical.sofa.findings import measured_findings
from tocsin.clinical.sofa.infusions import infusions
from tocsin.clinical.sofa.rules import BANDS, ORGANS, RULE_SETS, Rules
from tocsin.cohort import Shard
from tocsin.cohort.hours import end_of, hour_of
from tocsin.cohort.versions import final, standing
from tocsin.dictionary import LABORATORY

WINDOW_HOURS = 24

_UNASSESSABLE = -1
_TIME = pl.col("time")


def sofa_as_known(shard: Shard) -> pl.DataFrame:
    """For the stays' own hours, from what was known by the end of each."""
    return _sofa(shard.stays, standing(shard.events), shard.drugs, RULE_SETS["tocsin"], as_known=True)


def sofa_in_hindsight(shard: Shard, rules: Rules, hours_before: int, hours_after: int) -> pl.DataFrame:
    """From the final values by when they were measured, and for some hours on either side of each stay."""
    events = shard.events
    if not rules.results_without_admission:
        events = events.filter(~pl.col("placed_by_time").fill_null(False) | pl.col("variable").is_in(["pao2", "fio2"]))
    values, stays, drugs = final(events), shard.stays, shard.drugs
    if not rules.earlier_stays:
        values = _by_stay(stays, values, pl.col("variable").is_in([*LABORATORY, "fio2"]))
        drugs = _by_stay(stays, drugs.with_columns(time="start", charted_in=pl.lit(None, pl.String)), pl.lit(False))
        stays = stays.with_columns(admission_id="stay_id")
    if rules.origin == "first-heart-rate":
        return _sofa(_on_the_clock(stays, values), values, drugs, rules)
    widened = stays.with_columns(pl.col("first_hour") - hours_before, pl.col("last_hour") + hours_after)
    return _sofa(widened, values, drugs, rules)


def _by_stay(stays: pl.DataFrame, rows: pl.DataFrame, is_shared: pl.Expr) -> pl.DataFrame:
    """The rows as if each stay were an admission, with its own rows and the shared ones."""
    spans = stays.sort("time_zero").select(
        "admission_id",
        "stay_id",
        opens=pl.when(~pl.col("admission_id").is_first_distinct()).then("time_zero"),
        closes=pl.col("time_zero").shift(-1).over("admission_id"),
    )
    by_time = (pl.col("opens") <= _TIME).fill_null(True) & (pl.col("closes") > _TIME).fill_null(True)
    is_own = pl.coalesce(pl.col("charted_in") == pl.col("stay_id"), by_time)
    shared = rows.join(spans, on="admission_id").filter(is_own | is_shared)
    return shared.with_columns(admission_id="stay_id").select(rows.columns)


def _on_the_clock(stays: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    pulses = values.filter(pl.col("variable") == "heart_rate").group_by("admission_id")
    stays = stays.join(pulses.agg(first=_TIME.min(), last=_TIME.max()), on="admission_id", maintain_order="left")
    first, last = pl.col("first"), pl.col("last")
    # Hour 1 ends at the first whole hour from the first heart rate on.
    zero = (first - pl.duration(microseconds=1)).dt.truncate("1h")
    hours = (last.dt.truncate("1h") - first.dt.truncate("1h")).dt.total_hours()
    return stays.with_columns(time_zero=zero, first_hour=1, last_hour=hours + 1)


def _sofa(
    stays: pl.DataFrame, values: pl.DataFrame, drugs: pl.DataFrame, rules: Rules, as_known: bool = False
) -> pl.DataFrame:
    """`stay_id`, `hour`, its `end_time`, each organ (null if not assessed), `sofa`, and which are `unassessable`."""
    spans = stays.select("admission_id", "time_zero", "first_hour", "last_hour").with_row_index("stay")
    hour = hour_of(_TIME)
    if rules.origin == "first-heart-rate":
        hour -= (pl.col("time_zero") == _TIME).cast(pl.Int32)  # Clock hours all leave out their start.
    measured = measured_findings(values, rules).join(spans, on="admission_id").with_columns(first=hour, last=hour)

    running = infusions(drugs, values).join(spans, on="admission_id")
    stop, moment = pl.coalesce("stop", "start"), pl.duration(microseconds=1)
    if rules.infusions == "end-of-hour":
        first, last = hour_of(_TIME + moment), hour_of(stop + moment) - 1
    else:
        first, last = hour, hour_of(stop)
    running = running.with_columns(finding="ingredient", value=pl.col("rate").fill_null(0), first=first, last=last)

    findings = pl.concat([measured, running], how="diagonal_relaxed").filter(pl.col("first") <= pl.col("last"))
    known_from = hour_of(pl.max_horizontal("known_at", "weight_known_at")) if as_known else pl.col("first")
    findings = findings.with_columns(
        first=pl.max_horizontal("first", "first_hour", known_from),
        last=pl.min_horizontal(pl.col("last") + WINDOW_HOURS - 1, hour_of(pl.col("superseded_at")) - 1, "last_hour"),
    ).filter(pl.col("first") <= pl.col("last"))

    hours = stays.select("stay_id", "time_zero", hour=pl.int_ranges("first_hour", pl.col("last_hour") + 1))
    row_of_hour_0 = offsets(hours["hour"].list.len().to_numpy())[:-1] - stays["first_hour"].to_numpy()
    hours = hours.explode("hour").cast({"hour": pl.Int32})
    worst = pl.DataFrame({organ: _worst(findings, organ, row_of_hour_0, hours.height) for organ in ORGANS})
    unassessable = [pl.when(pl.col(organ) == _UNASSESSABLE).then(pl.lit(organ)) for organ in ORGANS]
    assessed = [pl.when(pl.col(organ) >= 0).then(organ).alias(organ) for organ in ORGANS]
    return hours.hstack(worst).select(
        "stay_id",
        "hour",
        end_of(pl.col("hour")).alias("end_time"),
        *assessed,
        sofa=pl.sum_horizontal(assessed).cast(pl.Int8),
        unassessable=pl.concat_str(unassessable, separator=", ", ignore_nulls=True).replace("", None),
    )


def _worst(findings: pl.DataFrame, organ: str, row_of_hour_0: Integers, rows: int) -> Integers:
    worst = np.full(rows, _UNASSESSABLE - 1, np.int8)
    spans = []
    for finding, bands in BANDS[organ].items():
        found = findings.filter(finding=finding)
        points = np.nan_to_num(points_for(found["value"].to_numpy(), bands), nan=_UNASSESSABLE)
        origin = row_of_hour_0[found["stay"].to_numpy()]
        spans.append([origin + found["first"].to_numpy(), origin + found["last"].to_numpy() + 1, points])
    starts, ends, points = np.concatenate(spans, axis=1).astype(np.int64)
    for level in np.unique(points):
        at_level = points == level
        covering = np.bincount(starts[at_level], minlength=rows + 1) - np.bincount(ends[at_level], minlength=rows + 1)
        worst[np.cumsum(covering)[:-1] > 0] = level
    return worst
