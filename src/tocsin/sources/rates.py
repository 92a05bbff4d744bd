"""An infusion that is charted as a series of rates becomes rows with a start and a stop."""

from datetime import timedelta

import polars as pl

from tocsin.sources.assemble import Loss

# Rates are charted about hourly, and often nothing marks the end.
RATE_LAPSES = timedelta(hours=2)

RATES_NOTE = "An infusion's rate holds until the next one is charted, for at most 2 hours."

_SERIES = ["admission_id", "name"]


def infusions_from_rates(rates: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """Drugs, from rows with `admission_id`, `name`, `start`, `known_at`, `dose` and `dose_unit`. Zero stops one."""
    dose = pl.col("dose")
    usable = rates.filter(dose >= 0, dose.is_finite())
    losses.append(("infusions", "no rate", rates.height - usable.height))
    infusions = running(usable, dose > 0, RATE_LAPSES)
    return infusions.with_columns(known_at=pl.max_horizontal("known_at", "start"))


def running(rates: pl.DataFrame, is_on: pl.Expr, lapses: timedelta) -> pl.DataFrame:
    """The rates that are on, each with a `stop`: when the next is charted, or when it lapses if that is sooner."""
    start = pl.col("start")
    following = rates.select(*_SERIES, "start").unique().sort("start")
    following = following.with_columns(next_charted=start.shift(-1).over(_SERIES))
    on = rates.filter(is_on).join(following, on=[*_SERIES, "start"], how="left")
    stop = pl.min_horizontal("next_charted", start + lapses)
    return on.with_columns(stop=stop, route=pl.lit("intravenous"), is_order=False).drop("next_charted")
