"""Models and their scores, in a terminal."""

import polars as pl

from tocsin.models import TrainedModel

# Of a score table, which may be too long to hold.
SCORE_TOTALS = (
    pl.len().alias("hours"),
    pl.col("stay_id").n_unique().alias("stays"),
    pl.col("model_id").first(),
    pl.col("alert").sum().alias("alerts"),
    (pl.col("status") == "indeterminate").sum().alias("indeterminate"),
)


def describe_model(model: TrainedModel) -> str:
    facts = model.facts
    trained = f"Trained {model.model_id} on {facts.stays:,} stays, {facts.septic_stays:,} of them septic."
    return f"{trained} {describe_threshold(model)}"


def describe_threshold(model: TrainedModel) -> str:
    facts = model.facts
    by_setting = [f"{setting.upper()} {threshold:.2%}" for setting, threshold in facts.setting_thresholds.items()]
    settings = f" By care setting: {', '.join(by_setting)}." if len(by_setting) > 1 else ""
    high = facts.summary.high if facts.guarantee and facts.summary else 0
    caution = f" That makes {high:.0%} of hours high, so an alert says little about who is ill." if high > 0.5 else ""
    return f"It alerts from a risk of {facts.threshold:.2%}, {facts.threshold_rule}.{settings}{caution}"


def describe_scores(totals: pl.DataFrame) -> str:
    """From the `SCORE_TOTALS`."""
    return (
        "Scored {hours:,} hours of {stays:,} stays with {model_id}: {alerts:,} alerts, "
        "{indeterminate:,} indeterminate hours."
    ).format_map(totals.row(0, named=True))
