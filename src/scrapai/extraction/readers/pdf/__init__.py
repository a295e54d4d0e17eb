"""A PDF's text, title, author and date, as the fields of an article."""

import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from scrapai import extras
from scrapai.extraction.readers.text import plain_text
from scrapai.extraction.results import Problem

MAX_SIZE = 64 * 2**20
MAX_PAGES = 5000
MAX_CHARACTERS = 20_000_000
MAX_MEMORY = 2**30
MAX_SECONDS = 20

_WORKER = Path(__file__).with_name("worker.py")
# What programs put in a document's properties when its author gave nothing.
_NO_TITLE = re.compile(
    r"^(?:untitled|document|slide|presentation)\W*\d*$|^microsoft \w+ - |^powerpoint presentation$"
    r"|\.(?:docx?|pdf|indd|qxd|dvi|tex|odt|rtf|txt|pptx?|xlsx?)$",
    re.I,
)
_NO_AUTHOR = re.compile(
    r"(?:(?:windows |microsoft office )?user|admin(?:istrator)?|owner|unknown|anonymous)", re.I
)
_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6}|\d{4})?(?:(Z)|([+-]\d\d)'?(\d\d)?)?")


def read_pdf(body: bytes, problems: list[Problem]) -> dict[str, str | None]:
    """Raise ValueError, with the reason, for a file that gives no text."""
    extras.require("pdf", "Reading a PDF")
    found = _run_worker(body)
    pages, scanned = found["pages"], found["scanned"]
    content = "\n".join(filter(None, pages))
    if not content:
        why = "is scanned: its pages are pictures with no text" if scanned else "has no text"
        raise ValueError(f"the PDF {why}")
    # A picture on the cover is usual. Where most pages are pictures, text is missing.
    if 2 * scanned > len(pages):
        reason = f"the PDF is partly scanned: {scanned} of its {len(pages)} pages have no text"
        problems.append(Problem("content", "failure", reason))
    title, author = plain_text(found["title"]), plain_text(found["author"])
    return {
        "title": title if title and not _NO_TITLE.search(title) else plain_text(found["headline"]),
        "content": content,
        "author": author if author and not _NO_AUTHOR.fullmatch(author) else None,
        "published_date": _iso_date(found["created"]),
    }


def _run_worker(body: bytes) -> Any:
    """PDFium cannot be interrupted or shared among threads, so it runs in a process of its own."""
    if len(body) > MAX_SIZE:
        raise ValueError(f"the PDF is larger than {MAX_SIZE // 2**20} MiB, the limit")
    limits = (MAX_PAGES, MAX_CHARACTERS, MAX_MEMORY, MAX_SECONDS)
    command = [sys.executable, "-P", str(_WORKER), *map(str, limits)]
    try:
        # In its own session, it is spared the Ctrl-C that asks a crawl to finish its pages.
        done = subprocess.run(
            command, input=body, capture_output=True, timeout=MAX_SECONDS, start_new_session=True
        )
    except subprocess.TimeoutExpired:
        raise ValueError(f"the PDF took more than {MAX_SECONDS:g} s to read, the limit") from None
    if done.returncode:
        raise ValueError(
            f"the PDF is damaged, or needs more than {MAX_MEMORY // 2**20} MiB of memory"
        )
    found = json.loads(done.stdout)
    if "error" in found:
        raise ValueError(f"the PDF {found['error']}")
    return found


def _iso_date(written: str) -> str | None:
    """Read a date as PDF writes it: `D:20240209073000+01'00'`."""
    if not (match := _DATE.match(written.strip())):
        return None
    day, time, utc, hours, minutes = match.groups()
    offset = utc or (f"{hours}:{minutes or '00'}" if hours else "")
    try:
        date = datetime.fromisoformat(f"{day}T{time or '0000'}{offset}")
    except ValueError:
        return None
    # Tools that make the same file on each run write the start of the epoch.
    return date.isoformat() if date.year > 1980 else None
