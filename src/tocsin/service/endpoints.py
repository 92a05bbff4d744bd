"""The settings of something that the service calls: its address, whom to trust there, and a secret."""

import logging
import os
import ssl
from pathlib import Path
from typing import Annotated

import httpx
from pydantic import AfterValidator, BaseModel, field_validator

from tocsin.service.networks import is_private

_CONNECT_SECONDS = 5


def private_url(url: str) -> str:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError("is not a URL") from error
    if not parts.host or not is_private(url):
        raise ValueError("must begin with https://, unless it is on this machine")
    if parts.userinfo:
        raise ValueError("must not hold a name or a password")
    return url


PrivateUrl = Annotated[str, AfterValidator(private_url)]


class Endpoint(BaseModel, frozen=True, extra="forbid"):
    url: PrivateUrl
    ca_file: Path | None = None

    @field_validator("ca_file")
    @classmethod
    def _holds_certificates(cls, path: Path | None) -> Path | None:
        try:
            ssl.create_default_context(cafile=path)
        except OSError as error:
            raise ValueError(f"{path} cannot be read as certificates in PEM") from error
        return path

    def client(self) -> httpx.AsyncClient:
        """It follows no redirect, and uses no proxy."""
        # httpx logs each URL, which can hold a patient's id.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        tls = ssl.create_default_context(cafile=self.ca_file)
        return httpx.AsyncClient(verify=tls, trust_env=False, timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS))


def read_secret(name: str, variable: str | None, file: Path | None) -> str:
    """`name` is that of the pair of settings, without `_env` or `_file`."""
    if (variable is None) == (file is None):
        raise ValueError(f"give one of {name}_env and {name}_file")
    try:
        secret = file.read_text() if file else os.environ.get(variable or "", "")
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{name}_file cannot be read as a text file") from error
    # The setting's value is not quoted, in case it is the secret itself.
    if not secret.strip():
        raise ValueError(f"{name}_file is empty" if file else f"the variable that {name}_env names is not set")
    return secret.strip()
