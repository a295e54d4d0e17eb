"""The headers of a response."""

from collections.abc import Iterable

from scrapy.http import Headers


class ReceivedHeaders(Headers):
    """Its names are kept in lower case. Scrapy's own goes through them all for each look-up."""

    @classmethod
    def of(cls, lines: Iterable[tuple[bytes, bytes]]) -> "ReceivedHeaders":
        headers = cls()
        for name, value in lines:
            dict.setdefault(headers, bytes(name).lower(), []).append(bytes(value))
        return headers

    def _normkey(self, key: str | bytes) -> bytes:
        return (key if isinstance(key, bytes) else key.encode(self.encoding)).lower()
