"""Downloaded files: their content in a folder or bucket, and a row for each of their URLs."""

import hashlib
import mimetypes
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from scrapai.errors import ScrapaiError
from scrapai.records import Item, digest
from scrapai.store.database import Database, upsert
from scrapai.store.tables import files

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig

_FACTS = ("path", "sha256", "size")
_KEYS = {"url", *_FACTS}


@dataclass(frozen=True, slots=True)
class StoredFile:
    run_id: int
    """The last run that checked it."""
    path: str
    sha256: str
    size: int
    etag: str | None
    last_modified: str | None


def find_file(connection: Connection, spider_id: int, url: str) -> StoredFile | None:
    query = select(*(files.c[name] for name in StoredFile.__slots__))
    query = query.where(files.c.spider_id == spider_id, files.c.key == digest(url))
    row = connection.execute(query).first()
    return StoredFile(*row) if row else None


def save_file(connection: Connection, spider_id: int, url: str, file: StoredFile) -> None:
    row = asdict(file)
    insert = upsert(connection, files).values(spider_id=spider_id, key=digest(url), **row)
    connection.execute(insert.on_conflict_do_update(index_elements=["spider_id", "key"], set_=row))


def has_downloads(config: "SpiderConfig") -> bool:
    """Whether any field, at any depth, has `download`."""
    return '"download":true' in config.model_dump_json(include={"callbacks"}, exclude_defaults=True)


def wanted_urls(value: Any) -> Iterator[str]:
    """The URLs of the downloads in an item's data."""
    if _is_download(value):
        yield value["url"]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from wanted_urls(inner)


def with_files(item: Item, find: Callable[[str], StoredFile | None]) -> Item:
    """The item with the path, hash and size of each of its downloads that `find` knows."""

    def filled(value: Any) -> Any:
        if _is_download(value):
            file = find(value["url"])
            return value | {name: getattr(file, name) for name in _FACTS} if file else value
        if isinstance(value, dict):
            return {name: filled(inner) for name, inner in value.items()}
        return [*map(filled, value)] if isinstance(value, list) else value

    return item.with_data(filled(item.data))


def with_known_files(connection: Connection, spider_id: int, items: list[Item]) -> list[Item]:
    """For items that are read from stored pages, with no download."""
    return [with_files(item, partial(find_file, connection, spider_id)) for item in items]


def _is_download(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == _KEYS and isinstance(value["url"], str)


class FileStore:
    """Keeps each content once, under its SHA-256 hash. Its methods block."""

    def __init__(self, db: Database) -> None:
        import fsspec
        from platformdirs import user_data_path

        beside = (db.path.parent if db.path else user_data_path("scrapai")) / "files"
        try:
            self._fs, self._root = fsspec.url_to_fs(os.environ.get("SCRAPAI_FILES") or str(beside))
            self._is_local = "file" in self._fs.protocol
            self.partials = (Path(self._root) if self._is_local else beside) / ".partial"
            """A local folder for unfinished downloads."""
            self.partials.mkdir(parents=True, exist_ok=True)
        except (ImportError, OSError, ValueError) as error:
            raise ScrapaiError(f"Cannot keep downloads in SCRAPAI_FILES: {error}") from error

    def has(self, file: StoredFile) -> bool:
        try:
            return bool(self._fs.size(f"{self._root}/{file.path}") == file.size)
        except FileNotFoundError:
            return False

    def add(self, source: Path, content_type: str) -> tuple[str, str, int]:
        """Take in a local file, and return its path in the store, its hash and its size."""
        with source.open("rb") as file:
            sha256, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
            os.fsync(file.fileno())
        stem = f"{sha256[:2]}/{sha256}"
        self._fs.invalidate_cache()
        for twin, details in self._fs.glob(f"{self._root}/{stem}*", detail=True).items():
            if details["size"] == size:
                return f"{sha256[:2]}/{twin.rpartition('/')[2]}", sha256, size
        # The extension comes from a fixed table, so that no text of a site's is in the path.
        path = stem + (mimetypes.guess_extension(content_type, strict=False) or "")
        self._fs.makedirs(f"{self._root}/{sha256[:2]}", exist_ok=True)
        if self._is_local:
            source.replace(Path(self._root, path))
        else:
            self._fs.put_file(str(source), f"{self._root}/{path}")
        return path, sha256, size
