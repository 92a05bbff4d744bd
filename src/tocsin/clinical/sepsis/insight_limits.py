"""The thresholds of InSight's criteria. The files in definitions/ explain each one."""

from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat

from tocsin.clinical.sepsis.diagnosis_codes import Codes

Hours = Annotated[float, Field(ge=0.01, le=10_000)]


class SirsLimits(BaseModel, frozen=True):
    heart_rate_above: PositiveFloat
    temperature_above: PositiveFloat
    temperature_below: PositiveFloat
    resp_rate_above: PositiveFloat
    paco2_below: NonNegativeFloat
    wbc_above: PositiveFloat
    wbc_below: NonNegativeFloat


class FluidLimits(BaseModel, frozen=True):
    fluid_ml_per_kg: NonNegativeFloat
    fluid_ml: NonNegativeFloat
    fluid_within_hours: Hours


class OrganLimits(FluidLimits, frozen=True):
    lactate_above: PositiveFloat
    sbp_below: NonNegativeFloat
    urine_below_ml_per_kg_per_hour: NonNegativeFloat
    urine_for_hours: Hours
    urine_longest_hours: Hours
    urine_only_after_fluids: bool
    creatinine_above: PositiveFloat
    chronic_kidney_codes: Codes
    bilirubin_above: PositiveFloat
    chronic_liver_codes: Codes
    platelets_below: NonNegativeFloat
    inr_above: PositiveFloat
    pao2_fio2_with_pneumonia_below: NonNegativeFloat
    pneumonia_codes: Codes
    pao2_fio2_without_pneumonia_below: NonNegativeFloat
    acute_injury_codes: Codes | None


class ShockLimits(FluidLimits, frozen=True):
    sbp_below: PositiveFloat
    hypotension_minutes: Annotated[float, Field(ge=0, le=10_000)]
    hypotension_gap_hours: Hours
