"""The figures of InSight's study."""

import polars as pl

from tocsin.dictionary import VARIABLES
from tocsin.reports.pages.charts import GREY, chart, draw_dots, draw_lines, in_percent, label
from tocsin.reports.pages.parts import Figure

_PARTS = {
    "now": "{}",
    "1h_ago": "{} an hour before",
    "2h_ago": "{} two hours before",
    "change": "the last change in {}",
    "change_before": "the earlier change in {}",
}
_TOP_FEATURES = 15


def feature_title(name: str) -> str:
    vital, part = name.split(".")
    return _PARTS[part].format(VARIABLES[vital].label)


def by_horizon(horizons: pl.DataFrame) -> Figure:
    titles = {"auroc": "One hour of each stay", "every_hour_auroc": "Every hour"}
    with chart(9, 3.6, columns=2, sharey=True) as drawn:
        for axes, (figure, title) in zip(drawn.panels, titles.items(), strict=True):
            draw_lines(axes, horizons, "hours_before", figure, "model")
            axes.set(title=title, xlabel="Hours before onset", xticks=horizons["hours_before"].unique().to_list())
            axes.invert_xaxis()
        drawn.axes.set_ylabel("AUROC")
        return drawn.finish("AUROC by horizon. Bands are 95% intervals.")


def roc_curves(curves: pl.DataFrame) -> Figure:
    with chart(8, 4.4, columns=2, sharey=True) as drawn:
        for axes, ((hours,), rows) in zip(
            drawn.panels, curves.partition_by("hours_before", as_dict=True).items(), strict=True
        ):
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
            draw_lines(axes, rows, "false_positive_rate", "sensitivity", "model", with_markers=False)
            axes.set(title=f"{hours} h before onset" if hours else "At onset", xlabel="False positive rate")
            in_percent(axes, "xy")
        drawn.axes.set_ylabel("Sensitivity")
        return drawn.finish("ROC curves on the held-out stays.")


def robustness(deletion: pl.DataFrame, prevalence: pl.DataFrame) -> Figure:
    panels = [(deletion, "deleted", "Test measurements deleted"), (prevalence, "prevalence", "Prevalence")]
    with chart(9, 3.2, columns=2, sharey=True) as drawn:
        for axes, (rows, share, title) in zip(drawn.panels, panels, strict=True):
            draw_lines(axes, rows, share, "auroc")
            axes.set_xlabel(title)
            in_percent(axes, "x")
        drawn.axes.set_ylabel("AUROC at onset")
        return drawn.finish("Bands are 95% intervals. The extremes of prevalence leave few stays to learn from.")


def importance(shares: pl.DataFrame) -> Figure:
    ranked = shares.sort(
        pl.col("share").sum().over("feature"), "feature", "hours_before", descending=[True, False, False]
    )
    rows = ranked.head(2 * _TOP_FEATURES).with_columns(
        pl.col("feature").map_elements(feature_title, pl.String),
        horizon=pl.when(hours_before=0)
        .then(pl.lit("At onset"))
        .otherwise(pl.format("{} h before onset", "hours_before")),
    )
    with chart(7.5, 4.8) as drawn:
        draw_dots(drawn.axes, rows, "feature", "share", "horizon")
        drawn.axes.set(xlabel="Share of the trees' gain", xlim=(0, None))
        in_percent(drawn.axes, "x")
        return drawn.finish(f"The {_TOP_FEATURES} most important of the 30 features, over the ten models.")


def transfer(curve: pl.DataFrame) -> Figure:
    lines = {"transfer": "Source and target", "target_only": "Target only"}
    rows = pl.concat(
        curve.select(
            "target_stays",
            line=pl.lit(title),
            auroc=name,
            auroc_low=pl.col(name) - pl.col(f"{name}_sd"),
            auroc_high=pl.col(name) + pl.col(f"{name}_sd"),
        )
        for name, title in lines.items()
        if name in curve
    )
    first = curve.row(0, named=True)
    with chart() as drawn:
        draw_lines(drawn.axes, rows, "target_stays", "auroc", "line")
        title = f"{'Simulated: ' if first['simulated'] else ''}{label(first['source'])} to {label(first['target'])}"
        drawn.axes.set(title=title, xlabel="Target stays in training", ylabel="AUROC at onset")
        return drawn.finish("The learning curve. Bands are one standard deviation.")
