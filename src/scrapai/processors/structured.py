"""Processors for data that pages embed."""

import json
from typing import Any

from scrapai.jsonpath import compile_path
from scrapai.processors.definition import Blocks, Context, Step, checking, processor


@processor()
def parse_ldjson(path: str = "") -> Step:
    """Read JSON-LD."""
    with checking("path"):
        read = compile_path(path)

    def step(value: Any, _: Context) -> Any:
        found = (read(json.loads(text)) for text in (value if type(value) is Blocks else [value]))
        return next((item for item in found if item is not None), None)

    return step
