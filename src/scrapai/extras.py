"""Optional dependencies, and the command that installs each."""

import shlex
import sys
from importlib.util import find_spec

from scrapai.errors import ScrapaiError
from scrapai.resources import CHECKOUT

_MODULES = {
    "browser": "playwright",
    "newspaper": "newspaper",
    "parquet": "pyarrow",
    "pdf": "pypdfium2",
    "postgres": "psycopg",
    "queue": "celery",
    "s3": "s3fs",
}


def installed(extra: str) -> bool:
    return find_spec(_MODULES[extra]) is not None


def install_command(extra: str) -> str:
    """Names the checkout or the extra's own packages: `scrapai` on PyPI is not this project."""
    from importlib.metadata import requires

    if CHECKOUT:
        targets = ["-e", f"{CHECKOUT}[{extra}]"]
    else:
        listed = (line.partition(";") for line in requires("scrapai") or [])
        targets = [name.strip() for name, _, marker in listed if f"'{extra}'" in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *targets])


def require(extra: str, purpose: str) -> None:
    if not installed(extra):
        raise ScrapaiError(
            f"{purpose} needs the '{extra}' extra. Install it with:\n  {install_command(extra)}"
        )
