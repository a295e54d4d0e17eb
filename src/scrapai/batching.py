"""Cutting a stream into batches that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(
    rows: Iterable[T], size_of: Callable[[T], int], most_rows: int, most_size: int
) -> Iterator[list[T]]:
    """A batch ends with the row that brings it to either limit."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += size_of(row)
        if len(batch) >= most_rows or size >= most_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
