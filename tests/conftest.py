import gc
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack, closing

import pytest

from tests.command import Cli
from tests.databases import share_compiled_statements
from tests.forking import fork_server
from tests.servers import location, postgres  # noqa: F401
from tests.sites.running_shop import RunningShop
from tests.sites.site import Site


@pytest.fixture
def own(tmp_path):
    """Closes what it is given when the test ends, before the test's folder is deleted."""
    with ExitStack() as stack:
        yield lambda resource: stack.enter_context(closing(resource))


@pytest.fixture
def cli(tmp_path, own):
    return own(Cli(tmp_path))


@pytest.fixture
def site(own):
    return own(Site())


@pytest.fixture
def barred_site(own):
    """A second loopback server, at an address that the `cli` fixture does not allow."""
    return own(Site("127.0.0.2"))


@pytest.fixture
def shop(own):
    """`shop(products, *options)` starts one."""
    return lambda *args: own(RunningShop(*args))


@pytest.fixture(scope="session")
def shared_browser():
    from tests.shared_browser import SharedBrowser

    with closing(SharedBrowser()) as browser:
        yield browser


@pytest.fixture(autouse=True)
def _share_the_browser(request):
    marks = {mark.name for mark in request.node.iter_markers()}
    if "needs_browser" in marks and "own_browser" not in marks:
        browser = request.getfixturevalue("shared_browser")
        browser.take_over(request.getfixturevalue("monkeypatch"))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if a test is skipped")


def keep_temporary_files_in_memory():
    """Thousands of databases are created, synced and deleted, which is slow on a disk."""
    memory = "/dev/shm"
    if "TMPDIR" in os.environ or not os.access(memory, os.W_OK):
        return
    # A container's is often small, and may not hold the scripts that tests run.
    if shutil.disk_usage(memory).free > 2**31 and not os.statvfs(memory).f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"] = tempfile.tempdir = memory


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    keep_temporary_files_in_memory()
    config.add_cleanup((stack := ExitStack()).close)
    # A shell's background job would ignore Ctrl-C, and so would the commands that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "NODE_COMPILE_CACHE" not in os.environ:
        # For Playwright's driver, which starts with each browser.
        os.environ["NODE_COMPILE_CACHE"] = stack.enter_context(tempfile.TemporaryDirectory())
    stack.enter_context(fork_server())
    share_compiled_statements()
    config.addinivalue_line("markers", "unmigrated: its `location` has no tables yet")
    config.addinivalue_line("markers", "needs_browser: it is skipped where there is no Chromium")
    config.addinivalue_line("markers", "own_browser: its crawls each start a Chromium")
    gc.set_threshold(50_000, 10, 10)


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_browser"):
        from tests.fetching.support import browser_missing

        if reason := browser_missing():
            pytest.skip(reason)


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.option.no_skips and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
