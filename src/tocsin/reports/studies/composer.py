"""The page of COMPOSER's study."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from tocsin.evaluation.drift import REVIEW_AT
from tocsin.reports.pages.parts import INTERVALS, Block, Bullets, Column, Page, Section, Text, table_of
from tocsin.reports.studies import composer_charts as charts
from tocsin.reports.studies.composer_charts import cohort_title
from tocsin.reports.studies.shared import grouped, inclusion_table, sources, warnings
from tocsin.studies.composer.trial import COMPARED, COMPOSER, UNGATED
from tocsin.studies.results import Study

_MODEL = Column("", "model")
_SNOOZED, _AUROC = Column("Snoozed AUROC", "snoozed_auroc", ".3f"), Column("Ordinary AUROC", "auroc", ".3f")
_EARLY = Column("Early AUROC", "early_auroc", ".3f")
_FALSE_ALARMS = Column("False alarms per patient-hour", "false_alarms_per_patient_hour", ".3f")
_BURDEN, _BURDEN_GAP = Column("Burden", "burden", ".0f"), Column("less COMPOSER's", "burden_gap", "+.0f", blank="")
_RATES = [
    Column("Stays caught", "sensitivity_by_stay", ".1%"),
    Column("Sensitivity", "sensitivity", ".1%"),
    Column("Specificity", "specificity", ".1%"),
    Column("PPV", "ppv", ".1%"),
    Column("NPV", "npv", ".1%"),
    Column("Diagnostic odds ratio", "diagnostic_odds_ratio", ".1f"),
    _FALSE_ALARMS,
]
_TESTS = [
    Column("COMPOSER against", "against"),
    Column("Difference in ordinary AUROC", "auroc_gap", "+.3f"),
    Column("DeLong's p", "delong_p", "p"),
    Column("Ratio of odds ratios", "odds_ratio_ratio", ".2f"),
    Column("Paired p", "odds_ratio_p", "p"),
]
_ABLATIONS = [
    _MODEL,
    Column("Indeterminate", "indeterminate", ".1%"),
    _FALSE_ALARMS,
    Column("less COMPOSER's", "false_alarms_per_patient_hour_gap", "+.3f", blank=""),
    *(_BURDEN, _BURDEN_GAP, _EARLY),
    Column("less COMPOSER's", "early_auroc_gap", "+.3f", blank=""),
]
_SEPTIC_HOURS, _OTHER_HOURS = (
    Column("Septic hours", "septic_hours", ".1%"),
    Column("Non-septic hours", "non_septic_hours", ".1%"),
)
_INDETERMINATE = [
    *(_OTHER_HOURS, _SEPTIC_HOURS),
    Column("Septic stays with every septic hour rejected", "septic_stays_wholly", ".1%"),
    Column("Low risk, little missing", "low_risk_little_missing", ","),
    Column("Low risk, much missing", "low_risk_much_missing", ","),
    Column("High risk, little missing", "high_risk_little_missing", ","),
    Column("High risk, much missing", "high_risk_much_missing", ","),
    Column("No vital signs", "no_vital_signs", ","),
]
_SHIFTS = [Column("Planted shift", "shift"), Column("Indeterminate", "indeterminate", ".1%")]
_LEAD = [Column("From the first alarm to", "event"), Column("Hours", "hours", ".1f"), Column("Stays", "stays", ",")]
_FOLLOWED = [
    Column("Within 72 hours", "condition", words=charts.CONDITIONS),
    Column("After a false alarm", "after_false_alarms", ".1%"),
    Column("After a quiet hour", "after_quiet_hours", ".1%"),
    Column("False alarms", "false_alarms", ","),
]
_FLOORS = [
    Column("", "figure"),
    Column("Floor", "floor", ".0%"),
    Column("Found", "estimate", ".1%"),
    Column("Lower bound", "lower_bound", ".1%"),
    Column("p", "p_value", "p"),
    Column("Shown to be above it", "is_met", words={True: "yes", False: "no"}),
    Column("Patients", "patients", ","),
    Column("Patients needed", "patients_needed", ",", blank="no number would do"),
]
_COHORTS = [
    Column("Stays", "stays", ","),
    Column("Septic", "septic_stays", ","),
    Column("Hours", "hours", ","),
    Column("Septic hours", "septic_hours", ","),
    Column("Median age", "median_age", ".0f"),
    Column("Male", "male", ".0%"),
    Column("Median hour of onset", "median_onset_hour", ".0f"),
]
_TRAINING = [Column("Setting", "setting", words=charts.SETTINGS), Column("Threshold", "threshold", ".2%")]
_HALF_LIVES = [
    Column("", "variable"),
    Column("Alpha", "alpha", ".2f"),
    Column("Half-life, hours", "half_life_hours", ".0f", blank="over 168"),
]


def composer_page(study: Study) -> Page:
    tables, accuracy = study.tables, study.tables["accuracy"]
    models = accuracy.filter(pl.col("model").is_in(COMPARED))

    def table(frame: pl.DataFrame, columns: Sequence[Column], caption: str = INTERVALS) -> Block:
        return grouped(frame, cohort_title, columns, caption)

    sections: dict[str, list[Block]] = {
        "Findings": [Bullets(_findings(tables)), *warnings(study)],
        "Discrimination": [
            Text(
                "The paper's AUROC is snoozed: an alarm silences six hours, counts as true up to 48 hours before "
                "onset, "
                "and silenced or indeterminate hours count as nothing. Read it beside the random score's. As in the "
                "paper, both networks are told the hour of the stay. The early AUROC, over hours 1 to 48, gains least "
                "from that. GB-Vital is InSight."
            ),
            table(accuracy, [_MODEL, _SNOOZED, _AUROC, _EARLY]),
        ],
        "At the threshold from development": [
            Text(
                "Each model's threshold gave 80% sensitivity, by the snoozed count, on the training stays of that care "
                "setting."
            ),
            charts.rates(charts.largest(models, tables["cohorts"])),
            table(models, [_MODEL, *_RATES]),
            table(
                tables["paired_tests"],
                _TESTS,
                "DeLong's test takes hours as independent, and so overstates. Go by the intervals, which take "
                "patients.",
            ),
        ],
        "Ablations at matched sensitivity": [
            Text(
                "Here each variant's threshold is set on the test cohort itself, in two ways. False alarms per "
                "patient-hour are at the paper's 80% sensitivity, which forgets the septic hours that the gate turns "
                "away. Burden is false alerts per 100 patient-days with 80% of septic stays alerted in the 12 hours "
                "before onset, and forgets nothing. The domain classifier saw a fifth of the first external cohort, "
                "without outcomes; those patients are in no test."
            ),
            charts.ablations(charts.largest(tables["ablations"], tables["cohorts"])),
            table(
                tables["ablations"],
                _ABLATIONS,
                f"{INTERVALS} Those of false alarms per patient-hour keep the threshold fixed, and so are too narrow "
                "to rank the variants by.",
            ),
        ],
        "Indeterminate hours": [
            table(
                tables["indeterminate"],
                _INDETERMINATE,
                f"Shares, and then the number of hours of each kind. {INTERVALS}",
            ),
            table_of(
                tables["planted_shifts"],
                _SHIFTS,
                "The internal test cohort, with its charts altered. A gate that noticed would turn more hours away.",
            ),
            *([] if tables["weekly"].is_empty() else [charts.weekly(tables["weekly"], REVIEW_AT)]),
        ],
        "What raised the risk": [
            charts.relevance(tables["relevance"]),
            table_of(tables["half_lives"], _HALF_LIVES, "The age at which the weighted input layer halves a value."),
        ],
        "Lead time": [
            table(
                tables["lead_time"],
                _LEAD,
                "Medians and quartiles, from the first alarm within 12 hours of suspicion, or of onset. So 12 is the "
                "most that those two can show.",
            )
        ],
        "What the false alarms were": [
            table(tables["false_alarms"], _FOLLOWED, "A condition that the data cannot show has no row.")
        ],
        "The paper's floors for PPV and NPV": [
            table(
                tables["floors"],
                _FLOORS,
                "One-sided tests at 5%. The patients needed are for 95% power, if what was found is the truth.",
            )
        ],
        "Cohorts": [
            inclusion_table(study),
            grouped(tables["training"], _trained_on, _TRAINING, "COMPOSER's training stays and thresholds."),
            table(tables["cohorts"], _COHORTS, "The test cohorts. Hours run from hour 4, or 2 in the ED, up to onset."),
        ],
    }
    subtitle = f"The analyses of Shashikumar et al., npj Digital Medicine 2021, on {sources(study)}."
    return Page("COMPOSER", subtitle, [Section(title, blocks) for title, blocks in sections.items()])


def _trained_on(row: Mapping[str, Any]) -> str:
    return f"{row['cohort']}: {row['stays']:,} stays, {row['epochs']} epochs"


def _findings(tables: dict[str, pl.DataFrame]) -> list[str]:
    findings = []
    for key in (
        tables["cohorts"].filter(~pl.col("simulated")).select("cohort", "test", "setting", "simulated").to_dicts()
    ):
        accuracy, ablations = (
            {row["model"]: row for row in tables[name].filter(**key).to_dicts()} for name in ("accuracy", "ablations")
        )
        own, shares = accuracy[COMPOSER], tables["indeterminate"].filter(**key).row(0, named=True)
        septic = tables["cohorts"].filter(**key)["septic_stays"].item()
        findings.append(
            f"{cohort_title(key)}, {septic:,} septic stays: snoozed AUROC {_SNOOZED.text(own)}, where a random score "
            "gets "
            f"{_SNOOZED.text(accuracy['Random'])}; ordinary AUROC {_AUROC.text(own)}. The gate turns away "
            f"{_OTHER_HOURS.cell(shares).text} of non-septic hours and {_SEPTIC_HOURS.cell(shares).text} of septic "
            "ones. "
            f"False alerts per 100 patient-days with 80% of septic stays caught: {_BURDEN.text(ablations[COMPOSER])}, "
            f"against {_BURDEN.cell(ablations[UNGATED]).text} without the gate and "
            f"{_BURDEN.cell(ablations['FFNN']).text} for the plain network."
        )
    return findings
