"""The `poll` section of the service's settings."""

from functools import cached_property
from pathlib import Path
from typing import Self

from joserfc.errors import JoseError
from joserfc.jwk import ECKey, RSAKey
from pydantic import BaseModel, Field, model_validator

from tocsin.service.endpoints import Endpoint, PrivateUrl, read_secret

# In the order in which they are asked for. Who and where come first, since a stay's hours are fixed once they are
# scored. Treatment comes before results, lest a patient who is being treated raise an alert.
TYPES = (
    "Location",
    "Patient",
    "Encounter",
    "Medication",
    "Specimen",
    "MedicationRequest",
    "MedicationDispense",
    "MedicationAdministration",
    "ServiceRequest",
    "DiagnosticReport",
    "Procedure",
    "Observation",
    "Condition",
)
REFERRED_TO = TYPES[:5]  # These are fetched when something refers to them, however old they are.


class SmartSettings(BaseModel, frozen=True, extra="forbid"):
    client_id: str = Field(min_length=1)
    key_id: str = Field(min_length=1)
    private_key_env: str | None = None
    private_key_file: Path | None = None
    token_url: PrivateUrl | None = None
    scope: str | None = None

    @model_validator(mode="after")
    def _has_key(self) -> Self:
        _ = self.key  # So that a bad one is refused at the start.
        return self

    @cached_property
    def key(self) -> RSAKey | ECKey:
        pem = read_secret("private_key", self.private_key_env, self.private_key_file)
        for kind in (RSAKey, ECKey):
            try:
                key = kind.import_key(pem)
            except JoseError, ValueError, TypeError:
                continue
            is_fit = key.curve_name == "P-384" if isinstance(key, ECKey) else key.raw_value.key_size >= 2048
            if key.is_private and is_fit:
                return key
        raise ValueError("the key must be an unencrypted private key in PEM: RSA of 2048 bits or more, or EC on P-384")


class PollSettings(Endpoint, frozen=True):
    smart: SmartSettings | None = None
    types: tuple[str, ...] = Field(default=TYPES, min_length=1)
    parameters: dict[str, dict[str, str | int]] = Field(default_factory=dict)  # Added to the searches for a type.
    every_seconds: float = Field(default=30, ge=0.01, le=3600)
    overlap_seconds: float = Field(default=300, ge=1, le=86_400)
    page_size: int = Field(default=200, ge=1, le=10_000)

    @property
    def base(self) -> str:
        return f"{self.url.rstrip('/')}/"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "?" in self.url or "#" in self.url:
            raise ValueError("url must be the server's base, with no query")
        if unknown := sorted(set(self.types) - set(TYPES)):
            raise ValueError(f"{unknown[0]} is not read; types takes {', '.join(TYPES)}")
        if unused := sorted(set(self.parameters) - set(self.types)):
            raise ValueError(f"parameters names {unused[0]}, which is not among the types")
        if any("_lastUpdated" in given for given in self.parameters.values()):
            raise ValueError("parameters must leave _lastUpdated to the poller")
        return self
