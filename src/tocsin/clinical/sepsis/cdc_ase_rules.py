"""The settings of the CDC's Adult Sepsis Event, which definitions/cdc-ase.yaml explains, and its calendar."""

import re
from typing import Annotated, Literal
from zoneinfo import available_timezones

import polars as pl
from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, field_validator

from tocsin.clinical.sepsis.diagnosis_codes import Codes
from tocsin.cohort.hours import MAX_STAY_HOURS
from tocsin.dictionary.drugs import DRUG_CLASSES

Days = Annotated[int, Field(ge=0, le=366)]
Rise = Annotated[float, Field(gt=1)]
Fall = Annotated[float, Field(gt=0, lt=1)]
Route = Literal["intravenous", "intramuscular", "enteral", "local", "other"]

# A drug whose route is not stated counts as intravenous.
ROUTE = pl.col("route").fill_null("intravenous")


class Rules(BaseModel, frozen=True):
    window_days: Days
    cancelled_cultures_count: bool

    antimicrobial_days: Annotated[int, Field(ge=1, le=366)]
    antimicrobial_classes: list[Literal["antibacterial", "antifungal", "antiviral"]]
    not_antimicrobials: list[str]
    routes: list[Route]
    parenteral_routes: list[Route]
    another_drug_by_mouth: list[str]
    new_after_days: Days
    bridged_gap_days: Days
    cut_short_by: list[Literal["died", "hospice", "transfer", "discharged", "comfort care"]]
    cut_short_within_days: Days

    vasopressors: list[str]
    vasopressor_new_after_days: Days
    vasopressor_orders_count: bool
    operating_room_units: list[Annotated[str, Field(min_length=1)]]
    ventilation_new_after_days: Days
    creatinine_rise: Rise
    egfr_fall: Fall | None
    end_stage_renal_codes: Codes
    bilirubin_at_least: NonNegativeFloat
    bilirubin_rise: Rise
    platelets_below: NonNegativeFloat
    platelets_fall: Fall
    platelets_baseline_at_least: NonNegativeFloat
    lactate_at_least: PositiveFloat | None

    onset_at: Literal["first criterion", "suspicion"]
    hospital_onset_from_day: Days
    repeat_after_days: Annotated[int, Field(ge=1, le=10_000)]
    present_on_admission_hours: Annotated[float, Field(ge=0, le=1000)]
    minimum_age: NonNegativeFloat
    calendar_timezone: str | None

    @field_validator("not_antimicrobials", "another_drug_by_mouth", "vasopressors")
    @classmethod
    def _in_dictionary(cls, ingredients: list[str]) -> list[str]:
        if unknown := [name for name in ingredients if name not in DRUG_CLASSES]:
            raise ValueError(f"{', '.join(unknown)} is not an ingredient in the dictionary")
        return ingredients

    @field_validator("calendar_timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError("must be a name such as America/New_York")
        return name

    @property
    def is_operating_room(self) -> pl.Expr:
        names = (pl.col("unit").str.contains(rf"(?i)\b{re.escape(name)}\b") for name in self.operating_room_units)
        return pl.any_horizontal(False, *names)

    def day(self, time: pl.Expr) -> pl.Expr:
        """The calendar day, as a number."""
        if self.calendar_timezone:
            time = time.dt.replace_time_zone("UTC").dt.convert_time_zone(self.calendar_timezone)
        return time.dt.date().cast(pl.Int64)

    def by_day(self, drugs: pl.DataFrame) -> pl.DataFrame:
        """A row for each calendar `day` from a drug's start to its stop."""
        first = self.day(pl.col("start"))
        last = self.day(pl.coalesce("stop", "start")).clip(upper_bound=first + MAX_STAY_HOURS // 24)
        return drugs.with_columns(day=pl.int_ranges(first, last + 1)).explode("day").drop_nulls("day")


def follows_a_break(days: int, *keys: str) -> pl.Expr:
    """Whether a row's `day` has at least this many free days before it, among the rows that share its keys."""
    return (pl.col("day").diff().over(keys, order_by="day") > days).fill_null(True)
