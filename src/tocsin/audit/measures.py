"""Every figure for every group, in the data and in each resample. The layers only read these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.audit.cases import Cases
from tocsin.audit.figures import estimate, share
from tocsin.audit.groups import Grouping
from tocsin.audit.resampling import resampled_sums
from tocsin.audit.tallies import Rows, in_patient_order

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
    cases: Cases, alerts: Flags, wanted: Sequence[tuple[Grouping, Sequence[str]]], seed: int
) -> dict[str, Measured]:
    """By column. The rates come for every grouping, and the other figures where they are named beside it."""
    rows, hours, patients = in_patient_order(cases, alerts)
    unavailable = {} if cases.has_probabilities else dict.fromkeys(["ece", "ece_equal_count"], NOT_PROBABILITIES)
    if "status" not in cases.hours and not cases.hours["abstain"].any():
        unavailable["abstention"] = "the table has no status column to mark indeterminate scores"

    tallies = {}
    for grouping, metrics in wanted:
        tallies[grouping.column, "counts"] = rows.confusion(grouping)
        if set(metrics) - {"auroc"}:
            tallies[grouping.column, "hours"] = hours.total(grouping)
        for metric in set(metrics) - unavailable.keys():
            tallies[grouping.column, metric] = (rows if metric == "auroc" else hours).tally_for(metric, grouping)
    sums = resampled_sums(tallies, patients, seed)

    measured = {}
    classes = cases.rows.select("stay", "label").unique()
    classes = classes.with_columns(cases.stays["patient"].gather(classes["stay"]))
    for grouping, metrics in wanted:
        groups = len(grouping.names)
        own = {name: sums.pop((column, name)) for column, name in list(sums) if column == grouping.column}
        own = {name: cells.reshape(groups, -1, cells.shape[1]) for name, cells in own.items()}
        counts = own["counts"].reshape(groups, 2, 2, -1)
        figures = _rates(counts)
        for metric in metrics:
            is_missing = metric in unavailable
            figures[metric] = (
                np.full_like(figures["fnr"], np.nan) if is_missing else _figure(metric, own, rows, grouping)
            )
        stays = np.bincount(grouping.of_stay[cases.is_audited], minlength=groups)
        others, septic = _patients_by_class(classes, grouping)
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


def _figure(metric: str, sums: Mapping[str, Floats], rows: Rows, grouping: Grouping) -> Floats:
    if metric != "auroc":
        # A bin's weight times its error is the size of its summed residuals, over the number of hours.
        return share(np.abs(sums[metric]).sum(axis=1), sums["hours"][:, 0])
    binned = np.stack([_binned_auroc(*np.split(group, 2)) for group in sums[metric]])
    # The resamples are of binned scores, and are moved by what binning does to the figure itself.
    return np.asarray((binned - binned[:, :1] + rows.exact_auroc(grouping)[:, None]).clip(0, 1))


def _binned_auroc(others: Floats, septic: Floats) -> Floats:
    outranked = others.cumsum(axis=0) - others / 2
    return share((septic * outranked).sum(axis=0), septic.sum(axis=0) * others.sum(axis=0))


def _patients_by_class(classes: pl.DataFrame, grouping: Grouping) -> Integers:
    stay, label, patient = (column.to_numpy() for column in classes)
    cells = 2 * len(grouping.names)
    distinct = pl.Series(patient.astype(np.int64) * cells + grouping.of_stay[stay] * 2 + label).unique().to_numpy()
    return np.bincount(distinct % cells, minlength=cells).reshape(-1, 2).T
