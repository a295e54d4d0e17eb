"""Forks a command for each launcher that connects to the given socket, until its input ends."""

import atexit
import gc
import marshal
import os
import re
import select
import signal
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from importlib import import_module
from tempfile import TemporaryDirectory

from tests.forking import spawner

SPAWNING = re.compile(r"\b(serve|worker|mcp)\b")
LOADED = (
    *("alembic.command", "scrapai.fetching.http", "scrapai.crawling.local_workers"),
    *("scrapai.crawling.ecosystem.components", "scrapai.fetching.session_handler"),
    *("scrapai.fetching.browser.renderer", "scrapai.inference.learn.learner"),
    *("scrapai.outputs.sender", "scrapai.scheduling.service", "scrapai.web.server"),
    *("apprise", "celery.apps.worker", "kombu.transport.redis", "psycopg"),
    *("sqlalchemy.dialects.postgresql", "scrapai.cli.main"),
    *("scrapai.scheduling.task", "scrapai.scheduling.worker", "multiprocessing.spawn"),
    *("scrapai.cli.output", "scrapai.cli.summary", "scrapai.cli.reports", "scrapai.cli.progress"),
    *("price_parser", "babel.dates", "babel.numbers", "multiprocessing.popen_fork"),
    *("scrapai.crawling.ecosystem.settings", "scrapai.outputs.export", "scrapai.outputs.snapshot"),
)


def crawl_once():
    """So that the statements and patterns which every crawl needs are compiled."""
    from scrapai import Client
    from tests.databases import share_compiled_statements
    from tests.sites.site import Site

    share_compiled_statements()
    with TemporaryDirectory() as folder, closing(Site()) as site:
        site["/"] = "<h1>Title</h1>"
        with Client(f"{folder}/scrapai.db", site.host) as client:
            client.import_spider(site.config(callbacks={"page": {"extract": {"title": "h1"}}}))
            client.crawl("site")
            client.crawl("site")
    # A command forks its own workers only if it has no other thread.
    while threading.active_count() > 1:
        time.sleep(0.01)


def load():
    gc.disable()
    for name in LOADED:
        try:
            import_module(name)
        except ModuleNotFoundError as error:
            # Only an extra may be missing.
            if error.name.startswith("scrapai"):
                raise
    crawl_once()
    gc.enable()
    gc.collect()
    gc.freeze()


def accept(listener):
    """Returns a connection, in a new process."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        connection = listener.accept()[0]
        if not os.fork():
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return connection
        connection.close()
    os._exit(0)


def supervise(connection, pid):
    """Tell the launcher how the command ends, or kill the command if the launcher ends first."""
    with suppress(OSError):
        connection.sendall(b"%d\n" % pid)
    if connection in select.select([connection, os.pidfd_open(pid)], [], [])[0]:
        os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        connection.sendall(b"%d\n" % status)
    os._exit(0)


def become_command(connection):
    streams = socket.recv_fds(connection, 1, 3)[1]
    with connection.makefile("rb") as request:
        sys.argv[1:], env, folder = marshal.load(request)
    if pid := os.fork():
        os.setpgid(pid, pid)
        for stream in streams:
            os.close(stream)
        supervise(connection, pid)
    os.setpgid(0, 0)
    connection.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in env


def run_command():
    """Returns the exit status."""
    try:
        if sys.argv[1:2] == ["-c"]:
            program = sys.argv[2]
            del sys.argv[1:3]
            exec(program, {"__name__": "__main__"})
        else:
            import_module("scrapai.cli.main").main()
    except SystemExit as ending:
        return ending.code or 0
    return 0


def end(status):
    """Python's own ending frees every object, which would first copy all the shared memory."""
    if status:
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
        os._exit(status[0])


if __name__ == "__main__":
    # The first to be registered runs last.
    atexit.register(end, status := [])
    load()
    become_command(accept(socket.socket(fileno=int(sys.argv[1]))))
    if SPAWNING.search(" ".join(sys.argv[1:])):
        spawner.install()
    status.append(run_command())
