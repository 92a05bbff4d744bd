"""Where a request came from, and whether the service answers there."""

from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from tocsin.service.networks import is_among
from tocsin.service.options import Options


def client_address(request: Request, options: Options) -> str:
    address = request.client.host if request.client else "0.0.0.0"
    if not options.proxy:
        return address
    if not is_among(address, options.proxy):
        raise HTTPException(403, "This service answers only through its proxy.")
    # Each proxy adds on the right whom it heard from. Whatever is further left, the client may have made up.
    hops = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    with suppress(ValueError):
        while hops and is_among(address, options.proxy):
            hop = hops.pop().strip()
            address = str(ip_address(_host_in(hop) if "." in hop or "[" in hop else hop))  # Some proxies add a port.
    return address


def check_host(request: Request, options: Options) -> None:
    """A web site can point its own name at 127.0.0.1, and its scripts would then count as ours (DNS rebinding)."""
    # Under TLS the certificate stops that. What a proxy sends as Host is known only from --public-url.
    if options.tls_cert or (options.proxy and not options.public_url):
        return
    if not _is_our_name(request.headers.get("host", "localhost"), options.host, options.public_url):
        raise HTTPException(400, "The Host header is not this service's name. Behind a proxy, give --public-url.")


@lru_cache(maxsize=64)
def _is_our_name(header: str, listening_on: str, public_url: str | None) -> bool:
    try:
        host = _host_in(header)
        return host in ("localhost", listening_on, urlsplit(public_url or "").hostname) or bool(ip_address(host))
    except ValueError:
        return False


def _host_in(host_and_port: str) -> str:
    return urlsplit(f"//{host_and_port}").hostname or ""
