"""The jobs on configs: importing, listing and deleting spiders, and the templates."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

from scrapai.client.base import BaseClient
from scrapai.errors import NotFoundError, UsageError
from scrapai.resources import folder

if TYPE_CHECKING:
    from scrapai.config.loading import Loaded
    from scrapai.config.spider import SpiderConfig
    from scrapai.store.spiders import Spider

ConfigSource = Mapping[str, Any] | str | os.PathLike[str]


class ConfigOptions(TypedDict, total=False):
    name: str | None
    """The spider's name, in place of the config's."""
    urls: Iterable[str]
    """The pages to apply `extract_rules` to."""
    service: str | None
    """`scrapingbee` or `scrapingfish`: the service that `extract_rules` were written for."""
    allow_dir: str | os.PathLike[str] | None
    """A folder, besides its own, in which a Databrew config may name files."""


class Imported(NamedTuple):
    spider: Spider
    config: SpiderConfig
    existed: bool
    warnings: list[str]


class Template(NamedTuple):
    name: str
    description: str
    text: str


class SpiderJobs(BaseClient):
    def import_spider(
        self,
        config: ConfigSource,
        project: str = "default",
        *,
        skip_validation: bool = False,
        **options: Unpack[ConfigOptions],
    ) -> Imported:
        """Store a config, given as a dict or a file's path. A spider of that name keeps its items.

        An invalid config raises `ConfigError`. `skip_validation` lifts the bounds on settings, and
        skips unknown keys and processors.
        """
        from scrapai.store.spiders import save_spider

        if not project.strip() or not project.isprintable() or len(project) > 255:
            raise UsageError("`project=` must be 1 to 255 printable characters.")
        loaded = self.validate_spider(config, skip_validation=skip_validation, **options)
        spider, existed = save_spider(self._db, loaded.config, project)
        return Imported(spider, loaded.config, existed, loaded.warnings)

    def validate_spider(
        self,
        config: ConfigSource,
        *,
        skip_validation: bool = False,
        **options: Unpack[ConfigOptions],
    ) -> Loaded:
        """Check a config as `import_spider` would, without storing it."""
        from scrapai.config.dialects.translation import Options
        from scrapai.config.loading import load_data, load_file

        allowed = options.get("allow_dir")
        given = Options(
            name=options.get("name"),
            urls=tuple(options.get("urls", ())),
            service=options.get("service"),
            allowed_folder=Path(allowed) if allowed else None,
        )
        if isinstance(config, Mapping):
            return load_data(
                _as_json_data(config), self._guard, lenient=skip_validation, options=given
            )
        return load_file(os.fspath(config), self._guard, lenient=skip_validation, options=given)

    def spiders(self, project: str | None = None) -> list[Spider]:
        """The spiders of one project, or of all, sorted by project and name."""
        return self._select(None, project)

    def spider(self, spider: str, project: str | None = None) -> Spider:
        """One spider. Raises `NotFoundError` if there is none of that name."""
        return self._find(spider, project)

    def export_spider(self, spider: str, project: str | None = None) -> dict[str, Any]:
        """A config that imports to the same spider."""
        from scrapai.store.spiders import load_config

        return load_config(self._db, self._find(spider, project).id).dump()

    def delete_spider(self, spider: str, project: str | None = None) -> None:
        """Delete a spider with its items, pages and runs."""
        from scrapai.store.space import delete_spider

        delete_spider(self._db, self._find(spider, project))

    def schema(self) -> dict[str, Any]:
        """The JSON Schema of a config."""
        from scrapai.config.spider import SpiderConfig

        dialect = "https://json-schema.org/draft/2020-12/schema"
        return {"$schema": dialect, **SpiderConfig.model_json_schema()}

    def templates(self) -> list[Template]:
        """The example configs."""
        texts = {p.name: p.read_text("utf-8") for p in sorted(folder("templates").glob("*.json"))}
        return [Template(_short(n), json.loads(t)["description"], t) for n, t in texts.items()]

    def template(self, name: str) -> Template:
        """One example config."""
        from scrapai.config.base import suggest

        known = {template.name: template for template in self.templates()}
        if found := known.get(_short(name)):
            return found
        hint = suggest(_short(name), known)
        raise NotFoundError(f"No template '{name}'{hint}. There are: {', '.join(known)}.")


def _as_json_data(config: Mapping[str, Any]) -> Any:
    """A copy that has passed the same limits as a file, so the caller's dict is left alone."""
    from scrapai.config.files import parse_json

    try:
        return parse_json(json.dumps(dict(config)), "The config")
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"The config is not JSON data: {error}") from None


def _short(name: str) -> str:
    return name.lower().replace("-", "_").removesuffix(".json").removesuffix("_spider")
