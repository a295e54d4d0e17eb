"""The public API: one method for each job."""

from scrapai.client.browsing import BrowsingJobs
from scrapai.client.building import BuildingJobs
from scrapai.client.crawls import CrawlJobs
from scrapai.client.database import DatabaseJobs
from scrapai.client.inference import InferenceJobs
from scrapai.client.monitoring import MonitoringJobs
from scrapai.client.repair import RepairJobs
from scrapai.client.scheduling import SchedulingJobs


class Client(
    SchedulingJobs,
    CrawlJobs,
    MonitoringJobs,
    InferenceJobs,
    RepairJobs,
    DatabaseJobs,
    BrowsingJobs,
    BuildingJobs,
):
    """Everything that the command line does, for Python programs.

    One client can be shared by several threads. A spider is named by its name or its id, and by
    `project` too where several projects use that name. Errors derive from
    `scrapai.errors.ScrapaiError`.
    """
