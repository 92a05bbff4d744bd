"""Models and their scores, in a terminal."""

import polars as pl

from tocsin.models import TrainedModel


def describe_model(model: TrainedModel) -> str:
    facts = model.facts
    by_setting = [f"{setting.upper()} {threshold:.2%}" for setting, threshold in facts.setting_thresholds.items()]
    return (
        f"Trained {model.model_id} on {facts.stays:,} stays, {facts.septic_stays:,} of them septic. It alerts from a "
        f"risk of {facts.threshold:.2%}, {facts.threshold_rule}."
    ) + (f" By care setting: {', '.join(by_setting)}." if len(by_setting) > 1 else "")


def describe_scores(scores: pl.DataFrame) -> str:
    indeterminate = (scores["status"] == "indeterminate").sum()
    return (
        f"Scored {scores.height:,} hours of {scores['stay_id'].n_unique():,} stays with {scores['model_id'][0]}: "
        f"{scores['alert'].sum():,} alerts, {indeterminate:,} indeterminate hours."
    )
