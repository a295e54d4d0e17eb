"""Adding, renaming and removing the fields of a callback, in its JSON."""

from collections.abc import Iterator

from scrapai.config.callbacks import READERS
from scrapai.errors import NotFoundError, UsageError
from scrapai.inference.places import Spec
from scrapai.inference.rows import Rows


def levels(callback: Spec) -> Iterator[Spec]:
    """The callback and its branches, each of which may have `extract` and `iterate`."""
    yield callback
    for branch in callback.get("branches", ()):
        yield from levels(branch)


def own_fields(callback: Spec) -> dict[str, Spec]:
    return {name: one for level in levels(callback) for name, one in _extract(level).items()}


def reader_fields(callback: Spec) -> dict[str, str]:
    """The reader that gives each built-in field."""
    return {name: one for one in READERS if callback.get(one) for name in READERS[one]}


def rows_of(callback: Spec) -> tuple[Spec, Rows] | None:
    """The level that repeats, and its rows."""
    for level in levels(callback):
        for key in ("selector", "json_path"):
            if key in level.get("iterate", {}):
                return level, Rows(key, level["iterate"][key])
    return None


def put_field(callback: Spec, name: str, field: Spec, in_row: bool) -> None:
    """It takes the place of any field of that name."""
    found = rows_of(callback)
    level = found[0] if found and in_row else callback
    if found and not in_row and found[0] is callback:
        # A value of the whole page is read outside the rows, and copied into each.
        inner = {key: callback.pop(key) for key in ("iterate", "extract") if key in callback}
        callback["branches"] = [inner]
    for other in levels(callback):
        if other is not level:
            _extract(other).pop(name, None)
    level.setdefault("extract", {})[name] = field


def rename_field(callback: Spec, old: str, new: str) -> None:
    level = _level_of(callback, old)
    if new != old and new in own_fields(callback):
        raise UsageError(f"There is a field '{new}' already.")
    level["extract"] = {new if name == old else name: one for name, one in _extract(level).items()}
    if "id" in callback:
        callback["id"] = [new if name == old else name for name in callback["id"]]
    for field in _referring(callback, old):
        field["path"] = new


def remove_field(callback: Spec, name: str) -> None:
    """A built-in field goes together with its reader. One that another reads is only hidden."""
    if name not in own_fields(callback) and (reader := reader_fields(callback).get(name)):
        del callback[reader]
        return
    fields = _extract(_level_of(callback, name))
    if name in callback.get("id", ()):
        del callback["id"]
    if any(_referring(callback, name)):
        fields[name]["hidden"] = True
    else:
        del fields[name]


def _extract(level: Spec) -> dict[str, Spec]:
    fields: dict[str, Spec] = level.get("extract", {})
    return fields


def _level_of(callback: Spec, name: str) -> Spec:
    for level in levels(callback):
        if name in _extract(level):
            return level
    raise NotFoundError(f"There is no field '{name}' of your own.")


def _referring(callback: Spec, name: str) -> Iterator[Spec]:
    for field in own_fields(callback).values():
        yield from (one for one in field.get("first_of", [field]) if one.get("path") == name)
