"""The page for the stratum-eval paper's experiment."""

import polars as pl

from tocsin.reports.pages.charts import chart, draw_dots
from tocsin.reports.pages.parts import (
    INTERVALS,
    Block,
    Bullets,
    Cell,
    Column,
    Figure,
    Page,
    RowGroup,
    Section,
    Table,
    Text,
)
from tocsin.reports.studies.shared import warnings
from tocsin.studies.results import Study

# Each run's title, and the fault that it is the first to correct.
_RUNS = {
    "paper": ("The paper", ""),
    "as_printed": ("Run as printed", ""),
    "eyes_for_gcs": (
        "True GCS total",
        "the paper takes eye opening, which is at most 4, for the Glasgow Coma Scale's total. Every stay is then "
        "under 15 and has organ dysfunction, so its sepsis is only a prescription for an antibiotic.",
    ),
    "split_by_stay": ("Split by patient", "the paper splits by stay, so one patient can be in both training and test."),
    "features_define_label": (
        "No label in the inputs",
        "creatinine and the GCS both define the label and predict it. They are taken out of the inputs.",
    ),
    "fitted_on_test": (
        "Test stays unseen",
        "the paper fills missing values with medians of all the stays, and does not say on which stays it chose its "
        "threshold; the runs before this one choose it on the test stays. Both now come from the training stays.",
    ),
    "shifted_dates": (
        "True years",
        "MIMIC shifts each patient's dates at random, so their order is not time. anchor_year_group replaces it.",
    ),
}
_AUROC = Column("AUROC", "auroc", ".3f")
_FIGURES = [
    *(Column("Septic stays", "septic_stays", ","), Column("Prevalence", "prevalence", ".3f")),
    *(Column(f"Prevalence, {sex}", f"prevalence_{sex}", ".3f") for sex in ("men", "women")),
    *(Column(f"Test stays, {sex}", f"test_{sex}", ",") for sex in ("men", "women")),
    *(Column("Cross-validated AUROC", "cv_auroc", ".3f"), _AUROC, Column("Threshold", "threshold", ".3f")),
    *(
        Column(f"{metric.upper()}, {sex}", f"{metric}_{sex}", ".3f")
        for metric in ("auroc", "ece", "fnr", "fpr")
        for sex in ("men", "women")
    ),
    *(Column("Ceilings breached", "breaches", ","), Column("AUROC's spread over time", "period_spread", ".3f")),
]


def stratum_page(study: Study) -> Page:
    runs = study.tables["runs"]
    rows = runs.to_dicts()
    paper, printed, true_total, *_, corrected = rows
    summary = (
        f"Run as printed, the experiment finds {printed['septic_stays']} of {printed['stays']} stays septic "
        f"({printed['prevalence']:.3f}, where the paper has {paper['prevalence']:.3f}) and an AUROC of "
        f"{_AUROC.text(printed)}, where the paper has {_AUROC.text(paper)}. With the true GCS total, "
        f"{true_total['septic_stays']} are septic. With every fault corrected, the AUROC is {_AUROC.text(corrected)}."
    )
    table = Table(
        ["", *(_RUNS[row["run"]][0] for row in rows)],
        [RowGroup("", [[Cell(figure.title), *map(figure.cell, rows)] for figure in _FIGURES])],
        [False, *[True] * len(rows)],
        f"Each column keeps the corrections to its left. The ceilings are the paper's: FNR 0.15, FPR 0.25. {INTERVALS}",
    )
    faults: list[Block] = [
        Bullets([f"{title}: {fault}" for title, fault in _RUNS.values() if fault]),
        Text(
            "Even so corrected, the label is not Sepsis-3: it has no culture, no rise in SOFA and no time of onset, "
            "and "
            "an antibiotic at any time in the admission counts. tocsin label gives Sepsis-3."
        ),
    ]
    sections = [
        Section("Findings", [Text(summary), *warnings(study), table, _aurocs(runs)]),
        Section("The corrections", faults),
    ]
    return Page(
        "The stratum-eval experiment, repeated",
        f"MIMIC-IV: {printed['stays']:,} ICU stays, each run audited by tocsin audit's own code.",
        sections,
    )


def _aurocs(runs: pl.DataFrame) -> Figure:
    with chart(6, 2.8) as drawn:
        draw_dots(
            drawn.axes,
            runs.with_columns(pl.col("run").replace({run: title for run, (title, _) in _RUNS.items()})),
            "run",
            "auroc",
        )
        drawn.axes.set_xlabel("AUROC on the test stays")
        return drawn.finish("With 95% intervals. A coin toss gives 0.5.")
