"""The jobs that look at pages: `analyze`, `extract`, `learn` and `repair`."""

from scrapai.client.base import BaseClient


class InferenceJobs(BaseClient):
    pass
