"""Parquet files, with nested values as lists and structs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

import orjson
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from scrapai.batching import in_batches
from scrapai.outputs.shapes import Shape
from scrapai.outputs.snapshot import TIMES, Row, Snapshot, facts, fields_json
from scrapai.store.items.reader import StoredItem

# Python's objects are many times the size of Arrow's, so a row group is built in small batches.
BATCH_CHARACTERS = 1_000_000
BATCH_CELLS = 200_000
GROUP_BYTES = 16_000_000


def write_parquet(items: Snapshot, file: BinaryIO) -> list[str]:
    shapes: defaultdict[str, Shape] = defaultdict(Shape)
    for fields in items.fields():
        for name, value in fields.items():
            shapes[name].see(value)
    last = {
        name: pa.timestamp("us", "UTC") if name in TIMES else pa.string() for name in items.facts
    }
    schema = pa.schema({name: shape.settle() for name, shape in shapes.items()} | last)
    cells = len(last) + sum(shape.size for shape in shapes.values())
    with ParquetWriter(file, schema, compression="zstd") as writer:
        group, size = [], 0
        for batch in _batches(items, BATCH_CELLS // cells):
            group.append(pa.RecordBatch.from_pydict(_columns(batch, shapes), schema))
            size += group[-1].nbytes
            if size >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
    return []


def _batches(items: Snapshot, most: int) -> Iterator[list[StoredItem | Row]]:
    return in_batches(items, lambda item: len(item.data), most, BATCH_CHARACTERS)


def _columns(batch: list[StoredItem | Row], shapes: dict[str, Shape]) -> dict[str, list[object]]:
    rows = [orjson.loads(fields_json(item)) for item in batch]
    columns = {name: [shape.fit(row.get(name)) for row in rows] for name, shape in shapes.items()}
    known = list(map(facts, batch))
    return columns | {name: [row[name] for row in known] for name in known[0]}
