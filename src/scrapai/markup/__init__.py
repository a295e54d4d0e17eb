"""The HTML and XML tree: parsing, selecting and reading. turbohtml holds it."""

from turbohtml import Document, Element, Node, Text

__all__ = ["Document", "Element", "Node", "Text"]
