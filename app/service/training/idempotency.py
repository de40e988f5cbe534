"""Idempotency keys: a training that is sent twice makes one version."""

import hashlib
import json
import re
from typing import IO

from app.service.registry import Registry
from wingspan.errors import Conflict, InvalidInput
from wingspan.schemas.options import TrainOptions
from wingspan.schemas.version import StoredVersion
from wingspan.tables.upload import boundary_of

CHUNK_BYTES = 1024 * 1024
QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])*)"(?:;.*)?')  # RFC 8941's string, and any parameters

Fingerprint = dict[str, str]  # as the log holds it


def fingerprint(key: str, file: IO[bytes], content_type: str, options: TrainOptions) -> Fingerprint:
    """Of the options that were given alone, so that it outlasts a release that adds others."""
    file.seek(0)
    digest = hashlib.sha256(json.dumps(options.model_dump(exclude_unset=True), sort_keys=True).encode())
    boundary = boundary_of(content_type)  # a form's is drawn anew for each retry
    while chunk := (file.readline if boundary else file.read)(CHUNK_BYTES):
        digest.update(chunk.replace(boundary, b"") if boundary else chunk)
    return {"key": hashlib.sha256(_unquoted(key).encode()).hexdigest(), "sha256": digest.hexdigest()}


def _unquoted(header: str) -> str:
    """The IETF's draft has the key in quotes, and most clients send it bare. Both are one key."""
    if not (quoted := QUOTED.fullmatch(header)):
        return header
    if not quoted[1]:
        raise InvalidInput("The Idempotency-Key is empty. Give each request its own.", code="bad_option")
    return re.sub(r"\\(.)", r"\1", quoted[1])


def earlier_result(registry: Registry, request: Fingerprint) -> StoredVersion | None:
    registry.store.catch_up()
    if not (found := registry.store.requested(request["key"])):
        return None
    name, entry = found
    if entry.request != request:
        raise InvalidInput(
            f"This Idempotency-Key made version {entry.version} of '{name}' from another body or other "
            "options. Give each request a key of its own.",
            code="idempotency_key_reused",
        )
    return registry.read(name, entry.version)


def require_first(registry: Registry, request: Fingerprint) -> None:
    if registry.store.requested(request["key"]):
        raise Conflict("Another request with this Idempotency-Key was quicker.")
