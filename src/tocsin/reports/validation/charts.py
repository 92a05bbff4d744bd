"""The report's figures."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from tocsin.evaluation.burden import TARGET_CAUGHT, TRUE_ALERT_HOURS
from tocsin.evaluation.calibration import Calibration
from tocsin.evaluation.details import Details
from tocsin.evaluation.examples import Example
from tocsin.evaluation.result import Evaluation
from tocsin.reports.pages.charts import BLUE, GREY, ORANGE, chart, draw_dots, draw_lines, in_percent, label
from tocsin.reports.pages.parts import Figure
from tocsin.reports.validation.words import BASELINES

_KINDS = {"caught": "Caught", "missed": "Missed", "false": "No sepsis, false alerts"}
_COST = "false_alerts_per_100_days"


def burden(evaluation: Evaluation, details: Details) -> Figure:
    curves = {"This score": evaluation.curves["burden"]} | {
        BASELINES.get(name, name): rows for name, rows in details.other_curves.items()
    }
    rows = pl.concat(pl.DataFrame(rows).with_columns(score=pl.lit(name)) for name, rows in curves.items() if rows)
    with chart(8, 4.6) as drawn:
        axes = drawn.axes
        axes.axhline(TARGET_CAUGHT, color=GREY, linewidth=0.8)
        draw_lines(axes, rows, _COST, "caught", "score", with_markers=False)
        axes.lines[1].set(linewidth=2.6, zorder=3)
        if (timer := evaluation.baselines["blind_timer"].get("burden")) is not None:
            axes.plot(timer, TARGET_CAUGHT, "kx", markersize=8, label=BASELINES["blind_timer"])
        if evaluation.caught is not None and evaluation.false_alerts_per_100_days is not None:
            axes.plot(
                evaluation.false_alerts_per_100_days,
                evaluation.caught,
                "o",
                color="white",
                markeredgecolor="black",
                markersize=8,
                zorder=4,
                label="Threshold in use",
            )
        axes.set(
            xlabel="False alerts per 100 patient-days", ylabel="Septic stays caught", xlim=(0, None), ylim=(0, 1.02)
        )
        in_percent(axes, "y")
        return drawn.finish("Each score over all its thresholds. Higher and further left is better.")


def calibration(found: Calibration) -> Figure:
    bins, benefit = pl.DataFrame(found.reliability), pl.DataFrame(found.net_benefit)
    with chart(9, 4, columns=2) as drawn:
        reliability, net = drawn.panels
        reach = 1.08 * float(np.nanmax(bins.select("mean_risk", "observed_high").to_numpy().astype(float)))
        reliability.plot([0, reach], [0, reach], color=GREY, linewidth=0.8)
        draw_lines(reliability, bins, "mean_risk", "observed")
        reliability.set(title="Calibration", xlabel="Predicted risk", ylabel="Hours that were positive")
        in_percent(reliability, "xy")

        lines = benefit.select("threshold", pl.col("score", "everyone") * 1000, nobody=0.0)
        lines = lines.rename({"score": "This score", "everyone": "Act in every hour", "nobody": "Never act"})
        draw_lines(net, lines.unpivot(index="threshold"), "threshold", "value", "variable", with_markers=False)
        most = max(lines["Act in every hour"][0], 1)
        net.set(
            title="Net benefit",
            xlabel="Risk at which one would act",
            ylabel="True alarms per 1,000 hours, net",
            ylim=(-0.25 * most, 1.05 * most),
        )
        in_percent(net, "x")
        return drawn.finish(
            "Left: tenths of the hours by risk, which lie on the diagonal if the risks are right. Right: true alarms, "
            "less false ones as weighed by someone who acts at that risk. The score helps where its line is highest."
        )


def subgroups(groups: pl.DataFrame, evaluation: Evaluation) -> Figure:
    rows = groups.with_columns(name=pl.format("{}: {}", "title", "group")).drop_nulls("caught")
    figures = {"caught": "Septic stays caught", _COST: "False alerts per 100 patient-days", "auroc": "AUROC"}
    with chart(9.5, 1 + 0.27 * rows.height, columns=3, sharey=True) as drawn:
        for axes, (name, title) in zip(drawn.panels, figures.items(), strict=True):
            axes.axvline(getattr(evaluation, name), color=GREY, linewidth=0.8)
            draw_dots(axes, rows, "name", name)
            axes.set_title(title)
        in_percent(drawn.axes, "x")
        return drawn.finish("The groups that are large enough, with 95% intervals. The line is everyone.")


def timelines(examples: list[Example], threshold: float | None) -> Figure:
    kinds = list(dict.fromkeys(example.kind for example in examples))
    with chart(9.5, 0.6 + 2.1 * len(kinds), columns=2, rows=len(kinds), sharey=True) as drawn:
        for row, kind in enumerate(kinds):
            of_kind = [example for example in examples if example.kind == kind]
            for column, axes in enumerate(drawn.panels[2 * row :][:2]):
                if column < len(of_kind):
                    _timeline(axes, of_kind[column], threshold)
                else:
                    axes.set_visible(False)
            drawn.panels[2 * row].set_ylabel("Score")
        return drawn.finish(
            "Stays drawn at random from each kind. An alert is in time in the shaded 12 hours before onset."
        )


def _timeline(axes: Axes, stay: Example, threshold: float | None) -> None:
    hour, risk, alert, unsure = (np.array(series) for series in (stay.hour, stay.risk, stay.alert, stay.indeterminate))
    axes.plot(hour, risk, color=BLUE, linewidth=1.3, label="Score")
    if threshold is not None:
        axes.axhline(threshold, color=GREY, linewidth=0.9, linestyle="--", label="Threshold")
    if stay.onset_hour is not None:
        axes.axvspan(
            max(stay.onset_hour - TRUE_ALERT_HOURS, hour[0]), stay.onset_hour, color=GREY, alpha=0.15, linewidth=0
        )
        axes.axvline(stay.onset_hour, color="black", linewidth=1.2, label="Onset")
    if alert.any():
        axes.plot(hour[alert], risk[alert], "v", color=ORANGE, markersize=7, label="Alert")
    if unsure.any():
        axes.plot(
            hour[unsure], risk[unsure], "o", color="white", markeredgecolor=GREY, markersize=4, label="Indeterminate"
        )
    axes.set(title=_KINDS[stay.kind] + (f": {label(stay.stay_id)}" if stay.stay_id else ""), xlabel="Hour of the stay")
