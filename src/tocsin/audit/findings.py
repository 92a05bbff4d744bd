"""Differences that are too large for chance, and large enough to matter.

Each layer makes many comparisons, and shares out among them (Bonferroni) a 5% chance of any false finding.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from tocsin.arrays import Flags
from tocsin.audit.figures import Record
from tocsin.audit.groups import EVERYONE, PERIOD
from tocsin.audit.measures import Measured
from tocsin.evaluation.resampling import share

FALSE_FINDING_RATE = 0.05

# With fewer patients behind a figure, resampling understates how far chance can move it.
MIN_PATIENTS = 20

SMALLEST_DIFFERENCE = {"auroc": 0.02, "fnr": 0.05, "fpr": 0.05, "abstention": 0.02, "intercept": 0.2, "slope": 0.15}

_SAYINGS = {
    "auroc": "the score tells sepsis from no sepsis less well (AUROC {:.3f}, against {:.3f} {})",
    "fnr": "more sepsis is missed ({:.1%}, against {:.1%} {})",
    "fpr": "false alarms are commoner ({:.1%}, against {:.1%} {})",
    "abstention": "the model more often declines to answer ({:.1%}, against {:.1%} {})",
}


class Finding(Record, frozen=True):
    column: str
    group: str
    metric: str
    value: float
    reference: float
    text: str


class Comparison(NamedTuple):
    finding: Finding
    excess: float  # How far the figure is from its reference, in the bad direction.
    z: float  # The same in standard errors.


class Tested(Record, frozen=True):
    findings: list[Finding]
    comparisons: int  # With none, an empty list of findings says nothing.


def tested(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """The fields of `Tested`."""
    critical = NormalDist().inv_cdf(1 - FALSE_FINDING_RATE / 2 / max(len(comparisons), 1))
    clear = [
        each for each in comparisons if each.z > critical and each.excess >= SMALLEST_DIFFERENCE[each.finding.metric]
    ]
    return {"findings": [each.finding for each in clear], "comparisons": len(comparisons)}


def against_the_rest(measured: Measured, metrics: Sequence[str]) -> Iterator[Comparison]:
    groups = np.arange(len(measured.grouping.names))
    for metric in metrics:
        for group in groups:
            if comparison := compare(measured, metric, int(group), groups != group, "in the others"):
                yield comparison


def compare(measured: Measured, metric: str, group: int, others: Flags, where: str) -> Comparison | None:
    """One group against the weighted mean of others, on the same resamples. None if either side is too small."""
    figures = measured.figures[metric]
    patients = measured.patients_behind(metric) * ~np.isnan(figures[:, 0])
    if min(patients[group], patients[others].sum()) < MIN_PATIENTS:
        return None
    weights = patients[others, None] * ~np.isnan(figures[others])
    reference = share(np.nansum(figures[others] * weights, axis=0), weights.sum(axis=0))
    excess = (figures[group] - reference) * (-1 if metric == "auroc" else 1)
    column, name, value = measured.grouping.column, measured.grouping.names[group], figures[group, 0]
    text = f"{title(column, name)}: {_SAYINGS[metric].format(value, reference[0], where)}."
    finding = Finding(column=column, group=name, metric=metric, value=value, reference=reference[0], text=text)
    return Comparison(finding, excess[0], excess[0] / max(float(np.nanstd(excess[1:])), 1e-12))


def heading(column: str) -> str:
    words = column.replace(PERIOD, "period").replace("_", " ")
    return words[:1].upper() + words[1:]


def title(column: str, group: str) -> str:
    return heading(column) if column == EVERYONE else f"{heading(column)} “{group}”"
