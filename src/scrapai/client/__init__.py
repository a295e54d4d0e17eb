"""The public API: one method for each job."""

from scrapai.client.inference import InferenceJobs


class Client(InferenceJobs):
    """Everything that the command line does, for Python programs."""
