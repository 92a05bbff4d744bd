"""The normative specification: what a committee requires of a score, written before it sees results."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from tocsin.audit.groups import column_for
from tocsin.dictionary.files import read_users_yaml
from tocsin.errors import InputError

TEMPLATE = Path(__file__).with_suffix(".yaml")

# Whole words only: "admission" holds "miss", and "pharmacy" holds "harm".
_TRADE_OFF = re.compile(
    r"\b(trade[\W_]?offs?|costs?|harm(s|ed)?|burden(s|ed)?|sacrific(e[sd]?|ing)|miss(e[sd])?|compromises?"
    r"|false\W(alarm|alert|positive|negative)s?|(give[sn]?|giving)\sup|at\sthe\s(expense|price))\b",
    re.IGNORECASE,
)


def _from_percent(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    written = re.fullmatch(r"(\d+\.?\d*)\s*%", value.strip()) if isinstance(value, str) else None
    return float(f"{written[1]}e-2") if written else value


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_from_percent)]
Criterion = Literal["equalized_odds", "calibration", "demographic_parity"]


class _Part(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A misspelt field is refused: it could be a ceiling that would never be checked."""


class Stakeholder(_Part, frozen=True):
    name: Words
    role: Words
    affiliation: Words
    consultation_date: date
    consultation_method: Words


class AbsentStakeholder(_Part, frozen=True):
    group: Words
    reason: Words
    mitigation: Words


class Sensitivity(_Part, frozen=True):
    sensitivity: Annotated[float, Field(gt=0, le=1), BeforeValidator(_from_percent)]


class Specification(_Part, frozen=True):
    use_case: Words
    fairness_criterion: Criterion
    trade_off: Words | None = None
    fairness_rationale: Words
    acceptable_fnr: Share
    acceptable_fpr: Share
    acceptable_ece: Share | None = None
    expected_ppv: Share | None = None
    stakeholders_represented: list[Stakeholder] = Field(min_length=1)
    stakeholders_not_represented: list[AbsentStakeholder]
    validity_horizon: date
    sunset_condition: Words
    monitoring_frequency: Words
    groups: Annotated[list[Words], Field(min_length=1, max_length=12)] | None = None
    threshold: float | Literal["youden"] | Sensitivity | None = None

    @property
    def trade_off_language_detected(self) -> bool:
        return bool(_TRADE_OFF.search(f"{self.fairness_rationale} {self.trade_off or ''}"))

    @property
    def ceilings(self) -> dict[str, float]:
        named = {"fnr": self.acceptable_fnr, "fpr": self.acceptable_fpr, "ece": self.acceptable_ece}
        return {metric: ceiling for metric, ceiling in named.items() if ceiling is not None}

    @field_validator("fairness_rationale")
    @classmethod
    def _states_a_trade_off(cls, rationale: str, info: ValidationInfo) -> str:
        if not info.data.get("trade_off") and not _TRADE_OFF.search(rationale):
            raise ValueError("must say what is given up (a cost, harm, missed cases, false alarms), or add trade_off")
        return rationale

    @field_validator("validity_horizon")
    @classmethod
    def _has_not_expired(cls, horizon: date, info: ValidationInfo) -> date:
        # With no day to judge by, this is an old card being opened, which must still load.
        if info.context and horizon <= info.context["today"]:
            raise ValueError(f"the specification expired on {horizon}, and the committee must renew it")
        return horizon

    @field_validator("stakeholders_not_represented", mode="before")
    @classmethod
    def _may_be_empty(cls, absent: Any) -> Any:
        return [] if absent is None else absent

    @field_validator("groups")
    @classmethod
    def _are_columns(cls, groups: list[str] | None) -> list[str] | None:
        return groups and list(dict.fromkeys(map(column_for, groups)))

    @field_validator("threshold", mode="wrap")
    @classmethod
    def _is_a_number_or_a_method(cls, threshold: Any, validate: Any) -> Any:
        if isinstance(threshold, str) and threshold.lower().startswith("youden"):
            return "youden"
        if not isinstance(threshold, bool):
            with suppress(ValidationError):
                return validate(None if threshold == "status" else threshold)
        raise ValueError("must be a number, status, youden, or a sensitivity as in {sensitivity: 0.8}")


def read_specification(source: str | Path | Mapping[str, Any], today: date) -> Specification:
    """Refuses one that is incomplete or has expired, naming every faulty field."""
    is_file = isinstance(source, str | Path)
    fields = read_users_yaml(Path(source)) if isinstance(source, str | Path) else source
    try:
        return Specification.model_validate(fields, context={"today": today})
    except ValidationError as error:
        faults = "".join(f"\n  {_describe(fault)}" for fault in error.errors()[:100])
        raise InputError(f"{source if is_file else 'The specification'}: cannot be used as it is.{faults}") from error


def _describe(fault: Mapping[str, Any]) -> str:
    field = ", ".join(f"entry {part + 1}" if isinstance(part, int) else part[:60] for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{field}: is not a field of a specification. tocsin audit --init FILE lists them."
    if fault["type"] in ("missing", "string_too_short") or fault["input"] is None:
        return f"{field}: must be filled in."
    cause = "must be a date, written YYYY-MM-DD" if fault["type"].startswith("date") else fault["msg"]
    is_quotable = fault["type"] != "value_error" and isinstance(fault["input"], str | int | float)
    given = f', not "{str(fault["input"])[:40]}"' if is_quotable else ""
    return f"{field}: {cause.removeprefix('Value error, ').replace('Input should', 'must')}{given}."
