"""Running a command in the test's own process, with its own streams, folder and environment."""

import gc
import logging
import os
import signal
import sys
from contextlib import ExitStack, chdir, contextmanager
from tempfile import TemporaryFile

from scrapai.cli.main import run


def run_in_process(args, env, folder, stdin, timeout):
    """Gives the exit status, standard output and standard error."""
    with ExitStack() as files:
        given, out, err = (
            files.enter_context(TemporaryFile("w+", encoding="utf-8")) for _ in "123"
        )
        given.write(stdin)
        given.seek(0)
        with _streams(given, out, err), _environment(env), chdir(folder), _alarm(timeout):
            status = run(args)
        out.seek(0)
        err.seek(0)
        return status, out.read(), err.read()


@contextmanager
def _streams(*files):
    streams, handlers, thresholds = (
        (sys.stdin, sys.stdout, sys.stderr),
        logging.root.handlers,
        gc.get_threshold(),
    )
    levels = {logger: logger.level for logger in (logging.root, logging.getLogger("scrapai"))}
    sys.stdin, sys.stdout, sys.stderr = files
    logging.root.handlers = []
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        logging.root.handlers = handlers
        gc.set_threshold(*thresholds)
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def _environment(env):
    before = dict(os.environ)
    _set_environment(env)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(env):
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env)


@contextmanager
def _alarm(seconds):
    def ring(*_):
        raise SystemExit(f"the command took over {seconds} s")

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
