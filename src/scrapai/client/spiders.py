"""The jobs on configs: importing, listing and deleting spiders, and the templates."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

from scrapai.client.base import BaseClient
from scrapai.errors import ConfigError, NotFoundError, ScrapaiError, UsageError
from scrapai.resources import folder
from scrapai.terminal import printable

if TYPE_CHECKING:
    from scrapai.config.loading import Loaded
    from scrapai.config.spider import SpiderConfig
    from scrapai.store.spiders import Spider
    from scrapai.store.summaries import SpiderSummary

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

        _check_project(project)
        loaded = self.validate_spider(config, skip_validation=skip_validation, **options)
        spider, existed = save_spider(self._db, loaded.config, project)
        return Imported(spider, loaded.config, existed, loaded.warnings)

    def import_spiders(
        self,
        sources: Iterable[ConfigSource],
        project: str = "default",
        *,
        skip_validation: bool = False,
        **options: Unpack[ConfigOptions],
    ) -> list[Imported]:
        """Store several configs, all or none. A source may also be a folder of config files.

        One `ConfigError` lists the problems of them all, each after the name of its file.
        """
        from scrapai.store.spiders import save_spiders

        _check_project(project)
        loaded = self.validate_spiders(sources, skip_validation=skip_validation, **options)
        saved = save_spiders(self._db, [one.config for one in loaded], project)
        return [
            Imported(spider, one.config, existed, one.warnings)
            for one, (spider, existed) in zip(loaded, saved, strict=True)
        ]

    def validate_spiders(
        self,
        sources: Iterable[ConfigSource],
        *,
        skip_validation: bool = False,
        **options: Unpack[ConfigOptions],
    ) -> list[Loaded]:
        """Check configs as `import_spiders` would, without storing them."""
        from scrapai.config.base import SkippableError

        loaded: list[Loaded] = []
        skippable = 0
        problems: list[str] = []
        first_with_name: dict[str, str] = {}
        for label, source in _each_config(sources):
            try:
                one = self.validate_spider(source, skip_validation=skip_validation, **options)
            except ConfigError as error:
                problems += (f"{label}: {problem}" for problem in error.problems)
                skippable += len(error.problems) * isinstance(error, SkippableError)
            except ScrapaiError as error:
                problems.append(str(error) if label in str(error) else f"{label}: {error}")
            else:
                loaded.append(one)
                name = one.config.name
                if (first := first_with_name.setdefault(name, label)) != label:
                    problems.append(f"{label}: the name '{name}' is also used by {first}")
        if problems:
            raise (SkippableError if skippable == len(problems) else ConfigError)(problems)
        return loaded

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

    def spider_summaries(
        self, spider: str | None = None, project: str | None = None
    ) -> list[SpiderSummary]:
        """One spider, or all, each with its schedule, last and next run, and number of items."""
        from scrapai.store.summaries import summarize

        return summarize(self._db, self._select(spider, project))

    def pause_spider(self, spider: str | None, project: str | None = None) -> list[Spider]:
        """Keep a spider out of schedules and `crawl_all`. With None, pause the whole project.

        A crawl that is under way goes on, and the spider can still be crawled by name.
        """
        from scrapai.store.spiders import set_active

        return set_active(self._db, self._one_or_project(spider, project), False)

    def resume_spider(self, spider: str | None, project: str | None = None) -> list[Spider]:
        """Undo `pause_spider`. A schedule goes on at its next time."""
        from scrapai.store.spiders import set_active

        return set_active(self._db, self._one_or_project(spider, project), True)

    def spider(self, spider: str, project: str | None = None) -> Spider:
        """One spider. Raises `NotFoundError` if there is none of that name."""
        return self._find(spider, project)

    def export_spider(self, spider: str, project: str | None = None) -> dict[str, Any]:
        """A config that imports to the same spider."""
        return self._config(spider, project).dump()

    def export_spiders(
        self, output: str | os.PathLike[str], spider: str | None = None, project: str | None = None
    ) -> list[Path]:
        """Write the config of one spider, or of each in a project, to NAME.json in a folder."""
        from scrapai.outputs.destination import open_destination
        from scrapai.store.spiders import load_config

        configs: dict[str, tuple[Path, dict[str, Any]]] = {}
        for one in self._one_or_project(spider, project):
            # On some file systems, names that differ only in case are one file.
            stem = f"{one.name}.{one.id}" if one.name.lower() in configs else one.name
            path = Path(output).expanduser() / f"{stem}.json"
            configs[stem.lower()] = path, load_config(self._db, one.id).dump()
        for path, config in configs.values():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open_destination(str(path), self._db.path) as file:
                file.write(printable(json.dumps(config, indent=2, ensure_ascii=False)).encode())
                file.write(b"\n")
        return [path for path, _ in configs.values()]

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


def _check_project(project: str) -> None:
    if not project.strip() or not project.isprintable() or len(project) > 255:
        raise UsageError("`project=` must be 1 to 255 printable characters.")


def _each_config(sources: Iterable[ConfigSource]) -> Iterator[tuple[str, ConfigSource]]:
    """Yield each config after a label for messages. A file that is named twice comes once."""
    from scrapai.config.loading import config_files

    seen: set[str] = set()
    # A lone path would otherwise be read letter by letter.
    given = [sources] if isinstance(sources, str | os.PathLike | Mapping) else sources
    for number, source in enumerate(given, 1):
        if isinstance(source, Mapping):
            yield f"config {number}", source
            continue
        for file in config_files(os.fspath(source)):
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield "standard input" if file == "-" else file, file


def _as_json_data(config: Mapping[str, Any]) -> Any:
    """A copy that has passed the same limits as a file, so the caller's dict is left alone."""
    from scrapai.config.files import parse_json

    try:
        return parse_json(json.dumps(dict(config)), "The config")
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"The config is not JSON data: {error}") from None


def _short(name: str) -> str:
    return name.lower().replace("-", "_").removesuffix(".json").removesuffix("_spider")
