"""From a file to a spider that this machine may run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.config.base import Leniency, SkippableError, validate
from scrapai.config.credentials import refuse_api_keys
from scrapai.config.dialects.choice import translate
from scrapai.config.dialects.translation import Options
from scrapai.config.files import PARSERS_BY_SUFFIX, read_document
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ConfigError, ScrapaiError


@dataclass(frozen=True, slots=True)
class Loaded:
    config: SpiderConfig
    warnings: list[str]


def config_files(source: str) -> list[str]:
    """The source itself or, for a folder, the config files that lie directly in it."""
    if source == "-" or not Path(source).is_dir():
        return [source]
    try:
        listed = sorted(Path(source).iterdir())
    except OSError as error:
        raise ScrapaiError(f"Cannot read {source}: {error.strerror}") from None
    # Editors and macOS leave hidden files, such as `._shop.json`, beside the real ones.
    visible = (path for path in listed if not path.name.startswith(".") and not path.is_dir())
    if found := [str(path) for path in visible if path.suffix.lower() in PARSERS_BY_SUFFIX]:
        return found
    raise ScrapaiError(
        f"The folder {source} has no JSON, TOML or YAML file. Its subfolders are not searched."
    )


def load_file(
    source: str, guard: AddressGuard, *, lenient: bool = False, options: Options | None = None
) -> Loaded:
    file = None if source == "-" else Path(source)
    return load_data(read_document(source), guard, lenient=lenient, options=options, file=file)


def load_data(
    data: Any,
    guard: AddressGuard,
    *,
    lenient: bool = False,
    options: Options | None = None,
    file: Path | None = None,
) -> Loaded:
    """`data` is in any dialect. `file` is where it was read, for the files that it names."""
    load = partial(_load, data, guard, options or Options(), file)
    try:
        return load(Leniency() if lenient else None)
    except ConfigError as error:
        if not lenient and _leniency_helps(load):
            raise SkippableError(error.problems) from None
        raise


def _leniency_helps(load: Callable[[Leniency], Loaded]) -> bool:
    """Skipping a misspelt key is no help if the config needs it, but lifting a bound always is."""
    try:
        load(leniency := Leniency())
    except ScrapaiError:
        return leniency.lifted_a_bound
    return True


def _load(
    data: Any, guard: AddressGuard, options: Options, file: Path | None, context: Leniency | None
) -> Loaded:
    translation = translate(data, options, file, context)
    try:
        config = validate(SpiderConfig, translation.data, context)
        check_addresses(config, guard)
        refuse_api_keys(config.dump())
    except ConfigError as error:
        raise ConfigError(translation.relocated(error.problems)) from None
    warnings = context.warnings if context else []
    return Loaded(config, list(dict.fromkeys(translation.notes + warnings)))
