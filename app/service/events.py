"""The event log: one line of JSON on standard error for each change and each server error."""

import logging
from datetime import UTC, datetime

import orjson

logger = logging.getLogger("wingspan")
logger.setLevel(logging.INFO)
logger.addHandler(logging.StreamHandler())
logger.propagate = False


def log_event(event: str, **fields: object) -> None:
    line = {"time": datetime.now(UTC), "event": event, **fields}
    logger.info(orjson.dumps(line, option=orjson.OPT_UTC_Z).decode())
