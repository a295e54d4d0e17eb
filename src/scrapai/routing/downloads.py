"""Tells downloads from pages. A name is only a hint: `/package/animate.css` can be a page."""

import re

from scrapai.regexes import lazy_regex

MEDIA = lazy_regex(
    r"aac|avif?|bmp|eps|flac|gif|ico|jpe?g|m4[av]|mkv|mov|mp[34]|mpe?g|ogg|pdf|png|psd|svg|tiff?"
    r"|ttf|wav|web[mp]|wm[av]|woff2?"
)
"""Sites link to thousands of these, and hardly ever name a listing like one."""

_FILE = lazy_regex(
    rf"{MEDIA.pattern}|7z|apk|bin|bz2|css|deb|dmg|docx?|epub|exe|gz|iso|jar|msi|od[pst]|pptx?|rar"
    r"|rpm|tar|tgz|xlsx?|xz|zip|zst"
)
_PAGE = lazy_regex(r"\s*(?:$|text/html|application/xhtml\+xml|application/(?:\S+\+)?json)", re.I)
_BINARY = lazy_regex(
    r"\s*(?:(?:image|audio|video|font)/(?!\S*xml)|application/(?:x-)?(?:zip|tar|7z|rar|bzip|xz"
    r"|iso|msdownload|msword|vnd\.(?:ms-|openxml|oasis|android|debian)))",
    re.IGNORECASE,
)


def file_extension(url: str) -> str:
    """The extension of a resolved URL's path, if it is that of a file that is not a page."""
    name = url.partition("?")[0].rpartition("/")[2]
    _, dot, extension = name.lower().rpartition(".")
    return extension if dot and _FILE.fullmatch(extension) else ""


def is_download(content_type: str, *, suspect: bool) -> bool:
    """Servers mislabel pages too, so a vague type counts only if the name is `suspect`."""
    return not _PAGE.match(content_type) if suspect else bool(_BINARY.match(content_type))
