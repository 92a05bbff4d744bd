"""Reading and searching a FHIR server."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

import httpx

from tocsin.service.intake.polling.answers import Answer, ask
from tocsin.service.intake.polling.login import Login
from tocsin.service.intake.polling.settings import PollSettings
from tocsin.service.outbound import Failure, back_off
from tocsin.wire.fhir.elements import each, text

MAX_PAGES = 100_000
ATTEMPTS_AT_A_PAGE, FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 4, 1.0, 60.0

# A lenient server would pass over a parameter that it does not know, and send all that it has.
_HEADERS = {"Accept": "application/fhir+json", "Prefer": "handling=strict", "Cache-Control": "no-cache"}


class Server:
    def __init__(self, client: httpx.AsyncClient, settings: PollSettings) -> None:
        self._client, self._settings, self._base = client, settings, httpx.URL(settings.base)
        self._login = settings.smart and Login(client, settings, settings.smart)
        self._unsorted: set[str] = set()

    async def read(self, key: str) -> dict[str, Any]:
        resource, _ = await self._get(self._base.join(key))
        if text(resource, "resourceType") != key.partition("/")[0]:
            raise Failure("sent another type of resource")
        return resource

    async def search(self, kind: str, parameters: dict[str, str]) -> AsyncGenerator[Answer]:
        """Page by page."""
        page, visited = await self._first_page(kind, parameters), set[int]()
        while True:
            if (text(page.body, "resourceType"), text(page.body, "type")) != ("Bundle", "searchset"):
                raise Failure("sent something other than a searchset Bundle")
            yield page
            if (url := self._next(page.body, kind)) is None:
                return
            if hash(url) in visited:
                raise Failure("has next links that go round in a loop")
            visited.add(hash(url))
            if len(visited) >= MAX_PAGES:
                raise Failure(f"has over {MAX_PAGES:,} pages; raise page_size")
            page = await self._later_page(url)

    async def _first_page(self, kind: str, parameters: dict[str, str]) -> Answer:
        given = {"_count": self._settings.page_size, **self._settings.parameters.get(kind, {}), **parameters}
        url = self._base.join(kind)
        if kind not in self._unsorted:
            try:
                # With the newest first, a resource that changes during the search pushes no other out of sight.
                return await self._get(url.copy_with(params={"_sort": "-_lastUpdated", **given}))
            except Failure as failure:
                if failure.status not in (400, 422, 501):
                    raise
        page = await self._get(url.copy_with(params=given))
        self._unsorted.add(kind)
        return page

    async def _later_page(self, url: httpx.URL) -> Answer:
        """A passing fault should not cost all the pages before it."""
        for failures in range(1, ATTEMPTS_AT_A_PAGE):
            try:
                return await self._get(url)
            except Failure as failure:
                is_passing = failure.status in (None, 429) or (failure.status or 0) >= 500
                if not is_passing or failure.retry_after > _LONGEST_WAIT_SECONDS:
                    raise
                wait = back_off(failures, FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
                await asyncio.sleep(failure.retry_after + wait)
        return await self._get(url)

    def _next(self, bundle: dict[str, Any], kind: str) -> httpx.URL | None:
        links = [link.get("url") for link in each(bundle, "link") if text(link, "relation") == "next"]
        if not links:
            return None
        try:
            url = self._base.join(kind).join(links[0])
        except (httpx.InvalidURL, TypeError, ValueError) as error:
            raise Failure("has a next link that is not a URL") from error
        if (url.scheme, url.netloc, url.userinfo) != (self._base.scheme, self._base.netloc, b""):
            raise Failure("has a next link to another origin, which is not followed")
        return url

    async def _get(self, url: httpx.URL) -> Answer:
        request = self._client.build_request("GET", url, headers=_HEADERS)
        if self._login:
            token = await self._login.token()
            request.headers["Authorization"] = f"Bearer {token}"
            try:
                return await ask(self._client, request)
            except Failure as failure:
                if failure.status != 401:
                    raise
            request.headers["Authorization"] = f"Bearer {await self._login.token(refused=token)}"
        return await ask(self._client, request)
