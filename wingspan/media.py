"""The formats that can be read, by their files' endings and their media types."""

import re

JSON = "application/json"
JSON_LINES = "application/x-ndjson"
FORM = "multipart/form-data"
PARQUET = "application/vnd.apache.parquet"
TPS = "text/x-tps"
WORKBOOKS = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xls": "application/vnd.ms-excel",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
}
TEXTS = {".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain"}
MEDIA_TYPES = {
    ".json": JSON,
    ".jsonl": JSON_LINES,
    ".ndjson": JSON_LINES,
    **TEXTS,
    **WORKBOOKS,
    ".parquet": PARQUET,
    ".tps": TPS,
}
# JSON Lines has no registered type, so senders differ.
ALIASES = dict.fromkeys(
    ("application/jsonl", "application/jsonlines", "application/x-jsonlines", "application/ndjson"),
    JSON_LINES,
)

# How a TPS file starts. It often comes as a .txt, or with no name.
looks_like_tps = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|#[^\r\n]*+)*+LM3?[ \t]*+=[ \t]*+\d", re.IGNORECASE
).match
