"""Reads a place on the map."""

from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from scrapai.processors.characters import plain
from scrapai.processors.definition import Context, Step, processor
from scrapai.processors.values import as_text, text_to_parse
from scrapai.regexes import lazy_regex

_NUMBER = r"[-+]?\d{1,3}(?:\.\d{1,30})?(?!\d)"
_DECIMAL = r"(?<![\d.])[-+]?\d{1,3}\.\d{1,30}"
_LABELLED = r"""(?:(?<![A-Za-z])(?i:{})|(?<=[a-z])(?:{}))["']?\s{{0,20}}[:=]?\s{{0,20}}["']?"""
_VALUE = r"([-+]?\d{1,3}(?:[.,]\d{1,30})?)(?!\d)(?:°? ?([NSEW])\b)?"
_LATITUDE = lazy_regex(_LABELLED.format("latitude|lat", "Latitude|Lat") + _VALUE)
_LONGITUDE = lazy_regex(_LABELLED.format("longitude|long|lng|lon", "Longitude|Lng|Lon") + _VALUE)
_PART = r"\d{1,3}(?:[.,]\d{1,30})?"
_ANGLE = (
    rf"""(?<![\d.])({_PART}) ?(?:[°º] ?(?:({_PART}) ?['′] ?(?:({_PART}) ?(?:["″”]|''))?)?)? ?"""
)
_DEGREES = lazy_regex(rf"{_ANGLE}([NS])\b\D{{1,20}}?{_ANGLE}([EW])\b")
_PAIRS = [
    lazy_regex(pattern)
    for pattern in (
        # GeoJSON, WKT and embedded maps put the longitude first.
        rf'"coordinates"\s*:\s*\[\s*(?P<lng>{_NUMBER})\s*,\s*(?P<lat>{_NUMBER})',
        rf"POINT ?\((?P<lng>{_NUMBER}) (?P<lat>{_NUMBER})",
        rf"!3d(?P<lat>{_NUMBER})!4d(?P<lng>{_NUMBER})",
        rf"!2d(?P<lng>{_NUMBER})!3d(?P<lat>{_NUMBER})",
        rf"(?P<lat>{_DECIMAL})°?\s{{0,20}}[,;/ ]\s{{0,20}}(?P<lng>{_DECIMAL})",
    )
]


@processor()
def parse_coordinates() -> Step:
    """Read a latitude and longitude as `lat,lng`, in decimal degrees."""

    def step(value: Any, _: Context) -> Any:
        text = as_text(value) if isinstance(value, dict) else text_to_parse(value)
        latitude, longitude = _find(plain(unquote(text)).replace("−", "-"))
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise ValueError("the coordinates are out of range")
        return f"{latitude:f},{longitude:f}"

    return step


def _find(text: str) -> tuple[Decimal, Decimal]:
    if degrees := _DEGREES.search(text):
        return _angle(*degrees.groups()[:4]), _angle(*degrees.groups()[4:])
    if (lat := _LATITUDE.search(text)) and (lng := _LONGITUDE.search(text)):
        return _angle(lat[1], None, None, lat[2]), _angle(lng[1], None, None, lng[2])
    for form in _PAIRS:
        if pair := form.search(text):
            return Decimal(pair["lat"]), Decimal(pair["lng"])
    raise ValueError("no coordinates in the text")


def _angle(degrees: str, minutes: str | None, seconds: str | None, side: str | None) -> Decimal:
    angle, arc_minutes, arc_seconds = (
        Decimal((part or "0").replace(",", ".")) for part in (degrees, minutes, seconds)
    )
    if minutes:
        angle = round(angle + arc_minutes / 60 + arc_seconds / 3600, 6).normalize()
    return -abs(angle) if side in ("S", "W") else angle
