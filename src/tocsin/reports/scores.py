"""Models and their scores, in a terminal."""

from pathlib import Path

import polars as pl

from tocsin.evaluation import Evaluation
from tocsin.models import TrainedModel
from tocsin.reports.evaluation import show_evaluation
from tocsin.reports.terminal import say, show_table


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


def show_demo(scores: pl.DataFrame, evaluation: Evaluation, files: list[Path]) -> None:
    say("The patients are simulated, so the figures below say nothing about real accuracy.", describe_scores(scores))
    _show_first_alerts(scores)
    show_evaluation(evaluation)
    say("", "Wrote:", *(f"  {file}" for file in files), "Next, on your own data: tocsin score export.csv -o scores.csv")


def _show_first_alerts(scores: pl.DataFrame, stays: int = 6) -> None:
    alerts = scores.filter("alert").unique("stay_id", keep="first", maintain_order=True).head(stays)
    rows = [
        (stay, hour, f"{risk:.1%}", "none" if onset is None else onset, reason)
        for stay, hour, risk, onset, reason in alerts.select("stay_id", "hour", "risk", "onset_hour", "reason").rows()
    ]
    show_table(["Stay", "Hour", "Risk", "Onset", "Reason for the first alert"], rows, range(1, 4))
