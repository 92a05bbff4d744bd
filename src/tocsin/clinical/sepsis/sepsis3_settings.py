"""The choices within Sepsis-3. definitions/sepsis3.yaml explains each."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from tocsin.clinical.sepsis.definition import Definition, Need
from tocsin.dictionary.drugs import ingredient_named

Hours = Annotated[int, Field(ge=0, le=24 * 30)]


def _ingredient(name: str) -> str:
    if (ingredient := ingredient_named(name)) is None:
        raise ValueError(f'"{name}" is not a drug in the dictionary')
    return ingredient


class Sepsis3Choices(Definition, frozen=True):
    culture: Literal["blood", "any", "none"]
    antibiotic_within_hours: Hours
    culture_within_hours: Hours
    count_simultaneous_cultures: bool
    count_cancelled_cultures: bool
    dated_cultures: Literal["nearest", "midnight"]
    episodes: Literal["overlapping-stay", "begun-in-stay"]

    antibiotic_route: Literal["intravenous", "systemic", "any"]
    count_prophylaxis: bool
    excluded_drugs: tuple[Annotated[str, AfterValidator(_ingredient)], ...]
    new_after_hours: Hours | None
    course_gap_hours: Hours
    course_days: int = Field(ge=0, le=30)
    course_hours: Hours
    course_doses: int = Field(ge=1, le=1000)

    sofa_rules: Literal["tocsin", "mimic-code"]
    sofa: Literal["rise", "level"]
    sofa_points: int = Field(ge=1, le=24)
    rise_within_hours: Annotated[Hours, Field(ge=1)] | None
    baseline_hours: Hours
    hours_before: Hours
    hours_after: Hours

    onset: Literal["suspicion", "earlier", "later"]
    admission_hours: Hours

    @property
    def needs(self) -> tuple[Need, ...]:
        antibiotics: Need = "intravenous antibiotics" if self.antibiotic_route == "intravenous" else "antibiotics"
        cultures: dict[str, tuple[Need, ...]] = {"blood": ("blood cultures",), "any": ("cultures",), "none": ()}
        clock: tuple[Need, ...] = ("vital signs",) if self.sofa_rules == "mimic-code" else ()
        return (*cultures[self.culture], antibiotics, "measures of organ function", *clock)
