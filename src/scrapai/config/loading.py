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
from scrapai.config.files import read_document
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Loaded:
    config: SpiderConfig
    warnings: list[str]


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
