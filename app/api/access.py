"""Who may do what: the two keys, the rule for a server with no key, and other sites' pages."""

import hashlib
import hmac
import ipaddress
from collections.abc import Mapping
from functools import lru_cache

from pydantic import SecretStr

from app.errors import Forbidden, Unauthorized
from app.settings import Settings

KEYLESS_PATHS = {"/", "/docs", "/openapi.json", "/health", "/ready", "/v2/health/live", "/v2/health/ready"}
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
        self._open_hosts = {_host_name(host) for host in settings.open_hosts.split(",") if host.strip()}

    @property
    def local_only(self) -> bool:
        return not (self._api_key or self._read_key or self._open_hosts)

    def check(
        self, method: str, path: str, headers: Mapping[bytes, bytes], client: str, *, reads: bool
    ) -> None:
        """`reads` marks a route that changes nothing, even by POST."""
        changes = not reads and method not in ("GET", "HEAD", "OPTIONS")
        if not (self._api_key or self._read_key):
            # The Host matters too: a page can point its own domain at 127.0.0.1.
            host = _host_name(headers.get(b"host", b"").decode("latin-1"))
            if host not in self._open_hosts and not (is_loopback(client) and is_loopback(host)):
                raise Forbidden(f"With no key set, only this machine is served, as localhost. {HOW_TO_OPEN}")
        elif path not in KEYLESS_PATHS and not path.startswith("/static/"):
            self._check_key(headers.get(b"authorization", b""), changes)
        if changes and _from_another_site(headers):
            raise Forbidden("Another site's page may not change models. Use this server's own page.")

    def _check_key(self, authorization: bytes, changes: bool) -> None:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized("This server needs a key. Send the header 'Authorization: Bearer KEY'.")
        given = hashlib.sha256(key.strip()).digest()
        may_change = hmac.compare_digest(given, self._api_key)
        may_read = hmac.compare_digest(given, self._read_key)
        if not (may_change or may_read):
            raise Unauthorized(
                "That key is wrong. Send WINGSPAN_API_KEY or WINGSPAN_READ_KEY of this server."
            )
        if changes and not may_change:
            raise Forbidden("The read key can only predict and read. Changes need WINGSPAN_API_KEY.")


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
