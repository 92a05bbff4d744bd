"""The `oidc` section of the service's settings."""

import os
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, model_validator


def is_private(url: str) -> bool:
    """Whether what is sent there is hidden from the network."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1"))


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
        if self.client_secret_file is None:
            return os.environ.get(self.client_secret_env or "", "")
        try:
            return self.client_secret_file.read_text().strip()
        except OSError as error:
            raise ValueError(f"{self.client_secret_file}: {error.strerror}") from error

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not is_private(self.issuer):
            raise ValueError("issuer must begin with https://")
        if not self.clinicians and not self.admins:
            raise ValueError("nobody could sign in: list values of the role claim under clinicians or admins")
        if (self.client_secret_env is None) == (self.client_secret_file is None):
            raise ValueError("give one of client_secret_env and client_secret_file")
        if not self.client_secret():
            raise ValueError(f"{self.client_secret_env or self.client_secret_file} holds no secret")
        return self
