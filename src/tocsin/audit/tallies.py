"""The cell that each case or hour falls in, for each figure that is resampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.audit.cases import Cases
from tocsin.audit.figures import spaced
from tocsin.audit.groups import Grouping
from tocsin.audit.resampling import Tally
from tocsin.evaluation.ranking import auroc

BINS = 10

# A group with up to this many different septic scores is resampled with no binning at all.
_STEPS = 100


@dataclass(frozen=True)
class Rows:
    """In order of `patient`."""

    patient: Integers
    stay: Integers
    risk: Floats
    label: Flags
    flag: Flags  # For cases, the alert. For hours, abstention.

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.stay))

    @cached_property
    def _residuals(self) -> Floats:
        return np.asarray(self.label - self.risk)

    def total(self, grouping: Grouping) -> Tally:
        return self._tally(grouping, 0, 1, self._ones)

    def confusion(self, grouping: Grouping) -> Tally:
        return self._tally(grouping, self.label * 2 + self.flag, 4, self._ones)

    def tally_for(self, metric: str, grouping: Grouping) -> Tally:
        if metric == "abstention":
            return self._tally(grouping, 0, 1, self.flag.astype(np.float64))
        if metric == "ece":
            return self._tally(grouping, equal_width_bins(self.risk), BINS, self._residuals)
        bins = np.zeros(len(self.risk), np.int64)
        for members in self._members(grouping):
            risk = self.risk[members]
            bins[members] = _rank_bins(risk, self.label[members]) if metric == "auroc" else equal_count_bins(risk)
        if metric == "ece_equal_count":
            return self._tally(grouping, bins, BINS, self._residuals)
        width = int(bins.max()) + 1
        return self._tally(grouping, self.label * width + bins, 2 * width, self._ones)

    def exact_auroc(self, grouping: Grouping) -> Floats:
        return np.array([auroc(self.risk[members], self.label[members]) for members in self._members(grouping)])

    def _members(self, grouping: Grouping) -> list[Integers]:
        group = grouping.of_stay[self.stay]
        return [np.flatnonzero(group == position) for position in range(len(grouping.names))]

    def _tally(self, grouping: Grouping, place: Integers | int, places: int, amount: Floats) -> Tally:
        cell = grouping.of_stay[self.stay] * places + place
        return Tally(self.patient, cell.astype(np.uint16), amount, len(grouping.names) * places)


def in_patient_order(cases: Cases, alerts: Flags) -> tuple[Rows, Rows, int]:
    """The cases, the hours, and the number of patients."""
    patient_of = cases.stays["patient"].to_numpy()
    patients = int(patient_of.max()) + 1
    # Numbered by their risk, neighbours fall in the same few cells, which makes resampling several times faster.
    owner, risk = patient_of[cases.hours["stay"].to_numpy()], cases.hours["risk"].to_numpy()
    mean_risk = np.bincount(owner, risk, patients) / np.bincount(owner, minlength=patients).clip(1)
    number_of = np.empty(patients, np.int64)
    number_of[np.argsort(mean_risk, kind="stable")] = np.arange(patients)

    def ordered(rows: pl.DataFrame, flag: Flags) -> Rows:
        stay, risk, label = (column.to_numpy() for column in rows.select("stay", "risk", "label"))
        patient = number_of[patient_of[stay]]
        order = np.argsort(patient, kind="stable")
        return Rows(patient[order], stay[order], risk[order], label[order], flag[order])

    return ordered(cases.rows, alerts), ordered(cases.hours, cases.hours["abstain"].to_numpy()), patients


def equal_width_bins(risk: Floats) -> Integers:
    """The last includes 1."""
    return np.searchsorted(np.arange(1, BINS) / BINS, risk, "right")


def equal_count_bins(risk: Floats) -> Integers:
    """Equal risks share a bin."""
    return np.searchsorted(np.sort(risk)[np.arange(1, BINS) * len(risk) // BINS] if len(risk) else risk, risk, "right")


def _rank_bins(risk: Floats, label: Flags) -> Integers:
    """A bin at each of some septic scores, and one between each two."""
    steps = spaced(risk[label], _STEPS)
    return np.searchsorted(steps, risk, "left") + np.searchsorted(steps, risk, "right")
