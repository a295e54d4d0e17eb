"""Commands in processes of their own, forked from one that has scrapai's modules loaded.

Loading them takes longer than most commands do, and hundreds of tests need a process.
"""

import os
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

FRESH = [sys.executable, "-P", "-m", "scrapai"]
_HERE = Path(__file__).parent
_ADDRESS = "PYTEST_FORK_SERVER"


@contextmanager
def fork_server():
    """One serves all of pytest's workers. Only Linux forks safely."""
    if sys.platform != "linux" or _ADDRESS in os.environ:
        yield
        return
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        os.environ[_ADDRESS] = f"{folder}/socket"
        listener.bind(os.environ[_ADDRESS])
        listener.listen(128)
        command = [sys.executable, "-m", "tests.forking.server", str(listener.fileno())]
        options = {"cwd": _HERE.parents[1], "pass_fds": [listener.fileno()]}
        options["env"] = {k: v for k, v in os.environ.items() if not k.startswith("SCRAPAI_")}
        with subprocess.Popen(command, stdin=subprocess.PIPE, **options):
            listener.close()
            yield


def launcher():
    """What to run in place of `scrapai`."""
    if address := os.environ.get(_ADDRESS):
        return [sys.executable, "-I", "-S", str(_HERE / "launcher.py"), address]
    return FRESH


def python(program):
    """What to run in place of `python -c program`."""
    return [*([sys.executable] if launcher() == FRESH else launcher()), "-c", program]


def write_launcher(folder):
    """For shell scripts that run `./scrapai`."""
    (folder / "scrapai").write_text(f'#!/bin/sh\nexec {shlex.join(launcher())} "$@"\n')
    (folder / "scrapai").chmod(0o755)


class Command(subprocess.Popen):
    """Signals go to the command itself. The launcher ends when it does, and in the same way.

    `command_pid` is also the number of its process group. A `prelude` is Python to run before it.
    """

    def __init__(self, args, *, env, fresh=False, prelude="", **options):
        if prelude:
            args = ["-c", f"{prelude}\nfrom scrapai.cli.main import main\nmain()", *args]
        if fresh or launcher() == FRESH:
            program = [sys.executable, "-P"] if prelude else FRESH
            super().__init__([*program, *args], env=env, **{"start_new_session": True, **options})
            self.command_pid = self.pid
            return
        ours, theirs = os.pipe()
        env = {**env, "PYTEST_PID_PIPE": str(theirs)}
        super().__init__([*launcher(), *args], env=env, pass_fds=[theirs], **options)
        os.close(theirs)
        with os.fdopen(ours) as pipe:
            self.command_pid = int(pipe.readline())

    def send_signal(self, sig):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.command_pid, sig)
