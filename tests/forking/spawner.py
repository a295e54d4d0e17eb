"""Spares the processes that `multiprocessing` spawns their imports.

A copy of the command, made before it has run anything, forks in place of each new interpreter. The
rest is as in a real spawn: the process is the command's child, and inherits only what is pickled.
"""

import ctypes
import fcntl
import marshal
import os
import socket
import sys
import threading
import time
from multiprocessing import util

_PR_SET_CHILD_SUBREAPER = 36
_MOST_BYTES, _MOST_FILES = 2**17, 32


def install():
    """Returns at once in the command, and again in each spawned process, with `sys.argv` set."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not os.fork():
        ours.close()
        _fork_on_request(theirs)
        return
    theirs.close()
    # This makes the command the parent of its orphaned descendants.
    assert ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    lock = threading.Lock()

    def spawn(_executable, args, files):
        numbers = [*map(int, files)]
        request = marshal.dumps((args[args.index("-c") :], dict(os.environ), numbers))
        with lock:
            socket.send_fds(ours, [request], numbers)
            return int(ours.recv(32))

    util.spawnv_passfds = spawn


def _fork_on_request(connection):
    while True:
        request, files, *_ = socket.recv_fds(connection, _MOST_BYTES, _MOST_FILES)
        if not request:
            os._exit(0)
        if not os.fork():
            break
        for file in files:
            os.close(file)
        os.wait()
    _become_an_orphan()
    with connection:
        connection.send(b"%d" % os.getpid())
    sys.argv[1:], env, numbers = marshal.loads(request)
    os.environ.clear()
    os.environ.update(env)
    _renumber(files, numbers)


def _become_an_orphan():
    parent = os.getpid()
    if os.fork():
        os._exit(0)
    while os.getppid() == parent:
        time.sleep(0.001)


def _renumber(files, numbers):
    """By way of higher numbers, since one file may have the number that another needs."""
    moved = [fcntl.fcntl(file, fcntl.F_DUPFD, max(numbers) + 1) for file in files]
    for file in files:
        os.close(file)
    for file, number in zip(moved, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)
