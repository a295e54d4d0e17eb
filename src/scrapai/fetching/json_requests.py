"""The requests that a rendered page made for JSON, which show where its data comes from."""

from dataclasses import dataclass

from scrapai.secrets import Secrets


@dataclass(frozen=True, slots=True)
class JsonRequest:
    method: str
    url: str
    headers: dict[str, str]
    """Those that the page's script set, with names in lower case."""
    body: str
    status: int
    response: bytes

    def scrubbed(self, secrets: Secrets) -> "JsonRequest":
        scrub = secrets.scrub_text
        headers = {name: scrub(value) for name, value in self.headers.items()}
        sent = self.method, scrub(self.url), headers, scrub(self.body)
        return JsonRequest(*sent, self.status, secrets.scrub(self.response))
