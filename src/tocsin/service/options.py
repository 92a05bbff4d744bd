"""How the service is started: its flags, and its file of settings."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from tocsin.dictionary.files import read_users_yaml
from tocsin.errors import InputError, describe_faults
from tocsin.service.access.oidc_settings import OidcSettings
from tocsin.service.alerts.webhook_settings import WebhookSettings
from tocsin.service.core import FEED_SILENT_MINUTES
from tocsin.service.intake.polling.settings import PollSettings
from tocsin.service.networks import is_loopback
from tocsin.store.database import DEFAULT_URL


class Config(BaseModel, frozen=True, extra="forbid"):
    """The file given as --config."""

    feed_silent_minutes: int = Field(default=FEED_SILENT_MINUTES, ge=1, le=24 * 60)
    poll: PollSettings | None = None
    webhook: WebhookSettings | None = None
    oidc: OidcSettings | None = None


def read_config(path: str | Path | None) -> Config:
    try:
        return Config() if path is None else Config.model_validate(read_users_yaml(Path(path)))
    except ValidationError as error:
        raise InputError(f"{path}: {describe_faults(error)}.") from error


@dataclass(frozen=True)
class Options:
    db: str | Path = DEFAULT_URL
    host: str = "127.0.0.1"
    port: int = 8000  # 0 takes any that is free.
    mllp_port: int | None = None
    mllp_allow: tuple[str, ...] = ()  # Addresses or networks.
    tls_cert: Path | None = None
    tls_key: Path | None = None
    proxy: tuple[str, ...] = ()  # Addresses or networks of a proxy that ends TLS.
    public_url: str | None = None  # What staff type, if that is not the address listened on.
    config: Config = field(default_factory=Config)

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    def __post_init__(self) -> None:
        addresses = {
            "--host": [self.host.replace("localhost", "127.0.0.1")],
            "--proxy": self.proxy,
            "--mllp-allow": self.mllp_allow,
        }
        for option, given in addresses.items():
            for address in given:
                try:
                    ipaddress.ip_address(address) if option == "--host" else ipaddress.ip_network(address, strict=False)
                except ValueError as error:
                    raise InputError(f'{option} takes an IP address, not "{address}".') from error
        faults = {
            "Give --tls-cert and --tls-key together.": (self.tls_cert is None) != (self.tls_key is None),
            f"Listening on {self.host} would send patients' data over the network unencrypted. Give --tls-cert and "
            "--tls-key, or name with --proxy the address of the proxy that ends TLS.": not (
                self.is_loopback or self.tls_cert or self.proxy
            ),
            "MLLP has no sign-in. Name the senders with --mllp-allow.": self.mllp_port is not None
            and not self.is_loopback
            and not self.mllp_allow,
            "--mllp-allow applies only with --mllp-port.": self.mllp_port is None and bool(self.mllp_allow),
            "--public-url must begin with https://.": not (self.public_url or "https://").startswith("https://"),
        }
        if fault := next((fault for fault, applies in faults.items() if applies), None):
            raise InputError(fault)
