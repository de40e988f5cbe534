"""Files in a folder that any number of processes may share."""

import errno
import os
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from app.store.files import Data, ReadOnly, in_pieces
from wingspan.errors import StorageFailed, Unavailable


class Folder:
    remote = False

    def __init__(self, location: str) -> None:
        self.root = Path(location).expanduser().absolute()

    def make_root(self) -> None:
        with _writing():
            missing = [folder for folder in (self.root, *self.root.parents) if not folder.exists()]
            self.root.mkdir(parents=True, exist_ok=True)
            for folder in missing:
                _sync_folder(folder.parent)

    def create(self, path: str, data: Data) -> bool:
        target = self.root / path
        with _writing():
            with _staged(target, data, durable=True) as staged:
                try:
                    os.link(staged, target)  # unlike a rename, this never overwrites
                except FileExistsError:
                    if self.read(path) != data:  # NFS may say this of our own link, when it sent it twice
                        return False
            # Every level, because whoever made these folders may have died before syncing them.
            for folder in Path(path).parents:
                _sync_folder(self.root / folder)
        return True

    def replace(self, path: str, data: bytes) -> None:
        with _writing(), _staged(self.root / path, data, durable=False) as staged:
            staged.replace(self.root / path)

    def remove(self, path: str) -> None:
        with _writing():
            (self.root / path).unlink(missing_ok=True)

    def exists(self, path: str) -> bool:
        # Asked before predictions: several times quicker than Path.exists, which raises inside.
        return os.access(f"{self.root}/{path}", os.F_OK)

    def read(self, path: str) -> bytes | None:
        with _reading():
            return (self.root / path).read_bytes()
        return None

    def read_many(self, paths: Sequence[str]) -> list[bytes | None]:
        return [self.read(path) for path in paths]

    def children(self, folder: str) -> list[str]:
        with _reading():
            return [child.name for child in (self.root / folder).iterdir()]
        return []


@contextmanager
def _staged(target: Path, data: Data, *, durable: bool) -> Iterator[Path]:
    """A temporary file beside `target` that holds `data`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".tmp-{target.name}-{secrets.token_hex(8)}")
    try:
        with staged.open("xb") as file:
            file.writelines(in_pieces(data))
            file.flush()
            if durable:
                _sync(file.fileno())
        yield staged
    finally:
        with suppress(OSError):  # a leftover does no harm
            staged.unlink()


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync stops at the drive's own cache
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):  # as on a network share
                raise


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _reading() -> Iterator[None]:
    """Leave the block where there is no such file, and translate any other failure."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise Unavailable(f"The store could not be read: {error.strerror}. Check its disk.") from error


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES):
            raise ReadOnly from error
        raise StorageFailed(
            f"The store could not be written: {error.strerror}. Nothing stored earlier is lost. "
            "Free some space or mend the disk, then try again."
        ) from error
