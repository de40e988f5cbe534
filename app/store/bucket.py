"""Files in an S3 bucket. Endpoint, region and credentials come from the usual AWS_* variables."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import AlreadyExistsError, BaseError, PermissionDeniedError
from obstore.store import S3Store

from app.store.files import Away, Data, ReadOnly, Unconfirmed, refusal_code
from wingspan.errors import Unavailable

SILENT_SECONDS = 5
LEAST_BYTES_PER_SECOND = 100_000  # at which the bucket must take a put
PUT_ATTEMPTS = 3
PARALLEL_READS = 16
AWAY = "The store's bucket cannot be reached. Live versions still predict; try the rest again later."
CHECK = "Check the bucket's name, and the server's keys and their rights."
PASSING = {"InternalError", "RequestTimeout", "ServiceUnavailable", "SlowDown"}


class Bucket:
    remote = True

    def __init__(self, location: str) -> None:
        self._name, _, self._prefix = location.removeprefix("s3://").partition("/")
        self.client = self._client(SILENT_SECONDS)

    def _client(self, silent_seconds: float) -> S3Store:
        """Its requests fail once the bucket has sent nothing for so long, and a download takes its time."""
        # obstore no longer reads this variable once it is given any client option.
        allow_http = os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("1", "true", "yes", "on")
        with self._asking():
            return S3Store(
                self._name,
                prefix=self._prefix.strip("/") or None,
                client_options={
                    "connect_timeout": "2s",
                    "read_timeout": timedelta(seconds=silent_seconds),
                    "timeout": timedelta(days=1),  # of a whole request. It cannot be turned off.
                    "allow_http": allow_http,
                },
                # The defaults would hold a request for three minutes of an outage. Retrying must
                # outlast one timeout, or a stalled read would never be tried again.
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=SILENT_SECONDS + 2)},
            )

    def create(self, path: str, data: Data) -> bool:
        # The bucket is silent until it has all of a put, and obstore counts that time as a stall.
        sending = len(data) // LEAST_BYTES_PER_SECOND
        client = self._client(SILENT_SECONDS + sending) if sending else self.client
        # A put whose reply was lost may have landed. No two writes have the same bytes, so
        # putting again and reading what is there tells ours from a rival's.
        failure = None
        for _ in range(PUT_ATTEMPTS):
            try:
                client.put(path, data, mode="create", use_multipart=False)
                return True
            except AlreadyExistsError:
                with suppress(Unavailable):
                    if (found := self.read(path)) is not None:  # None: a rival's put is still under way
                        return found == data
            except PermissionDeniedError as error:
                if refusal_code(error) in ("AccessDenied", "403 Forbidden", None):
                    raise ReadOnly from error
                raise Unavailable(
                    f"The store's bucket refused a write: {refusal_code(error)}. {CHECK}"
                ) from error
            except (BaseError, OSError) as error:
                failure = error
        raise Unconfirmed(
            "The store's bucket did not confirm the change, which may or may not have been made. "
            "Once the bucket is back, list the versions before you try again."
        ) from failure

    def replace(self, path: str, data: bytes) -> None:
        with self._asking():
            self.client.put(path, data)

    def remove(self, path: str) -> None:
        with self._asking(), suppress(FileNotFoundError):
            self.client.delete(path)

    def exists(self, path: str) -> bool:
        with self._asking(), suppress(FileNotFoundError):
            self.client.head(path)
            return True
        return False

    def read(self, path: str) -> bytes | None:
        with self._asking(), suppress(FileNotFoundError):
            return bytes(self.client.get(path).bytes())
        return None

    def read_many(self, paths: Sequence[str]) -> list[bytes | None]:
        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            return list(pool.map(self.read, paths))

    def children(self, folder: str) -> list[str]:
        with self._asking():
            found = self.client.list_with_delimiter(folder or None)
        paths = [*found["common_prefixes"], *(item["path"] for item in found["objects"])]
        return [path.rpartition("/")[2] for path in paths]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            if (code := refusal_code(error)) and code not in PASSING:
                raise Unavailable(f"The store's bucket refused a request: {code}. {CHECK}") from error
            raise Away(AWAY) from error
