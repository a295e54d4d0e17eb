"""Where an export goes. A file is replaced whole or not at all; anything else is written to."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scrapai.errors import ScrapaiError
from scrapai.outputs.scratch import scratch_file

_DESCRIPTOR = re.compile(r"/(?:dev|proc/\d+)/fd/(\d+)")
_MOST_LINKS = 40


@contextmanager
def open_destination(target: str, database: Path | None) -> Iterator[BinaryIO]:
    """`target` is a path, or `-` for standard output."""
    try:
        with _open(target, database) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScrapaiError(f"Cannot write {target}: {error.strerror or error}") from error


def _open(target: str, database: Path | None) -> AbstractContextManager[BinaryIO]:
    place = sys.stdout.fileno() if target == "-" else _follow(Path(target).expanduser())
    if target.endswith("/"):
        raise _error(errno.EISDIR)
    existing = _status(place)
    for suffix in ("", "-wal", "-shm", "-journal") if database else ():
        own = Path(f"{database}{suffix}")
        status = _status(own)
        if place == own or (existing and status and os.path.samestat(existing, status)):
            raise ScrapaiError(f"Refusing to write to {target}: it is part of the database.")
    if isinstance(place, int):
        return os.fdopen(place, "wb", closefd=False)
    if existing and not stat.S_ISREG(existing.st_mode):
        return place.open("wb")
    if existing and not os.access(place, os.W_OK):
        raise _error(errno.EACCES)
    return replacing(place, existing)


def _follow(path: Path) -> Path | int:
    """Where links lead. /dev/stdout ends at a descriptor, which the shell may be appending to."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if descriptor := _DESCRIPTOR.fullmatch(str(path)):
            return int(descriptor[1])
        if not path.is_symlink():
            return path
        path = path.parent / path.readlink()
    raise _error(errno.ELOOP)


def _status(place: Path | int) -> os.stat_result | None:
    with suppress(FileNotFoundError):
        return os.fstat(place) if isinstance(place, int) else place.stat()
    return None


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


@contextmanager
def replacing(path: Path, existing: os.stat_result | None = None) -> Iterator[BinaryIO]:
    with scratch_file(path.parent) as draft:
        with draft.open("wb") as file:
            if existing:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), existing.st_uid, existing.st_gid)
                draft.chmod(stat.S_IMODE(existing.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
