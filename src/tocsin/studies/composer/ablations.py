"""What each part of COMPOSER is worth, with every variant set to the same sensitivity on the test cohort."""

import math
from collections.abc import Iterator

import polars as pl

from tocsin.evaluation.counts import counts_by_patient, rate_statistics
from tocsin.evaluation.figures import Score
from tocsin.evaluation.operating_point import at_threshold
from tocsin.evaluation.resampling import Row, Statistic, difference, estimates
from tocsin.evaluation.snoozed import judge_snoozed, threshold_at_snoozed_sensitivity
from tocsin.studies.composer.trial import COMPOSER, UNGATED, Tested
from tocsin.studies.composer.validation import AREAS

_COSTS = ("false_alarms_per_patient_hour", "burden")


def ablations(tested: Tested, seed: int) -> Iterator[Row]:
    if UNGATED not in tested.hours:
        return
    whole = _statistics(tested.hours[COMPOSER], tested.patients)
    for name, hours in tested.hours.items():
        own = whole if name == COMPOSER else _statistics(hours, tested.patients)
        gaps = {
            f"{key}_gap": difference(own[key], whole[key])
            for key in (*_COSTS, "early_auroc")
            if key in own and key in whole
        }
        found = estimates(own | ({} if name == COMPOSER else gaps), tested.patients, seed)
        yield {"model": name, "indeterminate": hours["abstain"].mean(), **found}


def _statistics(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """The paper's sensitivity forgets the septic hours that the gate turns away. Burden counts them as misses."""
    statistics = {key: of for key, of in Score(hours, patients).headline.items() if key in (*AREAS, "burden")}
    if not math.isnan(threshold := threshold_at_snoozed_sensitivity(hours)):
        rates = rate_statistics(counts_by_patient(at_threshold(hours, threshold), judge_snoozed), patients)
        statistics |= {key: rates[key] for key in ("sensitivity", "false_alarms_per_patient_hour")}
    return statistics
