"""Which rule repeats alerts when `evaluate` works them out afresh."""

import polars as pl
import pytest

from tocsin import api

HOURS = 48


def always_high(alert_hours):
    stay = pl.DataFrame({"hour": range(1, HOURS + 1)}).with_columns(
        risk=0.1, status=pl.lit("high"), alert=pl.col("hour").is_in(alert_hours)
    )
    stays = pl.DataFrame({"stay_id": ["a", "b"], "onset_hour": [None, 47.0]})
    return stays.join(stay, how="cross")


@pytest.mark.parametrize(
    ("own", "afresh"),
    [
        pytest.param([1, 13, 25, 37], 4, id="once a shift"),
        pytest.param([1, 13], 4, id="once a shift, then paused"),
        pytest.param([1, 8, 15, 22, 29, 36, 43], 7, id="the plain snooze"),
        pytest.param([1, 8, 15, 22], 7, id="the plain snooze, then paused"),
        pytest.param([1], 7, id="once a stay"),
    ],
)
def test_the_threshold_and_the_chooser_repeat_alerts_by_one_stated_rule(own, afresh, tmp_path):
    table, rate = always_high(own), pytest.approx(2400 * afresh / HOURS)
    given = api.evaluate(table, threshold=0.1)
    assert given.alerts_per_100_days == rate
    assert any("sets aside the table's own alerts" in note for note in given.notes)
    assert any("default model's rule" in note for note in given.notes) == (afresh == 4)

    (point,) = api.evaluate(table, tmp_path / "report.html").details.workload
    assert point["alerts_per_100_days"] == rate
