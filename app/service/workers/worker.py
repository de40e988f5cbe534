"""One worker process: the server's handle on it, and the loop that it runs.

A job gets open, nameless files, the first with the request's body, so no large one passes through the server.
"""

import mmap
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import IO, TypeVar, cast

from app.process import configure_process, keep_freed_memory
from wingspan.errors import Unavailable, WingspanError
from wingspan.progress import Progress

T = TypeVar("T")
Files = Sequence[IO[bytes]]
Job = Callable[[Files, Progress], T]

SPARE_BYTES = 256 * 1024 * 1024
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # page faults take a fifth of a large job
KEPT_BYTES = 60 * 1024 * 1024  # glibc goes up to 64 MiB


class Worker:
    def __init__(self, niceness: int) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                # -P: a folder named `app` where the server was started must not shadow this package.
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(niceness)],
                env=HUGE_PAGES | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the server, which then ends its workers
            )

    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job[T], files: Files, progress: Progress) -> T | Exception:
        try:
            self._connection.send((job, len(files)))
            for file in files:
                send_handle(self._connection, file.fileno(), self._process.pid)
            while True:
                finished, message = self._connection.recv()
                if finished:
                    return cast(T | Exception, message)
                progress(*message)
        except (EOFError, OSError):
            raise Unavailable(
                "The process that worked on this request died, most likely for lack of memory. "
                "Nothing was changed. Send less data, or give the server more memory.",
                code="out_of_memory",
            ) from None

    def stop(self) -> None:
        self._process.kill()
        # Reaping a large process takes a while, and the caller is the event loop.
        threading.Thread(target=self._process.communicate).start()


def _exit_with_server() -> None:
    os.read(0, 1)  # returns when the server's end closes, however the server ended
    os._exit(0)


def _attempt(connection: Connection) -> object:
    job, file_count = connection.recv()
    with ExitStack() as stack:
        files = [stack.enter_context(os.fdopen(recv_handle(connection), "r+b")) for _ in range(file_count)]
        files[0].seek(0)
        try:
            return job(files, lambda stage, fraction: connection.send((False, (stage, fraction))))
        except Exception as error:
            is_refusal = isinstance(error, WingspanError)
            # Libraries report a failed allocation in many ways, and some of them look like a damaged file.
            if isinstance(error, MemoryError) or ((error.__cause__ or not is_refusal) and _short_of_memory()):
                return Unavailable(
                    "This request ran out of memory. Send less data, or give the server more.",
                    code="out_of_memory",
                )
            # Without its frames, which hold the whole table.
            return error.with_traceback(None) if is_refusal else RuntimeError(traceback.format_exc())


def _short_of_memory() -> bool:
    try:
        mmap.mmap(-1, SPARE_BYTES).close()
    except (OSError, MemoryError):
        return True
    return False


def _work(connection: Connection, niceness: int) -> None:
    threading.Thread(target=_exit_with_server, daemon=True).start()
    # When cores or memory run short, the server comes first.
    os.nice(niceness)
    configure_process()
    keep_freed_memory(KEPT_BYTES)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send((True, _attempt(connection)))


if __name__ == "__main__":
    _work(Connection(int(sys.argv[1])), int(sys.argv[2]))
