"""The cookies that signing in needs."""

from typing import Literal

from fastapi import Request, Response

from tocsin.service.options import Options

Purpose = Literal["session", "form", "oidc"]


def is_encrypted(options: Options) -> bool:
    """Whether browsers reach the service over TLS. Otherwise it is on plain loopback."""
    return bool(options.tls_cert or options.proxy or options.public_url)


def get_cookie(request: Request, purpose: Purpose) -> str:
    return request.cookies.get(_name(request, purpose), "")


def set_cookie(request: Request, response: Response, purpose: Purpose, value: str) -> None:
    """It goes when the browser is closed, or at once if `value` is empty."""
    response.set_cookie(
        _name(request, purpose),
        value,
        max_age=None if value else 0,
        secure=is_encrypted(request.app.state.options),
        httponly=True,
        samesite="lax",  # With strict, a link from a page or from the health record would arrive signed out.
    )


def _name(request: Request, purpose: Purpose) -> str:
    # With this prefix a browser lets no other host in the hospital's domain set the cookie.
    return f"{'__Host-' if is_encrypted(request.app.state.options) else ''}tocsin_{purpose}"
