"""The figures of COMPOSER's study."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from tocsin.reports.evaluation import CONDITION_TITLES
from tocsin.reports.pages.charts import GREY, chart, draw_dots, draw_lines, in_percent
from tocsin.reports.pages.parts import Figure

SETTINGS = {"icu": "ICU", "ed": "ED", "ward": "ward or not stated", "all": "all settings"}
CONDITIONS = CONDITION_TITLES | {"any_at_least": "Any that the data can show"}

_RATES = {
    "ppv": "PPV",
    "npv": "NPV",
    "diagnostic_odds_ratio": "Diagnostic odds ratio",
    "specificity": "Specificity",
    "sensitivity": "Sensitivity",
    "false_alarms_per_patient_hour": "False alarms per patient-hour",
}


def cohort_title(row: Mapping[str, Any]) -> str:
    return f"{row['cohort']}, {SETTINGS[row['setting']]}, {row['test']}"


def _titled(frame: pl.DataFrame) -> pl.DataFrame:
    titles = [cohort_title(row) for row in frame.iter_rows(named=True)]
    return frame.with_columns(
        title=pl.when("simulated").then(pl.lit("Simulated ")).otherwise(pl.lit("")) + pl.Series(titles)
    )


def largest(frame: pl.DataFrame, cohorts: pl.DataFrame) -> pl.DataFrame:
    """The rows of the real cohorts with most sepsis. The intervals of a tiny one would fill a chart."""
    real = cohorts.filter(~pl.col("simulated"))
    large = real.filter(pl.col("septic_stays") >= pl.col("septic_stays").max() / 10)
    return frame.join(large, on=["cohort", "test", "setting", "simulated"], how="semi", maintain_order="left")


def rates(models: pl.DataFrame) -> Figure:
    models = _titled(models)
    with chart(10, 1.8 + 1.1 * models["title"].n_unique(), columns=3, rows=2, sharey=True) as drawn:
        for axes, (rate, title) in zip(drawn.panels, _RATES.items(), strict=True):
            draw_dots(axes, models, "title", rate, "model")
            axes.set_title(title)
            axes.locator_params(axis="x", nbins=4)
        return drawn.finish("The three models at their thresholds from development, with 95% intervals.")


def ablations(variants: pl.DataFrame) -> Figure:
    variants = _titled(variants)
    costs = {
        "false_alarms_per_patient_hour": "False alarms per patient-hour",
        "burden": "Burden",
        "early_auroc": "Early AUROC",
    }
    with chart(10, 3.8, columns=3, sharey=True) as drawn:
        for axes, (cost, title) in zip(drawn.panels, costs.items(), strict=True):
            if cost in variants:
                draw_dots(axes, variants, "model", cost, "title")
            axes.set_xlabel(title)
        return drawn.finish(
            "Each variant at matched sensitivity, with 95% intervals. The table has the paired differences."
        )


def weekly(weeks: pl.DataFrame, review_at: float) -> Figure:
    weeks = _titled(weeks.filter(pl.col("simulated") == pl.col("simulated").all()))  # The real ones, if any.
    with chart(9, 3.4) as drawn:
        draw_lines(drawn.axes, weeks, "week", "rate", "title")
        drawn.axes.axhline(weeks["limit"][0], color=GREY, linewidth=1, label="Review the model")
        drawn.axes.set(ylabel="Indeterminate hours", ylim=(0, None))
        drawn.axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
        in_percent(drawn.axes, "y")
        return drawn.finish(
            f"The weekly rate. The line is at {review_at:g} times the rate in training. Weeks over it: "
            f"{weeks['review'].sum()} of {weeks.height}."
        )


def relevance(means: pl.DataFrame) -> Figure:
    grid = means.sort("hours_before", descending=True, maintain_order=True).pivot(
        "hours_before", index="variable", values="relevance"
    )
    values = grid.drop("variable").to_numpy()
    reach = np.nanmax(np.abs(values))
    with chart(7.5, 4.8) as drawn:
        mesh = drawn.axes.pcolormesh(values, cmap="RdBu_r", vmin=-reach, vmax=reach, edgecolors="white", linewidth=0.5)
        drawn.axes.set_xticks(np.arange(grid.width - 1) + 0.5, grid.columns[1:])
        drawn.axes.set_yticks(np.arange(grid.height) + 0.5, grid["variable"])
        drawn.axes.set(xlabel="Hours before onset", ylim=(grid.height, 0))
        drawn.axes.grid(False)
        drawn.axes.figure.colorbar(mesh, label="Mean relevance, in log odds")
        return drawn.finish(
            "Gradient times input in the septic stays of the internal test cohort, for the 15 variables that moved "
            "the risk most. Red raised it, and blue lowered it."
        )
