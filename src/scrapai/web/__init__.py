"""The web page and the HTTP API. Both are thin shells over `scrapai.Client`."""
