"""The export formats. Commands, configs, exports and deliveries all read this registry."""

from pathlib import PurePath
from typing import NamedTuple


class Format(NamedTuple):
    writer: str
    """Its `module:function`, which is imported only when the format is used.

    A text format's function takes the items and yields text. A binary format's function takes the
    items and a file, and returns remarks for the user.
    """
    media_type: str
    binary: bool = False
    extra: str | None = None


FORMATS = {
    "jsonl": Format("scrapai.outputs.text:jsonl_text", "application/x-ndjson"),
    "json": Format("scrapai.outputs.text:json_text", "application/json"),
    "csv": Format("scrapai.outputs.text:csv_text", "text/csv; charset=utf-8"),
    "xlsx": Format(
        "scrapai.outputs.xlsx:write_xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        binary=True,
    ),
    "parquet": Format(
        "scrapai.outputs.parquet:write_parquet",
        "application/vnd.apache.parquet",
        binary=True,
        extra="parquet",
    ),
}


def implied_format(output: str) -> str:
    extension = PurePath(output).suffix.lower().removeprefix(".")
    return "jsonl" if output == "-" or extension == "ndjson" else extension
