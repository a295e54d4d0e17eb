"""The jobs that make and edit a config by sight."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from scrapai.client.base import BaseClient

if TYPE_CHECKING:
    from scrapai.inference.builder.builder import Builder
    from scrapai.processors.forms import ProcessorForm


class BuildingJobs(BaseClient):
    def builder(
        self, url: str, *, browser: bool = False, kind: Literal["listing", "detail"] | None = None
    ) -> Builder:
        """Open a page, to make a config by pointing at its values. Close the result when done.

        The builder's `config` starts as what `learn` finds by itself. `browser` renders the pages,
        and `kind` says whether a page gives many items or one.
        """
        from scrapai.inference.builder.builder import Builder

        return Builder(self._guard, url, browser, kind)

    def processors(self) -> list[ProcessorForm]:
        """Each processor's name, purpose and arguments."""
        from scrapai.processors.forms import processor_forms

        return list(processor_forms())
