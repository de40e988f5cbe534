"""Who may do what: the two keys, the rule for a server with no key, and other sites' pages."""

import hashlib
import hmac
import ipaddress
from collections.abc import Awaitable, Mapping
from functools import lru_cache

from fastapi import Request, Security
from fastapi.security import HTTPBearer, SecurityScopes
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from app.settings import Settings
from wingspan.errors import Forbidden, Unauthorized

PROBES = {"/health", "/ready", "/v2/health/live", "/v2/health/ready"}
HOW_TO_OPEN = (
    "Set WINGSPAN_API_KEY to a long random text and send it as 'Authorization: Bearer KEY', "
    "or list in WINGSPAN_OPEN_HOSTS the host names under which anyone may be served."
)


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Access:
    def __init__(self, settings: Settings) -> None:
        self._api_key, self._read_key = _digest(settings.api_key), _digest(settings.read_key)
        self._has_keys = bool(self._api_key or self._read_key)
        self._open_hosts = {_host_name(host) for host in settings.open_hosts.split(",") if host.strip()}
        self._origins = settings.origins
        self.local_only = not (self._has_keys or self._open_hosts)

    def check_origin(self, scope: Scope) -> None:
        """With no key set, who is asking decides."""
        if self._has_keys:
            return
        # The Host matters too: a page can point its own domain at 127.0.0.1.
        headers = dict(scope["headers"])
        host = _host_name(headers.get(b"host", b"").decode("latin-1"))
        # uvicorn may have taken the client's address from that header, where anyone can write any.
        is_local = is_loopback((scope.get("client") or ("",))[0]) and b"x-forwarded-for" not in headers
        if (is_local and is_loopback(host)) or host in self._open_hosts:
            return
        # A probe names the pod by its address, which nobody can list beforehand.
        if not (self._open_hosts and scope["path"].removeprefix(scope.get("root_path", "")) in PROBES):
            raise Forbidden(f"With no key set, only this machine is served, as localhost. {HOW_TO_OPEN}")

    def check_key(self, scope: Scope, *, changes: bool) -> None:
        if self._has_keys:
            self._check_bearer(dict(scope["headers"]).get(b"authorization", b""), changes)
        if changes and _from_another_site(headers := dict(scope["headers"])):
            origin = headers.get(b"origin", b"").decode("latin-1")
            if not (self._has_keys and (origin in self._origins or "*" in self._origins)):
                raise Forbidden(
                    "Another site's page may change models only with WINGSPAN_API_KEY, and if it is in "
                    "WINGSPAN_CORS_ORIGINS. Use this server's own page."
                )

    def _check_bearer(self, authorization: bytes, changes: bool) -> None:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized("This server needs a key.").over_http(
                "Send the header 'Authorization: Bearer KEY'."
            )
        given = hashlib.sha256(key.strip()).digest()
        may_change = hmac.compare_digest(given, self._api_key)
        may_read = hmac.compare_digest(given, self._read_key)
        if not (may_change or may_read):
            raise Unauthorized("That key is wrong.").over_http(
                "Send WINGSPAN_API_KEY or WINGSPAN_READ_KEY of this server."
            )
        if changes and not may_change:
            raise Forbidden(
                "The read key can only predict and read. Changes and specimens need WINGSPAN_API_KEY."
            )


class RefuseStrangers:
    """Middleware, so that it also covers the calls that need no key."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http":
            self._access.check_origin(scope)
        return self._app(scope, receive, send)


class _Key(HTTPBearer):
    async def __call__(self, request: Request, needed: SecurityScopes) -> None:  # type: ignore[override]
        request.state.access.check_key(request.scope, changes="change" in needed.scopes)


_KEY = _Key(scheme_name="key", description="Needed once the server has one. `change` takes the full key.")
# A route names one of these in its `dependencies`.
READ_KEY = Security(_KEY)
FULL_KEY = Security(_KEY, scopes=["change"])


def _digest(key: SecretStr | None) -> bytes:
    """Digests have one length, so comparing them does not even reveal the key's."""
    return hashlib.sha256(key.get_secret_value().encode()).digest() if key else b""


@lru_cache(maxsize=256)
def _host_name(authority: str) -> str:
    authority = authority.strip().lower()
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


def _from_another_site(headers: Mapping[bytes, bytes]) -> bool:
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    # Browsers send that header only over HTTPS and to localhost; elsewhere the Origin tells.
    origin = headers.get(b"origin")
    own = (headers.get(b"host"), headers.get(b"x-forwarded-host"))
    return origin is not None and origin.partition(b"://")[2] not in own
