"""Compressing pages. A site's pages share most of their bytes, so one is the others' dictionary."""

import sys
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Kept, since setting one up takes a good part of the time that a page does.
_PLAIN = zstd.ZstdCompressor(level=1)
# Level 3 with small tables is as quick as level 1, and takes as little memory.
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 3,
    zstd.CompressionParameter.hash_log: 13,
    zstd.CompressionParameter.chain_log: 12,
}
# What pages share is at their start and at their end.
_DICTIONARY_HALF = 2**17
_MOST_DICTIONARIES = 16
_POOR_IN_A_ROW = 16


@dataclass(frozen=True, slots=True)
class Dictionary:
    key: bytes
    packed: bytes = field(compare=False, repr=False)


def pack(content: bytes) -> bytes:
    return _PLAIN.compress(content, _PLAIN.FLUSH_FRAME)


def unpack(packed: bytes, dictionary: Dictionary | None = None) -> bytes:
    if dictionary is None:
        return zstd.decompress(packed)
    decompressor = zstd.ZstdDecompressor(_loaded(dictionary))
    content = decompressor.decompress(packed)
    if not decompressor.eof:
        raise zstd.ZstdError("the stored page is cut short")
    return content


@lru_cache(maxsize=256)
def _loaded(dictionary: Dictionary) -> zstd.ZstdDict:
    return zstd.ZstdDict(zstd.decompress(dictionary.packed), is_raw=True)


class _Sampled:
    """A compressor whose dictionary is one sample page."""

    def __init__(self, sample: bytes) -> None:
        if len(sample) > 2 * _DICTIONARY_HALF:
            sample = sample[:_DICTIONARY_HALF] + sample[-_DICTIONARY_HALF:]
        # zstd wants eight bytes, and must not take the page for a dictionary in its own format.
        content = bytes(8) + sample
        self.dictionary = Dictionary(blake2b(content, digest_size=16).digest(), pack(content))
        self._plain_ratio = len(self.dictionary.packed) / len(content)
        raw = zstd.ZstdDict(content, is_raw=True)
        self._compressor = zstd.ZstdCompressor(options=_OPTIONS, zstd_dict=raw)
        self.poor_in_a_row = 0

    def pack(self, content: bytes) -> bytes:
        packed = self._compressor.compress(content, self._compressor.FLUSH_FRAME)
        is_poor = len(packed) > 0.75 * self._plain_ratio * len(content)
        self.poor_in_a_row = self.poor_in_a_row + 1 if is_poor else 0
        return packed


class Packer:
    """One crawl's compressors. A sample costs no space, since its own copy then takes none."""

    def __init__(self) -> None:
        self._by_kind: dict[object, _Sampled] = {}
        self._left = _MOST_DICTIONARIES

    def pack(self, kind: object, content: bytes) -> tuple[bytes, Dictionary | None]:
        """Pages of one `kind` are expected to look alike."""
        found = self._by_kind.get(kind)
        if self._left and (found is None or found.poor_in_a_row >= _POOR_IN_A_ROW):
            found = self._by_kind[kind] = _Sampled(content)
            self._left -= 1
        return (found.pack(content), found.dictionary) if found else (pack(content), None)
