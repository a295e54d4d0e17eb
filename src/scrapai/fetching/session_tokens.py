"""Finding the tokens that a site gives out at a login, so that they are treated as secrets."""

import re
from urllib.parse import unquote

from scrapai.config.credentials import looks_random
from scrapai.fetching.cookies import Jar, Key, Value
from scrapai.secrets import Secrets

_SESSION = re.compile(r"sess|sid$|token|auth|jwt|ticket|logged|remember", re.IGNORECASE)
_PARAMETER = re.compile(r"[?&;#]([\w.-]+)=([^&;#?/]+)")
# An id with a signature or a server's name after it. A JWT starts as all others of its kind do.
_SIGNED = re.compile(r"(?:s:)?((?!eyJ)[\w-]{16,})[.!:|]")
_SHORTEST = 8


class SessionTokens:
    """A site may repeat its token in links and pages. There it becomes a reference, named after
    its cookie, and a link that holds one is followed with the token of the present session.

    Other cookies are left alone: one may hold a product's id, which is data.
    """

    def __init__(self, jar: Jar, secrets: Secrets) -> None:
        self._jar, self._secrets = jar, secrets
        self._seen: dict[Key, Value] = {}
        self._names: set[str] = set()
        self.logging_in = False

    def find_in_cookies(self, *, after_password: bool) -> None:
        """Looks at the cookies that have changed since the last call."""
        before, self._seen = self._seen, self._jar.contents()
        for key, value in self._seen.items() - before.items():
            of_login = after_password or (self.logging_in and value.http_only)
            self.consider(key.name, unquote(value.text.strip('"')), of_login=of_login)

    def find_in_redirect(self, location: str) -> None:
        if self.logging_in:
            for name, text in _PARAMETER.findall(location):
                self.consider(name, unquote(text))

    def consider(self, name: str, text: str, *, of_login: bool = False) -> None:
        named = name in self._names or _SESSION.search(name)
        # A user name or a word is no token, whatever its cookie is called.
        short_token = len(text) >= _SHORTEST and re.fullmatch(r"(?=.*\d[a-f])[0-9a-f]+", text, re.I)
        if (looks_random(text) and (named or of_login)) or (named and short_token):
            self._names.add(name)
            if (signed := _SIGNED.match(text)) and looks_random(signed[1]):
                self._secrets.add_token(f"{name}_id", signed[1])
            self._secrets.add_token(name, text)
