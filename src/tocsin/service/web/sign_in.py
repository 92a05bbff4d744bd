"""Signing in and out."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from tocsin.service.access import accounts
from tocsin.service.access.digests import derived, digest, matches, new_secret
from tocsin.service.access.rates import Allowance
from tocsin.service.access.sessions import end_session, follow_link
from tocsin.service.web.cookies import get_cookie, set_cookie
from tocsin.service.web.needs import TheService, check_csrf
from tocsin.service.web.pages import render

router = APIRouter()

# Failures at once, and then in each second. None is counted by name alone, or a stranger could lock a nurse out.
FAILURES_FOR_A_NAME_FROM_AN_ADDRESS = (5, 1 / 30)
FAILURES_FROM_AN_ADDRESS = (30, 1 / 2)

# One hash at a time bounds the memory, and leaves a core for scoring.
_HASHING = ThreadPoolExecutor(1)
_MOST_WAITING = 50


class Attempts:
    def __init__(self) -> None:
        self.by_name = Allowance(*FAILURES_FOR_A_NAME_FROM_AN_ADDRESS)
        self.by_address = Allowance(*FAILURES_FROM_AN_ADDRESS)
        self.places = asyncio.Semaphore(_MOST_WAITING)


def own_page(target: str) -> str:
    """Browsers take //host and /\\host for another site."""
    return target if re.fullmatch(r"/(?![/\\]|sign-)[!-~]{0,1000}", target) else "/"


def sign_in_page(request: Request, target: str, status: int = 200, fault: str = "", name: str = "") -> Response:
    secret, oidc = get_cookie(request, "form") or new_secret(), request.app.state.options.config.oidc
    form = {"target": own_page(target), "form_token": derived(secret, "csrf"), "fault": fault, "name": name}
    response = render(request, "sign_in.html", None, status, provider=oidc and oidc.label, **form)
    if not get_cookie(request, "form"):
        set_cookie(request, response, "form", secret)
    return response


def welcome(request: Request, session: str, target: str) -> Response:
    """Blocks on the database. Whoever was signed in at this browser before is signed out."""
    if earlier := get_cookie(request, "session"):
        end_session(request.app.state.service.database, earlier)
    response = RedirectResponse(own_page(target), 303)
    set_cookie(request, response, "session", session)
    return response


@router.get("/sign-in")
async def show_form(request: Request, next: str = "/") -> Response:
    return sign_in_page(request, next)


@router.post("/sign-in")
async def sign_in(request: Request, service: TheService) -> Response:
    form = await request.form(max_files=0)
    typed, password, target = (str(form.get(field, "")) for field in ("name", "password", "next"))
    secret, given = get_cookie(request, "form"), request.headers.get("x-csrf-token") or form.get("csrf")
    if not secret or not matches(given, derived(secret, "csrf")):
        return sign_in_page(request, target, 403, "The page was out of date, or cookies are off. Try again.")

    attempts: Attempts = request.app.state.attempts
    name, address = accounts.plain_name(typed), request.state.address
    pair = (digest(name), address)
    # Each attempt counts as a failure until it succeeds, so that many at once gain nothing.
    if wait := 5 if attempts.places.locked() else attempts.by_address.take(address) or attempts.by_name.take(pair):
        response = sign_in_page(request, target, 429, f"Too many attempts. Try again in {wait} s.", typed)
        response.headers["Retry-After"] = str(wait)
        return response
    async with attempts.places:
        checking = _HASHING.submit(accounts.sign_in, service.database, name, password, address)
        session = await asyncio.wrap_future(checking)
    if session is None:
        return sign_in_page(request, target, 401, "The name or the password is wrong.", typed)
    attempts.by_address.give_back(address)
    attempts.by_name.give_back(pair)
    return await asyncio.to_thread(welcome, request, session, target)


@router.get("/sign-in/link")
def use_link(request: Request, service: TheService, code: str = "") -> Response:
    if session := follow_link(service.database, code, request.state.address):
        return welcome(request, session, "/")
    if request.state.caller:
        return RedirectResponse("/", 303)
    return sign_in_page(request, "/", 401, "That link has been used, or is too old.")


@router.post("/sign-out")
async def sign_out(request: Request, service: TheService) -> Response:
    response = RedirectResponse("/sign-in", 303)
    if caller := request.state.caller:
        await check_csrf(request, caller)
        await asyncio.to_thread(end_session, service.database, get_cookie(request, "session"))
        set_cookie(request, response, "session", "")
    return response
