"""Signing in to a served ward with no password."""

import ssl

import httpx

from tocsin.service.access.callers import Caller
from tocsin.service.access.sessions import sign_in_link, signed_in_as

_TRUSTS_NOBODY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the usual roots is slow.


def stranger(ward, verify=_TRUSTS_NOBODY, **options):
    return httpx.Client(base_url=ward.url, trust_env=False, timeout=60, verify=verify, **options)


def sign_browser_in(ward, page, name="nurse-1", role="clinician"):
    """Leaves a Playwright page on the board."""
    page.goto(sign_in_link(ward.service.database, ward.url, Caller(name, role)))


def signed_in_client(ward, name="nurse-1", role="clinician"):
    """Sends the session's cookie and its CSRF token."""
    client = stranger(ward)
    client.get(sign_in_link(ward.service.database, ward.url, Caller(name, role)))
    client.headers["X-CSRF-Token"] = signed_in_as(ward.service.database, client.cookies["tocsin_session"]).csrf
    return client
