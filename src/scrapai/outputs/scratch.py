"""Temporary files and folders that do not pile up when their processes are killed.

Each is locked while it is in use. The system drops the lock when a process dies, so whoever next
makes one in the same folder can tell which are abandoned, and deletes them.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

_PATTERN = f".scrapai-{'[0-9a-f]' * 12}.tmp"


def scratch_file(folder: Path) -> AbstractContextManager[Path]:
    return _scratch(folder, lambda path: path.touch(exist_ok=False))


def scratch_folder() -> AbstractContextManager[Path]:
    return _scratch(Path(tempfile.gettempdir()), lambda path: path.mkdir(0o700))


@contextmanager
def _scratch(folder: Path, create: Callable[[Path], None]) -> Iterator[Path]:
    for other in folder.glob(_PATTERN):
        with suppress(OSError), _opened(other) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            _delete(other)
    while True:
        create(path := folder / f".scrapai-{os.urandom(6).hex()}.tmp")
        with ExitStack() as stack:
            stack.callback(_delete, path)
            with suppress(OSError):  # Not every file system has locks.
                fcntl.flock(stack.enter_context(_opened(path)), fcntl.LOCK_EX)
            # Another process may have cleared it away before it was locked.
            if path.exists():
                yield path
                return


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
