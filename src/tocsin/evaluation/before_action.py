"""What is left of a score's accuracy in the hours before clinicians acted.

A model can learn that a lactate was sent, and then only repeats what the team already thinks.
"""

import polars as pl
from pydantic import BaseModel

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.figures import alert_figures
from tocsin.evaluation.ranking import ranking
from tocsin.evaluation.resampling import Row, estimates

ACTIONS = {"culture_hour": "culture", "antibiotic_hour": "antibiotic", "lactate_hour": "lactate"}
NO_ACTIONS = "the table has no culture_hour, antibiotic_hour or lactate_hour"


class BeforeAction(BaseModel, frozen=True):
    actions: list[str]  # Those that the data shows.
    stays_with_an_action: int
    figures: Row  # `auroc` and `caught`, and `news2_auroc` where there is one.


def before_action(hours: pl.DataFrame, patients: int, seed: int) -> BeforeAction | None:
    """A score comes at the end of its hour, so the hour of the action is already too late."""
    columns = [column for column in ACTIONS if column in hours]
    if not columns:
        return None
    acted = pl.min_horizontal(columns).min().over("stay")
    hours = hours.with_columns(acted=acted, is_before=(pl.col("hour") < acted).fill_null(True))
    counted = hours.filter("is_before", IS_COUNTED)
    label, owners = counted["label"].to_numpy(), counted["patient"].to_numpy()
    # Every septic stay stays in the denominator, however early its clinicians were.
    statistics = {
        "caught": alert_figures(hours.with_columns(pl.col("alert") & pl.col("is_before")), patients)["caught"]
    }
    for name, column in {"auroc": "risk", "news2_auroc": "news2"}.items():
        if column in counted and counted.height:
            statistics[name] = ranking(counted[column].cast(pl.Float64).fill_null(0).to_numpy(), label, owners)[0]
    return BeforeAction(
        actions=[ACTIONS[column] for column in columns],
        stays_with_an_action=hours.drop_nulls("acted")["stay"].n_unique(),
        figures=estimates(statistics, patients, seed),
    )
