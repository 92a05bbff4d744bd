"""SMART Backend Services: a signed assertion is exchanged for a short-lived token."""

import asyncio
import re
import time

import httpx
from authlib.oauth2.rfc7523 import private_key_jwt_sign

from tocsin.service.endpoints import private_url
from tocsin.service.intake.polling.answers import ask
from tocsin.service.intake.polling.settings import REFERRED_TO, PollSettings, SmartSettings
from tocsin.service.outbound import Failure, Unavailable
from tocsin.wire.fhir.elements import text

# SMART allows an assertion five minutes. The minute less is for clocks that differ.
_ASSERTION_SECONDS = 240
_USUAL_TOKEN_SECONDS = 300
_JSON = {"Accept": "application/json"}


class Login:
    def __init__(self, client: httpx.AsyncClient, settings: PollSettings, smart: SmartSettings) -> None:
        self._client, self._base, self._smart = client, settings.base, smart
        kinds = dict.fromkeys([*REFERRED_TO, *settings.types])
        self._scope = smart.scope or " ".join(f"system/{kind}.read" for kind in kinds)
        self._token, self._renew_at, self._renewing = "", 0.0, asyncio.Lock()

    async def token(self, refused: str | None = None) -> str:
        """A new one, if the last is about to expire or is the one that was `refused`."""
        async with self._renewing:
            if self._token in ("", refused) or time.monotonic() >= self._renew_at:
                try:
                    await self._renew()
                except Failure as failure:
                    raise Unavailable(f"gave no token: it {failure}", None, failure.retry_after) from failure
            return self._token

    async def _renew(self) -> None:
        smart, url, began = self._smart, self._smart.token_url or await self._discover(), time.monotonic()
        assertion = private_key_jwt_sign(
            smart.key,
            smart.client_id,
            url,
            alg="RS384" if smart.key.key_type == "RSA" else "ES384",
            header={"kid": smart.key_id, "typ": "JWT"},
            expires_in=_ASSERTION_SECONDS,
        )
        form = {
            "grant_type": "client_credentials",
            "scope": self._scope,
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
        }
        granted, _ = await ask(self._client, self._client.build_request("POST", url, data=form, headers=_JSON))
        token, seconds = granted.get("access_token"), text(granted, "expires_in") or ""
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise Failure("sent no access_token")
        self._token = token
        self._renew_at = began + 0.8 * (float(seconds) if seconds.isdecimal() else _USUAL_TOKEN_SECONDS)

    async def _discover(self) -> str:
        request = self._client.build_request("GET", f"{self._base}.well-known/smart-configuration", headers=_JSON)
        try:
            return private_url(text((await ask(self._client, request)).body, "token_endpoint") or "")
        except ValueError as error:
            raise Failure("names no https token_endpoint; give token_url") from error
        except Unavailable:
            raise
        except Failure as failure:
            raise Failure(f"{failure} for its smart-configuration; give token_url") from failure
