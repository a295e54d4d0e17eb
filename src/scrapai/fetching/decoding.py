"""Undoing a response's Content-Encoding, within the limit on its size."""

import sys
import zlib
from collections.abc import Callable, Sequence
from io import BytesIO

import brotli  # type: ignore[import-untyped]

from scrapai.fetching.errors import CUT_OFF, FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
_MOST_LAYERS = 4
# Each stops once it has `most` bytes, and tells whether the data ended properly.
Decoder = Callable[[bytes, int], tuple[bytes, bool]]


def _inflate(data: bytes, most: int) -> tuple[bytes, bool]:
    """Servers send gzip, zlib and bare deflate data under one another's names."""
    if data.startswith(b"\x1f\x8b\x08\x00"):
        # Browsers pay no heed to gzip's trailer, and some servers leave it out or get it wrong.
        data, bits = data[10:], -15
    elif data.startswith(b"\x1f\x8b") or (data[0] % 16 == 8 and int.from_bytes(data[:2]) % 31 == 0):
        bits = 47
    else:
        bits = -15
    inflater = zlib.decompressobj(bits)
    return inflater.decompress(data, most), inflater.eof


def _unbrotli(data: bytes, most: int) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    return decoder.process(data, output_buffer_limit=most), decoder.is_finished()


def _unzstd(data: bytes, most: int) -> tuple[bytes, bool]:
    try:
        with zstd.ZstdFile(BytesIO(data)) as frames:
            return frames.read(most), True
    except EOFError:
        return b"", False


_DECODERS: dict[bytes, Decoder] = {
    **dict.fromkeys((b"gzip", b"x-gzip", b"deflate"), _inflate),
    b"br": _unbrotli,
    b"zstd": _unzstd,
}


def is_encoded(codings: Sequence[bytes]) -> bool:
    return bool(_decoders(codings))


def decode(body: bytes, codings: Sequence[bytes], limit: int) -> bytes:
    """Stops early, with more than `limit` bytes, if the body is larger than that."""
    for decoder in _decoders(codings)[:_MOST_LAYERS]:
        if not 0 < len(body) <= limit:
            break
        try:
            body, ended = decoder(body, limit + 1)
        except (zlib.error, brotli.error, zstd.ZstdError):
            ended = False
        if not ended and len(body) <= limit:
            raise FetchError(CUT_OFF)
    return body


def _decoders(codings: Sequence[bytes]) -> list[Decoder]:
    """A name that is no compression, such as `UTF-8` or `none`, is passed over."""
    names = (name.strip() for name in reversed(b",".join(codings).lower().split(b",")))
    return [_DECODERS[name] for name in names if name in _DECODERS]
