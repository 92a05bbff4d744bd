"""What is left of a score's accuracy in the hours before clinicians acted.

A model can learn that a lactate was sent, and then only repeats what the team already thinks.
"""

import polars as pl
from pydantic import BaseModel

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import holds_throughout, of_its_stay, with_columns
from tocsin.evaluation.figures import alert_figures
from tocsin.evaluation.ranking import auroc_statistic, scored_rows
from tocsin.evaluation.resampling import Row, estimates

ACTIONS = {"culture_hour": "culture", "antibiotic_hour": "antibiotic", "lactate_hour": "lactate"}
NO_ACTIONS = "the table has no culture_hour, antibiotic_hour or lactate_hour"


class BeforeAction(BaseModel, frozen=True):
    actions: list[str]  # Those that the data shows.
    stays_with_an_action: int
    figures: Row  # `auroc` and `caught`, and `news2_auroc` where there is one.


def before_action(hours: pl.DataFrame, stays: pl.DataFrame, patients: int, seed: int) -> BeforeAction | None:
    """A score comes at the end of its hour, so the hour of the action is already too late."""
    columns = [column for column in ACTIONS if column in stays]
    if not columns:
        return None
    acted = stays.select(pl.min_horizontal(columns)).to_series()
    is_before = (pl.col("hour") < of_its_stay(acted)).fill_null(True)
    # Every septic stay stays in the denominator, however early its clinicians were.
    statistics = {"caught": alert_figures(with_columns(hours, alert=pl.col("alert") & is_before), patients)["caught"]}
    if not holds_throughout(hours, IS_COUNTED, ~is_before):
        for name, column in {"auroc": "risk", "news2_auroc": "news2"}.items():
            if column in hours:
                statistics[name] = auroc_statistic(*scored_rows(hours, is_before & IS_COUNTED, column), patients)
    return BeforeAction(
        actions=[ACTIONS[column] for column in columns],
        stays_with_an_action=acted.count(),
        figures=estimates(statistics, patients, seed),
    )
