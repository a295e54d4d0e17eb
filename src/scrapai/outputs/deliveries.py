"""Delivering a run's items or changes as one file: to a folder, a file system or a webhook."""

import base64
import hashlib
import hmac
import os
import time
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from scrapai import extras
from scrapai.errors import ScrapaiError
from scrapai.formats import FORMATS
from scrapai.outputs.destination import replacing
from scrapai.outputs.export import check_format, write_items
from scrapai.outputs.scratch import scratch_folder
from scrapai.outputs.snapshot import Snapshot, changes_between, items_at
from scrapai.outputs.targets import SendError, describe, read_url
from scrapai.store.database import Database
from scrapai.store.outbox import Entry
from scrapai.store.spiders import get_spider

_CONNECT_SECONDS = 10
_READ_SECONDS = 60
# An upload to these appears whole or not at all. Elsewhere a file is renamed into place.
_OBJECT_STORES = {"s3", "s3a", "gs", "gcs", "abfs", "abfss", "az"}
# The outbox retries, so the client need not keep a crawl waiting.
_S3_OPTIONS = {"connect_timeout": _CONNECT_SECONDS, "retries": {"total_max_attempts": 1}}


def deliver(db: Database, entry: Entry) -> None:
    url = read_url(entry.target)
    scheme = url.partition("://")[0].lower() if "://" in url else "file"
    check_format(entry.payload["format"])
    if scheme in ("s3", "s3a"):
        extras.require("s3", "Delivering to S3")
    try:
        if scheme == "file":
            path = Path(url.partition("://")[2] or url).expanduser() / _file_name(entry)
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(db, entry, path)
            return
        with scratch_folder() as folder:
            _write(db, entry, path := folder / "delivery")
            if scheme in ("http", "https"):
                _post(url, entry, path)
            else:
                _upload(url, scheme, entry, path)
    except ScrapaiError:
        raise
    except Exception as error:
        raise SendError(describe(error)) from None


def _file_name(entry: Entry) -> str:
    """The same on every attempt, so that a repeated delivery replaces itself."""
    payload = entry.payload
    ended = f"{datetime.fromisoformat(payload['until']):%Y%m%dT%H%M%S.%f}"[:-3]
    name = f"{payload['what']}-{ended}Z-run{payload['run']}.{payload['format']}"
    return f"{quote(entry.project, safe='').replace('.', '%2E')}/{entry.spider}/{name}"


def _write(db: Database, entry: Entry, path: Path) -> None:
    """Write the data as it was when the run ended, however late the delivery is."""
    payload = entry.payload
    since, until = (datetime.fromisoformat(payload[key]) for key in ("since", "until"))
    with replacing(path) as file, db.read() as connection:
        rows: Snapshot
        if payload["what"] == "items":
            rows = items_at(connection, entry.spider_id, until)
        else:
            rows = changes_between(db, get_spider(db, entry.spider_id), since, until)
        write_items(rows, payload["format"], file)


def _upload(url: str, scheme: str, entry: Entry, path: Path) -> None:
    import fsspec

    try:
        fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError):
        raise SendError("no installed fsspec package handles that kind of URL") from None
    options: dict[str, Any] = {"config_kwargs": _S3_OPTIONS} if scheme in ("s3", "s3a") else {}
    files, root = fsspec.url_to_fs(url, skip_instance_cache=True, **options)
    final = f"{root.rstrip('/')}/{_file_name(entry)}"
    if scheme in _OBJECT_STORES:
        files.put_file(str(path), final)
    else:
        folder = final.rpartition("/")[0]
        files.makedirs(folder, exist_ok=True)
        files.put_file(str(path), draft := f"{folder}/.{entry.key}.tmp")
        files.mv(draft, final)


def _post(url: str, entry: Entry, path: Path) -> None:
    import requests

    payload, now = entry.payload, str(int(time.time()))
    headers = {
        "Content-Type": FORMATS[payload["format"]].media_type,
        "User-Agent": "scrapai",
        "Idempotency-Key": entry.key,
        "Webhook-Id": entry.key,
        "Webhook-Timestamp": now,
        "Scrapai-Project": quote(entry.project),
        "Scrapai-Spider": entry.spider,
        "Scrapai-Run": str(payload["run"]),
        "Scrapai-What": payload["what"],
    }
    if key := _signing_key(entry.target):
        with path.open("rb") as file:
            start = f"{entry.key}.{now}.".encode()
            signature = hashlib.file_digest(file, lambda: hmac.new(key, start, "sha256"))
        headers["Webhook-Signature"] = f"v1,{base64.b64encode(signature.digest()).decode()}"
    with (
        path.open("rb") as file,
        requests.post(
            url,
            # An empty file would be sent in chunks, which not every server reads.
            data=file if path.stat().st_size else b"",
            headers=headers,
            timeout=(_CONNECT_SECONDS, _READ_SECONDS),
            allow_redirects=False,
            stream=True,
        ) as reply,
    ):
        if not 200 <= reply.status_code < 300:
            raise SendError(f"the webhook answered HTTP {reply.status_code}")


def _signing_key(target: str) -> bytes:
    """Read the destination's own key, or else the common one, as Standard Webhooks does."""
    own = target.replace("SCRAPAI_DELIVER", "SCRAPAI_SIGNING_KEY", 1)
    key = (os.environ.get(own) or os.environ.get("SCRAPAI_SIGNING_KEY", "")).strip()
    return base64.b64decode(f"{key[6:]}==") if key.startswith("whsec_") else key.encode()
