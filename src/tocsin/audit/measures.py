"""Every figure for every group, in the data and in each resample. The layers only read these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.audit.cases import Cases
from tocsin.audit.figures import estimate
from tocsin.audit.groups import Grouping
from tocsin.evaluation.batches import by_stay, holds_throughout, slices, with_columns
from tocsin.evaluation.bins import BINS, EQUAL_WIDTH_EDGES, bin_of, equal_count_edges
from tocsin.evaluation.ranking import auroc_statistic, scored_rows
from tocsin.evaluation.resampling import block_sums, count_blocks, resamples, share

RESAMPLES = 2000

NOT_PROBABILITIES = "the scores are not probabilities between 0 and 1"
RATES = ("fnr", "fpr", "ppv", "alert_rate")


@dataclass(frozen=True)
class Measured:
    """Each array has a row for each group."""

    grouping: Grouping
    stays: Integers
    septic_patients: Integers
    other_patients: Integers
    counts: Floats  # Cases by group, label, alert and resample.
    figures: dict[str, Floats]
    unavailable: dict[str, str]  # Why a figure exists for no group.

    def record(self, group: int, *metrics: str) -> dict[str, Any]:
        """The fields of a `GroupRecord` with these figures."""
        fields: dict[str, Any] = {
            "column": self.grouping.column,
            "group": self.grouping.names[group],
            "n": int(self.counts[group, :, :, 0].sum()),
            "stays": int(self.stays[group]),
            "not_estimable": {},
            "resamples_dropped": {},
        }
        for metric in metrics:
            figures = self.figures[metric][group]
            fields |= estimate(metric, figures)
            if fields[metric] is None:
                fields["not_estimable"][metric] = self.why_not(group, metric)
            elif dropped := int(np.isnan(figures).sum()):
                fields["resamples_dropped"][metric] = dropped
        return fields

    def records(self, *metrics: str) -> list[dict[str, Any]]:
        return [self.record(group, *metrics) for group in range(len(self.stays))]

    def patients_behind(self, metric: str) -> Integers:
        """For each group, the patients on whom that figure rests."""
        septic, others = self.septic_patients, self.other_patients
        behind = {"auroc": np.minimum(septic, others), "fnr": septic, "fpr": others}
        return behind.get(metric, np.maximum(septic, others))

    def why_not(self, group: int, metric: str) -> str:
        if metric in self.unavailable:
            return self.unavailable[metric]
        if not self.stays[group]:
            return "none of the group's stays could be audited"
        if metric == "ppv":
            return "the group had no alert"
        return "the group has no case without sepsis" if self.septic_patients[group] else "the group has no septic case"


def measure(
    cases: Cases, alerts: pl.Expr, wanted: Sequence[tuple[Grouping, Sequence[str]]], seed: int
) -> dict[str, Measured]:
    """By column. The rates come for every grouping, and the other figures where they are named beside it."""
    unavailable = {} if cases.has_probabilities else dict.fromkeys(["ece", "ece_equal_count"], NOT_PROBABILITIES)
    if "status" not in cases.hours and holds_throughout(cases.hours, cases.is_counted, ~pl.col("abstain")):
        unavailable["abstention"] = "the table has no status column to mark indeterminate scores"
    owners, label, alert = cases.stays["patient"].to_numpy(), pl.col("label"), pl.col("alerts")
    patients = int(owners.max()) + 1
    weights = resamples(patients, seed, RESAMPLES)
    cells = {"tn": ~label & ~alert, "fp": ~label & alert, "fn": label & ~alert, "tp": label & alert}
    decided = with_columns(cases.rows, alerts=alerts)
    confusion = by_stay(decided, cases.is_case, **{name: cell.sum() for name, cell in cells.items()})
    abstained = by_stay(cases.hours, cases.is_counted, abstained=pl.col("abstain").sum(), hours=pl.len())

    def drawn(by_stays: pl.DataFrame, grouping: Grouping) -> Floats:
        """The columns after `stay`, summed by group and resample."""
        stay, *amounts = (column.to_numpy() for column in by_stays)
        owner, group, groups = owners[stay], grouping.of_stay[stay], len(grouping.names)
        return np.stack([block_sums(owner, patients, each, group, groups) @ weights for each in amounts])

    measured = {}
    for grouping, metrics in wanted:
        groups = len(grouping.names)
        counts = drawn(confusion, grouping).swapaxes(0, 1).reshape(groups, 2, 2, -1)
        figures = _rates(counts) | {metric: np.full((groups, 1 + RESAMPLES), np.nan) for metric in metrics}
        available = set(metrics) - unavailable.keys()
        if "abstention" in available:
            figures["abstention"] = share(*drawn(abstained, grouping))
        for group in range(groups):
            if "auroc" in available:
                is_member = cases.is_case & grouping.holds(group)
                figures["auroc"][group] = auroc_statistic(*scored_rows(cases.rows, is_member), patients)(weights)
            if "ece" in available:
                is_member = cases.is_counted & grouping.holds(group)
                errors = _calibration_errors(*scored_rows(cases.hours, is_member), patients, weights)
                for metric in available & errors.keys():
                    figures[metric][group] = errors[metric]
        stays = np.bincount(grouping.of_stay[cases.is_audited], minlength=groups)
        others, septic = _patients_by_class(cases, grouping)
        measured[grouping.column] = Measured(grouping, stays, septic, others, counts, figures, unavailable)
    return measured


def _rates(counts: Floats) -> dict[str, Floats]:
    (tn, fp), (fn, tp) = np.moveaxis(counts, 0, 2)
    return {
        "fnr": share(fn, fn + tp),
        "fpr": share(fp, fp + tn),
        "ppv": share(tp, tp + fp),
        "alert_rate": share(tp + fp, tp + fp + fn + tn),
        "base_rate": share(tp + fn, tp + fp + fn + tn),
    }


def _calibration_errors(
    risk: Floats, label: Flags, owners: Integers, patients: int, weights: Floats
) -> dict[str, Floats]:
    edges = {"ece": EQUAL_WIDTH_EDGES, "ece_equal_count": equal_count_edges(np.sort(risk))}
    hours, residuals = np.zeros((1, count_blocks(patients))), np.zeros((len(edges), BINS, count_blocks(patients)))
    for rows in slices(len(risk)):
        hours += block_sums(owners[rows], patients, None)
        errors = label[rows] - risk[rows]
        residuals += [block_sums(owners[rows], patients, errors, bin_of(at, risk[rows]), BINS) for at in edges.values()]
    # A bin's weight times its error is the size of its summed residuals, over the number of hours.
    return dict(zip(edges, share(np.abs(residuals @ weights).sum(axis=1), hours @ weights), strict=True))


def _patients_by_class(cases: Cases, grouping: Grouping) -> Iterator[Integers]:
    """In each group, those who have a case without sepsis; and then those who have one with it."""
    groups, septic = len(grouping.names), pl.col("septic")
    for has_class in (septic < pl.col("cases"), septic > 0):
        stay = cases.sizes.filter(has_class)["stay"]
        pairs = cases.stays["patient"].gather(stay).cast(pl.Int64) * groups + grouping.of_stay[stay.to_numpy()]
        yield np.bincount(pairs.unique().to_numpy() % groups, minlength=groups)
