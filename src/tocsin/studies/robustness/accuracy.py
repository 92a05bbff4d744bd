"""A model and NEWS2 on the same hours."""

from dataclasses import dataclass, replace

import polars as pl

from tocsin.cohort import Cohort
from tocsin.evaluation.burden import burden_curve, walk_to_onset
from tocsin.evaluation.figures import alert_figures, burden_statistic, early_auroc, status_figures
from tocsin.evaluation.resampling import Row, Statistic, estimates
from tocsin.evaluation.score_table import read_scores, renumbered
from tocsin.models import Model, load_model
from tocsin.models.scoring import score_shard

# With fewer, resampling patients gives an interval that means nothing.
MIN_ONSETS = 5

_READ = ("stay_id", "patient_id", "hour", "risk", "status", "alert", "label", "onset_hour", "onset_known", "news2")


@dataclass(frozen=True)
class Scored:
    """The hours of the stays whose outcome is known, as `read_scores` gives them, row for row."""

    model: pl.DataFrame
    news2: pl.DataFrame

    def only(self, stays: pl.DataFrame) -> Scored:
        is_kept = pl.col("stay_id").is_in(stays["stay_id"].implode())
        return replace(self, model=renumbered(self.model.filter(is_kept)), news2=renumbered(self.news2.filter(is_kept)))


def score_both(cohort: Cohort, model: Model) -> Scored:
    both, horizon = (model, load_model("news2")), model.horizon_hours
    shards = cohort.map(lambda shard: [score_shard(shard, each, horizon).select(_READ) for each in both], "Scoring")
    return Scored(
        *(read_scores(pl.concat(parts), horizon).hours_with("stay_id") for parts in zip(*shards, strict=True))
    )


def accuracy(scored: Scored, seed: int) -> Row:
    """NEWS2's figures, at its usual threshold, start with `news2_`."""
    patients = scored.model["patient"].n_unique()
    onsets, early_onsets = (int(walk_to_onset(scored.model, early).septic.sum()) for early in (False, True))
    statistics: dict[str, Statistic] = {}
    for prefix, hours in {"": scored.model, "news2_": scored.news2}.items():
        alerts = alert_figures(hours, patients)
        found = {
            "false_alerts_per_100_days": alerts["false_alerts_per_100_days"],
            "indeterminate": status_figures(hours, patients)["indeterminate"],
        }
        if onsets >= MIN_ONSETS:
            found["caught"] = alerts["caught"]
        if early_onsets >= MIN_ONSETS:
            found |= _early_figures(hours, patients)
        statistics |= {prefix + name: statistic for name, statistic in found.items()}
    counts = {"stays": scored.model["stay"].n_unique(), "onsets": onsets, "early_onsets": early_onsets}
    return counts | estimates(statistics, patients, seed)


def _early_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    walk = walk_to_onset(hours, early=True)
    burden = burden_statistic(walk, burden_curve(walk), patients)
    return {"early_auroc": early_auroc(hours, patients)} | ({"early_burden": burden} if burden else {})
