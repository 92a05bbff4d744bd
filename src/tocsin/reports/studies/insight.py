"""The page of InSight's study."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tocsin.reports.pages.parts import INTERVALS, Block, Bullets, Column, Page, Section, Text, table_of
from tocsin.reports.studies import insight_charts as charts
from tocsin.reports.studies.shared import grouped, inclusion_table, sources, warnings
from tocsin.studies.insight.experiments import INSIGHT
from tocsin.studies.insight.hours import HORIZONS
from tocsin.studies.results import Study

_MODEL, _AUROC = Column("", "model"), Column("AUROC", "auroc", ".3f")
_EVERY_HOUR = Column("AUROC over every hour", "every_hour_auroc", ".3f")
_AT_80 = [
    Column("Sensitivity, at least 80%", "sensitivity", ".1%"),
    Column("Specificity there", "specificity", ".1%"),
    Column("Accuracy", "accuracy", ".1%"),
    Column("LR+", "positive_likelihood_ratio", ".2f"),
    Column("LR\N{MINUS SIGN}", "negative_likelihood_ratio", ".2f"),
    Column("Sensitivity at 80% specificity", "sensitivity_at_80_specificity", ".1%"),
]
_BRIEF = [_AUROC, *_AT_80[:2], _AT_80[-1]]
_CELLS = [
    Column(title, key, ",.0f")
    for key, title in {"tp": "True alarms", "fp": "False alarms", "fn": "Missed", "tn": "Rightly quiet"}.items()
]
_TRANSFER = [
    Column("Share of the target's training half", "share", ".0%"),
    Column("Stays", "target_stays", ","),
    Column("Cases", "target_cases", ","),
    Column("Source and target", "transfer", ".3f"),
    Column("Target only", "target_only", ".3f", blank=""),
    Column("Median weight of the target", "median_weight", "g", blank=""),
]
_COUNTS = [
    Column("Outcome", "outcome"),
    Column("Stays with it", "coded", ","),
    Column("Cases that meet the cohort rules", "cases", ","),
    Column("Of stays", "stays", ","),
]
_STAYS = [
    Column("", "septic", words={True: "Cases", False: "Controls"}),
    Column("Stays", "stays", ","),
    Column("Median age", "median_age", ".0f"),
    Column("Male", "male", ".0%"),
    Column("Hour scored: median, quartiles", "hour", ".0f"),
]
_ENDS = pl.col("hours_before").is_in([HORIZONS[0], HORIZONS[-1]])


def insight_page(study: Study) -> Page:
    tables, horizons = study.tables, study.tables["by_horizon"]
    without = [Column("Inputs", "inputs"), *_BRIEF, *_CELLS]
    sections: dict[str, list[Block]] = {
        "Findings": [Bullets(_findings(tables)), *warnings(study)],
        "By hours before onset": [
            Text(
                "As in the paper, each stay is scored once: a case at its onset or some hours before, and a control at "
                "an hour drawn to match. A fifth of the patients are held out. Ten models are fitted on folds of the "
                "rest for each horizon, and figures are their means on the held-out stays. A ward scores every hour, "
                "so that figure stands beside each."
            ),
            charts.by_horizon(horizons),
            charts.roc_curves(tables["roc_curves"]),
            grouped(
                horizons,
                _horizon,
                [_MODEL, _AUROC, _EVERY_HOUR, *_AT_80],
                f"{INTERVALS} As in the paper, thresholds are set on the held-out stays, which flatters the rates. A "
                "bedside score has few steps, and may overshoot 80%.",
            ),
            table_of(
                horizons.filter(model=INSIGHT),
                [Column("Hours before onset", "hours_before", "d"), *_CELLS],
                "InSight's confusion matrix at 80% sensitivity: the mean and deviation over the ten models.",
            ),
        ],
        "Without the variables that define a label": [
            Text(
                "The paper's sepsis is dated by heart rate, breathing and temperature, and its shock by blood "
                "pressure. Sepsis-3 uses blood pressure."
            ),
            table_of(tables["without_label_variables"], without, f"At onset. {INTERVALS}"),
        ],
        "Missing measurements and prevalence": [
            charts.robustness(tables["deletion"], tables["prevalence"]),
            table_of(
                tables["deletion"],
                [Column("Test measurements deleted", "deleted", ".0%"), *_BRIEF],
                f"At onset. {INTERVALS}",
            ),
            table_of(
                tables["prevalence"],
                [Column("Prevalence", "prevalence", ".0%"), Column("Training stays", "training_stays", ","), *_BRIEF],
                "Stays are sampled down to each prevalence, and four models fitted.",
            ),
        ],
        "Feature importance": [charts.importance(tables["importance"])],
        "Transfer learning": [
            charts.transfer(tables["transfer"]),
            grouped(
                tables["transfer"],
                lambda row: f"From {row['source']} to {row['target']}",
                _TRANSFER,
                "AUROC at onset on half of the target's patients: the mean and deviation over five draws from the "
                "other half. A quarter of each draw chooses the weight.",
            ),
        ],
        "Trained afresh at each hospital": [
            grouped(
                tables["retraining"],
                _hospital,
                [_MODEL, _AUROC, *_AT_80],
                f"Four-fold cross-validation, at onset. {INTERVALS}",
            )
        ],
        "The paper's three outcomes": [
            Text(
                "Sepsis, severe sepsis and septic shock as the paper defines them need diagnosis codes, and are dated "
                "by the very vital signs that InSight reads."
            ),
            grouped(tables["outcome_counts"], lambda row: row["cohort"], _COUNTS),
            grouped(
                tables["outcomes"].filter(_ENDS),
                lambda row: f"{_outcome(row)}, {_horizon(row).lower()}",
                [_MODEL, *_BRIEF, _EVERY_HOUR],
                INTERVALS,
            ),
            grouped(tables["outcomes_without"], _outcome, without, "At onset."),
        ],
        "Cohort": [
            inclusion_table(study),
            table_of(
                tables["scored_hours"],
                _STAYS,
                "A control can only be scored within its own stay, so where controls are short its hours stay earlier.",
            ),
        ],
    }
    subtitle = f"The experiments of Mao et al., BMJ Open 2018, on {sources(study)}."
    if tables["inclusion"]["data"].n_unique() > 1:
        subtitle += " They run on the first of these, unless a heading names another."
    return Page("InSight", subtitle, [Section(title, blocks) for title, blocks in sections.items()])


def _horizon(row: Mapping[str, Any]) -> str:
    return f"{row['hours_before']} h before onset" if row["hours_before"] else "At onset"


def _hospital(row: Mapping[str, Any]) -> str:
    return f"{row['cohort']}: {row['cases']:,} cases in {row['stays']:,} stays"


def _outcome(row: Mapping[str, Any]) -> str:
    return f"{row['cohort']}: {row['outcome']}"


def _findings(tables: dict[str, pl.DataFrame]) -> list[str]:
    findings = []
    for rows in tables["by_horizon"].filter(_ENDS).partition_by("hours_before"):
        own = rows.filter(model=INSIGHT).row(0, named=True)
        best = rows.filter(pl.col("model") != INSIGHT).top_k(1, by="auroc").row(0, named=True)
        findings.append(
            f"{_horizon(own)}, InSight's AUROC is {_AUROC.text(own)}, and {_EVERY_HOUR.text(own)} over every hour. "
            f"The best bedside score is {best['model']}, at {_AUROC.text(best)}."
        )
    sparsest = tables["deletion"].row(-1, named=True)
    findings.append(
        f"With {sparsest['deleted']:.0%} of measurements deleted, the AUROC at onset is {_AUROC.text(sparsest)}."
    )
    top = tables["importance"].filter(hours_before=0).top_k(1, by="share").row(0, named=True)
    return [*findings, f"The trees gain most from {charts.feature_title(top['feature'])}."]
