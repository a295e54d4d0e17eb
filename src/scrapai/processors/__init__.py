"""Processors: the steps that turn an extracted value into the stored one."""

from scrapai.processors.definition import (
    ArgumentError,
    Blocks,
    Context,
    MissError,
    Processor,
    Step,
    processor,
)
from scrapai.processors.registry import BUILT_IN, find, names

__all__ = [
    "BUILT_IN",
    "ArgumentError",
    "Blocks",
    "Context",
    "MissError",
    "Processor",
    "Step",
    "find",
    "names",
    "processor",
]
