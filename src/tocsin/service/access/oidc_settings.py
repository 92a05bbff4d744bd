"""The `oidc` section of the service's settings."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, model_validator

from tocsin.service.endpoints import read_secret
from tocsin.service.networks import is_private


class OidcSettings(BaseModel, frozen=True, extra="forbid"):
    issuer: str
    client_id: str = Field(min_length=1)
    client_secret_env: str | None = None
    client_secret_file: Path | None = None
    label: str = "your hospital account"
    scopes: tuple[str, ...] = ("profile",)
    name_claim: str = "preferred_username"
    role_claim: str = Field(min_length=1)
    clinicians: tuple[str, ...] = ()  # Values of the role claim.
    admins: tuple[str, ...] = ()

    def client_secret(self) -> str:
        return read_secret("client_secret", self.client_secret_env, self.client_secret_file)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not is_private(self.issuer):
            raise ValueError("issuer must begin with https://")
        if not self.clinicians and not self.admins:
            raise ValueError("nobody could sign in: list values of the role claim under clinicians or admins")
        self.client_secret()  # So that a missing one is refused at the start.
        return self
