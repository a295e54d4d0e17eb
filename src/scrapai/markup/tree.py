"""Walking the tree."""

from collections.abc import Iterator
from itertools import islice

from turbohtml import Element


def lineage(element: Element, most: int | None = None) -> Iterator[Element]:
    """The element, then its ancestors, up to `most` in all."""
    yield element
    ancestors = (node for node in element.ancestors if isinstance(node, Element))
    yield from islice(ancestors, None if most is None else most - 1)
