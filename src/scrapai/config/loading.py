"""From a file to a spider that this machine may run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.config.base import Leniency, validate
from scrapai.config.credentials import refuse_api_keys
from scrapai.config.dialects.choice import translate
from scrapai.config.dialects.translation import Options
from scrapai.config.files import _BY_SUFFIX, read_document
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
    if found := [str(path) for path in visible if path.suffix.lower() in _BY_SUFFIX]:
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
    leniency = Leniency()
    context = leniency if lenient else None
    translation = translate(data, options or Options(), file, context)
    try:
        config = validate(SpiderConfig, translation.data, context)
        check_addresses(config, guard)
        refuse_api_keys(config.dump())
    except ConfigError as error:
        raise ConfigError(translation.relocated(error.problems)) from None
    return Loaded(config, list(dict.fromkeys(translation.notes + leniency.warnings)))
