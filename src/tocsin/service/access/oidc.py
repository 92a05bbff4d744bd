"""OpenID Connect: the authorization code flow, with PKCE."""

import warnings
from collections.abc import Mapping
from typing import Any

from tocsin.service.access.callers import Role
from tocsin.service.access.digests import derived
from tocsin.service.access.oidc_settings import OidcSettings
from tocsin.service.networks import is_private

_WAIT_SECONDS = 10


class UnsafeProvider(Exception):
    pass


class Provider:
    """`secret` is in the browser's cookie. The state, nonce and verifier derive from it, so nothing is stored."""

    def __init__(self, settings: OidcSettings) -> None:
        with warnings.catch_warnings(record=True):  # Authlib announces that it would rather have httpx2.
            from authlib.integrations.starlette_client import OAuth

        self.settings = settings
        scope = " ".join(dict.fromkeys(["openid", *settings.scopes]))
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret(),
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": _WAIT_SECONDS},
        )

    async def sign_in_url(self, secret: str, callback: str) -> str:
        await self._check_metadata()
        proofs = {name: derived(secret, name) for name in ("state", "nonce", "code_verifier")}
        # A ward's computer is shared: without this the provider would sign the last nurse in again.
        asked = await self._client.create_authorization_url(callback, prompt="login", **proofs)
        return str(asked["url"])

    async def claims(self, secret: str, callback: str, code: str) -> Mapping[str, Any]:
        """Of an id token whose signature, issuer, audience, expiry and nonce are right."""
        await self._check_metadata()
        tokens = await self._client.fetch_access_token(
            callback, code=code, code_verifier=derived(secret, "code_verifier")
        )
        expected = {"iss": self.settings.issuer, "aud": self.settings.client_id, "nonce": derived(secret, "nonce")}
        checks = {claim: {"essential": True, "values": [value]} for claim, value in expected.items()}
        return dict(await self._client.parse_id_token(tokens, expected["nonce"], checks))

    def name_in(self, claims: Mapping[str, Any]) -> str:
        name = claims.get(self.settings.name_claim) or claims["sub"]
        return f"{''.join(filter(str.isprintable, str(name)))[:100]} (SSO)"

    def role_in(self, claims: Mapping[str, Any]) -> Role | None:
        found: Any = claims
        path = self.settings.role_claim
        for key in [path] if path in claims else path.split("."):
            found = found.get(key) if isinstance(found, Mapping) else None
        values = found if isinstance(found, list) else [found]
        if any(value in self.settings.admins for value in values):
            return "admin"
        return "clinician" if any(value in self.settings.clinicians for value in values) else None

    async def _check_metadata(self) -> None:
        metadata = await self._client.load_server_metadata()
        if not all(is_private(metadata[name]) for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")):
            raise UnsafeProvider
