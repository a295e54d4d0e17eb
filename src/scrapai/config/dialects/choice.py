"""Which dialect a document is in."""

from pathlib import Path
from typing import Any

from scrapai.config.base import Leniency
from scrapai.config.dialects import databrew, extract_rules, sections, webscraper
from scrapai.config.dialects.translation import Options, Translation
from scrapai.errors import ScrapaiError


def translate(
    document: Any, options: Options, file: Path | None, leniency: Leniency | None
) -> Translation:
    """Raises ConfigError for what cannot be carried over."""
    result = Translation(leniency)
    if not isinstance(document, dict):
        result.data = document
        return result
    if extract_rules.recognises(document, options):
        extract_rules.translate(document, options, result)
    elif options.urls or options.service:
        raise ScrapaiError(
            "`urls=` and `service=` go with extract_rules; this config has start URLs."
        )
    elif webscraper.recognises(document):
        webscraper.translate(document, options, result)
    elif databrew.recognises(document):
        databrew.translate(document, options, file, result)
    else:
        sections.translate(document, result)
    result.check()
    if options.name is not None:
        result.data["name"] = options.name
        result.origins["name"] = "`name=`"
    return result
