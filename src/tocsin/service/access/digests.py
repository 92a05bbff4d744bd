"""Random secrets. Each is 256 bits, so a plain hash is enough to keep it."""

import secrets
from hashlib import sha256


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()


def derived(secret: str, purpose: str) -> str:
    """A second secret, which does not give the first away."""
    return digest(f"{purpose} {secret}").hex()


def matches(given: object, expected: str) -> bool:
    return isinstance(given, str) and secrets.compare_digest(digest(given), digest(expected))
