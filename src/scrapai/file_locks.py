"""Trying a file lock without waiting for it."""

import fcntl
from typing import BinaryIO


def try_lock(file: BinaryIO | int, *, shared: bool = False) -> bool:
    """Take the lock, or return False if another holder is in the way."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
