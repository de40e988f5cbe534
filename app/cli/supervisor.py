"""Several serving processes on one socket."""

from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import Multiprocess, Process


class Supervisor(Multiprocess):
    """uvicorn's gives up when one process fails to start, as any does while the bucket is away."""

    failed = False

    def keep_subprocess_alive(self) -> None:
        if self.should_exit.is_set():  # by a signal
            return
        super().keep_subprocess_alive()
        if self.should_exit.is_set():
            self.failed = not any(each.wait_until_ready(1) for each in self.processes)
            if self.failed:
                return
            self.should_exit.clear()
            for position, process in enumerate(self.processes):
                if process.exitcode == STARTUP_FAILURE:
                    self.processes[position] = Process(self.config, self.sockets)
                    self.processes[position].start()
