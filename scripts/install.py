"""Build .venv and install this checkout into it: install.py [EXTRA ...]"""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"


def run(*command: str | Path, failure: str) -> None:
    if subprocess.run(command, check=False).returncode:
        sys.exit(failure)


def main(extras: list[str]) -> None:
    project = ROOT / "pyproject.toml"
    with project.open("rb") as lock:
        # Several cron jobs may find the environment stale in the same minute.
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(f"Setting up {VENV} ...", flush=True)
        if not (VENV / "bin/pip").exists():
            hint = "Could not create .venv. On Debian and Ubuntu: apt install python3-venv"
            run(sys.executable, "-m", "venv", VENV, failure=hint)
        target = f"{ROOT}[{','.join(extras)}]" if extras else ROOT
        pip = [VENV / "bin/python", "-m", "pip", "install", "--quiet"]
        run(*pip, "--disable-pip-version-check", "-e", target, failure="Installation failed.")
        (VENV / "installed.toml").write_bytes(lock.read())


if __name__ == "__main__":
    main(sys.argv[1:])
