"""The audit trail."""

from typing import Any

import sqlalchemy as sa

from tocsin.service.clock import wall_time
from tocsin.store.tables import trail

SERVICE = "tocsin"  # The actor where no person acted.


def note(connection: sa.Connection, actor: str, action: str, patient_id: str | None = None, **detail: Any) -> None:
    row = {"at": wall_time(), "actor": actor, "action": action, "patient_id": patient_id, "detail": detail}
    connection.execute(trail.insert(), row)
