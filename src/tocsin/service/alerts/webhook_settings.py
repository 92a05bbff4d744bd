"""The `webhook` section of the service's settings."""

import base64
import binascii
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import model_validator

from tocsin.service.endpoints import Endpoint, read_secret


class WebhookSettings(Endpoint, frozen=True):
    secret_env: str | None = None
    secret_file: Path | None = None

    @model_validator(mode="after")
    def _has_key(self) -> Self:
        _ = self.key  # So that a bad one is refused at the start.
        return self

    @cached_property
    def key(self) -> bytes:
        secret = read_secret("secret", self.secret_env, self.secret_file)
        try:
            key = base64.b64decode(secret.removeprefix("whsec_").encode(), validate=True)
        except binascii.Error:
            key = b""
        if not 24 <= len(key) <= 64:
            raise ValueError("the secret must be 24 to 64 random bytes in base64, as `openssl rand -base64 32` gives")
        return key
