"""Each unit's settings, and the step from shadow mode to live."""

from datetime import date
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field, StringConstraints

from tocsin.audit.card import OVERRIDABLE, Card
from tocsin.errors import InputError
from tocsin.models import Model
from tocsin.service.trail import note
from tocsin.store.tables import units
from tocsin.store.upserts import upsert

_Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")
]
_Lines = Annotated[list[_Line], Field(max_length=30)]

MIN_OVERRIDE_CHARACTERS = 20

_NEXT_STEPS = [
    "See the patient and take a full set of observations.",
    "Ask whether an infection could explain them.",
    "If it could, call the responsible doctor and follow the unit's sepsis protocol.",
]


class UnitSettings(BaseModel, frozen=True, extra="forbid"):
    recipients: _Lines = []  # Names that the webhook's receiver knows, such as a pager group.
    escalation_recipients: _Lines = []
    escalation_minutes: int = Field(default=30, ge=1, le=24 * 60)
    next_steps: _Lines = _NEXT_STEPS


class Approval(BaseModel, frozen=True):
    by: str
    on: date
    model_id: str
    threshold: float
    card_generated: date
    card_expires: date
    overridden: list[str]
    override: str | None  # The admin's reason.


class Unit(UnitSettings, frozen=True):
    name: _Line
    approval: Approval | None = None

    @property
    def is_live(self) -> bool:
        return self.approval is not None

    def has_lapsed(self, today: date) -> bool:
        """It goes on alerting: a ward that has come to rely on alerts is not safer without them, unwarned."""
        return self.approval is not None and today >= self.approval.card_expires


class Units(dict[str, Unit]):
    """By name. One that was never set up is in shadow mode."""

    def __missing__(self, name: str) -> Unit:
        return Unit.model_construct(name=name)


def load_units(connection: sa.Connection) -> Units:
    return Units({row.name: Unit(**row._mapping) for row in connection.execute(sa.select(units))})


def configure(connection: sa.Connection, name: str, settings: UnitSettings, actor: str) -> Unit:
    note(connection, actor, "set up a unit", unit=name, **settings.model_dump())
    return _save(connection, name, **settings.model_dump())


def go_live(
    connection: sa.Connection, name: str, card: Card, model: Model, actor: str, override: str | None = None
) -> Unit:
    today, threshold, override = date.today(), model.policy.threshold, (override or "").strip()
    objections = card.objections(model.model_id, threshold, today)
    if firm := [objection for objection in objections if objection not in OVERRIDABLE]:
        raise InputError(f"This card cannot take the unit live: {'; '.join(firm)}.")
    if objections and not MIN_OVERRIDE_CHARACTERS <= len(override) <= 2000:
        raise InputError(
            f"On this card {' and '.join(objections)}. Going live takes an override: say who decided it and why, in "
            f"{MIN_OVERRIDE_CHARACTERS} to 2,000 characters."
        )
    approval = Approval(
        by=actor,
        on=today,
        model_id=model.model_id,
        threshold=threshold,
        card_generated=card.generated,
        card_expires=card.validity_horizon,
        overridden=objections,
        override=override if objections else None,
    )
    note(connection, actor, "took a unit live", unit=name, approval=approval.model_dump(mode="json"))
    return _save(connection, name, approval=approval)


def go_shadow(connection: sa.Connection, name: str, actor: str, why: str | None = None) -> Unit:
    note(connection, actor, "put a unit in shadow mode", unit=name, why=why)
    return _save(connection, name, approval=None)


def _save(connection: sa.Connection, name: str, **changes: object) -> Unit:
    unit = Unit.model_validate(dict(load_units(connection)[name]) | changes)
    upsert(connection, units, [unit.model_dump(mode="json")])
    return unit
