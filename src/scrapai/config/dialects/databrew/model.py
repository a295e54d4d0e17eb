"""The keys of a Databrew config. Fields are left to the native model, which takes their keys."""

from typing import Any, Literal

from scrapai.config.base import Model, Texts


class Items(Model):
    selector: str = ""
    path: str = ""
    id: str | None = None
    fields: dict[str, Any] = {}


class Links(Model):
    pagination: Texts = []
    items: Texts = []
    items_path: str = ""
    items_id: str = "id"
    items_url: str | None = None


class Extract(Model):
    type: Literal["html", "json"] = "html"
    items_from: Literal["item", "pagination", "all"] = "item"
    base_url: str = ""
    id_field: str | None = None
    items: Items
    links: Links = Links.model_construct()
    derived: dict[str, Any] = {}


class UrlFile(Model):
    file: str


class Config(Model):
    name: str
    start_urls: Any
    parsers: Texts = []
    extract: Extract
    policy: dict[str, Any] = {}
    storage: dict[str, Any] = {}
    fetch: dict[str, Any] = {}
