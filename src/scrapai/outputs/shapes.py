"""The Arrow type that holds every value of a column. What no one type holds is JSON text."""

from typing import Any

import pyarrow as pa

from scrapai.outputs.snapshot import cell_text

# Readers refuse a deeper schema, and objects keyed by data would widen one without end.
MOST_DEPTH = 16
MOST_PARTS = 500

_INT64 = range(-(2**63), 2**63)
_EXACT_AS_FLOAT = range(-(2**53), 2**53 + 1)


class Shape:
    """A column, or a part of a nested one. Show it every value, `settle` it, then `fit` each."""

    def __init__(self, parent: "Shape | None" = None) -> None:
        self._column: Shape = parent._column if parent else self
        self._depth: int = parent._depth + 1 if parent else 0
        self._kind: type | None = None
        self._parts: dict[str, Shape] = {}
        self._wide_integers = False
        self._as_text = False
        self._unchanged = True
        self.size = 1
        """Of a column: how many parts it has, at any depth."""

    def see(self, value: Any) -> None:
        if value is None or self._as_text:
            return
        kind = type(value)
        if kind is not self._kind:
            if {kind, self._kind} == {int, float}:
                self._kind = float
            elif self._kind is None and self._depth < MOST_DEPTH:
                self._kind = kind
            else:
                self._as_text = True
                return
        if kind is int and value not in _EXACT_AS_FLOAT:
            self._wide_integers = True
            self._as_text = value not in _INT64
        elif kind is list:
            element = self._part("element")
            for inner in value:
                element.see(inner)
        elif kind is dict:
            for key, inner in value.items():
                if self._column._as_text:
                    break
                self._part(key).see(inner)

    def _part(self, key: str) -> "Shape":
        if key not in self._parts:
            self._parts[key] = Shape(self)
            self._column.size += 1
            self._column._as_text |= self._column.size > MOST_PARTS
        return self._parts[key]

    def settle(self) -> pa.DataType:
        if self._kind is dict:
            # Parquet has no struct without fields, and its readers mangle these names.
            self._as_text |= not self._parts or any(not key or "\0" in key for key in self._parts)
        self._as_text |= self._kind is float and self._wide_integers
        if self._as_text:
            self._unchanged = False
            return pa.string()
        types = {key: part.settle() for key, part in self._parts.items()}
        self._unchanged = all(part._unchanged for part in self._parts.values())
        if self._kind is list:
            return pa.list_(types["element"])
        if self._kind is dict:
            return pa.struct(types)
        scalars: dict[type | None, Any] = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
        return scalars.get(self._kind, pa.string())

    def fit(self, value: Any) -> Any:
        if self._unchanged or value is None:
            return value
        if self._as_text:
            return cell_text(value)
        if self._kind is list:
            return list(map(self._parts["element"].fit, value))
        return {key: self._parts[key].fit(inner) for key, inner in value.items()}
