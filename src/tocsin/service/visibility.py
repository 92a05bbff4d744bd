"""Shadow mode tells no clinician. Every route that shows a score or an alert asks here first."""

import sqlalchemy as sa

from tocsin.service.access.callers import Caller
from tocsin.service.alerts.life_cycle import IS_PENDING
from tocsin.service.alerts.units import load_units
from tocsin.store.tables import alerts


class Visibility:
    def __init__(self, connection: sa.Connection, caller: Caller) -> None:
        self.units, self._is_admin = load_units(connection), caller.is_admin
        self._alerted = set(connection.scalars(sa.select(alerts.c.patient_id).where(IS_PENDING)))

    def is_live(self, patient_id: str, unit: str) -> bool:
        """Whether clinicians are told. One whose alert is unanswered stays in sight after a move to a shadow unit."""
        return self.units[unit].is_live or patient_id in self._alerted

    def allows(self, patient_id: str, unit: str) -> bool:
        return self._is_admin or self.is_live(patient_id, unit)
