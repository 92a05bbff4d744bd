"""The CDC's Adult Sepsis Event: presumed serious infection and organ dysfunction, counted in calendar days."""

from datetime import timedelta

import polars as pl

from tocsin.clinical.sepsis.attribution import label_stays
from tocsin.clinical.sepsis.cdc_ase_infection import WINDOW, presumed_infections
from tocsin.clinical.sepsis.cdc_ase_organs import organ_dysfunction
from tocsin.clinical.sepsis.cdc_ase_rules import Rules
from tocsin.clinical.sepsis.definition import Definition, Need
from tocsin.cohort import Shard

_EVIDENCE = (
    *("onset_type", "culture", "culture_positive", "antibiotic", "antimicrobials", "antimicrobial_days"),
    *("organs", "organ_time", "criteria"),
)


class Settings(Definition, Rules, frozen=True):
    @property
    def needs(self) -> tuple[Need, ...]:
        return ("blood cultures", "intravenous antibiotics")

    def label(self, shard: Shard) -> pl.DataFrame:
        events = _without_repeats(self._events(shard))
        children = shard.stays.filter(pl.col("age") < self.minimum_age).select("admission_id").unique()
        episodes = [
            events.join(children, on="admission_id", how="anti"),
            children.with_columns(note=pl.lit(f"under {self.minimum_age:g}, and the definition is for adults")),
        ]
        labels = label_stays(
            shard.stays, pl.concat(episodes, how="diagonal"), self.present_on_admission_hours, _EVIDENCE
        )
        return labels.drop("admission_id")

    def _events(self, shard: Shard) -> pl.DataFrame:
        infections = presumed_infections(shard, self).with_columns(
            suspicion_time=pl.min_horizontal("culture_time", "antibiotic_time")
        )
        against_admission, against_window = organ_dysfunction(shard, infections, self)
        onset = pl.col("suspicion_time")
        if self.onset_at == "first criterion":
            onset = pl.min_horizontal(onset, "organ_time")

        # The baseline depends on the type of onset, and the onset on the baseline. The window's baseline can only
        # put the onset later, so trying the admission's first gives each event the baseline of its own type.
        is_early = self.day(onset) - pl.col("admission_day") + 1 < self.hospital_onset_from_day
        community = infections.join(against_admission, on=WINDOW, how="left").filter(is_early)
        hospital = infections.join(community, on=WINDOW, how="anti").join(against_window, on=WINDOW, how="left")
        events = pl.concat(
            rows.with_columns(onset_type=pl.lit(kind))
            for kind, rows in [("community", community), ("hospital", hospital)]
        )
        could_yet_fail = pl.col("septic").is_null() & (pl.col("end_day") <= pl.col("closes"))
        return events.filter(pl.col("organs").is_not_null() | could_yet_fail).with_columns(
            onset=onset, over_at=onset + timedelta(days=self.repeat_after_days)
        )


def _without_repeats(events: pl.DataFrame) -> pl.DataFrame:
    """Each round keeps every admission's next event, and discards those that begin before it is over."""
    remaining = events.filter("septic").sort("onset", "culture_day")
    kept = [
        events.filter(pl.col("septic").is_null()).sort("culture_day").unique(["admission_id", "onset"], keep="first")
    ]
    while remaining.height:
        kept.append(remaining.unique("admission_id", keep="first"))
        remaining = remaining.filter(pl.col("onset") >= pl.col("over_at").first().over("admission_id"))
    return pl.concat(kept)
