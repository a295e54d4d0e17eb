"""Undoing a response's Content-Encoding a piece at a time, so that memory stays within a limit."""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import brotli  # type: ignore[import-untyped]

from scrapai.fetching.errors import CUT_OFF, FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
_MOST_LAYERS = 4
_CHUNK, _PIECE = 2**16, 2**18
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
Decoder = Callable[[Iterator[bytes]], Iterator[bytes]]


def is_encoded(codings: Sequence[bytes]) -> bool:
    return bool(_decoders(codings))


def decode(body: bytes, codings: Sequence[bytes], limit: int) -> bytes:
    """Stops early, with more than `limit` bytes, if the body is larger than that."""
    pieces, size = [], 0
    # What a decoder has not used yet is copied at each step, so it is given little at a time.
    chunks = (body[start : start + _CHUNK] for start in range(0, len(body), _CHUNK))
    for piece in decode_stream(chunks, codings):
        pieces.append(piece)
        if (size := size + len(piece)) > limit:
            break
    return b"".join(pieces)


def decode_stream(chunks: Iterable[bytes], codings: Sequence[bytes]) -> Iterator[bytes]:
    pieces = iter(chunks)
    try:
        for decoder in _decoders(codings)[:_MOST_LAYERS]:
            if first := _filled(b"", pieces):
                pieces = decoder(chain([first], pieces))
        yield from pieces
    except (zlib.error, brotli.error, zstd.ZstdError, EOFError):
        raise FetchError(CUT_OFF) from None


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Servers send gzip, zlib and bare deflate data under one another's names."""
    data = _filled(b"", chunks)
    while True:
        # Browsers pay no heed to gzip's trailer, and some servers leave it out or get it wrong.
        plain_gzip = data.startswith(_GZIP + b"\x08\x00")
        is_zlib = data[0] % 16 == 8 and int.from_bytes(data[:2]) % 31 == 0
        wrapped = not plain_gzip and (data.startswith(_GZIP) or is_zlib)
        inflater, data = zlib.decompressobj(47 if wrapped else -15), data[10 * plain_gzip :]
        while not inflater.eof:
            yield (piece := inflater.decompress(data, _PIECE))
            data = inflater.unconsumed_tail
            if not (data or piece or inflater.eof):
                data = _more(chunks)
        # A page that was put together from cached parts is several gzip members.
        data = _filled(inflater.unused_data, chunks)[8 * plain_gzip :]
        if not data.startswith(_GZIP):
            return


def _unbrotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decoder, piece = brotli.Decompressor(), b""
    while not decoder.is_finished():
        data = b"" if piece or not decoder.can_accept_more_data() else _more(chunks)
        yield (piece := decoder.process(data, output_buffer_limit=_PIECE))


def _unzstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    data = _more(chunks)
    while True:
        frame = zstd.ZstdDecompressor()
        yield frame.decompress(data, _PIECE)
        while not frame.eof:
            yield frame.decompress(_more(chunks) if frame.needs_input else b"", _PIECE)
        data = _filled(frame.unused_data, chunks)
        # The other mark is that of a frame to be skipped.
        if not (data.startswith(_ZSTD) or data[1:4] == b"\x2a\x4d\x18"):
            return


def _more(chunks: Iterator[bytes]) -> bytes:
    for chunk in chunks:
        if chunk:
            return chunk
    raise EOFError


def _filled(data: bytes, chunks: Iterator[bytes]) -> bytes:
    """Adds chunks until there is enough for a trailer and the next header, or there are no more."""
    while len(data) < 18 and (chunk := next(chunks, None)) is not None:
        data += chunk
    return data


_DECODERS: dict[bytes, Decoder] = {
    **dict.fromkeys((b"gzip", b"x-gzip", b"deflate"), _inflate),
    b"br": _unbrotli,
    b"zstd": _unzstd,
}


def _decoders(codings: Sequence[bytes]) -> list[Decoder]:
    """A name that is no compression, such as `UTF-8` or `none`, is passed over."""
    names = (name.strip() for name in reversed(b",".join(codings).lower().split(b",")))
    return [_DECODERS[name] for name in names if name in _DECODERS]
