"""The event log: one line of JSON on standard error for each change and each server error."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

logger = logging.getLogger("wingspan")
logger.setLevel(logging.INFO)
logger.addHandler(logging.StreamHandler())
logger.propagate = False


def log_event(event: str, **fields: object) -> None:
    line = {"time": datetime.now(UTC), "event": event, **fields}
    if request_id := REQUEST_ID.get():
        line["request_id"] = request_id
    logger.info(orjson.dumps(line, option=orjson.OPT_UTC_Z).decode())
