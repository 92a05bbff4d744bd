"""Who is asking."""

from typing import Literal, NamedTuple

Role = Literal["feed", "clinician", "admin"]
StaffRole = Literal["clinician", "admin"]


class Caller(NamedTuple):
    name: str  # As the audit trail shows it.
    role: Role
    csrf: str | None = None  # Of a browser's session. Its pages send this back in X-CSRF-Token, or as the field csrf.

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"
