"""InSight's three gold standards (Mao et al., BMJ Open 2018): a diagnosis code says whether, and the chart when."""

from abc import abstractmethod
from datetime import timedelta
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import Field

from tocsin.clinical.sepsis import insight_findings as findings
from tocsin.clinical.sepsis.attribution import label_stays
from tocsin.clinical.sepsis.definition import Definition, Need
from tocsin.clinical.sepsis.diagnosis_codes import Codes, coded
from tocsin.clinical.sepsis.insight_limits import Hours, OrganLimits, ShockLimits, SirsLimits
from tocsin.cohort import Shard
from tocsin.cohort.tables import TIME
from tocsin.cohort.versions import final
from tocsin.errors import InputError

_UNCODED = "the admission has no diagnosis codes of a system that the definition lists"


class Settings(Definition, frozen=True):
    """definitions/sepsis2.yaml explains these. Each condition adds its own, and refuses the others'."""

    condition: str
    codes: Codes
    related_codes: Codes
    uncoded_admissions: Literal["unknown", "not septic"]
    present_on_admission_hours: Annotated[float, Field(ge=0, le=1000)]

    @classmethod
    def model_validate(cls, obj: Any, **options: Any) -> Any:
        if cls is not Settings:
            return super().model_validate(obj, **options)
        if (kind := _CONDITIONS.get(str(obj.get("condition")))) is None:
            raise InputError(f"{obj.get('name')}: condition must be one of {', '.join(_CONDITIONS)}.")
        return kind.model_validate(obj, **options)

    @property
    def needs(self) -> tuple[Need, ...]:
        return ("diagnoses",)

    @abstractmethod
    def onsets(self, values: pl.DataFrame, diagnoses: pl.DataFrame) -> pl.DataFrame:
        """`admission_id`, `onset`, `criteria` and `organs`, for the admissions that meet the clinical criteria."""

    def label(self, shard: Shard) -> pl.DataFrame:
        cases = coded(shard.diagnoses, self.codes)
        values = final(shard.events.join(cases, on="admission_id", how="semi"))
        is_met = pl.col("onset").is_not_null()
        episodes = cases.join(self.onsets(values, shard.diagnoses), on="admission_id", how="left").with_columns(
            septic=pl.when(is_met).then(True),
            over_at=pl.lit(None, TIME),
            note=pl.when(~is_met).then(pl.lit(f"coded for {self.condition}, but the chart never meets its criteria")),
        )
        if self.uncoded_admissions == "unknown":
            legible = shard.diagnoses.filter(pl.col("system").is_in(list(self.codes)))
            uncoded = shard.stays.select("admission_id").unique().join(legible, on="admission_id", how="anti")
            episodes = pl.concat([episodes, uncoded.with_columns(note=pl.lit(_UNCODED))], how="diagonal")

        labels = label_stays(shard.stays, episodes, self.present_on_admission_hours, ["code", "criteria", "organs"])
        related = coded(shard.diagnoses, self.related_codes).rename({"code": "related"})
        warning = pl.when(~pl.col("septic")).then(pl.format("coded {}, which this definition leaves out", "related"))
        labels = labels.join(related, on="admission_id", how="left", maintain_order="left")
        return labels.with_columns(note=pl.coalesce("note", warning)).drop("admission_id", "related")


class Sepsis(Settings, SirsLimits, frozen=True):
    sirs_criteria: Annotated[int, Field(ge=1, le=4)]
    together_within_hours: Hours

    def onsets(self, values: pl.DataFrame, diagnoses: pl.DataFrame) -> pl.DataFrame:
        within = timedelta(hours=self.together_within_hours)
        return findings.first_together(findings.sirs(values, self), within, self.sirs_criteria, organs=0)


class SevereSepsis(Sepsis, OrganLimits, frozen=True):
    def onsets(self, values: pl.DataFrame, diagnoses: pl.DataFrame) -> pl.DataFrame:
        found = pl.concat([findings.sirs(values, self), findings.organ_dysfunction(values, diagnoses, self)])
        return findings.first_together(found, timedelta(hours=self.together_within_hours), self.sirs_criteria, organs=1)


class SepticShock(Settings, ShockLimits, frozen=True):
    onset_at: Literal["earlier", "later", "hypotension"]

    @property
    def needs(self) -> tuple[Need, ...]:
        return ("diagnoses", "fluids")

    def onsets(self, values: pl.DataFrame, diagnoses: pl.DataFrame) -> pl.DataFrame:
        fluids = findings.resuscitation(values, self).sort("time").unique("admission_id", keep="first")
        both = findings.first_hypotension(values, self).join(fluids, on="admission_id", suffix="_fluids")
        onset = {
            "earlier": pl.min_horizontal("time", "time_fluids"),
            "later": pl.max_horizontal("time", "time_fluids"),
            "hypotension": pl.col("time"),
        }
        times = [pl.col(time).dt.to_string("%Y-%m-%d %H:%M") for time in ("time", "time_fluids")]
        return both.select(
            "admission_id",
            onset=onset[self.onset_at],
            criteria=pl.format("{} from {}; {} by {}", "text", times[0], "text_fluids", times[1]),
            organs=pl.lit("cardiovascular"),
        )


_CONDITIONS: dict[str, type[Settings]] = {"sepsis": Sepsis, "severe sepsis": SevereSepsis, "septic shock": SepticShock}
