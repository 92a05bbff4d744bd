"""What the webhook is told. A notice is written to the outbox in the transaction that gives rise to it."""

from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from tocsin.service.alerts.units import Unit
from tocsin.service.census import Occupant
from tocsin.service.clock import iso, wall_time
from tocsin.store.tables import outbox


class Notices:
    def __init__(self, is_wanted: bool) -> None:
        """With no webhook nothing is written, lest one that is set up later be flooded with old alerts."""
        self._is_wanted = is_wanted

    def of_alert(
        self, connection: sa.Connection, event: str, alert: dict[str, Any], occupant: Occupant | None, unit: Unit
    ) -> None:
        """It leaves out the patient's name, which a pager does not need."""
        recipients = unit.recipients + (unit.escalation_recipients if alert.get("escalated_at") else [])
        time: datetime = alert["time"]
        about = {
            "id": alert["uuid"],
            "time": iso(time),
            **{
                name: alert.get(name)
                for name in ("state", "answer", "patient_id", "stay_id", "risk", "reason", "model_id")
            },
            "record_number": occupant and occupant.record_number,
            "current_unit": occupant and occupant.unit,
            "bed": occupant and occupant.bed,
            "next_steps": unit.next_steps,
        }
        self._write(
            connection, f"alert.{event}", unit=unit.name, recipients=list(dict.fromkeys(recipients)), alert=about
        )

    def of_shadow(self, connection: sa.Connection, unit: Unit, why: str) -> None:
        """Those who have been getting alerts must know that no more will come."""
        recipients = list(dict.fromkeys(unit.recipients + unit.escalation_recipients))
        self._write(connection, "unit.shadow", unit=unit.name, recipients=recipients, why=why)

    def _write(self, connection: sa.Connection, event: str, **data: Any) -> None:
        if self._is_wanted:
            now = wall_time()
            body = {"type": event, "timestamp": iso(now), "data": data}
            row = {"uuid": str(uuid4()), "created_at": now, "body": body, "attempts": 0, "next_attempt_at": now}
            connection.execute(outbox.insert(), row)
