"""Databrew's `[extract]`, as a callback for listings and one for items."""

import re
from typing import Any
from urllib.parse import urljoin

from scrapai.config.dialects.databrew.model import Extract
from scrapai.config.dialects.translation import Data, Translation, unused
from scrapai.config.references import referent

_ITEMS = "extract -> items"
_LINKS = "extract -> links"


def callbacks(extract: Extract, result: Translation) -> Data:
    is_json, links = extract.type == "json", extract.links
    for path, given in {
        f"{_ITEMS} -> selector": is_json and extract.items.selector,
        f"{_ITEMS} -> path": not is_json and extract.items.path,
        f"{_LINKS} -> items_url": not is_json and links.items_url,
    }.items():
        if given:
            result.refuse(path, f"does not go with the type '{extract.type}'")
    # One callback for "all", so that a listing's row and its page are one item by their `id`.
    item = "item" if extract.items_from == "item" else "listing"
    made = {"listing": {}, item: _items(extract, item, result)}
    details = _item_links(extract, result)
    if extract.items_from == "pagination":
        for path, _ in details:
            result.note(path, "left out: with items_from = 'pagination', those pages give nothing")
        details = []
    elif not details and item == "item":
        advice = "to read the start pages themselves, set it to 'pagination'"
        result.refuse("extract -> items_from", f"no link leads to an item's page; {advice}")

    based = _based(extract.base_url, result)
    source = "json_path" if is_json else "selector"
    pages = [
        (f"{_LINKS} -> pagination -> {n}", {source: one}) for n, one in enumerate(links.pagination)
    ]
    onward = [(*link, item) for link in details]
    if is_json and pages:
        made["listing"]["paginate"] = {"next": [{**url, "processors": based} for _, url in pages]}
        for index, (path, _) in enumerate(pages):
            _trace(f"callbacks -> listing -> paginate -> next -> {index}", path, result)
    else:
        onward += [(*link, "listing") for link in pages]
    for index, (path, url, callback) in enumerate(onward):
        field = {**url, "processors": [*url.get("processors", []), *based]}
        made["listing"].setdefault("links", []).append({"url": field, "callback": callback})
        _trace(f"callbacks -> listing -> links -> {index} -> url", path, result)
    return made


def _trace(ours: str, theirs: str, result: Translation) -> None:
    for key in ("", " -> selector", " -> json_path"):
        result.origins[ours + key] = theirs


def _item_links(extract: Extract, result: Translation) -> list[tuple[str, Data]]:
    links = extract.links
    source = "json_path" if extract.type == "json" else "selector"
    found: list[tuple[str, Data]] = [
        (f"{_LINKS} -> items -> {index}", {source: one}) for index, one in enumerate(links.items)
    ]
    if links.items_url:
        path = f"{_LINKS} -> items_url"
        ends = re.split(r"\{\w*\}", links.items_url)
        if len(ends) != 2:
            result.refuse(path, "needs one {id}, to say where the id goes")
        if "://" in ends[0]:
            result.allow(path, "1".join(ends))
        steps = [{"type": "prepend", "text": ends[0]}, {"type": "append", "text": ends[-1]}]
        ids = ".".join(filter(None, (links.items_path, "*", links.items_id)))
        found.append((path, {"json_path": ids, "processors": [s for s in steps if s["text"]]}))
    return found


def _based(base: str, result: Translation) -> list[Data]:
    """Processors that make a relative link start from `base`."""
    if not base:
        return []
    result.allow("extract -> base_url", base)
    result.check()
    starts = {
        r"^\s*(?![\s/?#]|[A-Za-z][\w+.-]*:|$)": urljoin(base, "."),
        r"^\s*/(?!/)": urljoin(base, "/"),
        r"^\s*(?=\?)": base.partition("?")[0],
    }
    return [
        {"type": "replace", "old": old, "new": re.sub(r"[\\$]", r"\\\g<0>", new), "regex": True}
        for old, new in starts.items()
    ]


def _items(extract: Extract, name: str, result: Translation) -> Data:
    items, ours = extract.items, f"callbacks -> {name}"
    is_json = extract.type == "json"
    fields = {
        key: (_json_field if is_json else _html_field)(one) for key, one in items.fields.items()
    }
    result.origins |= {ours: _ITEMS, f"{ours} -> extract": f"{_ITEMS} -> fields"}
    _trace(f"{ours} -> iterate", f"{_ITEMS} -> {'path' if is_json else 'selector'}", result)
    for key, written in items.fields.items():
        path = f"{_ITEMS} -> fields -> {key}" + " -> path" * isinstance(written, dict)
        result.origins[f"{ours} -> extract -> {key} -> json_path"] = path
    if not fields and (extract.derived or not is_json):
        result.refuse(f"{_ITEMS} -> fields", "required" + " beside derived fields" * is_json)
    _derive(fields, extract.derived, f"{ours} -> extract", result)

    callback: Data = {"extract": fields}
    if is_json or items.selector:
        callback["iterate"] = {"json_path": items.path} if is_json else {"selector": items.selector}
    if key := items.id or extract.id_field or "":
        path = f"{_ITEMS} -> id" if items.id else "extract -> id_field"
        callback["id"], result.origins[f"{ours} -> id"] = key, path
        if is_json and fields and _root(key, fields) not in fields:
            fields[key] = {"json_path": key}
            result.note(path, f"'{key}' becomes a field, since an item's id is stored")
    return callback


def _html_field(written: Any) -> Any:
    if isinstance(written, dict) and written.get("selector") == "" and "keys" not in written:
        return written | {"selector": ":scope"}
    return written


def _json_field(written: Any) -> Any:
    if isinstance(written, dict):
        return {"json_path" if key == "path" else key: value for key, value in written.items()}
    return {"json_path": written}


def _root(path: Any, fields: Data) -> str | None:
    try:
        return referent(path, fields) if isinstance(path, str) else None
    except ValueError:
        return None


def _derive(fields: Data, derived: Data, ours: str, result: Translation) -> None:
    made: list[Data] = []
    for name, written in derived.items():
        path = f"extract -> derived -> {name}"
        field = dict(written) if isinstance(written, dict) else {"path": written}
        if field.pop("remove_source", False):
            result.note(f"{path} -> remove_source", "left out: the source keeps its value")
        made.append(field)
        if name in fields:
            # It takes another field's place, which those before it have read.
            former = unused("underived", fields.keys() | derived.keys())
            old = fields[name]
            fields[former] = {
                **(old if isinstance(old, dict) else {"selector": old}),
                "hidden": True,
            }
            result.origins[f"{ours} -> {former}"] = f"{_ITEMS} -> fields -> {name}"
            for reader in made:
                if _root(reader.get("path"), fields) == name:
                    reader["path"] = reader["path"].replace(name, former, 1)
        fields[name], result.origins[f"{ours} -> {name}"] = field, path
