"""The paper's experiments on one cohort and one outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.evaluation.ranking import auroc
from tocsin.evaluation.resampling import Row
from tocsin.models.eligibility import SIX_VITALS
from tocsin.models.insight.features import ROW
from tocsin.studies.insight.hours import COMPARATORS, HORIZONS, Charts, charts_of
from tocsin.studies.insight.protocol import comparator, fit_folds, judge, margins

INSIGHT = "InSight"
DELETED = (0, 0.1, 0.2, 0.4, 0.6)
PREVALENCES = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)

# The paper's sepsis and severe sepsis are made of the first set, and its shock of the second. So is part of SOFA.
WITHOUT = {
    "Without heart rate, breathing and temperature": ("heart_rate", "resp_rate", "temperature"),
    "Without blood pressure": ("sbp", "dbp"),
}

_ROC_POINTS = 101
_PREVALENCE_FOLDS = 4


@dataclass(frozen=True)
class Experiments:
    cohort: Cohort
    training: Charts
    test: Charts
    seed: int

    @cached_property
    def models(self) -> list[list[str]]:
        """For each horizon, each fold's trees."""
        return [fit_folds(self.training, self.training.examples(hours), self.seed) for hours in HORIZONS]

    def _scores(self, hours_before: int) -> dict[str, list[Floats]]:
        features, _ = self.test.examples(hours_before)
        own = {INSIGHT: [margins(trees, features) for trees in self.models[hours_before]]}
        return own | {title: comparator(self.test, name, hours_before) for name, title in COMPARATORS.items()}

    def by_horizon(self) -> Iterator[Row]:
        """Beside each figure, the same models' AUROC over every hour up to onset, as a ward would meet them."""
        rows = self.test.hours.with_row_index("row").join(self.test.stays, on="stay_id", how="semi")
        features = self.test.features[rows["row"].to_numpy()]
        for hours_before in HORIZONS:
            label = (rows["hour"] >= rows["onset_hour"] - hours_before).fill_null(False).to_numpy()
            hourly = {INSIGHT: np.mean([auroc(margins(trees, features), label) for trees in self.models[hours_before]])}
            hourly |= {title: np.float64(auroc(rows[name].to_numpy(), label)) for name, title in COMPARATORS.items()}
            for name, scores in self._scores(hours_before).items():
                found = judge(scores, self.test, self.seed)
                yield {"hours_before": hours_before, "model": name, **found, "every_hour_auroc": float(hourly[name])}

    def roc_curves(self) -> Iterator[Row]:
        """Averaged over the folds' models at fixed false positive rates."""
        from sklearn.metrics import roc_curve

        rates = np.linspace(0, 1, _ROC_POINTS)
        for hours_before in (HORIZONS[0], HORIZONS[-1]):
            for name, scores in self._scores(hours_before).items():
                curves = [np.interp(rates, *roc_curve(self.test.septic, score)[:2]) for score in scores]
                for rate, sensitivity in zip(rates.tolist(), np.mean(curves, axis=0).tolist(), strict=True):
                    yield {
                        "hours_before": hours_before,
                        "model": name,
                        "false_positive_rate": rate,
                        "sensitivity": sensitivity,
                    }

    def without_label_variables(self) -> Iterator[Row]:
        (features, septic), (unseen, _) = self.training.examples(0), self.test.examples(0)
        yield {"inputs": "All six vital signs"} | judge(self._scores(0)[INSIGHT], self.test, self.seed)
        for title, vitals in WITHOUT.items():
            is_kept = np.array([not name.startswith(vitals) for name in ROW])
            models = fit_folds(self.training, (np.where(is_kept, features, 0), septic), self.seed)
            yield {"inputs": title} | judge([margins(trees, unseen) for trees in models], self.test, self.seed)

    def with_deletion(self) -> Iterator[Row]:
        for share in DELETED:
            sparse = self.cohort.then(partial(_delete, share, self.seed))
            features, _ = charts_of(sparse, self.test.stays, with_comparators=False).examples(0)
            yield {"deleted": share} | judge(
                [margins(trees, features) for trees in self.models[0]], self.test, self.seed
            )

    def by_prevalence(self) -> Iterator[Row]:
        """Training and test stays are both sampled down to each prevalence."""
        for prevalence in PREVALENCES:
            training, test = (_with_prevalence(part, prevalence, self.seed) for part in (self.training, self.test))
            if min(training.septic.sum(), (~training.septic).sum()) >= 2 * _PREVALENCE_FOLDS:
                models = fit_folds(training, training.examples(0), self.seed, _PREVALENCE_FOLDS)
                found = judge([margins(trees, test.examples(0)[0]) for trees in models], test, self.seed)
                yield {"prevalence": prevalence, "training_stays": training.stays.height, **found}

    def importance(self) -> Iterator[Row]:
        """Each feature's share of the trees' gain."""
        import lightgbm

        for hours_before in (HORIZONS[0], HORIZONS[-1]):
            boosters = (lightgbm.Booster(model_str=trees) for trees in self.models[hours_before])
            gains = np.sum([booster.feature_importance("gain") for booster in boosters], axis=0)
            for name, gain in zip(ROW, gains / max(gains.sum(), 1e-12), strict=True):
                yield {"hours_before": hours_before, "feature": name, "share": float(gain)}


def _delete(share: float, seed: int, shard: Shard) -> Shard:
    """A measurement that goes at one share goes at every larger one."""
    chance = pl.struct("admission_id", "variable", "time").hash(seed) / 2**64
    return replace(shard, events=shard.events.filter(pl.col("variable").is_in(SIX_VITALS), chance >= share))


def _with_prevalence(charts: Charts, prevalence: float, seed: int) -> Charts:
    cases, controls = np.flatnonzero(charts.septic), np.flatnonzero(~charts.septic)
    total, random = min(len(cases) / prevalence, len(controls) / (1 - prevalence)), np.random.default_rng(seed)
    is_kept = np.zeros(len(charts.septic), np.bool_)
    for stays, share in ((cases, prevalence), (controls, 1 - prevalence)):
        is_kept[random.permutation(stays)[: max(round(total * share), 1)]] = True
    return charts.only(is_kept)
