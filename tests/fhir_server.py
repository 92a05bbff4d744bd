"""A small FHIR server that pages by offset, as many do, and its token endpoint."""

import json
import time
from base64 import urlsafe_b64decode
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils
from cryptography.hazmat.primitives.hashes import SHA384

from tocsin.service.clock import iso


class FhirServer:
    def __init__(self, now, public_key=None):
        self.now, self.public_key, self.url = now, public_key, None
        self.resources, self.asked, self.tokens, self.used_ids = {}, [], [], set()
        self.can_sort, self.token_seconds = True, 300
        self.interfere = lambda path, query: None  # May give an answer in place of the usual one.

    def put(self, *resources, updated=None):
        stamp = {"meta": {"lastUpdated": iso(updated or self.now)}}
        self.resources = self.resources | {f"{one['resourceType']}/{one['id']}": one | stamp for one in resources}

    def answer(self, body, status=200, **headers):
        date = format_datetime(self.now.replace(tzinfo=UTC), usegmt=True)
        return status, {"Date": date, **headers}, json.dumps(body).encode()

    def page(self, resources=(), next=None, **more):
        links = [{"relation": "next", "url": next}] if next else []
        entries = [{"resource": one} for one in resources]
        return self.answer({"resourceType": "Bundle", "type": "searchset", "link": links, "entry": entries, **more})

    def __call__(self, asked):
        parts = urlsplit(asked.path)
        path, query = parts.path.removeprefix("/r4/"), dict(parse_qsl(parts.query))
        self.asked.append((path, query))
        if instead := self.interfere(path, query):
            return instead
        if path == ".well-known/smart-configuration":
            return self.answer({"token_endpoint": f"{self.url}/token"})
        if path == "token":
            return self._grant(dict(parse_qsl(asked.body.decode())))
        if self.public_key and asked.headers.get("authorization") not in [f"Bearer {t}" for t in self.tokens[-1:]]:
            return self.answer({}, 401)
        if "/" in path:
            return self.answer(self.resources.get(path), 200 if path in self.resources else 404)
        return self.answer({}, 400) if "_sort" in query and not self.can_sort else self._search(path, query)

    def _search(self, kind, query):
        def updated(resource):
            return datetime.fromisoformat(resource["meta"]["lastUpdated"])

        since = datetime.fromisoformat(query.get("_lastUpdated", "ge1900-01-01T00:00Z").removeprefix("ge"))
        found = [one for one in self.resources.values() if one["resourceType"] == kind and updated(one) >= since]
        found = [one for one in found if query.get("status") in (None, one.get("status"))]
        found.sort(key=updated, reverse=query.get("_sort") == "-_lastUpdated")
        first = int(query.get("offset", 0))
        end = first + int(query["_count"])
        link = end < len(found) and f"{self.url}/{kind}?{urlencode(query | {'offset': end})}"
        return self.page(found[first:end], link, total=len(found))

    def _grant(self, form):
        """The signature is checked without the libraries that made it."""
        assertion = form["client_assertion"]
        header, claims, signature = (urlsafe_b64decode(part + "==") for part in assertion.split("."))
        header, claims, signed = json.loads(header), json.loads(claims), assertion.rpartition(".")[0].encode()
        is_rsa = isinstance(self.public_key, rsa.RSAPublicKey)
        try:
            if is_rsa:
                self.public_key.verify(signature, signed, padding.PKCS1v15(), SHA384())
            else:
                pair = utils.encode_dss_signature(int.from_bytes(signature[:48]), int.from_bytes(signature[48:]))
                self.public_key.verify(pair, signed, ec.ECDSA(SHA384()))
        except InvalidSignature:
            return self.answer({"error": "invalid_client"}, 400)
        assert header == {"alg": "RS384" if is_rsa else "ES384", "kid": "key-1", "typ": "JWT"}
        assert (claims["iss"], claims["sub"], claims["aud"]) == ("client-1", "client-1", f"{self.url}/token")
        assert time.time() < claims["exp"] <= time.time() + 300
        assert claims["jti"] not in self.used_ids
        assert form["grant_type"] == "client_credentials"
        assert form["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        assert {"system/Observation.read", "system/Patient.read"} <= set(form["scope"].split())
        self.used_ids.add(claims["jti"])
        self.tokens.append(f"token-{len(self.used_ids)}")
        return self.answer({"access_token": self.tokens[-1], "token_type": "bearer", "expires_in": self.token_seconds})
