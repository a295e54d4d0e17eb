"""Whole-process wall time, CPU time and peak memory. Linux only, for the memory."""

import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def middle(costs):
    return Cost(*map(median, zip(*map(astuple, costs), strict=True)))


def measure(command, env=None, status=0):
    """CPU time and memory include the command's children; their peaks are added up."""
    peaks, ended = {}, threading.Event()

    def note_peaks(pid):
        with suppress(OSError, TypeError):
            status = Path(f"/proc/{pid}/status").read_text()
            peaks[pid] = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                note_peaks(child)

    def watch():
        while not ended.wait(0.05):
            note_peaks(process.pid)

    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(map(str, command), env=env, stdout=log, stderr=log)
        threading.Thread(target=watch).start()
        _, ending, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(ending)
        if process.returncode != status:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, sum(peaks.values()))
