"""A download in progress, kept on disk so that it can be resumed (RFC 9110, section 14)."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scrapy.http import Headers

from scrapai.fetching.errors import CUT_OFF, FetchError, too_large
from scrapai.file_locks import try_lock

_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_KEPT_FOR = 7 * 24 * 3600


class PartialFile:
    """Receives a response's body from the download handler."""

    def __init__(self, path: Path, file: BinaryIO, most: int) -> None:
        self.path, self._file, self._most = path, file, most
        self._validator = path.with_suffix(".validator")
        self.headers: dict[str, str] = {}
        """Those of the last response, with names in lower case."""
        self.disk_error: OSError | None = None
        self._total: int | None = None

    @property
    def size(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    @property
    def is_whole(self) -> bool:
        return self._total in (None, self.size)

    def range_headers(self) -> dict[str, str]:
        """Ask for only the rest, provided that the file is still the one that was begun."""
        validator = self._validator.read_text() if self._validator.exists() else ""
        return (
            {"Range": f"bytes={self.size}-", "If-Range": validator}
            if validator and self.size
            else {}
        )

    def begin(self, status: int, headers: Headers) -> None:
        sent = {name.lower(): value for name, value in headers.to_tuple_list()}
        self.headers = {name: value for name, value in sent.items() if value.isprintable()}
        if status == 206:
            span = _RANGE.fullmatch(sent.get("content-range", ""))
            if not span or int(span[1]) != self.size or self._validator_changed():
                self.clear()
                raise FetchError(CUT_OFF)
            self._total = int(span[2])
        else:
            self.clear()
            # A body that is decompressed on the way has no length, and cannot be resumed.
            length = sent.get("content-length", "")
            if length.isdecimal():
                self._total = int(length)
                self._validator.write_text(self._strong_validator())
        self._check_size(self._total or 0)

    def write(self, chunk: bytes) -> None:
        self._check_size(self.size + len(chunk))
        try:
            self._file.write(chunk)
            self._file.flush()
        except OSError as error:
            self.disk_error = error
            raise FetchError(str(error), "failed") from error

    def start(self, size: int) -> bytes:
        self._file.seek(0)
        return self._file.read(size)

    def clear(self) -> None:
        self._validator.unlink(missing_ok=True)
        self._file.truncate(0)
        self._total = None

    def discard(self) -> None:
        """Remove what is left of it. Its content may have been moved into the store."""
        self._validator.unlink(missing_ok=True)
        if _is_at(self._file, self.path):
            self.path.unlink()

    def _strong_validator(self) -> str:
        etag = self.headers.get("etag", "W/")
        return self.headers.get("last-modified", "") if etag.startswith("W/") else etag

    def _validator_changed(self) -> bool:
        """Some servers honour Range and ignore If-Range."""
        begun_with = self.range_headers().get("If-Range")
        return self.size > 0 and self._strong_validator() not in ("", begun_with)

    def _check_size(self, size: int) -> None:
        if size > self._most:
            self.clear()
            raise too_large(self._most, "FILES_MAXSIZE")


@asynccontextmanager
async def open_partial(path: Path, most: int) -> AsyncIterator[PartialFile]:
    """Waits while another worker has the file. Only one that can be resumed is left behind."""
    while True:
        with path.open("a+b") as file:
            if try_lock(file) and _is_at(file, path):
                partial = PartialFile(path, file, most)
                try:
                    yield partial
                finally:
                    if _is_at(file, path) and not partial.range_headers():
                        partial.discard()
                return
        await asyncio.sleep(0.1)


def remove_stale(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_FOR:
                path.unlink()


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
