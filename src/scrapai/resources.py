"""Folders kept at the top of a checkout, and inside the package in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
CHECKOUT = _PACKAGE.parents[1] if _PACKAGE.parent.name == "src" else None


def folder(name: str) -> Path:
    return (CHECKOUT or _PACKAGE / "bundled") / name
