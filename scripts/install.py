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


def is_supported(python: Path) -> bool:
    check = "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))"
    return python.exists() and not subprocess.run([python, "-c", check], check=False).returncode


def main(extras: list[str]) -> None:
    project = ROOT / "pyproject.toml"
    with project.open("rb") as lock:
        # Several cron jobs may find the environment stale in the same minute.
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(f"Setting up {VENV} ...", flush=True)
        usable = is_supported(VENV / "bin/python")
        if not (usable and (VENV / "bin/pip").exists()):
            if not is_supported(Path(sys.executable)):
                sys.exit(
                    f"scrapai needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}."
                )
            hint = "Could not create .venv. On Debian and Ubuntu: apt install python3-venv"
            # Its Python may have been removed, or be one that cannot install the dependencies.
            anew = [] if usable else ["--clear"]
            run(sys.executable, "-m", "venv", *anew, VENV, failure=hint)
        target = f"{ROOT}[{','.join(extras)}]" if extras else ROOT
        pip = [VENV / "bin/python", "-m", "pip", "install", "--quiet"]
        run(*pip, "--disable-pip-version-check", "-e", target, failure="Installation failed.")
        # As pip does for packages. With PYTHONDONTWRITEBYTECODE, each command would do it anew.
        run(
            VENV / "bin/python", "-m", "compileall", "-q", ROOT / "src", failure="Compiling failed."
        )
        (VENV / "installed.toml").write_bytes(lock.read())


if __name__ == "__main__":
    main(sys.argv[1:])
