"""The formats that can be read, by their files' endings and their media types."""

JSON = "application/json"
JSON_LINES = "application/x-ndjson"
FORM = "multipart/form-data"
PARQUET = "application/vnd.apache.parquet"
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
}
# JSON Lines has no registered type, so senders differ.
ALIASES = dict.fromkeys(
    ("application/jsonl", "application/jsonlines", "application/x-jsonlines", "application/ndjson"),
    JSON_LINES,
)
