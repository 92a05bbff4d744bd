"""What besides sepsis may lie behind an alarm: five of the six conditions in COMPOSER's account of false alarms.

The paper names them. The rules are ours, and docs/evaluation.md lists them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

import polars as pl

from tocsin.clinical.breathing import charted
from tocsin.clinical.sepsis.cdc_ase_rules import Rules
from tocsin.clinical.sepsis.definition import load_definition
from tocsin.clinical.sepsis.diagnosis_codes import has_code
from tocsin.clinical.sepsis.sepsis3_settings import Sepsis3Choices
from tocsin.clinical.sepsis.suspicion import antibiotics, suspicions
from tocsin.clinical.sofa.infusions import infusions
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import STAY_ENDS, hour_of
from tocsin.cohort.versions import final

# KDIGO's creatinine criteria: a rise of 0.3 mg/dL within 48 hours, or to 1.5 times within 7 days.
_CREATININE_RISE, _RISE_WITHIN = 0.3, "48h"
_CREATININE_RATIO, _RATIO_WITHIN = 1.5, "7d"


class Found(NamedTuple):
    spans: pl.DataFrame  # `admission_id`, `start` and `stop`.
    records: list[pl.DataFrame]  # Rows with `admission_id`, of each kind that is needed to tell.


@dataclass(frozen=True)
class Condition:
    find: Callable[[Shard], Found]
    needs: str
    # A site that records a drug or a test for anyone is taken to record it for all. How a stay ended is its own.
    recorded_by: str = "site"


class Conditions(NamedTuple):
    spans: pl.DataFrame  # `stay_id`, `condition`, `first_hour` and `last_hour`, from all of the stay's admission.
    can_show: pl.DataFrame  # `stay_id`, and a flag for each condition.


def _values(shard: Shard, variable: str) -> pl.DataFrame:
    return final(shard.events.filter(pl.col("variable") == variable))


def _moments(rows: pl.DataFrame, time: str) -> pl.DataFrame:
    return rows.select("admission_id", start=time, stop=time)


def _infection_without_dysfunction(shard: Shard) -> Found:
    sepsis3 = cast(Sepsis3Choices, load_definition("sepsis3"))
    suspected, suspicion = suspicions(shard, sepsis3), pl.col("suspicion_time")
    if suspected.height:
        # A stay's label has its first suspicion that came with organ dysfunction, or that may have.
        labels = sepsis3.label(shard).select("stay_id", septic_from="suspicion_time")
        suspected = suspected.join(shard.stays.join(labels, on="stay_id"), on="admission_id").filter(
            suspicion.is_between("time_zero", STAY_ENDS), (suspicion < pl.col("septic_from")).fill_null(True)
        )
    records = [shard.cultures.filter(specimen="blood"), antibiotics(shard.drugs, sepsis3.antibiotic_route)]
    return Found(_moments(suspected, "suspicion_time"), records)


def _vasopressors(shard: Shard) -> Found:
    running = infusions(shard.drugs, _values(shard, "weight")).filter(drug_class="vasopressor")
    return Found(running.select("admission_id", "start", stop=pl.coalesce("stop", "start")), [running])


def _ventilation(shard: Shard) -> Found:
    entries = charted(_values(shard, "ventilated"), "ventilated")
    return Found(_moments(entries.filter(ventilated=1), "time"), [entries])


def _kidney_injury(shard: Shard) -> Found:
    results, creatinine = charted(_values(shard, "creatinine"), "creatinine"), pl.col("creatinine")

    def lowest(within: str) -> pl.Expr:
        return creatinine.rolling_min_by("time", within, closed="both").over("admission_id")

    # Rounded, so that 0.9 to 1.2 is a rise of 0.3.
    has_risen = (creatinine - lowest(_RISE_WITHIN)).round(4) >= _CREATININE_RISE
    has_multiplied = (creatinine / lowest(_RATIO_WITHIN)).round(4) >= _CREATININE_RATIO
    end_stage = has_code(shard.diagnoses, cast(Rules, load_definition("cdc-ase")).end_stage_renal_codes)
    return Found(_moments(results.filter(has_risen | has_multiplied, ~end_stage), "time"), [results])


def _death_or_hospice(shard: Shard) -> Found:
    is_end_of_life = pl.col("disposition").is_in(["died", "hospice"])
    known = shard.stays.filter(~is_end_of_life | pl.col("discharged_at").is_not_null())
    return Found(_moments(known.filter(is_end_of_life), "discharged_at"), [known])


CONDITIONS = {
    "infection_without_dysfunction": Condition(
        _infection_without_dysfunction, "blood cultures with intravenous antibiotics"
    ),
    "vasopressors": Condition(_vasopressors, "vasopressor infusions"),
    "ventilation": Condition(_ventilation, "ventilation"),
    "kidney_injury": Condition(_kidney_injury, "creatinine"),
    "death_or_hospice": Condition(_death_or_hospice, "discharge dispositions", recorded_by="stay_id"),
}


def find_conditions(cohort: Cohort) -> Conditions:
    spans, records = zip(*cohort.map(_in_shard, "Looking for other conditions"), strict=True)
    can_show = {
        name: pl.all_horizontal(pl.col(f"^{name} \\d+$").any().over(condition.recorded_by))
        for name, condition in CONDITIONS.items()
    }
    return Conditions(pl.concat(spans), pl.concat(records).select("stay_id", **can_show))


def _in_shard(shard: Shard) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The spans, and for each stay whether its admission has each kind of record."""
    stays, spans, has = shard.stays.select("stay_id", "admission_id", "time_zero"), [], {}
    for name, condition in CONDITIONS.items():
        found = condition.find(shard)
        hours = {"first_hour": hour_of(pl.col("start")), "last_hour": hour_of(pl.col("stop"))}
        spans.append(stays.join(found.spans, on="admission_id").select("stay_id", condition=pl.lit(name), **hours))
        for kind, rows in enumerate(found.records):
            has[f"{name} {kind}"] = pl.col("admission_id").is_in(rows["admission_id"].unique().implode())
    return pl.concat(spans).unique(), shard.stays.select("stay_id", "site", **has)
