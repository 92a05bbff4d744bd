"""The page that sets every model and bedside score side by side."""

import polars as pl

from tocsin.evaluation.burden import TARGET_CAUGHT
from tocsin.reports.pages.charts import GREY, chart, draw_dots, draw_lines, in_percent
from tocsin.reports.pages.parts import INTERVALS, Block, Column, Figure, Page, Section, Text, table_of
from tocsin.reports.studies.shared import warnings
from tocsin.studies.results import Study

_TITLES = {
    **{"boosted": "Boosted", "composer": "COMPOSER", "ffnn": "FFNN", "insight": "InSight"},
    **{"sirs": "SIRS", "qsofa": "qSOFA", "mews": "MEWS", "news2": "NEWS2", "sofa": "SOFA"},
    **{"random": "Random", "elapsed_time": "Elapsed time", "blind_timer": "Blind timer"},
}
_MODEL = Column("", "model")
_HEADLINES = [
    Column("Early burden", "early_burden", ".0f"),
    Column("Early AUROC", "early_auroc", ".3f", blank=""),
    Column("Burden", "burden", ".0f"),
    Column("AUROC", "auroc", ".3f", blank=""),
    Column("AUPRC", "auprc", ".3f", blank=""),
    Column("Snoozed AUROC", "snoozed_auroc", ".3f", blank=""),
]
_GAPS = [Column("Early burden", "early_burden_gap", "+.0f"), Column("Early AUROC", "early_auroc_gap", "+.3f")]
_AS_SET = [
    Column("Septic stays caught", "caught", ".0%"),
    Column("Onsets after hour 49 caught", "late_onsets_caught", ".0%"),
    Column("False alerts per 100 days", "false_alerts_per_100_days", ".0f"),
    Column("All alerts per 100 days", "alerts_per_100_days", ".0f"),
    Column("Indeterminate hours", "indeterminate", ".1%"),
    Column("Challenge utility", "utility", ".3f"),
]


def compare_page(study: Study) -> Page:
    cohort = study.tables["cohort"].row(0, named=True)
    models, curves = (_titled(study.tables[name]) for name in ("models", "burden_curves"))
    scored = models.filter(~pl.col("model").is_in(["Random", "Elapsed time", "Blind timer"]))
    findings: list[Block] = [
        *warnings(study),
        Text(
            "Burden is the false alerts per 100 patient-days that it takes to catch 80% of septic stays in the 12 "
            "hours "
            "before onset; lower is better. Early means hours 1 to 48. The snoozed AUROC flatters even a random score."
        ),
        table_of(models, [_MODEL, *_HEADLINES], INTERVALS),
        _headlines(models),
    ]
    gaps = Text(f"Each one's figure less that of {scored['model'][0]}, on the same resamples of patients.")
    as_set = Text("Each model alerts at the threshold chosen inside its fold, and each bedside score at its usual one.")
    sections = [
        Section("Findings", findings),
        Section("Paired differences", [gaps, table_of(scored[1:], [_MODEL, *_GAPS], INTERVALS)]),
        Section(
            "At their own thresholds",
            [as_set, table_of(scored.drop_nulls("alerts_per_100_days"), [_MODEL, *_AS_SET], INTERVALS)],
        ),
    ]
    if not curves.is_empty():
        sections.insert(1, Section("False alerts against stays caught", [_curves(curves)]))
    subtitle = (
        "{data}: {stays:,} stays of {patients:,} patients, {septic_stays:,} of them septic. {folds} folds by patient; "
        "an hour is positive from {horizon_hours} hours before onset."
    )
    return Page("Models and bedside scores compared", subtitle.format(**cohort), sections)


def _titled(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if frame.is_empty() else frame.with_columns(pl.col("model").replace(_TITLES))


def _headlines(models: pl.DataFrame) -> Figure:
    with chart(8, 3.8, columns=2, sharey=True) as drawn:
        for axes, column in zip(drawn.panels, _HEADLINES, strict=False):
            if column.key in models:
                draw_dots(axes, models, "model", column.key)
            axes.set_xlabel(column.title)
        drawn.axes.set_xlim(left=0)
        return drawn.finish(
            "The two headline figures, with 95% intervals. Left is better for burden, and right for AUROC."
        )


def _curves(curves: pl.DataFrame) -> Figure:
    with chart(9, 4.4, columns=2, sharey=True) as drawn:
        for axes, (hours, title) in zip(
            drawn.panels, {"early_burden": "Hours 1 to 48", "burden": "All hours"}.items(), strict=True
        ):
            draw_lines(
                axes, curves.filter(hours=hours), "false_alerts_per_100_days", "caught", "model", with_markers=False
            )
            axes.axhline(TARGET_CAUGHT, color=GREY, linewidth=0.8)
            axes.set(title=title, xlabel="False alerts per 100 patient-days", xlim=(0, None), ylim=(0, 1.01))
        drawn.axes.set_ylabel("Septic stays caught")
        in_percent(drawn.axes, "y")
        return drawn.finish(
            "Each score over all its thresholds. A bedside score has only a few, joined by straight lines."
        )
