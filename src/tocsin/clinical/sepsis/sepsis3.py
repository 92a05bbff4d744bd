"""Sepsis-3: suspicion of infection, with organ dysfunction around it."""

from datetime import timedelta

import polars as pl

from tocsin.clinical.sepsis.sepsis3_settings import Sepsis3Choices
from tocsin.clinical.sepsis.suspicion import suspicions
from tocsin.clinical.sofa import ORGANS, RULE_SETS, sofa_in_hindsight
from tocsin.cohort import Shard
from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.tables import LABELS

_SUSPICION, _SOFA, _END = pl.col("suspicion_time"), pl.col("sofa"), pl.col("end_time")
_STEADY = pl.col("steady")
_EPISODE = ["stay_id", "start"]
_EVIDENCE = ["culture", "culture_positive", "antibiotic", "course", "sofa_time", "sofa", "sofa_baseline", "organs"]


class Settings(Sepsis3Choices, frozen=True):
    def label(self, shard: Shard) -> pl.DataFrame:
        episodes = self._episodes(shard)
        # Far enough back for a culture before arrival, whose antibiotic came in the stay.
        reach = self.antibiotic_within_hours + self.hours_before
        sofa = sofa_in_hindsight(shard, RULE_SETS[self.sofa_rules], reach, self.hours_after)
        assessed = sofa.filter(pl.any_horizontal(pl.col(ORGANS).is_not_null()))["stay_id"].unique()
        judged = episodes.join(self._dysfunction(episodes, sofa), on=_EPISODE, how="left")

        times = ("suspicion_time", "sofa_time")
        onset = {"suspicion": _SUSPICION, "earlier": pl.min_horizontal(times), "later": pl.max_horizontal(times)}
        doubt = (
            pl.when(pl.col("course") == "unfinished")
            .then(pl.lit("the data does not show how long the antibiotic course ran"))
            .when(~pl.col("stay_id").is_in(assessed.implode()))
            .then(pl.lit("infection was suspected, but no organ of SOFA was ever assessed"))
            .when(~pl.col("in_window"))
            .then(pl.lit("arrived with organ dysfunction, under treatment for an infection suspected earlier"))
        )
        judged = judged.with_columns(note=doubt, present_on_admission=pl.col("on_admission").any().over("stay_id"))
        met = judged.filter(pl.col("sofa_time").is_not_null() | pl.col("note").is_not_null())
        first = met.sort(
            pl.col("note").is_not_null(), "suspicion_time", "antibiotic_time", "culture_time", "antibiotic"
        ).unique("stay_id", keep="first")
        septic = pl.when(pl.col("note").is_null()).then(_SUSPICION.is_not_null())
        labels = shard.stays.select("stay_id").join(first, on="stay_id", how="left", maintain_order="left")
        return labels.with_columns(
            pl.col("present_on_admission").fill_null(False),
            septic=septic,
            onset=pl.when(septic).then(onset[self.onset]),
        ).select(*LABELS, *_EVIDENCE, "note")

    def _episodes(self, shard: Shard) -> pl.DataFrame:
        """The suspicions that belong to each stay."""
        arrival, start = pl.col("time_zero"), pl.col("antibiotic_time")
        stays = shard.stays.select("stay_id", "admission_id", "time_zero", ended=STAY_ENDS)
        if self.episodes == "begun-in-stay":
            belongs = start.is_between(arrival, pl.col("ended"), closed="left")
        else:
            # A patient who arrives in mid-treatment is no control.
            under_way = pl.col("course_ends") + timedelta(hours=self.course_gap_hours) >= arrival
            belongs = (pl.col("ended") >= _SUSPICION) & under_way
        return stays.join(suspicions(shard, self), on="admission_id").filter(belongs)

    def _comparable(self, sofa: pl.DataFrame) -> pl.DataFrame:
        """Adds `steady`: SOFA in which a gap in the charting of an organ cannot pass for a rise."""
        # An organ keeps its last points until it is assessed again, and came in with those of its first assessment.
        carried = sofa.with_columns(pl.col(ORGANS).forward_fill().over("stay_id"))
        is_early = pl.col("hour") <= self.baseline_hours
        steady = [
            pl.coalesce(organ, pl.col(organ).filter(is_early).drop_nulls().first().over("stay_id")) for organ in ORGANS
        ]
        return carried.with_columns(sofa=pl.sum_horizontal(ORGANS), steady=pl.sum_horizontal(steady))

    def _dysfunction(self, episodes: pl.DataFrame, sofa: pl.DataFrame) -> pl.DataFrame:
        """The episodes that have organ dysfunction, each with the first hour that shows it."""
        hours = self._comparable(sofa) if self.sofa == "rise" else sofa.with_columns(steady="sofa")
        admitted = pl.col("time_zero") + timedelta(hours=self.admission_hours)
        is_early = admitted >= _SUSPICION
        in_window = _END.is_between(
            _SUSPICION - timedelta(hours=self.hours_before), _SUSPICION + timedelta(hours=self.hours_after)
        )
        on_arrival = is_early & _END.is_between(pl.col("time_zero"), admitted, closed="right")
        window = (
            episodes.lazy()
            .select(*_EPISODE, "suspicion_time", "time_zero")
            .join(hours.lazy(), on="stay_id")
            .filter(in_window | (on_arrival & (self.episodes == "overlapping-stay")))
            .sort(*_EPISODE, "hour")
        )
        lowest = _STEADY.cum_min()
        if self.rise_within_hours:
            lowest = _STEADY.rolling_min(self.rise_within_hours + 1, min_samples=1)
        window = window.with_columns(sofa_baseline=lowest.over(_EPISODE) if self.sofa == "rise" else pl.lit(0, pl.Int8))

        is_already = is_early & (admitted >= _END) & (self.sofa_points <= _SOFA)
        has_risen = in_window & (_STEADY - pl.col("sofa_baseline") >= self.sofa_points)
        scoring = [pl.when(pl.col(organ) > 0).then(pl.format(f"{organ} {{}}", pl.col(organ))) for organ in ORGANS]
        return (
            window.filter(has_risen | is_already)
            .unique(_EPISODE, keep="first")
            .select(
                *_EPISODE,
                "sofa",
                sofa_baseline=pl.when(has_risen & (self.sofa == "rise")).then("sofa_baseline"),
                sofa_time="end_time",
                on_admission=is_already,
                in_window=in_window,
                organs=pl.concat_str(scoring, separator=", ", ignore_nulls=True),
            )
            .collect()
        )
